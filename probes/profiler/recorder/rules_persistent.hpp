// Persistent requests: making one moves nothing, and each start is a message.
#pragma once

#include "profiler/recorder/rules_point_to_point.hpp"

namespace perfloom::probe {

struct SendInit {
  static int run(Call& call, const void* buffer, Count count, MPI_Datatype type, int dest, int tag,
                 MPI_Comm comm, MPI_Request* handle) {
    if (!call(buffer, count, type, dest, tag, comm, handle)) return call.record_failure();
    const Payload payload = outgoing(call, count, type, dest, comm);
    Request* request =
        track(call, requests, *handle, Request::Kind::kPersistentSend, payload.peer, dest == MPI_PROC_NULL);
    if (request != nullptr) request->bytes = payload.bytes;
    return call.record(Payload::with(payload.peer));
  }
};

struct RecvInit {
  static int run(Call& call, void* buffer, Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                 MPI_Request* handle) {
    if (!call(buffer, count, type, source, tag, comm, handle)) return call.record_failure();
    track_receive(call, *handle, Request::Kind::kPersistentReceive, source, comm);
    return call.record(Payload::with(call.world_rank(comm, source)));
  }
};

// All partitions together are one message.
template <bool sends>
struct PartitionedInit {
  static int run(Call& call, void* buffer, int partitions, Count count, MPI_Datatype type, int peer, int tag,
                 MPI_Comm comm, MPI_Info info, MPI_Request* handle) {
    if (!call(buffer, partitions, count, type, peer, tag, comm, info, handle)) return call.record_failure();
    const std::int32_t rank = call.world_rank(comm, peer);
    const auto kind = sends ? Request::Kind::kPersistentSend : Request::Kind::kPersistentReceive;
    if (Request* request = track(call, requests, *handle, kind, rank, peer == MPI_PROC_NULL)) {
      request->bytes = call.bytes(partitions * count, type);
      request->size = Request::Size::kInBytes;
    }
    return call.record(Payload::with(rank));
  }
};

// Open MPI may swap a persistent request for a fresh one while its last send is still buffered.
inline Request* started(RequestSnapshot& before, int index, MPI_Request handle) {
  Request* request = before.take(index);
  if (request != nullptr && request->handle != handle_bits(handle)) [[unlikely]] {
    requests.erase(request);
    request->handle = handle_bits(handle);
    requests.insert(request);
  }
  return request;
}

struct Start {
  PERFLOOM_INLINE static int run(Call& call, MPI_Request* handle) {
    RequestSnapshot before(call.thread, 1, handle);
    if (!call(handle)) [[unlikely]]
      return call.record_failure();
    Request* request = started(before, 0, *handle);
    if (request == nullptr) return call.record();
    if (request->to_nobody) return call.record(Payload::of(0));
    if (request->kind == Request::Kind::kPersistentCollective)
      return call.record({format::kHasBytes, format::kNoPeer, request->bytes, request->group});
    if (request->kind != Request::Kind::kPersistentSend) return post(call, request);
    return call.record(Payload::sent(request->bytes, request->peer));
  }
};

// Like MPI_Sendrecv it shows what it sends, and every message counts in the traffic.
struct Startall {
  PERFLOOM_INLINE static int run(Call& call, int count, MPI_Request* handles) {
    RequestSnapshot before(call.thread, count, handles);
    if (!call(count, handles)) [[unlikely]]
      return call.record_failure();
    Payload total;
    for (int i = 0; i < count; ++i) {
      Request* request = started(before, i, handles[i]);
      if (request == nullptr || request->to_nobody) continue;
      if (request->kind == Request::Kind::kPersistentSend) {
        call.thread.count_message(call.id, call.where(), Payload::sent(request->bytes, request->peer));
        total = Payload::of(total.bytes + request->bytes);
      } else if (request->kind == Request::Kind::kPersistentCollective) {
        total = Payload::of(total.bytes + request->bytes);
      } else {
        post(call, request, false);
      }
    }
    return call.record(total);
  }
};

}  // namespace perfloom::probe

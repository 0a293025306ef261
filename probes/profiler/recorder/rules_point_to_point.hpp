// Sends, receives and probes. A trailing `auto...` lets a rule serve the non-blocking form too.
#pragma once

#include <optional>

#include "profiler/recorder/tracking.hpp"

namespace perfloom::probe {

PERFLOOM_INLINE Payload outgoing(const Call& call, Count count, MPI_Datatype type, int dest, MPI_Comm comm) {
  if (dest == MPI_PROC_NULL) return Payload::of(0);
  return Payload::sent(call.bytes(count, type), call.world_rank(comm, dest));
}

// `named` is the source's rank in the world, if it has one.
PERFLOOM_INLINE Payload incoming(const Call& call, std::int32_t named, int source, MPI_Comm comm,
                                 const MPI_Status& status) {
  if (named >= 0) [[likely]]
    return Payload::received(arrival(status).bytes, named);
  if (source == MPI_PROC_NULL) return Payload::of(0);
  return Payload::received(arrival(status).bytes, call.world_rank(comm, status.MPI_SOURCE));
}

struct Send {
  PERFLOOM_INLINE static int run(Call& call, const void* buffer, Count count, MPI_Datatype type, int dest,
                                 int tag, MPI_Comm comm, auto... request) {
    const std::int32_t peer = call.waits_for(comm, dest);
    if (!call(buffer, count, type, dest, tag, comm, request...)) [[unlikely]]
      return call.record_failure();
    return call.record(dest == MPI_PROC_NULL ? Payload::of(0) : Payload::sent(call.bytes(count, type), peer));
  }
};

struct Recv {
  PERFLOOM_INLINE static int run(Call& call, void* buffer, Count count, MPI_Datatype type, int source,
                                 int tag, MPI_Comm comm, MPI_Status* given) {
    const StatusOrSpare status(given);
    const std::int32_t named = call.waits_for(comm, source);
    if (!call(buffer, count, type, source, tag, comm, status.get())) [[unlikely]]
      return call.record_failure();
    return call.record(incoming(call, named, source, comm, *status));
  }
};

struct Irecv {
  PERFLOOM_INLINE static int run(Call& call, void* buffer, Count count, MPI_Datatype type, int source,
                                 int tag, MPI_Comm comm, MPI_Request* handle) {
    if (!call(buffer, count, type, source, tag, comm, handle)) [[unlikely]]
      return call.record_failure();
    // Such receives share one handle, so they cannot be tracked, and need not be.
    if (source == MPI_PROC_NULL) return call.record(Payload::of(0));
    return post(call, track_receive(call, *handle, Request::Kind::kReceive, source, comm));
  }
};

PERFLOOM_INLINE int record_exchange(const Call& call, const Payload& sent, const Payload& received) {
  call.thread.count_message(call.id, call.where(), received);
  return call.record(sent);
}

struct Sendrecv {
  PERFLOOM_INLINE static int run(Call& call, const void* out, Count count, MPI_Datatype type, int dest,
                                 int out_tag, void* in, Count capacity, MPI_Datatype in_type, int source,
                                 int in_tag, MPI_Comm comm, MPI_Status* given) {
    const StatusOrSpare status(given);
    const std::int32_t named = call.waits_for(comm, source);
    if (!call(out, count, type, dest, out_tag, in, capacity, in_type, source, in_tag, comm, status.get()))
        [[unlikely]] {
      return call.record_failure();
    }
    return record_exchange(call, outgoing(call, count, type, dest, comm),
                           incoming(call, named, source, comm, *status));
  }
};

struct SendrecvReplace {
  PERFLOOM_INLINE static int run(Call& call, void* buffer, Count count, MPI_Datatype type, int dest,
                                 int out_tag, int source, int in_tag, MPI_Comm comm, MPI_Status* given) {
    const StatusOrSpare status(given);
    const std::int32_t named = call.waits_for(comm, source);
    if (!call(buffer, count, type, dest, out_tag, source, in_tag, comm, status.get())) [[unlikely]] {
      return call.record_failure();
    }
    return record_exchange(call, outgoing(call, count, type, dest, comm),
                           incoming(call, named, source, comm, *status));
  }
};

// The receive counts in the traffic when it completes.
inline int record_started_exchange(const Call& call, const Payload& sent, int source, MPI_Comm comm,
                                   MPI_Request handle) {
  Request* request =
      source != MPI_PROC_NULL ? track_receive(call, handle, Request::Kind::kReceive, source, comm) : nullptr;
#ifndef OPEN_MPI
  if (request != nullptr)
    request->size = Request::Size::kUnknown;  // MPICH 4.0 and 5.0 leave its status unset
#endif
  post(call, request, false);
  return call.record(sent);
}

struct Isendrecv {
  static int run(Call& call, const void* out, Count count, MPI_Datatype type, int dest, int out_tag, void* in,
                 Count capacity, MPI_Datatype in_type, int source, int in_tag, MPI_Comm comm,
                 MPI_Request* handle) {
    if (!call(out, count, type, dest, out_tag, in, capacity, in_type, source, in_tag, comm, handle))
      return call.record_failure();
    return record_started_exchange(call, outgoing(call, count, type, dest, comm), source, comm, *handle);
  }
};

struct IsendrecvReplace {
  static int run(Call& call, void* buffer, Count count, MPI_Datatype type, int dest, int out_tag, int source,
                 int in_tag, MPI_Comm comm, MPI_Request* handle) {
    if (!call(buffer, count, type, dest, out_tag, source, in_tag, comm, handle)) return call.record_failure();
    return record_started_exchange(call, outgoing(call, count, type, dest, comm), source, comm, *handle);
  }
};

// A probe moves nothing, so it has a peer but no size: the one that it found, else the one asked for.
struct Probe {
  PERFLOOM_INLINE static int run(Call& call, int source, int tag, MPI_Comm comm, MPI_Status* given) {
    const StatusOrSpare status(given);
    call.waits_for(comm, source);
    if (!call(source, tag, comm, status.get())) [[unlikely]]
      return call.record_failure();
    return call.record(Payload::with(call.world_rank(comm, status->MPI_SOURCE)));
  }
};

struct Iprobe {
  PERFLOOM_INLINE static int run(Call& call, int source, int tag, MPI_Comm comm, int* found,
                                 MPI_Status* given) {
    const StatusOrSpare status(given);
    if (!call(source, tag, comm, found, status.get())) [[unlikely]]
      return call.record_failure();
    return call.record(Payload::with(call.world_rank(comm, *found != 0 ? status->MPI_SOURCE : source)));
  }
};

// MPI_Mrecv names no communicator, so the peer is kept with the message.
inline int record_match(const Call& call, int source, MPI_Comm comm, MPI_Message message,
                        const MPI_Status& status) {
  if (source == MPI_PROC_NULL) return call.record();
  const std::int32_t peer = call.world_rank(comm, status.MPI_SOURCE);
  track(call, matched_messages, message, Request::Kind::kMatchedMessage, peer, false);
  return call.record(Payload::with(peer));
}

struct Mprobe {
  static int run(Call& call, int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* given) {
    const StatusOrSpare status(given);
    call.waits_for(comm, source);
    if (!call(source, tag, comm, message, status.get())) return call.record_failure();
    return record_match(call, source, comm, *message, *status);
  }
};

struct Improbe {
  PERFLOOM_INLINE static int run(Call& call, int source, int tag, MPI_Comm comm, int* found,
                                 MPI_Message* message, MPI_Status* given) {
    const StatusOrSpare status(given);
    if (!call(source, tag, comm, found, message, status.get())) [[unlikely]]
      return call.record_failure();
    if (*found != 0) return record_match(call, source, comm, *message, *status);
    return call.record(Payload::with(call.world_rank(comm, source)));
  }
};

// Empty for MPI_MESSAGE_NO_PROC.
inline std::optional<std::int32_t> take_matched_peer(const Call& call, const MPI_Message* message) {
  Request* matched = message != nullptr ? matched_messages.find(handle_bits(*message)) : nullptr;
  if (matched == nullptr) return std::nullopt;
  const std::int32_t peer = matched->peer;
  forget(call.thread, matched_messages, matched);
  return peer;
}

struct Mrecv {
  static int run(Call& call, void* buffer, Count count, MPI_Datatype type, MPI_Message* message,
                 MPI_Status* given) {
    const auto peer = take_matched_peer(call, message);
    const StatusOrSpare status(given);
    if (!call(buffer, count, type, message, status.get())) return call.record_failure();
    return call.record(peer ? Payload::received(arrival(*status).bytes, *peer) : Payload::of(0));
  }
};

struct Imrecv {
  static int run(Call& call, void* buffer, Count count, MPI_Datatype type, MPI_Message* message,
                 MPI_Request* handle) {
    const auto peer = take_matched_peer(call, message);
    if (!call(buffer, count, type, message, handle)) return call.record_failure();
    if (!peer) return call.record(Payload::of(0));
    return post(call, track(call, requests, *handle, Request::Kind::kReceive, *peer, false));
  }
};

}  // namespace perfloom::probe

// The life of a tracked request: made, posted, completed, forgotten.
#pragma once

#include <utility>

#include "profiler/recorder/call.hpp"
#include "profiler/recorder/image.hpp"

namespace perfloom::probe {

// Null when memory runs out.
template <class Table>
PERFLOOM_INLINE Request* track(const Call& call, Table& table, auto handle, Request::Kind kind,
                               std::int32_t peer, bool to_nobody) {
  Request* request = call.thread.request_pool.take();
  if (request == nullptr) [[unlikely]] {
    image.give_up(ENOMEM);
    return nullptr;
  }
  request->handle = handle_bits(handle);
  request->kind = kind;
  request->peer = peer;
  request->to_nobody = to_nobody;
  request->wildcard = false;
  request->wildcard_scope = nullptr;
  request->posted = false;
  request->size = Request::Size::kInStatus;
  table.insert(request);
  return request;
}

PERFLOOM_INLINE Request* track_receive(const Call& call, MPI_Request handle, Request::Kind kind, int source,
                                       MPI_Comm comm) {
  Request* request =
      track(call, requests, handle, kind, call.world_rank(comm, source), source == MPI_PROC_NULL);
  if (request == nullptr || source != MPI_ANY_SOURCE) return request;
  request->wildcard = true;
  if (comm != mpi.world) {
    request->wildcard_scope = &call.thread.communicators[comm];
    request->wildcard_scope->retain();
  }
  return request;
}

template <class Table>
PERFLOOM_INLINE void forget(ThreadRecorder& thread, Table& table, Request* request) {
  table.erase(request);
  thread.request_pool.give_back(request);
}

// Notes that `call` has set a receive going. With `is_call`, the call itself takes the peer and size
// that arrive. Returns the call's result.
PERFLOOM_INLINE int post(const Call& call, Request* request, bool is_call = true) {
  if (request == nullptr) [[unlikely]]
    return call.result;
  request->posted = true;
  request->is_call = is_call;
  request->call = call.id;
  request->where = call.where();
  request->ticks = call.ticks;
  format::Entry& posted = call.thread.posted_entry(*request);
  ++posted.count;
  posted.total_ticks += call.ticks;
  return call.result;
}

PERFLOOM_INLINE Payload arrived_payload(const Request& request, const MPI_Status& status) {
  if (request.size != Request::Size::kInStatus) [[unlikely]]
    return request.size == Request::Size::kInBytes
               ? Payload::received(request.bytes, request.peer)
               : Payload{format::kReceives, request.wildcard ? format::kMergedPeers : request.peer};
  const Arrival arrived = arrival(status);
  if (arrived.cancelled) [[unlikely]]
    return Payload::of(0);
  if (!request.wildcard) return Payload::received(arrived.bytes, request.peer);
  Communicator* scope = request.wildcard_scope;
  return Payload::received(arrived.bytes,
                           scope != nullptr ? scope->world_rank(status.MPI_SOURCE) : status.MPI_SOURCE);
}

// Counts a completed receive, once however often its status is asked for.
PERFLOOM_INLINE void settle(ThreadRecorder& thread, Request& request, const MPI_Status& status) {
  if (!request.posted) return;
  request.posted = false;
  const Payload payload = arrived_payload(request, status);
  if (request.is_call) [[likely]] {
    thread.count(request.call, request.where, payload, request.ticks);
  } else {
    thread.count_message(request.call, request.where, payload);
  }
  format::Entry& posted = thread.posted_entry(request);
  --posted.count;
  posted.total_ticks -= request.ticks;
}

[[gnu::noinline]] inline void complete(ThreadRecorder& thread, Request* request, const MPI_Status& status) {
  settle(thread, *request, status);
  if (request->kind == Request::Kind::kReceive) forget(thread, requests, request);
}

// A receive that was freed or has failed keeps its call, without a size, and is no longer waited for.
[[gnu::noinline]] inline void abandon(ThreadRecorder& thread, Request* request) {
  if (request->posted) {
    if (request->is_call)
      thread.count(request->call, request->where, Payload::with(request->peer), request->ticks);
    format::Entry& posted = thread.posted_entry(*request);
    --posted.count;
    posted.total_ticks -= request->ticks;
  }
  forget(thread, requests, request);
}

// Remembers the requests given to a call that may overwrite their handles.
class RequestSnapshot {
 public:
  PERFLOOM_INLINE RequestSnapshot(ThreadRecorder& thread, int count, const MPI_Request* handles)
      : thread_(thread), handles_(handles), count_(handles != nullptr ? std::max(count, 0) : 0) {
    if (!thread.request_snapshot.resize(static_cast<std::size_t>(count_))) [[unlikely]] {
      image.give_up(ENOMEM);
      count_ = 0;
    }
    std::uintptr_t* snapshot = thread.request_snapshot.data();
    if (mpi.concurrent) [[unlikely]] {
      // Once MPI has freed a handle another thread may be given it, so the look-up cannot wait.
      for (int i = 0; i < count_; ++i) snapshot[i] = handle_bits(requests.find(handle_bits(handles[i])));
    } else {
      for (int i = 0; i < count_; ++i) snapshot[i] = handle_bits(handles[i]);
    }
  }

  PERFLOOM_INLINE MPI_Status* statuses_or_spare(MPI_Status* given) {
    if (given != MPI_STATUSES_IGNORE) return given;
    if (thread_.spare_statuses.resize(static_cast<std::size_t>(count_) + 1)) [[likely]] {
      return thread_.spare_statuses.data();
    }
    image.give_up(ENOMEM);
    count_ = 0;
    return given;
  }

  // `index` may be MPI_UNDEFINED.
  PERFLOOM_INLINE void completed(int index, const MPI_Status* status) {
    if (Request* request = take(index)) complete(thread_, request, *status);
  }

  // For the calls with an array of statuses. Without `indices`, status i belongs to request i.
  PERFLOOM_INLINE void completed_many(int result, int done, const int* indices, const MPI_Status* statuses) {
    for (int i = 0; i < std::min(done, count_); ++i) {
      if (result != MPI_SUCCESS && statuses[i].MPI_ERROR != MPI_SUCCESS) continue;
      completed(indices != nullptr ? indices[i] : i, statuses + i);
    }
  }

  // After an error, drops the requests that MPI freed, lest a later one be mistaken for them.
  PERFLOOM_INLINE void drop_freed() {
    for (int i = 0; i < count_; ++i) {
      Request* request = handles_[i] == mpi.null_request ? take(i) : nullptr;
      if (request != nullptr) abandon(thread_, request);
    }
  }

  static bool has_statuses(int result) {
    int error_class = result;
    if (result != MPI_SUCCESS) [[unlikely]]
      mpi.Error_class(result, &error_class);
    return error_class == MPI_SUCCESS || error_class == MPI_ERR_IN_STATUS;
  }

  // The tracked request that was at `index`, if any; given only once.
  PERFLOOM_INLINE Request* take(int index) {
    if (static_cast<unsigned>(index) >= static_cast<unsigned>(count_)) return nullptr;
    const std::uintptr_t remembered =
        std::exchange(thread_.request_snapshot[static_cast<std::size_t>(index)], 0);
    return mpi.concurrent ? reinterpret_cast<Request*>(remembered) : requests.find(remembered);
  }

 private:
  ThreadRecorder& thread_;
  const MPI_Request* handles_;
  int count_;
};

}  // namespace perfloom::probe

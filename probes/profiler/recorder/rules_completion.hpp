// Waits and tests. Their own rows have no peer or size; what arrives goes to the call that posted it.
#pragma once

#include "profiler/recorder/tracking.hpp"

namespace perfloom::probe {

PERFLOOM_INLINE int finish(const Call& call, RequestSnapshot& before) {
  if (call.result != MPI_SUCCESS) [[unlikely]]
    before.drop_freed();
  return call.record();
}

struct Wait {
  PERFLOOM_INLINE static int run(Call& call, MPI_Request* request, MPI_Status* given) {
    RequestSnapshot before(call.thread, 1, request);
    const StatusOrSpare status(given);
    if (call(request, status.get())) before.completed(0, status.get());
    return finish(call, before);
  }
};

struct Test {
  PERFLOOM_INLINE static int run(Call& call, MPI_Request* request, int* done, MPI_Status* given) {
    RequestSnapshot before(call.thread, 1, request);
    const StatusOrSpare status(given);
    if (call(request, done, status.get()) && *done != 0) before.completed(0, status.get());
    return finish(call, before);
  }
};

struct Waitany {
  PERFLOOM_INLINE static int run(Call& call, int count, MPI_Request* handles, int* index, MPI_Status* given) {
    RequestSnapshot before(call.thread, count, handles);
    const StatusOrSpare status(given);
    if (call(count, handles, index, status.get()) && count > 0) before.completed(*index, status.get());
    return finish(call, before);
  }
};

struct Testany {
  PERFLOOM_INLINE static int run(Call& call, int count, MPI_Request* handles, int* index, int* done,
                                 MPI_Status* given) {
    RequestSnapshot before(call.thread, count, handles);
    const StatusOrSpare status(given);
    if (call(count, handles, index, done, status.get()) && count > 0 && *done != 0) {
      before.completed(*index, status.get());
    }
    return finish(call, before);
  }
};

struct Waitall {
  PERFLOOM_INLINE static int run(Call& call, int count, MPI_Request* handles, MPI_Status* statuses) {
    RequestSnapshot before(call.thread, count, handles);
    statuses = before.statuses_or_spare(statuses);
    call(count, handles, statuses);
    if (RequestSnapshot::has_statuses(call.result))
      before.completed_many(call.result, count, nullptr, statuses);
    return finish(call, before);
  }
};

struct Testall {
  PERFLOOM_INLINE static int run(Call& call, int count, MPI_Request* handles, int* done,
                                 MPI_Status* statuses) {
    RequestSnapshot before(call.thread, count, handles);
    statuses = before.statuses_or_spare(statuses);
    const bool succeeded = call(count, handles, done, statuses);
    if (succeeded ? count > 0 && *done != 0 : RequestSnapshot::has_statuses(call.result)) {
      before.completed_many(call.result, count, nullptr, statuses);
    }
    return finish(call, before);
  }
};

// MPI_Waitsome and MPI_Testsome.
struct Some {
  PERFLOOM_INLINE static int run(Call& call, int count, MPI_Request* handles, int* done, int* indices,
                                 MPI_Status* statuses) {
    RequestSnapshot before(call.thread, count, handles);
    statuses = before.statuses_or_spare(statuses);
    call(count, handles, done, indices, statuses);
    if (RequestSnapshot::has_statuses(call.result) && count > 0 && *done != MPI_UNDEFINED) {
      before.completed_many(call.result, *done, indices, statuses);
    }
    return finish(call, before);
  }
};

struct RequestGetStatus {
  static int run(Call& call, MPI_Request handle, int* done, MPI_Status* given) {
    const StatusOrSpare status(given);
    if (call(handle, done, status.get()) && *done != 0) {
      if (Request* request = requests.find(handle_bits(handle))) settle(call.thread, *request, *status);
    }
    return call.record();
  }
};

struct RequestFree {
  static int run(Call& call, MPI_Request* handle) {
    RequestSnapshot before(call.thread, 1, handle);
    call(handle);
    before.drop_freed();
    return call.record();
  }
};

}  // namespace perfloom::probe

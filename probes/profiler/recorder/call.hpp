// One MPI call in progress. A rule gets it with the call's arguments, makes the real call through it,
// and records what happened.
#pragma once

#include "profiler/interface.hpp"
#include "profiler/recorder/clock.hpp"
#include "profiler/recorder/control.hpp"
#include "profiler/recorder/signatures.hpp"
#include "profiler/recorder/thread_recorder.hpp"

#define PERFLOOM_INLINE [[gnu::always_inline]] inline

namespace perfloom::probe {

// The frequent calls that no job hangs in. Each store that they are spared shows in their cost.
constexpr bool returns_at_once(CallId id) {
  return id == CallId::Isend || id == CallId::Irecv || id == CallId::Iprobe || id == CallId::Test ||
         id == CallId::Testany || id == CallId::Testall || id == CallId::Testsome || id == CallId::Start;
}

class Call {
 public:
  Call(CallId id, Function next, ThreadRecorder& thread) : id(id), thread(thread), next_(next) {}

  // Makes the real call and times it; true if it succeeded. Rules look at all but the communicator only
  // afterwards, so
  // that MPI itself is the one to reject bad ones.
  template <class... Arguments>
  PERFLOOM_INLINE bool operator()(Arguments... arguments) {
    mark_wrapper_frame();
    const bool may_hang = !returns_at_once(id);
    thread.activity->current =
        static_cast<std::uint64_t>(id) | (may_hang ? partner_ | format::Thread::kHasSite : 0);
    if (may_hang) thread.activity->current_site = reinterpret_cast<std::uintptr_t>(perfloom_thread.site);
    const std::uint64_t start = now();
    if (may_hang) thread.activity->last_tick = start;
    result = reinterpret_cast<int (*)(Arguments...)>(next_)(arguments...);
    const std::uint64_t end = now();
    ticks = std::max(end, start) - start;
    format::Thread& activity = *thread.activity;
    activity.current = 0;
    activity.last_tick = end;
    if (mpi.concurrent) [[unlikely]] {
      if (start < measured_since.load(std::memory_order_relaxed)) ticks = ticks_outside_pauses(start, end);
      activity.mpi_ticks += ticks;
    }
    perfloom_thread.wrapper_frame = 0;
    return result == MPI_SUCCESS;
  }

  [[nodiscard]] PERFLOOM_INLINE std::uint64_t where() const {
    return (reinterpret_cast<std::uintptr_t>(perfloom_thread.site) & format::kAddressMask) |
           thread.regions.key_bits() | paused_bits.load(std::memory_order_relaxed);
  }

  // For a job that hangs or dies in the call to come. Returns the peer's rank in the world.
  PERFLOOM_INLINE std::int32_t waits_for(MPI_Comm comm, int peer) {
    const std::int32_t rank = world_rank(comm, peer);
    partner_ = std::uint64_t{static_cast<std::uint32_t>(rank + 1)} << 32;
    return rank;
  }
  PERFLOOM_INLINE std::uint16_t joins(MPI_Comm comm) {
    const std::uint16_t group = thread.communicators.group(comm);
    partner_ = std::uint64_t{group} << 16;
    return group;
  }

  // Counts the call and returns its result.
  PERFLOOM_INLINE int record(const Payload& payload = {}) const {
    thread.count(id, where(), payload, ticks);
    return result;
  }

  // The same for a call that failed, kept out of the way of the common path.
  [[gnu::always_inline]] int record_failure() const {
    count_failure(thread, id, where(), ticks);
    return result;
  }

  [[nodiscard]] PERFLOOM_INLINE std::uint64_t bytes(std::int64_t count, MPI_Datatype type) const {
    return thread.datatypes.bytes(count, type);
  }
  [[nodiscard]] PERFLOOM_INLINE std::int32_t world_rank(MPI_Comm comm, int peer) const {
    return thread.communicators.world_rank(comm, peer);
  }

  const CallId id;
  ThreadRecorder& thread;
  int result = MPI_SUCCESS;
  std::uint64_t ticks = 0;

 private:
  [[gnu::cold, gnu::noinline]] static void count_failure(ThreadRecorder& thread, CallId id,
                                                         std::uint64_t where, std::uint64_t ticks) {
    thread.count(id, where, {}, ticks);
  }

  Function next_;
  std::uint64_t partner_ = 0;
};

// The rule for calls of which only the time is kept.
struct Timed {
  PERFLOOM_INLINE static int run(Call& call, auto... arguments) {
    call(arguments...);
    return call.record();
  }
};

// The application's status, or one of the probe's where the application ignores it.
class StatusOrSpare {
 public:
  explicit StatusOrSpare(MPI_Status* given) : status_(given == MPI_STATUS_IGNORE ? &spare_ : given) {}
  StatusOrSpare(const StatusOrSpare&) = delete;
  StatusOrSpare& operator=(const StatusOrSpare&) = delete;
  [[nodiscard]] MPI_Status* get() const { return status_; }
  MPI_Status& operator*() const { return *status_; }
  MPI_Status* operator->() const { return status_; }

 private:
  MPI_Status spare_;
  MPI_Status* status_;
};

}  // namespace perfloom::probe

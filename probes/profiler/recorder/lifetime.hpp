#pragma once

#include <algorithm>
#include <cerrno>

#include "profiler/recorder/communicators.hpp"
#include "profiler/recorder/image.hpp"
#include "profiler/recorder/lock.hpp"
#include "profiler/recorder/session.hpp"
#include "profiler/warn.hpp"

namespace perfloom::probe {

// MPI runs from the first of MPI_Init and the sessions to the end of the last. Ranks are translated through
// the group of one of those that are open.
class Lifetime {
 public:
  static constexpr std::uintptr_t kWorld = 0;

  // `start` is called for the first.
  void begin(std::uintptr_t session, void (*start)()) {
    const int saved = errno;
    const Guard guard(lock_);
    if (has_ended_) warn("%s", "MPI was started again, and what follows is not in the profile.");
    if (has_ended_ || count_ == open_.size()) return;
    open_[count_++] = session;
    if (count_ == 1) {
      take_group();
      inspect_running_mpi(session == kWorld);
      start();
    } else if (!mpi.concurrent) {
      mpi.concurrent = true;  // a later session may allow more threads than MPI_Init did
      if (image.recording()) image.set_flag(format::kConcurrentThreads);
    }
    errno = saved;
  }

  // True if this was the last.
  bool end(std::uintptr_t session) {
    const Guard guard(lock_);
    auto* const found = std::find(open_.begin(), open_.begin() + count_, session);
    if (found == open_.begin() + count_) return false;
    *found = open_[--count_];
    has_ended_ = count_ == 0;
    if (has_ended_) close_session();
    if (found == open_.begin()) mpi.Group_free(&everyone_);
    if (found == open_.begin() && !has_ended_) take_group();
    return has_ended_;
  }

 private:
  void take_group() {
    open_[0] == kWorld ? mpi.Comm_group(mpi.world, &everyone_)
                       : mpi.Group_from_session_pset(open_[0], "mpi://WORLD", &everyone_);
    set_world_group(everyone_);
  }

  Lock lock_;
  std::array<std::uintptr_t, 64> open_{};
  std::size_t count_ = 0;
  MPI_Group everyone_{};
  bool has_ended_ = false;
};

}  // namespace perfloom::probe

#pragma once

#include <sched.h>

#include <atomic>

namespace perfloom::probe {

// std::mutex would need the C++ runtime.
class Lock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) sched_yield();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

class Guard {
 public:
  explicit Guard(Lock& lock, bool needed = true) : lock_(needed ? &lock : nullptr) {
    if (lock_ != nullptr) lock_->lock();
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {
    if (lock_ != nullptr) lock_->unlock();
  }

 private:
  Lock* lock_;
};

}  // namespace perfloom::probe

#include "bench/harness/threads.hpp"

#include <algorithm>

#include "bench/harness/system.hpp"

namespace perfloom::bench {
namespace {

// Yields now and then, since jobs may outnumber the cores.
template <class Condition>
void spin_until(Condition is_met) {
  for (unsigned spins = 1; !is_met(); ++spins) {
    if (spins % 4096 == 0) std::this_thread::yield();
  }
}

}  // namespace

Threads::Threads(const Topology& topology, const std::vector<int>& cpus,
                 std::vector<std::function<void()>> jobs)
    : topology_(topology), jobs_(std::move(jobs)), ends_(jobs_.size()), errors_(jobs_.size()) {
  for (std::size_t job = 1; job < jobs_.size(); ++job) {
    workers_.emplace_back([this, job, cpu = cpus[job % cpus.size()]] {
      topology_.bind_thread({cpu});
      // Asleep while the buffers are filled and checked; spinning from the wake-up to the start.
      for (int round = 1; wake_round_.wait(round - 1), wake_round_ > 0; ++round) {
        ++busy_;
        spin_until([&] { return start_round_ == round; });
        work(job);
        --busy_;
      }
    });
  }
  topology_.bind_thread({cpus.front()});
}

Threads::~Threads() {
  wake_round_ = -1;
  wake_round_.notify_all();
  for (std::thread& worker : workers_) worker.join();
  topology_.bind_thread(callers_cpus_);
}

void Threads::work(std::size_t job) {
  try {
    jobs_[job]();
  } catch (...) {
    errors_[job] = std::current_exception();
  }
  ends_[job] = now();
}

double Threads::run() {
  ++wake_round_;
  wake_round_.notify_all();
  spin_until([&] { return busy_ == workers_.size(); });
  const double start = now();
  ++start_round_;
  work(0);
  spin_until([&] { return busy_ == 0; });
  for (const std::exception_ptr& error : errors_) {
    if (error) std::rethrow_exception(error);
  }
  return *std::max_element(ends_.begin(), ends_.end()) - start;
}

}  // namespace perfloom::bench

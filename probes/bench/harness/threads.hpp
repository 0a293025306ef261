#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <thread>

#include "bench/harness/topology.hpp"

namespace perfloom::bench {

// Bound threads that start their jobs at the same instant. The calling thread does the first job.
class Threads {
 public:
  // Job i runs on cpus[i % cpus.size()].
  Threads(const Topology& topology, const std::vector<int>& cpus, std::vector<std::function<void()>> jobs);
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads();

  // From the common start until the last has finished.
  double run();

 private:
  void work(std::size_t job);

  const Topology& topology_;
  std::vector<int> callers_cpus_ = allowed_cpus();
  std::vector<std::function<void()>> jobs_;
  std::vector<double> ends_;
  std::vector<std::exception_ptr> errors_;
  std::vector<std::thread> workers_;
  std::atomic<int> wake_round_ = 0;  // -1 dismisses the workers
  std::atomic<int> start_round_ = 0;
  std::atomic<std::size_t> busy_ = 0;
};

}  // namespace perfloom::bench

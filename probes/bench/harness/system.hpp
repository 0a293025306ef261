// What Linux tells about this process and its host. Nothing here changes a setting.
#pragma once

#include <chrono>
#include <string>

namespace perfloom::bench {

inline double now() {
  static const auto origin = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - origin).count();
}

template <class Work>
double seconds_of(Work&& work) {
  const double start = now();
  work();
  return now() - start;
}

// What seconds_of() gives for no work.
double clock_cost();

// Empty if the file cannot be read.
std::string first_line(const std::string& path);

std::string host_name();
std::size_t page_bytes();
// Within the limits of the job's control group and of `ulimit -v`.
std::size_t free_host_memory();
std::size_t resident_bytes();
// How long this thread has been ready to run while another had its CPU.
double seconds_kept_waiting();

}  // namespace perfloom::bench

// Time in ticks: the x86 time-stamp counter where it is steady, else nanoseconds.
#pragma once

#include <cstdint>

namespace perfloom::probe {

inline bool use_time_stamp_counter = false;

std::uint64_t monotonic_nanoseconds();

[[gnu::always_inline]] inline std::uint64_t now() {
#ifdef __x86_64__
  if (use_time_stamp_counter) [[likely]]
    return __builtin_ia32_rdtsc();
#endif
  return monotonic_nanoseconds();
}

// Chooses the clock and starts measuring its rate.
void start_clock();

// The rate since start_clock(): the later, the more exact.
double ticks_per_second();

}  // namespace perfloom::probe

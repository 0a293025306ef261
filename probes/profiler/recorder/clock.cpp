#include "profiler/recorder/clock.hpp"

#include <ctime>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "format/spool.hpp"

namespace perfloom::probe {
namespace {

struct Reading {
  std::uint64_t ticks;
  std::uint64_t nanoseconds;
};

Reading origin;

// The tightest of several tries, because an interrupt between the two clocks would skew the rate.
Reading read_both_clocks() {
  Reading best{};
  std::uint64_t best_gap = UINT64_MAX;
  for (int attempt = 0; attempt < 5; ++attempt) {
    const std::uint64_t before = now();
    const std::uint64_t nanoseconds = monotonic_nanoseconds();
    const std::uint64_t gap = now() - before;
    if (gap >= best_gap) continue;
    best_gap = gap;
    best = {before + gap / 2, nanoseconds};
  }
  return best;
}

bool time_stamp_counter_is_steady() {
#ifdef __x86_64__
  std::array<char, 32> source{};
  const format::File file("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY);
  file.read(source.data(), source.size() - 1);
  const std::string_view name = source.data();
  if (name == "tsc\n") return true;
  // A KVM guest prefers its own clock even when the counter is invariant.
  constexpr unsigned kInvariant = 1U << 8;
  unsigned unused = 0;
  unsigned features = 0;
  return name == "kvm-clock\n" && __get_cpuid(0x80000007, &unused, &unused, &unused, &features) != 0 &&
         (features & kInvariant) != 0;
#else
  return false;
#endif
}

}  // namespace

std::uint64_t monotonic_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(time.tv_nsec);
}

void start_clock() {
  use_time_stamp_counter = time_stamp_counter_is_steady();
  origin = read_both_clocks();
}

double ticks_per_second() {
  if (!use_time_stamp_counter) return 1e9;
  constexpr std::uint64_t kShortestBaseline = 500'000;  // good to 1 part in 10,000
  Reading end = read_both_clocks();
  while (end.nanoseconds - origin.nanoseconds < kShortestBaseline) end = read_both_clocks();
  return 1e9 * static_cast<double>(end.ticks - origin.ticks) /
         static_cast<double>(end.nanoseconds - origin.nanoseconds);
}

}  // namespace perfloom::probe

// Hardware and software counters of the whole process, read by the thread that started MPI.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "format/rank_image.hpp"

namespace perfloom::probe {

constexpr std::size_t kMaxCounters = 16;
using CounterValues = std::array<std::int64_t, kMaxCounters>;

void start_counters();
// Turned on and off in turn, for pauses.
void count_events(bool counts);
// Stores the whole run's totals.
void stop_counters();

// One region's sums over its visits.
class CounterTotals {
 public:
  // Null if there are no counters, or on another thread.
  static CounterTotals* make(std::uint32_t region);

  void open();
  void close();

 private:
  std::array<format::Counter*, kMaxCounters> records_;
  CounterValues at_open_;
};

}  // namespace perfloom::probe

// What the benchmarks and the readers of their results must agree on.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace perfloom::format {

constexpr const char* kBenchVersionKey = "perfloom_format";
constexpr int kBenchVersion = 1;

constexpr double kUnmeasured = std::numeric_limits<double>::quiet_NaN();

// The median and its 95% interval, which takes at least kFewestForInterval samples.
struct Median {
  double value = kUnmeasured;
  double low = kUnmeasured;
  double high = kUnmeasured;

  [[nodiscard]] double relative_half_width() const { return (high - low) / (2 * value); }
};

constexpr std::size_t kFewestForInterval = 6;

// By order statistics, which assume no distribution: the number of samples below the true median is
// binomial.
inline Median median_of(std::vector<double> samples) {
  const std::size_t count = samples.size();
  if (count == 0) return {};
  std::sort(samples.begin(), samples.end());
  Median median{(samples[(count - 1) / 2] + samples[count / 2]) / 2};
  double log_chance = -static_cast<double>(count) * std::log(2.0);
  double tail = 0;
  for (std::size_t below = 0; (tail += std::exp(log_chance)) <= 0.025; ++below) {
    median.low = samples[below];
    median.high = samples[count - 1 - below];
    log_chance += std::log(static_cast<double>(count - below) / static_cast<double>(below + 1));
  }
  return median;
}

}  // namespace perfloom::format

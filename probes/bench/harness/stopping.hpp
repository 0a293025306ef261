// When to stop. Every rank feeds these the same numbers, so all agree without another message.
#pragma once

#include "bench/harness/options.hpp"
#include "format/bench_results.hpp"

namespace perfloom::bench {

class Stopping {
 public:
  // `bytes` is what one iteration moves.
  Stopping(const Options& options, std::size_t bytes) : options_(options) {
    // Libraries set up their fast paths only after some dozens of small messages.
    warm_up_ = std::clamp<std::size_t>(2 * kMiB / std::max<std::size_t>(bytes, 1), kShortestWarmUp, 100);
    if (options.iterations > 0) warm_up_ = std::clamp(options.iterations, kShortestWarmUp, warm_up_);
  }

  [[nodiscard]] bool is_warm(std::size_t iterations, double seconds) const {
    const bool out_of_time = options_.iterations == 0 && seconds > options_.budget_seconds / 5;
    return iterations >= (out_of_time ? kShortestWarmUp : warm_up_);
  }

  [[nodiscard]] bool has_enough(const std::vector<double>& samples, double seconds) {
    if (options_.iterations > 0) return samples.size() >= options_.iterations;
    if (samples.size() < format::kFewestForInterval) return false;
    if (seconds >= options_.budget_seconds) return true;
    // Samples taken within a moment resemble each other more than they do the machine.
    if (samples.size() < next_look_ || seconds < options_.budget_seconds / 10) return false;
    next_look_ = samples.size() + samples.size() / 4;
    return format::median_of(samples).relative_half_width() <= options_.precision;
  }

 private:
  static constexpr std::size_t kShortestWarmUp = 2;

  const Options& options_;
  std::size_t warm_up_;
  std::size_t next_look_ = 10;
};

}  // namespace perfloom::bench

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "analysis/regimes.hpp"
#include "bench/harness/stopping.hpp"

namespace perfloom {
namespace {

format::Median median_of_first(std::size_t count) {
  std::vector<double> numbers(count);
  std::iota(numbers.rbegin(), numbers.rend(), 1);
  return format::median_of(numbers);
}

TEST(Median, IntervalsAreThoseOfTheSignTest) {
  EXPECT_TRUE(std::isnan(median_of_first(5).low));
  for (const auto& [count, low] : {std::pair(6U, 1), {9U, 2}, {20U, 6}, {100U, 40}, {10000U, 4902}}) {
    const format::Median median = median_of_first(count);
    EXPECT_EQ(std::tuple(median.low, median.value, median.high),
              std::tuple(low, (count + 1) / 2.0, count + 1.0 - low));
  }
}

TEST(Stopping, EndsWhenTightOrOutOfTimeButNeverBeforeSixSamples) {
  bench::Options options;
  options.budget_seconds = 1;
  const auto stops = [&](const std::vector<double>& samples, double seconds) {
    return bench::Stopping(options, 8).has_enough(samples, seconds);
  };
  const std::vector<double> scattered{1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  EXPECT_TRUE(stops(std::vector<double>(10, 1), 0.2));
  EXPECT_FALSE(stops(std::vector<double>(10, 1), 0.01));
  EXPECT_FALSE(stops(scattered, 0.9));
  EXPECT_TRUE(stops(scattered, 1));
  EXPECT_FALSE(stops(std::vector<double>(5, 1), 100));
}

TEST(Regimes, APlantedProtocolSwitchIsFoundThroughNoise) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.02);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<Timing> timings;
    for (int power = 0; power <= 22; ++power) {
      const double bytes = std::exp2(power);
      timings.push_back({bytes, noise(random) * (bytes < 16384 ? 1e-6 + bytes / 4e9 : 8e-6 + bytes / 12e9)});
    }
    const std::vector<Regime> regimes = fit_regimes(timings);
    ASSERT_EQ(regimes.size(), 2U);
    EXPECT_EQ(regimes[1].first_bytes, 16384);
    EXPECT_NEAR(regimes[0].latency, 1e-6, 0.03e-6);
    EXPECT_NEAR(1 / regimes[1].seconds_per_byte, 12e9, 0.5e9);
  }
}

TEST(Regimes, AStraightLineIsOneRegimeAndTwoPointsAreNone) {
  EXPECT_EQ(fit_regimes({{0, 1}, {1, 2}, {2, 3}, {4, 5}, {8, 9}, {16, 17}, {32, 33}}).size(), 1U);
  EXPECT_TRUE(fit_regimes({{1, 1}, {2, 2}}).empty());
}

}  // namespace
}  // namespace perfloom

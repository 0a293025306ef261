#include "numerics/two_samples.hpp"

#include <gtest/gtest.h>

#include <random>

namespace perfloom {
namespace {

// From the 462 orders of the values, their 30 differences, and tables of Student's t.
TEST(TwoSamples, MatchesKnownValues) {
  const std::vector<double> before{1.1, 2.3, 2.9, 4.2, 5.0};
  const std::vector<double> after{3.1, 4.8, 5.5, 6.1, 7.4, 9.0};
  const Shift shift = estimate_shift(before, after);
  EXPECT_NEAR(shift.p, 14.0 / 462, 1e-12);
  EXPECT_NEAR(shift.estimate, 2.9, 1e-9);
  EXPECT_NEAR(shift.low, 0.2, 1e-9);
  EXPECT_NEAR(shift.high, 6.1, 1e-9);
  EXPECT_NEAR(student_tail(12.7062047, 1), 0.05, 1e-8);
  EXPECT_NEAR(student_tail(2.7764451, 4), 0.05, 1e-8);
  EXPECT_NEAR(student_tail(3.2498355, 9), 0.01, 1e-8);
  EXPECT_EQ(corrected_for_many(std::vector{0.25, 0.0625, 0.125}), (std::vector{0.25, 0.1875, 0.25}));
}

TEST(TwoSamples, EqualValuesAreNoChange) {
  const std::vector<double> same(6, 1.0);
  const Shift shift = estimate_shift(same, same);
  EXPECT_EQ(shift.p, 1);
  EXPECT_EQ(shift.estimate, 0);
}

TEST(TwoSamples, NoiseRarelyAlarmsAndIntervalsCover) {
  std::mt19937 dice(1);
  std::normal_distribution<double> noise;
  for (const auto& [m, n] : {std::pair(1, 4), {3, 3}, {5, 5}, {30, 30}, {40, 50}}) {
    int alarms = 0;
    int misses = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      std::vector<double> before(static_cast<std::size_t>(m));
      std::vector<double> after(static_cast<std::size_t>(n));
      for (double& value : before) value = noise(dice);
      for (double& value : after) value = noise(dice);
      const Shift shift = estimate_shift(before, after);
      alarms += shift.p < 0.05 ? 1 : 0;
      misses += shift.low > 0 || shift.high < 0 ? 1 : 0;
    }
    EXPECT_LT(alarms, 130) << m << " against " << n;
    EXPECT_LT(misses, 130) << m << " against " << n;
    EXPECT_GT(misses, 40) << m << " against " << n;
  }
}

}  // namespace
}  // namespace perfloom

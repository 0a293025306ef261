#include "numerics/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace perfloom {

double mean(std::span<const double> sample) {
  if (sample.empty()) return NAN;
  return static_cast<double>(std::accumulate(sample.begin(), sample.end(), 0.0L) / sample.size());
}

double standard_deviation(std::span<const double> sample) {
  if (sample.size() < 2) return NAN;
  const double centre = mean(sample);
  double squares = 0;
  for (const double value : sample) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(sample.size() - 1));
}

double quantile(std::vector<double> sample, double share) {
  if (sample.empty() || std::any_of(sample.begin(), sample.end(), [](double x) { return std::isnan(x); }))
    return NAN;
  const double place = share * static_cast<double>(sample.size() - 1);
  const auto below = sample.begin() + static_cast<std::ptrdiff_t>(place);
  std::nth_element(sample.begin(), below, sample.end());
  const double beyond = place - std::floor(place);
  return beyond == 0 ? *below : (1 - beyond) * *below + beyond * *std::min_element(below + 1, sample.end());
}

double median(std::vector<double> sample) { return quantile(std::move(sample), 0.5); }

}  // namespace perfloom

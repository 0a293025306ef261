#include "numerics/two_samples.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <map>
#include <numbers>
#include <numeric>

#include "numerics/statistics.hpp"

namespace perfloom {
namespace {

constexpr double kAlpha = 0.05;
constexpr std::size_t kMostExactPairs = 900;

// The chance that Mann and Whitney's U is at most each value, from the Gaussian binomial coefficient.
const std::vector<double>& exact_distribution(std::size_t m, std::size_t n) {
  thread_local std::map<std::pair<std::size_t, std::size_t>, std::vector<double>> known;
  std::vector<double>& chances = known[{m, n}];
  if (!chances.empty()) return chances;
  // Counts stay below 2^64, and wrap harmlessly on the way.
  std::vector<std::uint64_t> ways(m * n + 1);
  ways[0] = 1;
  for (std::size_t step = 1; step <= m; ++step) {
    for (std::size_t u = ways.size(); u-- > n + step;) ways[u] -= ways[u - n - step];
    for (std::size_t u = step; u < ways.size(); ++u) ways[u] += ways[u - step];
  }
  std::partial_sum(ways.begin(), ways.end(), ways.begin());
  for (const std::uint64_t count : ways)
    chances.push_back(static_cast<double>(count) / static_cast<double>(ways.back()));
  return chances;
}

double chance_of_at_most(double u, std::size_t m, std::size_t n) {
  if (m * n <= kMostExactPairs) return exact_distribution(m, n)[static_cast<std::size_t>(std::ceil(u))];
  const auto pairs = static_cast<double>(m * n);
  return std::erfc((pairs / 2 - u - 0.5) / std::sqrt(pairs * static_cast<double>(m + n + 1) / 6)) / 2;
}

// All differences of two sorted samples, without storing them.
class Differences {
 public:
  Differences(std::span<const double> before, std::span<const double> after)
      : before_(before.begin(), before.end()), after_(after.begin(), after.end()) {
    std::sort(before_.begin(), before_.end());
    std::sort(after_.begin(), after_.end());
  }

  [[nodiscard]] std::size_t size() const { return before_.size() * after_.size(); }
  [[nodiscard]] std::size_t at_most(double limit) const {
    std::size_t count = 0;
    std::size_t within = 0;
    for (const double value : before_) {
      while (within < after_.size() && after_[within] - value <= limit) ++within;
      count += within;
    }
    return count;
  }
  // From 0.
  double operator[](std::size_t place) const {
    const double found = size() <= kFew ? by_listing(place) : by_bisection(place);
    return std::abs(found) < 1e-15 ? 0 : found;
  }

 private:
  static constexpr std::size_t kFew = 128;

  [[nodiscard]] double by_listing(std::size_t place) const {
    std::array<double, kFew> all;  // NOLINT(*-member-init)
    auto* end = all.data();
    for (const double first : before_) {
      for (const double second : after_) *end++ = second - first;
    }
    std::nth_element(all.data(), &all[place], end);
    return all[place];
  }

  [[nodiscard]] double by_bisection(std::size_t place) const {
    double low = after_.front() - before_.back();
    double high = after_.back() - before_.front();
    if (at_most(low) > place) return low;
    for (int step = 0; step < 60; ++step) (at_most((low + high) / 2) > place ? high : low) = (low + high) / 2;
    return high;
  }

  std::vector<double> before_;
  std::vector<double> after_;
};

double student_quantile(std::size_t freedom) {
  thread_local std::map<std::size_t, double> known;
  const auto [entry, is_new] = known.try_emplace(freedom, 13);
  double& high = entry->second;
  if (!is_new) return high;
  double low = 1;
  for (int step = 0; step < 50; ++step)
    (student_tail((low + high) / 2, freedom) > kAlpha ? low : high) = (low + high) / 2;
  return high;
}

}  // namespace

// Abramowitz and Stegun 26.7.3 and 26.7.4.
double student_tail(double t, std::size_t freedom) {
  const double angle = std::atan(std::abs(t) / std::sqrt(static_cast<double>(freedom)));
  const bool is_odd = freedom % 2 == 1;
  double sum = 0;
  double term = is_odd ? std::cos(angle) : 1;
  for (std::size_t power = is_odd ? 1 : 0; power + 2 <= freedom; power += 2) {
    sum += term;
    term *=
        std::cos(angle) * std::cos(angle) * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  const double inside =
      is_odd ? 2 / std::numbers::pi * (angle + std::sin(angle) * sum) : std::sin(angle) * sum;
  return std::max(1 - inside, 1e-15);
}

Shift estimate_shift(std::span<const double> before, std::span<const double> after) {
  const std::size_t m = before.size();
  const std::size_t n = after.size();
  if (m + n == 2) return {after[0] - before[0], NAN, NAN, NAN};
  const Differences differences(before, after);
  const std::size_t pairs = differences.size();
  const double below =
      static_cast<double>(differences.at_most(std::nextafter(0.0, -1.0)) + differences.at_most(0)) / 2;
  const double u = std::min(below, static_cast<double>(pairs) - below);
  Shift shift{(differences[(pairs - 1) / 2] + differences[pairs / 2]) / 2, NAN, NAN,
              std::min(1.0, 2 * chance_of_at_most(u, m, n))};

  const auto squares = [](std::span<const double> sample) {
    return sample.size() > 1
               ? std::pow(standard_deviation(sample), 2) * static_cast<double>(sample.size() - 1)
               : 0;
  };
  const double error = std::sqrt((squares(before) + squares(after)) / static_cast<double>(m + n - 2) *
                                 (1 / static_cast<double>(m) + 1 / static_cast<double>(n)));
  const double gap = mean(after) - mean(before);
  if (u == 0) shift.p = std::min(shift.p, student_tail(gap / error, m + n - 2));

  std::size_t outside = 0;  // differences beyond each end of the interval, and 1
  for (std::size_t step = std::bit_floor(pairs); step > 0; step /= 2) {
    if (outside + step <= pairs / 2 &&
        chance_of_at_most(static_cast<double>(outside + step - 1), m, n) <= kAlpha / 2)
      outside += step;
  }
  shift.low = outside > 0 ? differences[outside - 1] : gap - student_quantile(m + n - 2) * error;
  shift.high = outside > 0 ? differences[pairs - outside] : gap + student_quantile(m + n - 2) * error;
  return shift;
}

std::vector<double> corrected_for_many(std::span<const double> p_values) {
  std::vector<std::size_t> order;
  for (std::size_t at = 0; at < p_values.size(); ++at) {
    if (!std::isnan(p_values[at])) order.push_back(at);
  }
  std::sort(order.begin(), order.end(),
            [&](auto left, auto right) { return p_values[left] < p_values[right]; });
  std::vector<double> corrected(p_values.size(), NAN);
  double highest = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    highest = std::max(highest, p_values[order[place]] * static_cast<double>(order.size() - place));
    corrected[order[place]] = std::min(highest, 1.0);
  }
  return corrected;
}

}  // namespace perfloom

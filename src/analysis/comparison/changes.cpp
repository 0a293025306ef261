#include "analysis/comparison/changes.hpp"

#include <cmath>

#include "model/error.hpp"
#include "numerics/parallel.hpp"
#include "numerics/statistics.hpp"
#include "numerics/two_samples.hpp"

namespace perfloom {
namespace {

constexpr double kAlpha = 0.05;
constexpr double kLeastShare = 0.001;
constexpr double kLeastSeconds = 1e-5;

Change measure(const ComparedItem& item) {
  const double base = median(item.base.values);
  std::vector<double> before = item.base.values;
  std::vector<double> after = item.next.values;
  const bool is_positive = std::min(*std::min_element(before.begin(), before.end()),
                                    *std::min_element(after.begin(), after.end())) > 0;
  // A shift of logarithms is a ratio. With a zero among the values, it is a difference.
  for (std::vector<double>* sample : {&before, &after}) {
    if (is_positive)
      std::transform(sample->begin(), sample->end(), sample->begin(),
                     [](double value) { return std::log(value); });
  }
  const Shift shift = estimate_shift(before, after);
  const auto relative = [&](double amount) {
    return is_positive ? std::expm1(amount) : amount == 0 ? 0 : amount / std::abs(base);
  };
  Change change{&item,
                base,
                median(item.next.values),
                relative(shift.estimate),
                relative(shift.low),
                relative(shift.high),
                shift.p};
  if (std::isnan(shift.p) && is_positive && item.base.interval && item.next.interval) {
    change.low = item.next.interval->first / item.base.interval->second - 1;
    change.high = item.next.interval->second / item.base.interval->first - 1;
  }
  return change;
}

}  // namespace

std::vector<Change> find_changes(const ComparedItems& compared) {
  std::vector<const ComparedItem*> matched;
  std::unordered_map<std::string_view, double> largest;
  for (const ComparedItem& item : compared.items) {
    if (item.base.values.empty() || item.next.values.empty()) continue;
    matched.push_back(&item);
    largest[item.where] = std::max(largest[item.where], item.base.values.front());
  }
  if (matched.empty())
    throw Error("the two sides have no {} in common",
                compared.are_benchmarks ? "case and size" : "region with the same parameters");
  std::vector<Change> changes(matched.size());
  std::vector<double> p_values(matched.size());
  parallel_for(matched.size(),
               [&](std::size_t at) { p_values[at] = (changes[at] = measure(*matched[at])).p; });
  p_values = corrected_for_many(p_values);
  for (std::size_t at = 0; at < changes.size(); ++at) {
    Change& change = changes[at];
    change.p = p_values[at];
    const bool is_clear = std::isnan(change.p) ? change.low > 0 || change.high < 0 : change.p < kAlpha;
    const bool is_small = !compared.are_benchmarks && compared.is_seconds &&
                          std::max(change.base, change.next) < kLeastShare * largest[change.item->where];
    if (is_small &&
        (std::isnan(change.p) || (is_clear && std::abs(change.next - change.base) < kLeastSeconds))) {
      change.verdict = Change::Verdict::kTooSmall;
    } else if (is_clear && change.change != 0) {
      change.verdict = change.change > 0 ? Change::Verdict::kHigher : Change::Verdict::kLower;
    } else if (!std::isnan(change.low)) {
      change.verdict = Change::Verdict::kUnclear;
    }
  }
  return changes;
}

}  // namespace perfloom

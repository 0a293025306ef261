#include "analysis/curves.hpp"

#include <algorithm>
#include <cmath>

namespace perfloom {

const BenchResult* Curve::fastest() const {
  const BenchResult* best = *std::max_element(
      points.begin(), points.end(),
      [](const auto* left, const auto* right) { return left->bytes_per_second < right->bytes_per_second; });
  return best->bytes_per_second ? best : nullptr;
}

std::vector<Curve> curves_of(const std::vector<const Run*>& runs) {
  std::vector<Curve> curves;
  for (const Run* run : runs) {
    std::map<std::string_view, std::size_t> index;
    for (const BenchResult& row : run->bench.rows) {
      if (row.has_failed || (!row.seconds && !row.bytes_per_second)) continue;
      const auto [found, is_new] = index.try_emplace(row.name, curves.size());
      (is_new ? curves.emplace_back(Curve{run, {}}) : curves[found->second]).points.push_back(&row);
    }
  }
  for (Curve& curve : curves)
    std::stable_sort(curve.points.begin(), curve.points.end(),
                     [](const auto* left, const auto* right) { return left->bytes < right->bytes; });
  return curves;
}

std::pair<double, std::int64_t> time_ratio(const Curve& base, const Curve& other) {
  double logs = 0;
  std::int64_t shared = 0;
  auto theirs = other.points.begin();
  for (const BenchResult* own : base.points) {
    theirs = std::find_if(theirs, other.points.end(),
                          [&](const BenchResult* point) { return point->bytes >= own->bytes; });
    if (theirs == other.points.end() || (*theirs)->bytes != own->bytes) continue;
    const double ratio = own->seconds && (*theirs)->seconds
                             ? *(*theirs)->seconds / *own->seconds
                             : own->bytes_per_second.value_or(0) / (*theirs)->bytes_per_second.value_or(0);
    if (!std::isnormal(ratio)) continue;
    logs += std::log(ratio);
    ++shared;
  }
  return {std::exp(logs / static_cast<double>(shared)), shared};
}

}  // namespace perfloom

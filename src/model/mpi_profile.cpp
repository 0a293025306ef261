#include "model/mpi_profile.hpp"

#include <algorithm>

namespace perfloom {

std::optional<std::size_t> Ranks::search_row(Rank wanted) const {
  const auto found = std::lower_bound(rank.begin(), rank.end(), wanted);
  if (found == rank.end() || *found != wanted) return std::nullopt;
  return static_cast<std::size_t>(found - rank.begin());
}

Counter& MpiProfile::counter(std::string_view name) {
  const auto found = std::find_if(counters.begin(), counters.end(),
                                  [&](const Counter& known) { return known.name == name; });
  return found != counters.end() ? *found : counters.emplace_back(Counter{std::string(name)});
}

std::string as_ranges(const std::vector<Rank>& ranks) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    text += (first > 0 ? "," : "") + std::to_string(ranks[first]) +
            (last > first ? "-" + std::to_string(ranks[last]) : "");
  }
  return text;
}

std::vector<RegionSummary> summarize_regions(const MpiProfile& profile) {
  std::vector<RegionSummary> by_id(profile.regions.size());
  const RegionTimes& times = profile.region_times;
  for (std::size_t row = 0; row < times.size(); ++row) {
    RegionSummary& summary = by_id[times.region[row]];
    const double seconds = times.seconds[row];
    summary.min_seconds = summary.ranks++ == 0 ? seconds : std::min(summary.min_seconds, seconds);
    summary.max_seconds = std::max(summary.max_seconds, seconds);
    summary.visits += times.visits[row];
    summary.mean_seconds += seconds;
    summary.mean_mpi_seconds += times.mpi_seconds[row];
    summary.mean_counters.resize(profile.counters.size(), 0.0);
    for (std::size_t index = 0; index < profile.counters.size(); ++index) {
      std::optional<double>& sum = summary.mean_counters[index];
      const std::optional<std::int64_t> value = profile.counters[index].of_region[row];
      sum = sum && value ? std::optional(*sum + static_cast<double>(*value)) : std::nullopt;
    }
  }

  std::vector<std::vector<RegionId>> children(by_id.size());
  for (RegionId id = 1; id < by_id.size(); ++id) children[profile.regions[id].parent].push_back(id);
  std::vector<RegionSummary> ordered;
  for (std::vector<RegionId> stack{kWholeRun}; !stack.empty();) {
    RegionSummary summary = by_id[stack.back()];
    summary.region = stack.back();
    stack.pop_back();
    stack.insert(stack.end(), children[summary.region].rbegin(), children[summary.region].rend());
    if (summary.ranks == 0) continue;
    summary.mean_seconds /= static_cast<double>(summary.ranks);
    summary.mean_mpi_seconds /= static_cast<double>(summary.ranks);
    for (std::optional<double>& sum : summary.mean_counters) {
      if (sum) *sum /= static_cast<double>(summary.ranks);
    }
    ordered.push_back(summary);
  }
  return ordered;
}

}  // namespace perfloom

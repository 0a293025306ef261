#include "model/mpi_regions.hpp"

namespace perfloom {
namespace {

Metric metric(const std::string& name, ColumnRole role) {
  return {name, name, role == ColumnRole::kTime ? "s" : "", role};
}

// By row of RegionTimes.
std::vector<double> exclusive_seconds(const MpiProfile& mpi) {
  const RegionTimes& times = mpi.region_times;
  std::unordered_map<std::uint64_t, std::size_t> rows;
  const auto key = [&](std::size_t row, RegionId region) {
    return std::uint64_t{region} << 32 | static_cast<std::uint32_t>(times.rank[row]);
  };
  for (std::size_t row = 0; row < times.size(); ++row) rows[key(row, times.region[row])] = row;
  std::vector<double> seconds = times.seconds;
  for (std::size_t row = 0; row < times.size(); ++row) {
    const auto parent = rows.find(key(row, mpi.regions[times.region[row]].parent));
    if (times.region[row] != kWholeRun && parent != rows.end())
      seconds[parent->second] = std::max(0.0, seconds[parent->second] - times.seconds[row]);
  }
  return seconds;
}

void add_by_rank(const MpiProfile& mpi, const std::vector<NodeId>& nodes, Measurements& data) {
  const RegionTimes& times = mpi.region_times;
  const std::vector<double> exclusive = exclusive_seconds(mpi);
  for (std::size_t row = 0; row < times.size(); ++row) {
    data.rows.push_back({nodes[times.region[row]], times.rank[row]});
    data.slots.insert(data.slots.end(), {data.whole(times.visits[row]), Slot(times.seconds[row]),
                                         Slot(times.mpi_seconds[row])});
    for (const Counter& counter : mpi.counters) {
      const auto count = counter.of_region[row];
      data.slots.push_back(count ? data.whole(*count) : Slot());
    }
    data.slots.emplace_back(exclusive[row]);
  }
}

void add_by_region(const MpiProfile& mpi, const std::vector<NodeId>& nodes, Measurements& data) {
  const std::vector<double> exclusive = exclusive_seconds(mpi);
  std::vector<double> sums(mpi.regions.size());
  for (std::size_t row = 0; row < exclusive.size(); ++row)
    sums[mpi.region_times.region[row]] += exclusive[row];
  for (const RegionSummary& summary : summarize_regions(mpi)) {
    data.rows.push_back({nodes[summary.region], kAnyRank});
    data.slots.push_back(data.whole(summary.visits));
    for (const double seconds :
         {summary.mean_seconds, summary.min_seconds, summary.max_seconds, summary.mean_mpi_seconds})
      data.slots.emplace_back(seconds);
    for (const std::optional<double>& count : summary.mean_counters)
      data.slots.push_back(count ? Slot(*count) : Slot());
    data.slots.emplace_back(sums[summary.region] / static_cast<double>(summary.ranks));
    data.slots.push_back(data.whole(summary.ranks));
  }
}

}  // namespace

void add_regions_of(const Run& run, Grain grain, RegionEnsemble& ensemble) {
  RegionRun added{run.path, {}, 0, {}, run.complete, run.is_benchmark()};
  if (run.ranks > 0) added.settings.push_back(ensemble.add_setting(metadata::kRanks, run.ranks));
  for (const auto& [key, value] : run.metadata) added.settings.push_back(ensemble.add_setting(key, value));
  std::vector<Metric> metrics;
  if (!run.is_benchmark() && grain != Grain::kRecord) {
    const MpiProfile& mpi = run.mpi;
    std::vector<NodeId> nodes;
    nodes.reserve(mpi.regions.size());
    for (const Region& region : mpi.regions)
      nodes.push_back(
          ensemble.tree.child(nodes.empty() ? RegionTree::kTop : nodes[region.parent], region.name));
    metrics = {metric("visits", ColumnRole::kCount), metric(kInclusiveSeconds, ColumnRole::kTime)};
    if (grain == Grain::kRegion)
      metrics.insert(metrics.end(),
                     {metric("min_seconds", ColumnRole::kTime), metric("max_seconds", ColumnRole::kTime)});
    metrics.push_back(metric("mpi_seconds", ColumnRole::kTime));
    for (const Counter& counter : mpi.counters) metrics.push_back(metric(counter.name, ColumnRole::kCount));
    metrics.push_back(metric(kExclusiveSeconds, ColumnRole::kTime));
    if (grain == Grain::kRegion) metrics.push_back(metric(kEnteredRanks, ColumnRole::kLabel));
    (grain == Grain::kRegion ? add_by_region : add_by_rank)(mpi, nodes, added.data);
  }
  added.data.width = metrics.size();
  added.layout = ensemble.add_layout(metrics);
  ensemble.runs.push_back(std::move(added));
}

}  // namespace perfloom

#include "model/variants.hpp"

#include "model/error.hpp"
#include "model/parameter_search.hpp"

namespace perfloom {
namespace {

// One VariantTime for each point, in order.
using Curve = std::vector<VariantTime>;

std::vector<Curve> curves_of(std::vector<VariantTime> timings) {
  std::erase_if(timings, [](const VariantTime& timing) { return !std::isfinite(timing.seconds); });
  const auto key = [](const VariantTime& timing) { return std::pair(timing.variant, timing.point); };
  std::stable_sort(timings.begin(), timings.end(),
                   [&](auto& left, auto& right) { return key(left) < key(right); });
  std::vector<Curve> curves;
  for (auto first = timings.begin(), last = first; first != timings.end(); first = last) {
    double sum = 0;
    for (; last != timings.end() && key(*last) == key(*first); ++last) sum += last->seconds;
    if (curves.empty() || curves.back().front().variant != first->variant) curves.emplace_back();
    curves.back().push_back({first->variant, first->point, sum / static_cast<double>(last - first)});
  }
  return curves;
}

Rival against(const Curve& best, const Curve& other) {
  double best_total = 0;
  double other_total = 0;
  std::size_t shared = 0;
  auto match = other.begin();
  for (const VariantTime& timing : best) {
    while (match != other.end() && match->point < timing.point) ++match;
    if (match == other.end() || match->point != timing.point) continue;
    best_total += timing.seconds;
    other_total += match->seconds;
    ++shared;
  }
  return {other.front().variant, other_total == best_total ? 0 : other_total / best_total - 1, shared};
}

}  // namespace

std::optional<Contest> fastest_variant(std::vector<VariantTime> timings) {
  std::vector<Curve> curves = curves_of(std::move(timings));
  if (curves.empty()) return std::nullopt;
  std::stable_sort(curves.begin(), curves.end(),
                   [](auto& left, auto& right) { return left.size() > right.size(); });
  const Curve* best = curves.data();
  for (const Curve& curve : curves) {
    if (2 * curve.size() > curves.front().size() && against(*best, curve).margin < 0) best = &curve;
  }
  Contest contest{best->front().variant, {}, false, false};
  for (const Curve& curve : curves) {
    const Rival rival = against(*best, curve);
    contest.lacks_points |= rival.shared_points < curve.size();
    contest.has_strangers |= rival.shared_points == 0;
    if (&curve != best && rival.shared_points > 0) contest.rivals.push_back(rival);
  }
  std::stable_sort(contest.rivals.begin(), contest.rivals.end(),
                   [](auto& left, auto& right) { return left.margin < right.margin; });
  return contest;
}

std::vector<bool> comparable_regions(const RegionTree& tree,
                                     std::vector<std::vector<std::uint32_t>> variants) {
  std::vector<std::size_t> fewest(tree.size(), SIZE_MAX);  // variants of any region below
  std::vector<bool> is_comparable(tree.size());
  for (NodeId id = tree.size() - 1; id > RegionTree::kTop; --id) {
    std::sort(variants[id].begin(), variants[id].end());
    const auto count = static_cast<std::size_t>(std::unique(variants[id].begin(), variants[id].end()) -
                                                variants[id].begin());
    is_comparable[id] = fewest[id] >= count;
    fewest[tree[id].parent] = std::min({fewest[tree[id].parent], fewest[id], count > 0 ? count : SIZE_MAX});
  }
  return is_comparable;
}

std::vector<std::string> keep_best(Table& table, const RegionEnsemble& ensemble, const std::string& key) {
  RunList runs;
  for (const RegionRun& run : ensemble.runs) runs.push_back(&run);
  const std::vector<Parameter> parameters =
      find_parameters(ensemble, runs, {parameter_named(ensemble, runs, key)});
  const std::vector<std::uint32_t>& variants = parameters.front().of_run;
  const Partition points(runs.size(), parameters, 0);
  std::vector<std::vector<std::uint32_t>> variants_of(ensemble.tree.size());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const RowKey& row : runs[run]->data.rows) variants_of[row.region].push_back(variants[run]);
  }
  const std::vector<bool> is_comparable = comparable_regions(ensemble.tree, std::move(variants_of));
  std::vector<std::string> warnings;

  const MetricColumn seconds = ensemble.column(kInclusiveSeconds);
  const auto region_of = [&](Table::Row row) { return runs[row.run]->data.rows[row.index].region; };
  std::vector<std::vector<VariantTime>> timings(ensemble.tree.size());
  for (const Table::Row row : table.rows()) {
    const RegionRun& run = *runs[row.run];
    timings[region_of(row)].push_back(
        {variants[row.run], points.of_run[row.run], run.is_complete ? seconds(run, row.index) : NAN});
  }
  std::vector<std::uint32_t> best(timings.size(), UINT32_MAX);
  for (NodeId region = 0; region < timings.size(); ++region) {
    if (timings[region].empty()) continue;
    if (!is_comparable[region]) {
      warnings.push_back(
          fmt::format("--best leaves out {}, since the values of {} ran different regions within it",
                      ensemble.tree.path(region), key));
      continue;
    }
    const auto contest = fastest_variant(std::move(timings[region]));
    if (!contest)
      throw Error("--best {}: the region {} has no time in a complete run", key, ensemble.tree.path(region));
    if (contest->has_strangers) {
      std::string others;
      for (std::size_t at = 1; at < parameters.size(); ++at)
        others += (at > 1 ? " and " : "") + parameters[at].name;
      throw Error(
          "--best {}: for the region {}, some values of it never ran with the same {}, so they cannot be "
          "compared. Narrow the runs with --where.",
          key, ensemble.tree.path(region), others);
    }
    best[region] = contest->best;
    if (contest->lacks_points)
      warnings.push_back(fmt::format("{}: the fastest {}, {}, lacks some points that another has",
                                     ensemble.tree.path(region), key,
                                     parameters.front().text(contest->best)));
  }
  table.keep_if([&](Table::Row row) { return variants[row.run] == best[region_of(row)]; });
  return warnings;
}

}  // namespace perfloom

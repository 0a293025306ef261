#include "model/variants.hpp"

#include "model/error.hpp"
#include "model/parameters.hpp"

namespace perfloom {
namespace {

// One Timing for each point, in order.
using Curve = std::vector<Timing>;

std::vector<Curve> curves_of(std::vector<Timing> timings) {
  std::erase_if(timings, [](const Timing& timing) { return !std::isfinite(timing.seconds); });
  const auto key = [](const Timing& timing) { return std::pair(timing.variant, timing.point); };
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
  for (const Timing& timing : best) {
    while (match != other.end() && match->point < timing.point) ++match;
    if (match == other.end() || match->point != timing.point) continue;
    best_total += timing.seconds;
    other_total += match->seconds;
    ++shared;
  }
  return {other.front().variant, other_total == best_total ? 0 : other_total / best_total - 1, shared};
}

}  // namespace

std::optional<Contest> fastest_variant(std::vector<Timing> timings) {
  std::vector<Curve> curves = curves_of(std::move(timings));
  if (curves.empty()) return std::nullopt;
  std::stable_sort(curves.begin(), curves.end(),
                   [](auto& left, auto& right) { return left.size() > right.size(); });
  const Curve* best = curves.data();
  for (const Curve& curve : curves) {
    if (against(*best, curve).margin < 0) best = &curve;
  }
  Contest contest{best->front().variant, {}, false};
  for (const Curve& curve : curves) {
    const Rival rival = against(*best, curve);
    contest.has_strangers |= rival.shared_points == 0;
    if (&curve != best && rival.shared_points > 0) contest.rivals.push_back(rival);
  }
  std::stable_sort(contest.rivals.begin(), contest.rivals.end(),
                   [](auto& left, auto& right) { return left.margin < right.margin; });
  return contest;
}

void keep_best(Table& table, const RegionEnsemble& ensemble, const std::string& key) {
  RunList runs;
  for (const RegionRun& run : ensemble.runs) runs.push_back(&run);
  const std::vector<Parameter> parameters =
      find_parameters(ensemble, runs, {parameter_named(ensemble, runs, key)});
  const std::vector<std::uint32_t>& variants = parameters.front().of_run;
  Partition points(runs.size());
  for (std::size_t at = 1; at < parameters.size(); ++at) points = points.refined(parameters[at]);

  const MetricColumn seconds = ensemble.column(kInclusiveSeconds);
  const auto region_of = [&](Table::Row row) { return runs[row.run]->data.rows[row.index].region; };
  std::vector<std::vector<Timing>> timings(ensemble.tree.size());
  for (const Table::Row row : table.rows()) {
    const RegionRun& run = *runs[row.run];
    timings[region_of(row)].push_back(
        {variants[row.run], points.of_run[row.run], run.is_complete ? seconds(run, row.index) : NAN});
  }
  std::vector<std::uint32_t> best(timings.size());
  for (NodeId region = 0; region < timings.size(); ++region) {
    if (timings[region].empty()) continue;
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
  }
  table.keep_if([&](Table::Row row) { return variants[row.run] == best[region_of(row)]; });
}

}  // namespace perfloom

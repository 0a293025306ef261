#include "commands/cluster.hpp"

#include <utility>

#include "analysis/indices/profile_metrics.hpp"
#include "commands/option_checks.hpp"
#include "commands/table.hpp"
#include "report/indices/report.hpp"

namespace perfloom {
namespace {

// Sets the selection's view if it has none, so that the baseline gets the same.
MetricTable load_metrics(Source& source, Selection& selection, const ClusterRequest& request,
                         const Warn& warn) {
  const std::string name = listed(source.names(), 3);
  const std::string& view = selection.view;
  if (!view.empty() && view != "ranks" && view != "regions" && view != "runs")
    return metric_table(select_rows(source, selection, warn), request.columns, name);

  // Rates come from the regions view, and --where waits until the rows are known, unless --best needs it.
  Selection regions = selection;
  regions.view = "regions";
  regions.per_rank = view == "ranks" || (selection.per_rank && view != "runs");
  ProfileChoice profile{
      view, selection.best.empty() ? std::exchange(regions.conditions, {}) : std::vector<std::string>(),
      regions.per_rank, selection.leaves || !selection.regions.empty() || !selection.best.empty(),
      request.baseline != nullptr};
  SelectedTable selected = select_table(source, regions, warn);
  if (!selected.ensemble) {
    for (const std::string& condition : profile.conditions) selected.table.keep_where(condition);
    return metric_table(selected.table, request.columns, name);
  }
  if (view.empty())
    selection.view = profile.rows = profile.per_rank || profile.is_of_some_regions
                                        ? "regions"
                                        : suitable_rows(*selected.ensemble, profile.is_compared);
  return profile_metrics(*selected.ensemble, std::move(selected.table), profile, request.columns, name);
}

IndexSettings settings_of(const ClusterRequest& request, bool draws_stability) {
  require_range("-k", request.clusters, 1);
  require_range("--resamples", request.resamples, 2, 10'000);
  require_range("--seed", request.seed, 0);
  require_range("--groups", request.groups, 1, 100);
  IndexSettings settings;
  settings.clusters = static_cast<std::size_t>(request.clusters.value_or(0));
  if (request.clusters && !draws_stability) settings.resamples = 0;
  if (request.resamples) settings.resamples = static_cast<std::size_t>(*request.resamples);
  settings.seed = static_cast<unsigned>(request.seed.value_or(settings.seed));
  settings.groups = static_cast<std::size_t>(request.groups.value_or(0));
  settings.refines = request.refines;
  return settings;
}

}  // namespace

IndexAnalysis find_clusters(Source& source, const ClusterRequest& request, bool is_for_page,
                            const Warn& warn) {
  if (!request.baseline && request.baseline_conditions.size() + request.baseline_regions.size() > 0)
    throw Error("--baseline-where and --baseline-region need --baseline");
  const IndexSettings settings = settings_of(request, is_for_page);
  Selection selection = request.selection;
  MetricTable table = load_metrics(source, selection, request, warn);
  if (!request.baseline) return analyse_indices(std::move(table), settings);
  // Benchmarks have other regions and metadata than applications do.
  selection.conditions = request.baseline_conditions;
  selection.regions = request.baseline_regions;
  return analyse_indices(load_metrics(*request.baseline, selection, request, warn), std::move(table),
                         settings);
}

Document cluster_report(const IndexAnalysis& analysis, DocumentOutput::Format format) {
  return index_report(analysis,
                      {format == DocumentOutput::Format::kHtml, format == DocumentOutput::Format::kJson});
}

}  // namespace perfloom

#include "io/selection.hpp"

#include "model/error.hpp"
#include "model/names.hpp"
#include "model/variants.hpp"
#include "model/views.hpp"

namespace perfloom {
namespace {

// Throws if the view shows none of the runs, and warns of those that it leaves out.
void check_view(const RegionEnsemble& ensemble, const std::string& view, const Warn& warn) {
  const auto is_shown = [&](const RegionRun& run) {
    if (view == "runs" || run.is_benchmark) return view == "runs" || view == "bench";
    return view == "regions" || (view != "bench" && run.is_caliper == (view == "records"));
  };
  const auto& runs = ensemble.runs;
  if (const auto other = std::find_if_not(runs.begin(), runs.end(), is_shown); other != runs.end()) {
    const std::string message =
        fmt::format("{} holds {}, which the {} view does not show. Use --view {}.", other->path,
                    other->is_benchmark ? "benchmark results"
                    : other->is_caliper ? "a Caliper profile"
                                        : "a profile",
                    view,
                    other->is_benchmark ? "bench"
                    : other->is_caliper ? "regions"
                                        : "calls");
    if (std::none_of(runs.begin(), runs.end(), is_shown)) throw Error("{}", message);
    warn(message);
  }
  for (const RegionRun& run : runs) {
    if (!run.is_complete && view != "runs") warn(run.path + " is incomplete; `perfloom report` says why");
    if (run.is_caliper && view == "regions" && run.data.rows.empty())
      warn(run.path + " has no record with a region; --view records shows what it has");
  }
}

void keep_regions(Table& table, const RegionEnsemble& ensemble, const Selection& selection) {
  const RegionTree& tree = ensemble.tree;
  std::vector<bool> is_kept(tree.size(), selection.regions.empty());
  for (const std::string& pattern : selection.regions) {
    std::vector<std::string> names;
    bool has_match = false;
    for (NodeId id = 1; id < tree.size(); ++id) {
      names.push_back(tree[id].name);
      if (matches_pattern(tree[id].name, pattern) || matches_pattern(tree.path(id), pattern))
        is_kept[id] = has_match = true;
    }
    if (!has_match)
      throw Error("--region '{}' matches no region. {}", pattern, suggest_names(pattern, names));
  }
  const std::vector<bool> is_parent = selection.leaves ? ensemble.parents() : std::vector<bool>(tree.size());
  table.keep_if([&](Table::Row row) {
    const NodeId region = ensemble.runs[row.run].data.rows[row.index].region;
    return is_kept[region] && !is_parent[region];
  });
}

void require_regions(const Selection& selection, bool has_regions) {
  const char* option = selection.leaves             ? "--leaves"
                       : !selection.regions.empty() ? "--region"
                       : !selection.best.empty()    ? "--best"
                                                    : nullptr;
  if (option != nullptr && !has_regions)
    throw Error("{} needs the regions view of profiles. Other tables have --where.", option);
}

SelectedTable view_of_runs(Source& source, const Selection& selection, const Warn& warn) {
  const Grain grain = selection.view == "records" ? Grain::kRecord
                      : selection.per_rank        ? Grain::kRegionAndRank
                                                  : Grain::kRegion;
  const auto ensemble = source.runs(warn, grain);
  const RegionEnsemble& regions = *ensemble->regions;
  const bool has_profiles =
      !std::all_of(regions.runs.begin(), regions.runs.end(), std::mem_fn(&RegionRun::is_benchmark));
  const std::string view = selection.view.empty() ? (has_profiles ? "regions" : "bench") : selection.view;
  Table table = make_view(*ensemble, view, grain);
  table.keep_alive(ensemble);
  check_view(regions, view, warn);
  for (const std::string& name : regions.path_fields) {
    if (table.field(name).role != ColumnRole::kMetadata)
      throw Error("--path-fields: the {} view has a column {} of its own. Choose another name.", view, name);
  }
  require_regions(selection, view == "regions" || (view == "records" && selection.best.empty()));
  if (selection.leaves || !selection.regions.empty()) keep_regions(table, regions, selection);
  return {ensemble, std::move(table)};
}

}  // namespace

SelectedTable select_table(Source& source, const Selection& selection, const Warn& warn,
                           const ExtendView& extend) {
  std::optional<Table> plain = source.plain_table();
  if (plain) require_regions(selection, false);
  SelectedTable selected =
      plain ? SelectedTable{nullptr, std::move(*plain)} : view_of_runs(source, selection, warn);
  if (extend && selected.ensemble) extend(selected.table, *selected.ensemble);
  for (const std::string& condition : selection.conditions) selected.table.keep_where(condition);
  if (selection.best.empty()) return selected;
  for (const std::string& warning : keep_best(selected.table, *selected.ensemble->regions, selection.best))
    warn(warning);
  return selected;
}

}  // namespace perfloom

#include "analysis/indices/profile_metrics.hpp"

#include <memory>

#include "analysis/indices/rates.hpp"
#include "model/error.hpp"
#include "model/views.hpp"

namespace perfloom {
namespace {

bool has_caliper(const Ensemble& ensemble) {
  return std::any_of(ensemble.regions->runs.begin(), ensemble.regions->runs.end(),
                     std::mem_fn(&RegionRun::is_caliper));
}

bool is_share(std::string_view name) {
  return name.ends_with("_share") || name.ends_with(" share") || name == "imbalance";
}

// Of the folders that all runs' paths start with.
std::size_t shared_length(const RegionEnsemble& ensemble) {
  std::string_view shared = ensemble.runs.front().path;
  for (const RegionRun& run : ensemble.runs)
    shared = {shared.begin(),
              std::mismatch(shared.begin(), shared.end(), run.path.begin(), run.path.end()).first};
  return shared.substr(0, shared.find_last_not_of('/') + 1).rfind('/') + 1;
}

std::vector<std::string> default_id(const Table& view, const ProfileChoice& profile, bool averages) {
  if (profile.rows == "runs") return {"run"};
  std::vector<std::string> id;
  if (!averages && view.rows().front().run != view.rows().back().run) id.emplace_back("run");
  if (profile.rows == "regions") {
    const Table::Field& region = view.field("region");
    const Table::Field& path = view.field("path");
    std::unordered_map<Cell, Cell> paths;
    const auto is_clear = [&](Table::Row row) {
      return paths.try_emplace(region.cell(row), path.cell(row)).first->second == path.cell(row);
    };
    id.emplace_back(std::all_of(view.rows().begin(), view.rows().end(), is_clear) ? "region" : "path");
  }
  if (profile.rows == "ranks" || profile.per_rank) id.emplace_back("rank");
  return id;
}

// The view's labels and metadata stay at hand, hidden.
Table table_of(Rates& rates, const Table& view, std::size_t path_start, const ProfileChoice& profile) {
  std::vector<Table::Field> fields;
  for (Dictionary::Id id = 0; id < rates.names().size(); ++id) {
    const std::vector<double>& values = rates.columns()[id];
    const bool is_used = std::any_of(values.begin(), values.end(), [&](double value) {
      return std::abs(value) > 0 || (profile.keeps_unused && value == 0);
    });
    fields.push_back(
        {rates.names()[id], [&values](Table::Row row) { return Cell(values[row.index]); }, is_used});
  }
  for (const Table::Field& field : view.fields()) {
    if (rates.names().find(field.name)) continue;
    const auto cell = [&field, &rates, skipped = field.name == "run" ? path_start : 0](Table::Row row) {
      const Cell own = field.cell(rates.rows[row.index]);
      return skipped > 0 ? std::get<std::string_view>(own).substr(skipped) : own;
    };
    fields.push_back({field.name, cell, false});
  }
  std::vector<Table::Row> rows(rates.rows.size());
  for (std::uint32_t index = 0; index < rows.size(); ++index) rows[index] = {0, index};
  return {std::move(fields), std::move(rows),
          [&](Table::Row row) { return view.place(rates.rows[row.index]); }};
}

}  // namespace

std::string suitable_rows(const Ensemble& ensemble, bool is_compared) {
  constexpr std::size_t kFewestRuns = 3;
  if (has_caliper(ensemble)) return "regions";
  return is_compared || ensemble.runs.size() >= kFewestRuns ? "runs" : "ranks";
}

MetricTable profile_metrics(const Ensemble& ensemble, Table regions, const ProfileChoice& profile,
                            ColumnChoice columns, std::string source) {
  const bool is_mpi = !has_caliper(ensemble);
  const bool is_whole_mpi = is_mpi && !profile.is_of_some_regions;
  const bool is_of_ranks = profile.rows == "ranks";
  Table view = is_whole_mpi && is_of_ranks ? make_view(ensemble, "ranks") : std::move(regions);
  for (const std::string& condition : profile.conditions) view.keep_where(condition);
  if (view.rows().empty()) throw Error("{}: there are no rows", source);
  if (is_of_ranks) {
    view.keep_if([&rank = view.field("rank")](Table::Row row) { return rank.cell(row).index() != 0; });
    if (view.rows().empty())
      throw Error("{}: it does not tell its ranks apart. Use --view regions or runs.", source);
  }

  Rates rates;
  if (profile.rows == "regions") {
    rates = is_mpi && !profile.per_rank ? mpi_rates_by_region(ensemble, view)
                                        : region_rates(*ensemble.regions, view);
  } else if (is_whole_mpi) {
    rates = (is_of_ranks ? mpi_rates_by_rank : mpi_rates_by_run)(ensemble, view);
  } else {
    rates = folded_region_rates(*ensemble.regions, view);
  }
  if (columns.id.empty()) columns.id = default_id(view, profile, columns.averages);
  MetricTable metrics = metric_table(table_of(rates, view, shared_length(*ensemble.regions), profile),
                                     columns, std::move(source));
  metrics.noun = profile.rows.substr(0, profile.rows.size() - 1);
  // Standardising would blow a timer's noise up to the size of a real effect.
  constexpr double kResolution = 0.01;
  constexpr double kLeastShare = 0.001;
  for (Variable& variable : metrics.variables) {
    variable.resolution = kResolution;
    variable.least_range = is_share(variable.name) ? kLeastShare : 0;
  }
  return metrics;
}

}  // namespace perfloom

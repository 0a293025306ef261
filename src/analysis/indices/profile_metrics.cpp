#include "analysis/indices/profile_metrics.hpp"

#include <memory>
#include <utility>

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

// Each path cut down to the last parts that no other ends in, and at least to the cell of `least`.
Table::Field shortened(const Table& view, const Table::Field& paths, const Table::Field* least) {
  const auto text = [](const Cell& cell) {
    return cell.index() == 0 ? "" : std::get<std::string_view>(cell);
  };
  const auto ends = std::make_shared<std::unordered_map<std::string_view, std::string_view>>();
  for (const Table::Row row : view.rows()) {
    const std::string_view path = text(paths.cell(row));
    ends->try_emplace(
        path, path.substr(path.size() -
                          (least != nullptr ? std::min(text(least->cell(row)).size(), path.size()) : 0)));
  }
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    std::unordered_map<std::string_view, int> uses{{"", 1}};
    for (const auto& [path, end] : *ends) ++uses[end];
    for (auto& [path, end] : *ends) {
      if (uses[end] == 1 || end.size() == path.size()) continue;
      end = path.substr(path.substr(0, path.size() - end.size() - 1).rfind('/') + 1);
      has_grown = true;
    }
  }
  return {paths.name, [ends, text, &paths](Table::Row row) { return Cell(ends->at(text(paths.cell(row)))); }};
}

// The fields that name a row.
std::vector<Table::Field> labels_of(const Table& view, const ProfileChoice& profile, bool averages) {
  std::vector<Table::Field> labels;
  if (profile.rows == "runs" || (!averages && view.rows().front().run != view.rows().back().run))
    labels.push_back(shortened(view, view.field("run"), nullptr));
  if (profile.rows == "regions") labels.push_back(shortened(view, view.field("path"), &view.field("region")));
  if (profile.rows == "ranks" || profile.per_rank) labels.push_back(view.field("rank"));
  return labels;
}

// The view's labels and metadata stay at hand, hidden.
Table table_of(RateColumns& rates, const Table& view, const std::vector<Table::Field>& labels,
               const ProfileChoice& profile) {
  std::vector<Table::Field> fields;
  for (Dictionary::Id id = 0; id < rates.names().size(); ++id) {
    const std::vector<double>& values = rates.columns()[id];
    // In a comparison, a column of 0 may differ from the other side's, and the size of a region is no
    // likeness.
    const bool is_used = !(profile.is_compared && rates.names()[id] == "time_share") &&
                         std::any_of(values.begin(), values.end(), [&](double value) {
                           return std::abs(value) > 0 || (profile.is_compared && value == 0);
                         });
    fields.push_back(
        {rates.names()[id], [&values](Table::Row row) { return Cell(values[row.index]); }, is_used});
  }
  for (const auto* others : {&labels, &view.fields()}) {
    for (const Table::Field& field : *others) {
      if (std::none_of(fields.begin(), fields.end(), [&](auto& known) { return known.name == field.name; }))
        fields.push_back(
            {field.name, [&](Table::Row row) { return field.cell(rates.rows[row.index]); }, false});
    }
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

  RateColumns rates;
  if (profile.rows == "regions") {
    rates = is_mpi && !profile.per_rank ? mpi_rates_by_region(ensemble, view)
                                        : region_rates(*ensemble.regions, view);
  } else if (is_whole_mpi) {
    rates = (is_of_ranks ? mpi_rates_by_rank : mpi_rates_by_run)(ensemble, view);
  } else {
    rates = folded_region_rates(*ensemble.regions, view);
  }
  const auto labels =
      columns.id.empty() ? labels_of(view, profile, columns.averages) : std::vector<Table::Field>();
  for (const Table::Field& label : labels) columns.id.push_back(label.name);
  MetricTable metrics = metric_table(table_of(rates, view, labels, profile), columns, std::move(source));
  metrics.noun = profile.rows.substr(0, profile.rows.size() - 1);
  // Standardising would blow a timer's noise up to the size of a real effect.
  constexpr double kResolution = 0.02;
  constexpr double kLeastShare = 0.001;
  for (Variable& variable : metrics.variables) {
    variable.resolution = kResolution;
    variable.least_range = is_share(variable.name) ? kLeastShare : 0;
  }
  return metrics;
}

}  // namespace perfloom

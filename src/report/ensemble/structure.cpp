// What was run: the parameters and the call tree.
#include <fmt/ranges.h>

#include <numeric>

#include "numerics/parallel.hpp"
#include "numerics/statistics.hpp"
#include "report/ensemble/sections.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

std::string list_values(const Parameter& parameter) {
  constexpr std::size_t kMostListed = 6;
  const auto& values = parameter.values;
  std::vector<std::string> texts;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const bool is_shown = values.size() <= kMostListed || at < 3 || at + 1 == values.size();
    const std::string text = parameter.text(static_cast<std::uint32_t>(at));
    if (is_shown || at == 3) texts.push_back(!is_shown ? "…" : text);
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

struct TreeRow {
  double seconds = NAN;
  double exclusive_seconds = NAN;
  // As means over all ranks, so that parts add up.
  double spread_seconds = NAN;
  double spread_exclusive_seconds = NAN;
  std::vector<double> metrics;  // medians, and last that of the inclusive time
};

}  // namespace

void add_parameters(const Study& study, Document& document) {
  DataTable table{"parameters",
                  {{"name", "Parameter", Unit::kCode},
                   {"role", "Used as", Unit::kText},
                   {"count", "Values", Unit::kCount},
                   {"values", "Which", Unit::kText}}};
  table.summary_rows = DataTable::kMaxRows;
  std::vector<std::string> names;
  std::vector<std::string> phrases;
  table.fill(study.parameters.size(), [&](std::size_t index) -> std::vector<Value> {
    const Parameter& parameter = study.parameters[index];
    names.push_back(parameter.name);
    phrases.push_back(fmt::format("{} ({})", parameter.name, counted(std::ssize(parameter.values), "value")));
    if (parameter.is_guess)
      document.warnings.push_back(
          fmt::format("'{}' was taken from the folders' names, where it forms a grid that the metadata does "
                      "not. --path-fields gives it a name.",
                      parameter.name));
    return {parameter.name, &parameter == study.x || &parameter == study.y ? "axis" : "variant",
            std::ssize(parameter.values), list_values(parameter)};
  });
  document.headline.emplace_back("parameters", names);
  const std::string runs = counted(std::ssize(study.runs), "run");
  if (names.empty()) {
    document.answer.push_back(
        fmt::format("No parameter varies among the {}, so they count as repeats.", runs));
    document.answer.emplace_back("If only their paths tell them apart, use --path-fields.");
    return;
  }
  const std::string last = phrases.back();
  phrases.pop_back();
  document.answer.push_back(fmt::format(
      "{} vary {}{}{}{}.", runs, fmt::join(phrases, ", "), phrases.empty() ? "" : " and ", last,
      study.has_repeats() ? " in " + counted(std::ssize(study.configurations), "combination") : ""));
  document.sections.push_back({"parameters",
                               "Parameters",
                               "Metadata that follows from these, or that differs between repeats, is left "
                               "out. --params and --repeats change the choice.",
                               {},
                               {},
                               {std::move(table)}});
}

void add_call_tree(const Study& study, std::size_t most_rows, Document& document) {
  constexpr std::size_t kMostMetrics = 40;
  constexpr std::size_t kMostIndent = 40;

  const RegionEnsemble& ensemble = study.ensemble;
  const bool is_single = study.runs.size() == 1;
  const MetricColumn inclusive = ensemble.column(kInclusiveSeconds);
  const MetricColumn exclusive = ensemble.column(kExclusiveSeconds);
  std::vector<MetricId> others = ensemble.used_metrics();
  std::erase_if(others, [&](MetricId id) {
    const std::string& title = ensemble.metrics()[id].title;
    return title == kInclusiveSeconds || title == kExclusiveSeconds || title == kEnteredRanks ||
           title == "Node order" || is_personal(title);
  });
  others.resize(std::min(others.size(), kMostMetrics));
  std::vector<MetricColumn> columns;
  columns.reserve(others.size());
  for (const MetricId id : others) columns.push_back(ensemble.column(id));

  const MetricColumn entered = ensemble.column(kEnteredRanks);
  std::vector<double> all_ranks;
  for (const RegionRun* run : study.runs) {
    double& most = all_ranks.emplace_back(NAN);
    for (std::size_t row = 0; row < run->data.rows.size(); ++row) most = std::fmax(most, entered(*run, row));
  }
  std::vector<TreeRow> rows(study.regions.size());
  parallel_for(rows.size(), [&](std::size_t index) {
    TreeRow& row = rows[index];
    // One pass, since each sample lies in another part of memory.
    std::vector<std::vector<double>> values(columns.size() + 1);
    const auto add = [](double& sum, double value) {
      sum = !std::isfinite(value) ? sum : std::isnan(sum) ? value : sum + value;
    };
    const std::vector<Study::Sample>& samples = study.regions[index].samples;
    for (std::size_t place = 0; place < samples.size(); ++place) {
      study.prefetch(samples, place);
      const Study::Sample& sample = samples[place];
      const RegionRun& run = *study.runs[sample.run];
      const double share = std::fmin(entered(run, sample.row) / all_ranks[sample.run], 1);
      add(row.seconds, inclusive(run, sample.row));
      add(row.exclusive_seconds, exclusive(run, sample.row));
      add(row.spread_seconds, share * inclusive(run, sample.row));
      add(row.spread_exclusive_seconds, share * exclusive(run, sample.row));
      for (std::size_t at = 0; at < values.size(); ++at) {
        const double value = (at < columns.size() ? columns[at] : inclusive)(run, sample.row);
        if (std::isfinite(value)) values[at].push_back(value);
      }
    }
    for (std::vector<double>& metric : values) row.metrics.push_back(median(std::move(metric)));
  });
  // A region without a time of its own has that of its children.
  std::vector<double> below(ensemble.tree.size(), NAN);
  std::vector<bool> has_values(others.size());
  for (std::size_t index = rows.size(); index-- > 0;) {
    const NodeId id = study.regions[index].id;
    TreeRow& row = rows[index];
    if (std::isnan(row.seconds)) row.spread_seconds = below[id];
    double& parent = below[ensemble.tree[id].parent];
    if (!std::isnan(row.spread_seconds)) parent = std::fmax(parent, 0) + row.spread_seconds;
    for (std::size_t at = 0; at < others.size(); ++at)
      has_values[at] = has_values[at] || !std::isnan(row.metrics[at]);
  }
  const double total = std::fmax(below[RegionTree::kTop], 0);

  DataTable table{"call_tree",
                  {{"region", "Region", Unit::kCode},
                   {"seconds", "Inclusive", Unit::kSeconds},
                   {"share", "Share", Unit::kShare},
                   {"exclusive_seconds", "Exclusive", Unit::kSeconds}}};
  if (!is_single)
    table.columns.insert(table.columns.end(),
                         {{"runs", "Runs", Unit::kCount}, {"median_seconds", "Median", Unit::kSeconds}});
  for (std::size_t at = 0; at < others.size(); ++at) {
    const Metric& metric = ensemble.metrics()[others[at]];
    const bool is_wanted =
        metric.title == study.metric.title ||
        (metric.role == ColumnRole::kTime && metric.title.find("gpu") != std::string::npos) ||
        (total == 0 && at < 4);
    if (has_values[at]) table.columns.push_back({metric.title, metric.title, unit_of(metric), is_wanted});
  }
  table.columns.push_back({"path", "Path", Unit::kCode, false});
  // A tree too large for the table loses its cheapest regions, not its last.
  std::vector<std::size_t> shown(rows.size());
  std::iota(shown.begin(), shown.end(), 0);
  const auto cost = [&](std::size_t index) { return std::fmax(rows[index].spread_seconds, 0); };
  std::stable_sort(shown.begin(), shown.end(),
                   [&](auto left, auto right) { return cost(left) > cost(right); });
  shown.resize(std::min(shown.size(), most_rows));
  std::sort(shown.begin(), shown.end());
  table.fill(shown.size(), [&](std::size_t place) {
    const Study::Region& region = study.regions[shown[place]];
    const RegionTree::Node& node = ensemble.tree[region.id];
    const TreeRow& row = rows[shown[place]];
    std::vector<Value> cells{
        std::string(2 * std::min<std::size_t>(node.depth - 1, kMostIndent), ' ') + node.name,
        finite(row.seconds), finite(row.spread_seconds / total), finite(row.exclusive_seconds)};
    if (!is_single) cells.insert(cells.end(), {std::ssize(region.samples), finite(row.metrics.back())});
    for (std::size_t at = 0; at < others.size(); ++at) {
      if (has_values[at]) cells.push_back(finite(row.metrics[at]));
    }
    cells.emplace_back(ensemble.tree.path(region.id));
    return cells;
  });
  table.summary_rows = most_rows;
  table.total_rows = rows.size();
  document.sections.push_back(
      {"call_tree",
       "Call tree",
       is_single ? "Inclusive and exclusive times are means over the ranks that entered the region. Shares "
                   "are of all ranks' time."
                 : "Inclusive and exclusive times are means over ranks, summed over the runs. The other "
                   "metrics are medians over the runs.",
       {},
       {},
       {std::move(table)}});

  shown.resize(rows.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::erase_if(shown, [&](std::size_t index) { return !(rows[index].spread_exclusive_seconds > 0); });
  std::stable_sort(shown.begin(), shown.end(), [&](auto left, auto right) {
    return rows[left].spread_exclusive_seconds > rows[right].spread_exclusive_seconds;
  });
  shown.resize(std::min<std::size_t>(shown.size(), 3));
  std::vector<std::string> costliest;
  costliest.reserve(shown.size());
  for (const std::size_t index : shown)
    costliest.push_back(
        fmt::format("{} ({})", study.label(study.regions[index]),
                    format_number(rows[index].spread_exclusive_seconds / total, Unit::kShare)));
  if (!costliest.empty())
    document.answer.push_back(fmt::format("The regions take {}{}. The largest exclusive times are in {}.",
                                          format_number(total, Unit::kSeconds),
                                          is_single ? "" : " over all runs", fmt::join(costliest, ", ")));
}

}  // namespace perfloom

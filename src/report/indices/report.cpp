#include "report/indices/report.hpp"

#include <fmt/format.h>

#include <numeric>

#include "report/indices/data.hpp"
#include "report/indices/sentences.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

constexpr std::size_t kTerminalRows = 30;

Value whole(std::size_t count) { return static_cast<std::int64_t>(count); }

void fill(DataTable& table, std::size_t count, std::size_t in_terminal, const auto& make_row) {
  table.fill(count, make_row);
  table.summary_rows = count > 0 ? in_terminal : 0;
}

Section indices_section(const IndexModel& model) {
  Section section{
      "indices", "Indices",
      "Each colour is an index, and each cell one of its metrics. A cell's area is its squared loading: "
      "the share of the metric's variance that the index holds."};
  DataTable indices{"indices",
                    {{"index", "Index", Unit::kCode},
                     {"representative", "Representative", Unit::kCode},
                     {"squared_loading", "Its squared loading", Unit::kShare},
                     {"metrics", "Metrics", Unit::kCount},
                     {"explained", "Variance explained", Unit::kShare}}};
  fill(indices, model.indices.size(), kTerminalRows, [&](std::size_t number) {
    const Index& index = model.indices[number];
    return std::vector<Value>{index_name(number), model.table.variables[index.variables.front()].name,
                              model.squared_loading(index.variables.front()), whole(index.variables.size()),
                              index.component.variance / static_cast<double>(index.variables.size())};
  });
  DataTable formulas{"formulas", {{"formula", "Formula in the raw metrics", Unit::kText}}};
  fill(formulas, model.indices.size(), kTerminalRows,
       [&](std::size_t index) { return std::vector<Value>{formula_of(model, index)}; });
  section.tables = {std::move(indices), std::move(formulas)};
  return section;
}

Section metrics_section(const IndexModel& model) {
  Section section{"metrics", "Metrics",
                  "A metric with a low squared loading says something that its index does not."};
  Indices order;
  for (const Index& index : model.indices)
    order.insert(order.end(), index.variables.begin(), index.variables.end());
  DataTable metrics{"metrics",
                    {{"metric", "Metric", Unit::kCode},
                     {"index", "Index", Unit::kCode},
                     {"squared_loading", "Squared loading", Unit::kShare},
                     {"direction", "As the index rises, it", Unit::kText}}};
  fill(metrics, order.size(), kTerminalRows, [&](std::size_t at) {
    const std::size_t variable = order[at];
    const std::size_t index = model.partition[variable];
    const bool rises =
        model.indices[index].component.weights[model.standard.associations.columns[variable].front()] >= 0;
    return std::vector<Value>{model.table.variables[variable].name, index_name(index),
                              model.squared_loading(variable),
                              !model.table.variables[variable].is_numeric() ? "changes category"
                              : rises                                       ? "rises"
                                                                            : "falls"};
  });
  section.tables = {std::move(metrics)};
  if (model.set_aside.empty()) return section;
  DataTable& aside = section.tables.emplace_back(DataTable{
      "set_aside", {{"metric", "Set aside", Unit::kCode}, {"reason", "Because it is", Unit::kText}}});
  fill(aside, model.set_aside.size(), 0, [&](std::size_t at) {
    return std::vector<Value>{model.set_aside[at].name, model.set_aside[at].reason};
  });
  return section;
}

DataTable applications_table(const IndexModel& model, const Applications& applications) {
  DataTable table{"applications",
                  {{"application", "Application", Unit::kCode},
                   {"nearest", "Nearest", Unit::kCode},
                   {"distance", "Distance", Unit::kDecimal},
                   {"likeness", "Likeness", Unit::kText},
                   {"widest", "Furthest in", Unit::kText},
                   {"exception", "Unlike it in", Unit::kText},
                   {"next", "Next nearest", Unit::kCode, false},
                   {"next_distance", "Its distance", Unit::kDecimal, false}}};
  fill(table, applications.placements.size(), kTerminalRows, [&](std::size_t row) {
    const BaselineMatch& placement = applications.placements[row];
    return std::vector<Value>{
        applications.table.names[row],
        model.table.names[placement.nearest],
        placement.distance,
        closeness(placement),
        placement.distance > 1e-9
            ? fmt::format("{} {:+.2f}", index_name(placement.widest_index), placement.widest_difference)
            : "",
        exception_told(placement),
        model.table.names[placement.next],
        placement.next_distance};
  });
  return table;
}

Section rows_section(const IndexAnalysis& analysis) {
  const IndexModel& model = analysis.model;
  Section section{"rows", "Groups and outliers",
                  fmt::format("Each point is a {}, placed by two indices, in their standard deviations. ",
                              model.table.noun)};
  if (model.table.names.size() > kMostRowsDrawn) section.lead += "A sample of each group is drawn. ";
  if (analysis.applications) {
    section.title = "Applications and baseline";
    section.lead +=
        "A cell is the region nearest to one of the baseline in this plane. A line leads from each "
        "application to "
        "the nearest in all indices; its distance is the root mean square of their differences.";
    section.tables.push_back(applications_table(model, *analysis.applications));
  }
  const std::size_t groups = analysis.groups.size() > 1 ? analysis.groups.size() : 0;
  if (groups + analysis.outliers.size() == 0) return section;
  DataTable table{"sets",
                  {{"set", analysis.applications ? "In the baseline" : "Set", Unit::kCode},
                   {"size", "Size", Unit::kCount},
                   {"rows", "Members", Unit::kText},
                   {"differences", "Set apart by (its mean against the others')", Unit::kText, false}}};
  fill(table, groups + analysis.outliers.size(), analysis.applications ? 0 : kTerminalRows,
       [&](std::size_t at) {
         const RowSet& set = at < groups ? analysis.groups[at] : analysis.outliers[at - groups];
         return std::vector<Value>{
             at < groups           ? fmt::format("Group {}", at + 1)
             : set.rows.size() > 1 ? "Outliers"
                                   : "Outlier",
             whole(set.rows.size()), rows_named(model.table, set.rows),
             differences_told(model, set) + (set.is_against_own_group ? ", within the nearest group" : "")};
       });
  section.tables.push_back(std::move(table));
  return section;
}

Section components_section(const IndexModel& model) {
  Section section{
      "components", "Principal components",
      "Of all metrics together, standardised. In the biplot, a line shows how a metric correlates with the "
      "first two components, and reaches the circle if they hold all of it."};
  DataTable table{"components",
                  {{"component", "Component", Unit::kIndex},
                   {"eigenvalue", "Eigenvalue", Unit::kDecimal},
                   {"share", "Variance", Unit::kShare},
                   {"cumulative", "Cumulative", Unit::kShare},
                   {"strongest", "Strongest metric", Unit::kCode}}};
  const double total = std::accumulate(model.eigenvalues.begin(), model.eigenvalues.end(), 0.0);
  double sum = 0;
  fill(table, model.components.size(), kTerminalRows, [&](std::size_t at) {
    const Component& component = model.components[at];
    const auto strongest =
        std::max_element(component.squared_loadings.begin(), component.squared_loadings.end()) -
        component.squared_loadings.begin();
    sum += component.variance;
    return std::vector<Value>{whole(at + 1), component.variance, component.variance / total, sum / total,
                              model.table.variables[static_cast<std::size_t>(strongest)].name};
  });
  section.tables = {std::move(table)};
  return section;
}

std::string method_of(const IndexModel& model) {
  std::string method =
      fmt::format("The gain in cohesion over one cluster is {:.1f}%.", model.gain_in_cohesion);
  if (model.chose_clusters)
    method += model.stability.empty() || model.indices.size() == 1
                  ? " -k sets the number of indices."
                  : " The number of indices was chosen for its stability; -k sets another.";
  if (model.moved_by_k_means)
    method += fmt::format(" k-means moved {}.",
                          counted(static_cast<std::int64_t>(*model.moved_by_k_means), "metric"));
  return method;
}

Section figure_section(const char* key, const char* title, std::string lead, Widget widget) {
  Section section{key, title, std::move(lead)};
  section.widgets.push_back(std::move(widget));
  return section;
}

}  // namespace

Document index_report(const IndexAnalysis& analysis, IndexReportParts parts) {
  const IndexModel& model = analysis.model;
  Document document;
  document.title = "Performance indices";
  document.subtitle =
      analysis.applications
          ? fmt::format("{} against the baseline {}", analysis.applications->table.source, model.table.source)
          : model.table.source;
  document.answer = index_answer(analysis);
  document.warnings = index_warnings(analysis);
  document.footer = method_of(model);
  if (parts.headline) document.headline = index_headline(analysis);

  std::vector<Section>& sections = document.sections;
  sections.push_back(indices_section(model));
  if (parts.figures) sections.back().widgets.push_back(metrics_treemap(model));
  sections.push_back(rows_section(analysis));
  if (parts.figures) sections.back().widgets.push_back(rows_map(analysis));
  sections.push_back(metrics_section(model));
  if (parts.figures) {
    sections.push_back(figure_section("dendrogram", "Dendrogram",
                                      "Metrics that join early say the same. Each join lies at the variance "
                                      "that it loses, counted in metrics.",
                                      dendrogram(model)));
    sections.push_back(
        figure_section("correlations", "Correlations",
                       fmt::format("{} in the dendrogram's order, with a frame around each index's. Those of "
                                   "categories have no sign.",
                                   model.partition.size() > kMostMetricsDrawn
                                       ? fmt::format("A sample of {} metrics", kMostMetricsDrawn)
                                       : "The metrics"),
                       correlation_matrix(model)));
  }
  sections.push_back(components_section(model));
  if (!parts.figures) return document;
  sections.back().widgets.push_back(scree_plot(model));
  if (model.components.size() > 1) sections.back().widgets.push_back(biplot(analysis));
  if (!model.stability.empty()) {
    sections.push_back(figure_section(
        "stability", "Stability",
        fmt::format("How well each number of clusters holds when the {}s are resampled: the mean adjusted "
                    "Rand index, "
                    "with its standard error. 1 is the same clusters every time, and 0 is chance.",
                    model.table.noun),
        stability_curve(model)));
  }
  return document;
}

}  // namespace perfloom

#include "report/indices/data.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <random>

#include "report/treemap.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

template <class Items, class Get>
Data::List each(const Items& items, Get get) {
  Data::List list;
  list.reserve(items.size());
  for (const auto& item : items) list.emplace_back(get(item));
  return list;
}

Indices up_to(std::size_t count) {
  Indices all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

// In their order.
Indices at_most(std::size_t most, const Indices& all) {
  Indices some;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): results must repeat
  std::sample(all.begin(), all.end(), std::back_inserter(some), most, std::minstd_rand(1));
  return some;
}

// Keeps the page small.
double rounded(double value) { return std::round(value * 1000) / 1000; }

Data variable_names(const IndexModel& model, const Indices& variables) {
  return each(variables, [&](std::size_t variable) { return model.table.variables[variable].name; });
}

std::string index_title(const IndexModel& model, std::size_t index) {
  return fmt::format("{}: {}", index_name(index),
                     model.table.variables[model.indices[index].variables.front()].name);
}

std::vector<TreemapGroup> laid_out_metrics(const IndexModel& model) {
  constexpr double kLeastWeight = 0.001;  // a metric at right angles to its index still has a cell
  std::vector<TreemapGroup> groups;
  for (const Index& index : model.indices) {
    TreemapGroup group{index_title(model, groups.size()), {}, counted(std::ssize(index.variables), "metric")};
    for (const std::size_t variable : index.variables) {
      const double loading = model.squared_loading(variable);
      group.leaves.push_back({model.table.variables[variable].name, std::max(loading, kLeastWeight),
                              fmt::format("{} · {:.2f}", index_name(groups.size()), loading)});
    }
    groups.push_back(std::move(group));
  }
  return lay_out_treemap(std::move(groups));
}

Data::Object point_set(const std::string& name, const char* role, const MetricTable& table,
                       const ColumnMatrix& points, const Indices& rows) {
  const auto coordinates = [&](std::size_t row) {
    Data::Numbers numbers;
    for (const double value : points.column(row)) numbers.push_back(rounded(value));
    return numbers;
  };
  return {{"name", name},
          {"role", role},
          {"names", each(rows, [&](std::size_t row) { return table.names[row]; })},
          {"points", each(rows, coordinates)}};
}

Data::List grouped_points(const IndexAnalysis& analysis, const ColumnMatrix& points) {
  const MetricTable& table = analysis.model.table;
  Data::List sets;
  for (const RowSet& group : analysis.groups) {
    const std::string name = analysis.groups.size() > 1 ? fmt::format("Group {}", sets.size() + 1)
                             : analysis.applications    ? "Baseline"
                                                        : counted(std::ssize(group.rows), table.noun);
    const std::size_t share = group.rows.size() * kMostRowsDrawn / table.names.size() + 1;
    sets.emplace_back(point_set(name, "group", table, points, at_most(share, group.rows)));
  }
  Indices outliers;
  for (const RowSet& set : analysis.outliers)
    outliers.insert(outliers.end(), set.rows.begin(), set.rows.end());
  if (!outliers.empty())
    sets.emplace_back(point_set("Outliers", "outliers", table, points, at_most(kMostRowsDrawn, outliers)));
  return sets;
}

// The sum of squares of an index that lies between the sets' means.
double spread_between(const std::vector<RowSet>& sets, const ColumnMatrix& points, std::size_t index) {
  double squares = 0;
  double total = 0;
  double count = 0;
  for (const RowSet& set : sets) {
    double sum = 0;
    for (const std::size_t row : set.rows) sum += points(index, row);
    squares += sum * sum / static_cast<double>(set.rows.size());
    total += sum;
    count += static_cast<double>(set.rows.size());
  }
  return squares - total * total / count;
}

// The two that best tell the groups apart, then the outliers; failing that, or for applications, those of the
// most variance. An index that only outliers move would squeeze all other rows onto a line.
Indices telling_indices(const IndexAnalysis& analysis) {
  constexpr double kOutliersWeight = 0.25;
  Indices order = up_to(analysis.model.indices.size());
  std::vector<std::pair<double, double>> merits;
  for (const std::size_t index : order) {
    double outlying = 0;
    for (const RowSet& set : analysis.outliers) {
      for (const std::size_t row : set.rows) outlying += std::pow(analysis.points(index, row), 2);
    }
    const double apart = analysis.applications ? 0
                                               : spread_between(analysis.groups, analysis.points, index) +
                                                     kOutliersWeight * outlying;
    const double of_the_rest = static_cast<double>(analysis.points.columns()) - outlying;
    merits.emplace_back(rounded(apart), analysis.model.indices[index].component.variance * of_the_rest);
  }
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return merits[a] > merits[b]; });
  order.resize(std::min<std::size_t>(order.size(), 2));
  return order;
}

Data merges_as_in_r(const std::vector<Merge>& merges) {
  const auto number = [leaves = std::ssize(merges) + 1](std::size_t node) {
    const auto at = static_cast<std::int64_t>(node);
    return at < leaves ? -at - 1 : at - leaves + 1;
  };
  return each(merges, [&](const Merge& merge) {
    return Data::List{number(merge.first), number(merge.second)};
  });
}

Data stability_data(const IndexModel& model) {
  return each(model.stability, [](const Stability& point) {
    return Data::Object{
        {"k", point.clusters}, {"mean", point.mean}, {"standard_error", point.standard_error}};
  });
}

Data cells_data(const IndexModel& model) {
  Data::List cells;
  std::size_t cluster = 0;
  for (const TreemapGroup& group : laid_out_metrics(model)) {
    ++cluster;
    for (const TreemapLeaf& leaf : group.leaves)
      cells.emplace_back(Data::Object{{"variable", leaf.name},
                                      {"cluster", cluster},
                                      {"weight", leaf.weight},
                                      {"polygon", polygon_data(leaf.polygon)}});
  }
  return cells;
}

Data index_data(const IndexModel& model, std::size_t number) {
  const Index& index = model.indices[number];
  Data::Object coefficients;
  for (const auto& [term, coefficient] : index.coefficients)
    coefficients.emplace_back(model.terms[term].name, coefficient);
  return Data::Object{{"name", index_name(number)},
                      {"variables", variable_names(model, index.variables)},
                      {"representative", model.table.variables[index.variables.front()].name},
                      {"homogeneity", index.component.variance},
                      {"explained", index.component.variance / static_cast<double>(index.variables.size())},
                      {"constant", index.constant},
                      {"coefficients", std::move(coefficients)},
                      {"scores", scores_on(index.component, model.standard.z)}};
}

Data row_sets_data(const IndexModel& model, const std::vector<RowSet>& sets) {
  const auto difference_data = [&](const Difference& difference) {
    return Data::Object{{"metric", model.terms[difference.term].name},
                        {"mean", difference.own},
                        {"others", difference.others}};
  };
  return each(sets, [&](const RowSet& set) {
    return Data::Object{{"rows", each(set.rows, [&](std::size_t row) { return model.table.names[row]; })},
                        {"differences", each(set.differences, difference_data)}};
  });
}

Data applications_data(const IndexModel& model, const Applications& applications) {
  return each(up_to(applications.placements.size()), [&](std::size_t row) {
    const BaselineMatch& placement = applications.placements[row];
    Data::Numbers scores;
    for (const Index& index : model.indices)
      scores.push_back(applications.points(scores.size(), row) * std::sqrt(index.component.variance));
    Data::Object data{
        {"name", applications.table.names[row]},    {"nearest", model.table.names[placement.nearest]},
        {"distance", placement.distance},           {"next", model.table.names[placement.next]},
        {"next_distance", placement.next_distance}, {"scores", std::move(scores)}};
    if (const auto& unlike = placement.exception)
      data.emplace_back(
          "exception",
          Data::Object{{"metric", unlike->metric}, {"own", unlike->own}, {"nearest", unlike->nearest}});
    return data;
  });
}

}  // namespace

Widget metrics_treemap(const IndexModel& model) { return treemap_widget(laid_out_metrics(model), "metrics"); }

Widget rows_map(const IndexAnalysis& analysis) {
  const IndexModel& model = analysis.model;
  Data::List sets = grouped_points(analysis, analysis.points);
  if (const auto& applications = analysis.applications) {
    const Indices rows = at_most(kMostRowsDrawn, up_to(applications->placements.size()));
    Indices nearest;
    for (const std::size_t row : rows) nearest.push_back(applications->placements[row].nearest);
    sets.emplace_back(point_set("Nearest", "nearest", model.table, analysis.points, nearest));
    sets.emplace_back(
        point_set("Applications", "applications", applications->table, applications->points, rows));
  }

  return {"rowsMap", Data::Object{{"axes", each(up_to(model.indices.size()),
                                                [&](auto index) { return index_title(model, index); })},
                                  {"shown", telling_indices(analysis)},
                                  {"sets", std::move(sets)}}};
}

Widget dendrogram(const IndexModel& model) {
  return {"dendrogram", Data::Object{{"names", variable_names(model, up_to(model.partition.size()))},
                                     {"clusters", model.partition},
                                     {"order", leaf_order(model.merges)},
                                     {"merges", each(model.merges, [](const Merge& merge) {
                                        return Data::List{merge.first, merge.second, merge.height};
                                      })}}};
}

Widget correlation_matrix(const IndexModel& model) {
  Indices order = leaf_order(model.merges);
  // k-means may have moved a metric away from its neighbours in the tree.
  Indices starts(model.indices.size());
  for (std::size_t at = order.size(); at-- > 0;) starts[model.partition[order[at]]] = at;
  std::stable_sort(order.begin(), order.end(),
                   [&](auto a, auto b) { return starts[model.partition[a]] < starts[model.partition[b]]; });
  order = at_most(kMostMetricsDrawn, order);
  const auto row_of = [&](std::size_t first) {
    Data::Numbers row;
    for (const std::size_t second : order)
      row.push_back(rounded(model.standard.associations.correlation(first, second)));
    return row;
  };
  return {"correlations",
          Data::Object{{"names", variable_names(model, order)},
                       {"clusters", each(order, [&](auto variable) { return model.partition[variable]; })},
                       {"values", each(order, row_of)}}};
}

Widget scree_plot(const IndexModel& model) { return {"scree", model.eigenvalues}; }

Widget biplot(const IndexAnalysis& analysis) {
  const IndexModel& model = analysis.model;
  ColumnMatrix points(2, model.table.names.size());
  Data::Numbers shares;
  for (std::size_t axis = 0; axis < points.rows(); ++axis) {
    const Component& component = model.components[axis];
    const std::vector<double> scores = scores_on(component, model.standard.z);
    for (std::size_t row = 0; row < scores.size(); ++row)
      points(axis, row) = scores[row] / std::sqrt(component.variance);
    shares.push_back(component.variance /
                     std::accumulate(model.eigenvalues.begin(), model.eigenvalues.end(), 0.0));
  }
  const auto arrow = [&](std::size_t term) {
    const std::size_t variable = model.terms[term].variable;
    return Data::Object{{"name", model.terms[term].name},
                        {"cluster", model.partition[variable]},
                        {"leads", model.indices[model.partition[variable]].variables.front() == variable},
                        {"x", rounded(model.components[0].correlations[term])},
                        {"y", rounded(model.components[1].correlations[term])}};
  };
  return {"biplot",
          Data::Object{{"shares", shares},
                       {"sets", grouped_points(analysis, points)},
                       {"arrows", each(at_most(kMostMetricsDrawn, up_to(model.terms.size())), arrow)}}};
}

Widget stability_curve(const IndexModel& model) {
  return {"stability", Data::Object{{"curve", stability_data(model)}, {"chosen", model.indices.size()}}};
}

Data::Object index_headline(const IndexAnalysis& analysis) {
  const IndexModel& model = analysis.model;
  const Indices variables = up_to(model.partition.size());
  Data::Object headline;
  // One at a time, since a list in braces would be copied.
  const auto add = [&](const char* key, Data data) { headline.emplace_back(key, std::move(data)); };
  add("variables", variable_names(model, variables));
  add("set_aside", each(model.set_aside, [](const SetAside& item) {
        return Data::Object{{"variable", item.name}, {"reason", item.reason}};
      }));
  add("merge", merges_as_in_r(model.merges));
  add("height", each(model.merges, [](const Merge& merge) { return merge.height; }));
  add("order", each(leaf_order(model.merges), [](std::size_t leaf) { return leaf + 1; }));
  add("k", model.indices.size());
  add("cluster", each(model.partition, [](std::size_t cluster) { return cluster + 1; }));
  add("squared_loading",
      each(variables, [&](std::size_t variable) { return model.squared_loading(variable); }));
  add("gain_in_cohesion", model.gain_in_cohesion);
  add("stability", stability_data(model));
  add("eigenvalues", model.eigenvalues);
  add("terms", each(model.terms, [](const IndexTerm& term) { return term.name; }));
  add("components", each(model.components, [](const Component& component) {
        return Data::Object{{"loadings", component.correlations},
                            {"squared_loadings", component.squared_loadings}};
      }));
  add("cells", cells_data(model));
  add("rows", model.table.names);
  add("indices",
      each(up_to(model.indices.size()), [&](std::size_t index) { return index_data(model, index); }));
  add("groups", row_sets_data(model, analysis.groups));
  add("outliers", row_sets_data(model, analysis.outliers));
  if (analysis.applications) add("applications", applications_data(model, *analysis.applications));
  return headline;
}

}  // namespace perfloom

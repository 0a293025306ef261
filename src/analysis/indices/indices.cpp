#include "analysis/indices/indices.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "model/error.hpp"
#include "numerics/lanes.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

std::size_t count_missing(const Variable& variable) {
  return static_cast<std::size_t>(std::count_if(variable.values.begin(), variable.values.end(),
                                                [](double value) { return std::isnan(value); }));
}

// Empty if the variable can be used.
std::string flaw_of(const Variable& variable, const MetricTable* applications) {
  constexpr std::size_t kMostLevels = 100;
  const auto [low, high] = lanes::range_of(variable.values);
  const std::size_t known = variable.values.size() - count_missing(variable);
  if (known < 2) return known == 0 ? "empty" : "known for only one row";
  if (low == high) return "constant";
  if (variable.is_numeric() && high - low < variable.least_difference(std::max(-low, high)))
    return "nearly constant";
  // Its coefficient, or its range, would not fit a double.
  if (high - low < 1e-304 || std::isinf(high - low)) return "too small or large to compute with";
  // Such a column would fit any index.
  if (variable.levels.size() > kMostLevels ||
      (variable.levels.size() > 2 && 3 * variable.levels.size() > 2 * known))
    return "text with too many different values";
  if (applications == nullptr) return "";
  const Variable* other = applications->find(variable.name);
  if (other == nullptr || count_missing(*other) == other->values.size()) return "only in the baseline";
  return other->is_numeric() != variable.is_numeric() ? "numbers on one side and text on the other" : "";
}

void set_flawed_aside(IndexModel& model, const MetricTable* applications) {
  MetricTable& table = model.table;
  std::vector<std::string> flaws(table.variables.size());
  parallel_for(flaws.size(), [&](std::size_t at) { flaws[at] = flaw_of(table.variables[at], applications); });
  for (std::size_t at = 0; applications != nullptr && at < applications->variables.size(); ++at) {
    const std::string& name = applications->variables[at].name;
    if (table.find(name) == nullptr) model.set_aside.push_back({name, "not in the baseline"});
  }
  std::vector<Variable> all = std::exchange(table.variables, {});
  std::vector<std::string> gaps;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (!flaws[at].empty()) {
      model.set_aside.push_back({all[at].name, flaws[at]});
      if (flaws[at].ends_with("constant")) model.constants.push_back(std::move(all[at]));
      continue;
    }
    if (const std::size_t missing = count_missing(all[at]))
      gaps.push_back(fmt::format("{} in {}", missing, all[at].name));
    table.variables.push_back(std::move(all[at]));
  }
  if (!gaps.empty())
    table.warnings.push_back(fmt::format("Missing values take the mean, or no category: {}.", listed(gaps)));
}

void define_terms(IndexModel& model) {
  const std::vector<Variable>& variables = model.table.variables;
  std::vector<std::vector<IndexTerm>> terms(variables.size());
  parallel_for(variables.size(), [&](std::size_t index) {
    const Variable& variable = variables[index];
    if (variable.is_numeric()) terms[index] = {numeric_term(variable, index)};
    for (std::size_t level = 0; level < variable.levels.size(); ++level) {
      const auto count =
          std::count(variable.values.begin(), variable.values.end(), static_cast<double>(level));
      const double frequency = static_cast<double>(count) / static_cast<double>(variable.values.size());
      if (count > 0)
        terms[index].push_back(
            {variable.name + "=" + variable.levels[level], index, level, frequency, std::sqrt(frequency)});
    }
  });
  for (const std::vector<IndexTerm>& own : terms) {
    Indices& columns = model.standard.associations.columns.emplace_back();
    for (const IndexTerm& term : own) {
      columns.push_back(model.terms.size());
      model.terms.push_back(term);
      model.standard.frequencies.push_back(term.level ? term.mean : 0);
    }
  }
}

// The sign is arbitrary, so it follows the strongest column.
void point_along(const Indices& columns, Component& component) {
  std::size_t strongest = columns.front();
  for (const std::size_t column : columns) {
    if (std::abs(component.weights[column]) > std::abs(component.weights[strongest]) + 1e-9)
      strongest = column;
  }
  if (component.weights[strongest] < 0) component.turn_round();
}

Index make_index(const IndexModel& model, const Indices& variables) {
  const Associations& associations = model.standard.associations;
  Index index{variables, first_component(associations, variables)};
  // Two metrics always load alike; neither rounding nor the columns' order should choose between them.
  const auto rank = [&](std::size_t variable) {
    const Variable& own = model.table.variables[variable];
    return std::tuple(-std::round(1e9 * index.component.squared_loadings[variable]), !own.is_numeric(),
                      std::string_view(own.name));
  };
  std::stable_sort(index.variables.begin(), index.variables.end(),
                   [&](auto a, auto b) { return rank(a) < rank(b); });
  point_along(associations.columns[index.variables.front()], index.component);
  for (const std::size_t column : associations.columns_of(index.variables)) {
    const double coefficient = index.component.weights[column] / model.terms[column].scale;
    index.coefficients.emplace_back(column, coefficient);
    index.constant -= coefficient * model.terms[column].mean;
  }
  return index;
}

void find_components(IndexModel& model) {
  constexpr std::size_t kComponents = 5;
  const StandardTable& standard = model.standard;
  model.eigenvalues = gram_eigenvalues(standard.z, standard.associations.gram);
  // Centring takes one dimension from the rows, and one from each variable's levels.
  std::size_t dimensions = model.terms.size();
  for (const Variable& variable : model.table.variables)
    dimensions -= !variable.is_numeric() && count_missing(variable) == 0 ? 1 : 0;
  model.eigenvalues.resize(std::min(dimensions, standard.z.rows() - 1));
  model.components = principal_components(standard.associations, kComponents);
  Indices columns(model.terms.size());
  std::iota(columns.begin(), columns.end(), 0);
  for (Component& component : model.components) point_along(columns, component);
}

void find_indices(IndexModel& model, const IndexSettings& settings) {
  constexpr std::size_t kMostClustersTried = 50;
  const Associations& associations = model.standard.associations;
  const std::size_t count = associations.columns.size();
  model.merges = cluster_variables(associations);
  const bool is_small = model.terms.size() <= 100 && model.table.names.size() <= 1000;
  model.stability = bootstrap_stability(model.standard, model.merges,
                                        std::min(count - 1, std::max(kMostClustersTried, settings.clusters)),
                                        settings.resamples.value_or(is_small ? 100 : 20), settings.seed);
  model.chose_clusters = settings.clusters == 0;
  model.partition =
      cut_tree(model.merges,
               model.chose_clusters ? choose_clusters(model.stability, model.merges) : settings.clusters);
  if (settings.refines) {
    const Indices labels = refine_by_k_means(associations, model.partition);
    model.moved_by_k_means = std::inner_product(labels.begin(), labels.end(), model.partition.begin(),
                                                std::size_t{0}, std::plus(), std::not_equal_to());
    model.partition = renumbered(labels);
  }
  for (const Indices& members : members_of(model.partition))
    model.indices.push_back(make_index(model, members));
}

void check_size(const IndexModel& model, const IndexSettings& settings) {
  const std::string& source = model.table.source;
  const std::size_t count = model.table.variables.size();
  std::vector<std::string> reasons;
  reasons.reserve(model.set_aside.size());
  for (const auto& [name, reason] : model.set_aside) reasons.push_back(fmt::format("{} ({})", name, reason));
  const std::string aside = reasons.empty() ? "" : fmt::format(" Set aside: {}.", listed(reasons));
  if (count < 2)
    throw Error("{}: clustering takes at least 2 metrics that vary, and there {}.{}{}", source,
                count == 1 ? "is 1" : "are none", aside,
                model.table.noun == "row" ? "" : " --view chooses ranks, regions or runs as rows.");
  if (settings.clusters > count)
    throw Error("{}: -k {} is more than the {} metrics.{}", source, settings.clusters, count, aside);
  if (model.terms.size() > IndexSettings::kMostMetrics)
    throw Error("{}: {} metrics and categories are more than the {} allowed. Choose some with --columns.",
                source, model.terms.size(), IndexSettings::kMostMetrics);
}

}  // namespace

double IndexTerm::raw(const MetricTable& table, std::size_t row) const {
  const double value = table.variables[variable].values[row];
  if (!level || std::isnan(value)) return value;
  return value == static_cast<double>(*level) ? 1 : 0;
}

IndexTerm numeric_term(const Variable& variable, std::size_t index) {
  // Squares of doubles may not fit a double.
  long double sum = 0;
  long double squares = 0;
  for (const double value : variable.values) sum += std::isnan(value) ? 0 : value;
  const long double mean = sum / static_cast<long double>(variable.values.size() - count_missing(variable));
  for (const double value : variable.values) {
    if (!std::isnan(value)) squares += (value - mean) * (value - mean);
  }
  return {variable.name, index, std::nullopt, static_cast<double>(mean),
          static_cast<double>(std::sqrt(squares / static_cast<long double>(variable.values.size())))};
}

bool has_correlations(const IndexModel& model) {
  constexpr double kFalseAlarms = 0.05;
  constexpr double kMargin = 1.2;
  const auto rows = static_cast<double>(model.table.names.size());
  const auto terms = static_cast<double>(model.terms.size());
  // The first merge is of the closest pair, and the first eigenvalue of noise stays near Marchenko and
  // Pastur's edge.
  const double closest = std::atanh(1 - model.merges.front().height) * std::sqrt(rows - 3);
  return !(closest < std::sqrt(2 * std::log(terms * terms / 2 / kFalseAlarms))) ||
         model.eigenvalues.front() > kMargin * std::pow(1 + std::sqrt(terms / rows), 2);
}

IndexModel fit_indices(MetricTable table, const IndexSettings& settings, const MetricTable* applications) {
  constexpr std::size_t kFewestRows = 3;
  if (table.names.size() < kFewestRows)
    throw Error("{}: correlations take at least {} {}s, not {}{}", table.source, kFewestRows, table.noun,
                table.names.size(),
                table.noun == "row" ? "" : ". --view chooses ranks, regions or runs as rows.");
  if (settings.clusters == 0 && settings.resamples == 0U)
    throw Error("without resamples, give the number of clusters with -k");
  IndexModel model;
  model.table = std::move(table);
  set_flawed_aside(model, applications);
  define_terms(model);
  check_size(model, settings);
  model.standard.z = standardise(model, model.table);
  model.standard.associations.gram = gram_matrix(model.standard.z);
  parallel_for(2,
               [&](std::size_t task) { task == 0 ? find_indices(model, settings) : find_components(model); });

  const auto count = static_cast<double>(model.table.variables.size());
  const double as_one = model.components.front().variance;
  double homogeneity = 0;
  for (const Index& index : model.indices) homogeneity += index.component.variance;
  const bool has_gain = model.indices.size() > 1 && count - as_one > 1e-9;
  model.gain_in_cohesion = has_gain ? 100 * (homogeneity - as_one) / (count - as_one) : 0;
  return model;
}

ColumnMatrix standardise(const IndexModel& model, const MetricTable& other) {
  ColumnMatrix z(other.names.size(), model.terms.size());
  parallel_for(model.terms.size(), [&](std::size_t column) {
    const IndexTerm& term = model.terms[column];
    const Variable& own = model.table.variables[term.variable];
    const Variable* variable = &other == &model.table ? &own : other.find(own.name);
    if (variable == nullptr) throw Error("{}: it lacks the metric {}", other.source, own.name);
    const auto& levels = variable->levels;
    const auto level =
        term.level ? std::find(levels.begin(), levels.end(), own.levels[*term.level]) - levels.begin() : 0;
    for (std::size_t row = 0; row < z.rows(); ++row) {
      const double value =
          term.level ? (variable->values[row] == static_cast<double>(level) ? 1 : 0) : variable->values[row];
      z(row, column) = std::isnan(value) ? 0 : (value - term.mean) / term.scale;
    }
  });
  return z;
}

std::vector<double> scores_on(const Component& component, const ColumnMatrix& standardised) {
  std::vector<double> scores(standardised.rows());
  for (std::size_t column = 0; column < standardised.columns(); ++column) {
    const double weight = component.weights[column];
    if (weight != 0) lanes::add_scaled(scores, weight, standardised.column(column));
  }
  return scores;
}

ColumnMatrix index_space(const IndexModel& model, const ColumnMatrix& standardised) {
  ColumnMatrix points(model.indices.size(), standardised.rows());
  std::vector<std::vector<double>> scores(points.rows());
  std::vector<double> deviations(points.rows());
  parallel_for(scores.size(), [&](std::size_t index) {
    scores[index] = scores_on(model.indices[index].component, standardised);
    deviations[index] = std::sqrt(model.indices[index].component.variance);
  });
  for (std::size_t row = 0; row < points.columns(); ++row) {
    for (std::size_t index = 0; index < scores.size(); ++index)
      points(index, row) = scores[index][row] / deviations[index];
  }
  return points;
}

std::string index_name(std::size_t index) { return fmt::format("I{}", index + 1); }

}  // namespace perfloom

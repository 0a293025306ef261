#include "analysis/indices/rows.hpp"

#include <cmath>
#include <numeric>

#include "model/error.hpp"
#include "numerics/clustering/points.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

Indices without(const Indices& all, const Indices& some) {
  Indices rest;
  std::set_difference(all.begin(), all.end(), some.begin(), some.end(), std::back_inserter(rest));
  return rest;
}

double mean_over(const IndexModel& model, const IndexTerm& term, const Indices& rows) {
  long double sum = 0;  // may not fit a double
  double count = 0;
  for (const std::size_t row : rows) {
    const double value = term.raw(model.table, row);
    sum += std::isnan(value) ? 0 : value;
    count += std::isnan(value) ? 0 : 1;
  }
  return static_cast<double>(sum / count);
}

std::vector<double> means_over(const IndexModel& model, const Indices& rows) {
  std::vector<double> means(model.terms.size());
  parallel_for(means.size(),
               [&](std::size_t term) { means[term] = mean_over(model, model.terms[term], rows); });
  return means;
}

// Differences are weighed by the scales of `terms`.
RowSet set_against(const IndexModel& model, const std::vector<IndexTerm>& terms, Indices rows,
                   const std::vector<double>& others) {
  constexpr std::size_t kMostDifferences = 3;
  const std::vector<double> own = means_over(model, rows);
  std::vector<std::pair<double, std::size_t>> sizes;
  for (std::size_t at = 0; at < own.size(); ++at) {
    const IndexTerm& term = terms[at];
    // A category is told by its presence.
    const double size = term.level ? (own[at] - others[at]) / std::sqrt(term.mean * (1 - term.mean))
                                   : std::abs(own[at] - others[at]) / term.scale;
    if (size > 0 && term.scale > 0) sizes.emplace_back(-size, at);
  }
  std::sort(sizes.begin(), sizes.end());
  RowSet set{std::move(rows), {}};
  for (const auto& [size, term] : sizes) {
    if (set.differences.size() < kMostDifferences && size / sizes.front().first > 0.5)
      set.differences.push_back({term, own[term], others[term]});
  }
  return set;
}

// Axes are the metrics and then the indices. Each metric is tested too, as its index would water one down.
std::vector<double> values_along(const IndexAnalysis& analysis, std::size_t axis, const Indices& rows) {
  const std::vector<Variable>& variables = analysis.model.table.variables;
  std::vector<double> values;
  values.reserve(rows.size());
  for (const std::size_t row : rows)
    values.push_back(axis < variables.size() ? variables[axis].values[row]
                                             : analysis.points(axis - variables.size(), row));
  return values;
}

// With the means and scales of `rows` alone.
std::vector<IndexTerm> terms_among(const IndexAnalysis& analysis, const Indices& rows) {
  std::vector<IndexTerm> terms = analysis.model.terms;
  parallel_for(terms.size(), [&](std::size_t at) {
    IndexTerm& term = terms[at];
    if (!term.level)
      term = numeric_term({term.name, values_along(analysis, term.variable, rows)}, term.variable);
  });
  return terms;
}

// What is far within a tight bulk may be nothing beside the whole spread. 0 for an axis that is not tested.
std::vector<double> least_distances(const IndexModel& model, const std::vector<IndexTerm>& terms,
                                    double deviations, bool tests_indices) {
  std::vector<double> distances(model.table.variables.size());
  for (const IndexTerm& term : terms) {
    if (!term.level && term.scale > 0)
      distances[term.variable] =
          std::max(deviations * term.scale, model.table.variables[term.variable].least_difference(term.mean));
  }
  distances.resize(distances.size() + model.indices.size(), tests_indices ? deviations : 0);
  return distances;
}

// Takes them out of `rows`, as long as there is room.
std::vector<Indices> take_outliers(const IndexAnalysis& analysis, const std::vector<double>& least,
                                   Indices& rows, std::size_t& room) {
  std::vector<std::vector<FarValues>> by_axis(least.size());
  parallel_for(least.size(), [&](std::size_t axis) {
    const std::vector<Variable>& variables = analysis.model.table.variables;
    const std::size_t tests = least.size() * analysis.points.columns();
    const bool needs_no_copy = axis < variables.size() && rows.size() == analysis.points.columns();
    if (least[axis] > 0)
      by_axis[axis] = needs_no_copy ? far_values(variables[axis].values, tests, least[axis])
                                    : far_values(values_along(analysis, axis, rows), tests, least[axis]);
  });
  std::vector<FarValues> found;
  for (const auto& some : by_axis) found.insert(found.end(), some.begin(), some.end());
  std::stable_sort(found.begin(), found.end(), [](auto& a, auto& b) { return a.deviations > b.deviations; });

  std::vector<Indices> sets;
  std::vector<bool> is_taken(rows.size());
  for (FarValues& far : found) {
    std::erase_if(far.places, [&](std::size_t place) { return is_taken[place]; });
    if (far.places.empty() || far.places.size() > room) continue;
    room -= far.places.size();
    Indices& set = sets.emplace_back();
    for (const std::size_t place : far.places) {
      is_taken[place] = true;
      set.push_back(rows[place]);
    }
  }
  Indices rest;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (!is_taken[place]) rest.push_back(rows[place]);
  }
  rows = std::move(rest);
  return sets;
}

std::vector<Indices> groups_among(const ColumnMatrix& points, const Indices& rows, std::size_t count) {
  ColumnMatrix chosen(points.rows(), rows.size());
  for (std::size_t at = 0; at < rows.size(); ++at)
    std::ranges::copy(points.column(rows[at]), chosen.column(at).begin());
  std::vector<Indices> groups = members_of(group_points(chosen, count));
  for (Indices& group : groups) {
    for (std::size_t& place : group) place = rows[place];
  }
  return groups;
}

IndexAnalysis describe_rows(IndexModel fitted, std::size_t group_count) {
  IndexAnalysis analysis{std::move(fitted), {}, {}, {}, {}};
  const IndexModel& model = analysis.model;
  analysis.points = index_space(model, model.standard.z);
  Indices rest(analysis.points.columns());
  std::iota(rest.begin(), rest.end(), 0);
  // With many metrics nearly any row is far out in one.
  std::size_t room = std::max(rest.size() / 5, most_far_values(rest.size()));
  const auto add_outliers = [&](const std::vector<Indices>& sets, const std::vector<IndexTerm>& terms,
                                const Indices& usual) {
    const std::vector<double> means = sets.empty() ? std::vector<double>() : means_over(model, usual);
    for (const Indices& set : sets)
      analysis.outliers.emplace_back(set_against(model, terms, set, means)).is_against_own_group =
          &usual != &rest;
  };
  const auto furthest = take_outliers(analysis, least_distances(model, model.terms, 1, true), rest, room);
  if (!furthest.empty()) {
    // They swell the spread, and so hide the next, which must be far indeed: a long tail never ends.
    const std::vector<IndexTerm> terms = terms_among(analysis, rest);
    const auto next = take_outliers(analysis, least_distances(model, terms, 5, false), rest, room);
    add_outliers(furthest, model.terms, rest);
    add_outliers(next, terms, rest);
  }
  std::vector<Indices> groups = groups_among(analysis.points, rest, group_count);
  // The distance between groups hides what is far from its own.
  if (groups.size() > 1 && group_count == 0) {
    rest.clear();
    for (Indices& group : groups) {
      add_outliers(take_outliers(analysis, least_distances(model, model.terms, 2, true), group, room),
                   model.terms, group);
      rest.insert(rest.end(), group.begin(), group.end());
    }
    std::sort(rest.begin(), rest.end());
  }
  std::stable_sort(groups.begin(), groups.end(), [](auto& a, auto& b) { return a.size() > b.size(); });
  for (const Indices& group : groups)
    analysis.groups.push_back(
        groups.size() > 1 ? set_against(model, model.terms, group, means_over(model, without(rest, group)))
                          : RowSet{group, {}});
  return analysis;
}

BaselineMatch place(std::span<const double> point, const ColumnMatrix& baseline) {
  std::pair<double, std::size_t> nearest{INFINITY, 0};
  std::pair<double, std::size_t> next = nearest;
  for (std::size_t row = 0; row < baseline.columns(); ++row) {
    next = std::min(next, {squared_distance(point, baseline.column(row)), row});
    if (next < nearest) std::swap(next, nearest);
  }
  const auto axes = static_cast<double>(point.size());
  BaselineMatch placement{
      nearest.second, std::sqrt(nearest.first / axes), next.second, std::sqrt(next.first / axes), 0, 0};
  for (std::size_t index = 0; index < point.size(); ++index) {
    const double difference = point[index] - baseline(index, nearest.second);
    if (std::abs(difference) <= std::abs(placement.widest_difference)) continue;
    placement.widest_index = index;
    placement.widest_difference = difference;
  }
  return placement;
}

// The indices do not see a metric that is constant in the baseline, nor one that parts from its cluster.
void find_exceptions(const IndexModel& model, const MetricTable& applications,
                     std::vector<BaselineMatch>& placements) {
  constexpr double kLeastDeviations = 3;
  constexpr double kLeastChange = 0.25;
  constexpr double kLeastRanges = 10;
  std::vector<double> sizes(placements.size(), 1);
  const auto compare = [&](const Variable& baseline, double limit) {
    const Variable* own = applications.find(baseline.name);
    if (own == nullptr || !own->is_numeric() || !baseline.is_numeric()) return;
    for (std::size_t row = 0; row < placements.size(); ++row) {
      const double value = own->values[row];
      const double nearest = baseline.values[placements[row].nearest];
      const double change = kLeastChange * std::max(std::abs(value), std::abs(nearest));
      const double size = std::abs(value - nearest) /
                          std::max(limit > 0 ? limit : change, kLeastRanges * baseline.least_range);
      if (!(size > sizes[row])) continue;
      sizes[row] = size;
      placements[row].exception = {baseline.name, value, nearest};
    }
  };
  for (const Variable& constant : model.constants) compare(constant, 0);
  for (const IndexTerm& term : model.terms)
    compare(model.table.variables[term.variable], kLeastDeviations * term.scale);
}

// Such a row takes the baseline's mean, which draws it toward the middle.
void warn_of_gaps(const IndexModel& model, MetricTable& applications) {
  std::set<std::string_view> used;
  for (const Variable& variable : model.table.variables) used.insert(variable.name);
  std::vector<std::string> gaps;
  for (const Variable& variable : applications.variables) {
    for (std::size_t row = 0; used.contains(variable.name) && row < variable.values.size(); ++row) {
      if (std::isnan(variable.values[row]))
        gaps.push_back(fmt::format("{} of {}", variable.name, applications.names[row]));
    }
  }
  if (!gaps.empty())
    applications.warnings.push_back(fmt::format("Missing, and given the baseline's mean: {}.", listed(gaps)));
}

}  // namespace

IndexAnalysis analyse_indices(MetricTable table, const IndexSettings& settings) {
  return describe_rows(fit_indices(std::move(table), settings), settings.groups);
}

IndexAnalysis analyse_indices(MetricTable baseline, MetricTable applications, const IndexSettings& settings) {
  if (applications.names.empty()) throw Error("{}: no row has values", applications.source);
  IndexAnalysis analysis =
      describe_rows(fit_indices(std::move(baseline), settings, &applications), settings.groups);
  warn_of_gaps(analysis.model, applications);
  ColumnMatrix points = index_space(analysis.model, standardise(analysis.model, applications));
  std::vector<BaselineMatch> placements(points.columns());
  parallel_for(placements.size(),
               [&](std::size_t row) { placements[row] = place(points.column(row), analysis.points); });
  find_exceptions(analysis.model, applications, placements);
  analysis.applications = {std::move(applications), std::move(points), std::move(placements)};
  return analysis;
}

}  // namespace perfloom

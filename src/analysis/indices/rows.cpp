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
  double sum = 0;
  double count = 0;
  for (const std::size_t row : rows) {
    const double value = term.raw(model.table, row);
    sum += std::isnan(value) ? 0 : value;
    count += std::isnan(value) ? 0 : 1;
  }
  return sum / count;
}

std::vector<double> means_over(const IndexModel& model, const Indices& rows) {
  std::vector<double> means(model.terms.size());
  parallel_for(means.size(),
               [&](std::size_t term) { means[term] = mean_over(model, model.terms[term], rows); });
  return means;
}

RowSet set_against(const IndexModel& model, Indices rows, const std::vector<double>& others) {
  constexpr std::size_t kMostDifferences = 3;
  const std::vector<double> own = means_over(model, rows);
  std::vector<std::pair<double, std::size_t>> sizes;
  for (std::size_t at = 0; at < own.size(); ++at) {
    const IndexTerm& term = model.terms[at];
    // A category is told by its presence.
    const double size = term.level ? (own[at] - others[at]) / std::sqrt(term.mean * (1 - term.mean))
                                   : std::abs(own[at] - others[at]) / term.scale;
    if (size > 0) sizes.emplace_back(-size, at);
  }
  std::sort(sizes.begin(), sizes.end());
  RowSet set{std::move(rows), {}};
  for (const auto& [size, term] : sizes) {
    if (set.differences.size() < kMostDifferences && size / sizes.front().first > 0.5)
      set.differences.push_back({term, own[term], others[term]});
  }
  return set;
}

// Takes them out of `rows`, as long as there is room. Each metric is tested too, as its index would water one
// down.
std::vector<Indices> take_outliers(const IndexAnalysis& analysis, Indices& rows, std::size_t& room) {
  const std::vector<Variable>& variables = analysis.model.table.variables;
  const std::size_t axes = variables.size() + analysis.points.rows();
  std::vector<std::vector<FarValues>> by_axis(axes);
  parallel_for(axes, [&](std::size_t axis) {
    const bool is_index = axis >= variables.size();
    if (!is_index && !variables[axis].is_numeric()) return;
    std::vector<double> values(rows.size());
    for (std::size_t at = 0; at < rows.size(); ++at)
      values[at] =
          is_index ? analysis.points(axis - variables.size(), rows[at]) : variables[axis].values[rows[at]];
    by_axis[axis] = far_values(values, axes * analysis.points.columns());
    // What is far within a tight group may be nothing beside the whole table's spread.
    const double spread =
        is_index ? 1 : analysis.model.terms[analysis.model.standard.associations.columns[axis].front()].scale;
    std::erase_if(by_axis[axis], [&](const FarValues& far) { return far.distance < spread; });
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
  std::size_t room = std::max<std::size_t>(rest.size() / 5, 1);
  const auto add_outliers = [&](Indices& rows) {
    const std::vector<Indices> sets = take_outliers(analysis, rows, room);
    const std::vector<double> usual = sets.empty() ? std::vector<double>() : means_over(model, rows);
    for (const Indices& set : sets)
      analysis.outliers.emplace_back(set_against(model, set, usual)).is_against_own_group = &rows != &rest;
  };
  add_outliers(rest);
  std::vector<Indices> groups = groups_among(analysis.points, rest, group_count);
  // The distance between groups hides what is far from its own.
  if (groups.size() > 1 && group_count == 0) {
    rest.clear();
    for (Indices& group : groups) {
      add_outliers(group);
      rest.insert(rest.end(), group.begin(), group.end());
    }
    std::sort(rest.begin(), rest.end());
  }
  std::stable_sort(groups.begin(), groups.end(), [](auto& a, auto& b) { return a.size() > b.size(); });
  for (const Indices& group : groups)
    analysis.groups.push_back(groups.size() > 1
                                  ? set_against(model, group, means_over(model, without(rest, group)))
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
  analysis.applications = {std::move(applications), std::move(points), std::move(placements)};
  return analysis;
}

}  // namespace perfloom

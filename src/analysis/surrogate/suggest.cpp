#include "analysis/surrogate/suggest.hpp"

#include <algorithm>
#include <set>

#include "analysis/surrogate/predictor.hpp"
#include "analysis/surrogate/process.hpp"
#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom::surrogate {
namespace {

using lanes::add_scaled;
using lanes::dot;

constexpr std::size_t kMostSuggestions = 500;
constexpr std::size_t kMostCandidates = 4000;  // of a larger grid, a random part is tried
constexpr std::size_t kTargets = 256;          // the points of the grid at which the variance is summed
constexpr std::size_t kMostGroups = 16;
constexpr std::size_t kMostKnownPoints = 800;

// What one group's process does not know, as runs are added. That does not depend on their results.
class Uncertainty {
 public:
  Uncertainty(const Model& model, const Space& space, const Group& group, const std::vector<Site>& candidates,
              const std::vector<Site>& targets)
      : view_(space, model.structure, member_of(group, Method::kGp)->process),
        candidates_(candidates),
        sites_(view_.sites(candidates)),
        variances_(view_.kernel().variance(sites_)) {
    const Training training = Training(space, group).thinned(kMostKnownPoints);
    const regression::GaussianProcess fitted = view_.conditioned(training);
    const regression::Sites target_sites = view_.sites(targets);
    const Matrix for_targets = fitted.explained(target_sites);
    const Matrix for_candidates = fitted.explained(sites_);
    const Matrix at_targets = transposed(for_targets);
    explained_ = transposed(for_candidates);
    with_targets_ = view_.kernel().covariance(target_sites, sites_);
    const Matrix known = outer(for_targets, for_candidates);
    for (std::size_t at = 0; at < candidates.size(); ++at) {
      add_scaled(with_targets_[at], -1, known[at]);
      variances_[at] -= dot(explained_[at], explained_[at]);
    }
    const Vector prior = view_.kernel().variance(target_sites);
    for (std::size_t at = 0; at < targets.size(); ++at)
      total_ += prior[at] - dot(at_targets[at], at_targets[at]);
    noise_ = view_.noise(training, 1);
    total_ = std::max(total_, 1e-6 * noise_);
  }

  // The share of the first variance at the targets that a run at the candidate removes.
  [[nodiscard]] double gain(std::size_t candidate) const {
    return dot(with_targets_[candidate], with_targets_[candidate]) /
           (std::max(0.0, variances_[candidate]) + noise_) / total_;
  }

  void add_run(std::size_t chosen) {
    const Matrix prior = view_.kernel().covariance(sites_, view_.sites({candidates_[chosen]}));
    Vector column(prior[0].begin(), prior[0].end());
    for (std::size_t at = 0; at < column.size(); ++at) column[at] -= dot(explained_[at], explained_[chosen]);
    for (const Vector& earlier : runs_) add_scaled(column, -earlier[chosen], earlier);
    const double shrink = 1 / std::sqrt(std::max(0.0, variances_[chosen]) + noise_);
    const Vector at_targets(with_targets_[chosen].begin(), with_targets_[chosen].end());
    for (std::size_t at = 0; at < column.size(); ++at) {
      column[at] *= shrink;
      variances_[at] -= squared(column[at]);
      add_scaled(with_targets_[at], -shrink * column[at], at_targets);
    }
    runs_.push_back(std::move(column));
  }

 private:
  ProcessView view_;
  const std::vector<Site>& candidates_;
  regression::Sites sites_;
  Vector variances_;
  Matrix explained_;          // by the samples
  Matrix with_targets_;       // the remaining covariance; a column for each candidate
  std::vector<Vector> runs_;  // what each added run explains
  double noise_ = 0;
  double total_ = 0;
};

Vector costs_of(const Model& model, const std::vector<Point>& candidates, const SuggestOptions& options) {
  std::optional<std::size_t> cores;
  if (!options.cores.empty()) cores = parameter_named(model, options.cores, "--cores");
  for (std::size_t index = 0; index < model.parameters.size() && !cores; ++index) {
    if (model.parameters[index].name == "ranks") cores = index;
  }
  std::vector<Vector> parts(model.groups.size());
  parallel_for(parts.size(), [&](std::size_t group) {
    if (options.nested[group]) return parts[group].resize(candidates.size());
    for (const Prediction& prediction : predict(model, model.groups[group], candidates))
      parts[group].push_back(std::fmax(0, prediction.value));
  });
  Vector costs(candidates.size());
  for (const Vector& part : parts) add_scaled(costs, 1.0 / 3600, part);
  for (std::size_t at = 0; cores && at < costs.size(); ++at)
    costs[at] *= std::max(1.0, candidates[at][*cores]);
  return costs;
}

std::vector<Site> sites_of(const Space& space, const std::vector<Point>& points) {
  std::vector<Site> sites;
  sites.reserve(points.size());
  for (const Point& point : points) sites.push_back(space.site(point));
  return sites;
}

}  // namespace

std::vector<Suggestion> suggest(const Model& model, SuggestOptions options) {
  if (options.count > kMostSuggestions)
    throw Error("--suggest names at most {} runs at a time", kMostSuggestions);
  if (member_of(model.groups[0], Method::kGp) == nullptr)
    throw Error("--suggest needs the method gp or auto");
  options.grid.resize(model.parameters.size());
  for (std::size_t index = 0; index < options.grid.size(); ++index) {
    if (options.grid[index].empty())
      options.grid[index] = values_within(model, index, options.grid.size() <= 2 ? 100 : 20);
  }
  const Space space(model.parameters);
  std::vector<Point> candidates = points_of(options.grid);
  const std::vector<Site> targets = sites_of(space, picked(candidates, some_of(candidates.size(), kTargets)));
  std::set<Point> measured;
  for (const Group& group : model.groups) {
    for (const Sample& sample : group.samples) measured.insert(sample.at);
  }
  std::erase_if(candidates, [&](const Point& point) { return measured.contains(point); });
  if (candidates.empty())
    throw Error("--suggest: every candidate has been measured. Name others with --grid.");
  candidates = picked(candidates, some_of(candidates.size(), kMostCandidates));
  const std::vector<Site> sites = sites_of(space, candidates);
  const Vector costs = costs_of(model, candidates, options);
  // Each run also takes a turn in the queue. Without that, the cheapest corner would get them all.
  const double overhead = 0.1 * *std::max_element(costs.begin(), costs.end()) + 1e-300;

  const Indices judges = some_of(model.groups.size(), kMostGroups);
  std::vector<std::optional<Uncertainty>> uncertainties(judges.size());
  parallel_for(judges.size(), [&](std::size_t at) {
    uncertainties[at].emplace(model, space, model.groups[judges[at]], sites, targets);
  });
  std::vector<Suggestion> suggestions;
  std::set<std::size_t> taken;
  std::vector<Vector> gains(judges.size(), Vector(candidates.size()));
  for (std::size_t best = 0; taken.size() < std::min(options.count, candidates.size()); taken.insert(best)) {
    parallel_for(judges.size(), [&](std::size_t judge) {
      if (!taken.empty()) uncertainties[judge]->add_run(best);
      for (std::size_t at = 0; at < candidates.size(); ++at)
        gains[judge][at] = uncertainties[judge]->gain(at);
    });
    Vector gain(candidates.size());
    for (const Vector& own : gains) add_scaled(gain, 1 / length_of(gains), own);
    double most = -1;
    for (std::size_t at = 0; at < candidates.size(); ++at) {
      const double worth = gain[at] / (costs[at] + overhead);
      if (worth <= most || taken.contains(at)) continue;
      most = worth;
      best = at;
    }
    suggestions.push_back({candidates[best], costs[best], gain[best]});
  }
  return suggestions;
}

Table suggestion_table(const Model& model, const std::vector<Suggestion>& suggestions) {
  std::vector<Table::Field> fields;
  fields.reserve(model.parameters.size() + 2);
  for (std::size_t index = 0; index < model.parameters.size(); ++index)
    fields.push_back(
        {model.parameters[index].name,
         [&suggestions, index](Table::Row row) { return Cell(suggestions[row.index].at[index]); }, true,
         ColumnRole::kCount});
  fields.push_back(
      {"core_hours", [&suggestions](Table::Row row) { return Cell(suggestions[row.index].cost); }});
  fields.push_back({"gain", [&suggestions](Table::Row row) { return Cell(suggestions[row.index].gain); }});
  std::vector<Table::Row> rows(suggestions.size());
  for (std::uint32_t at = 0; at < rows.size(); ++at) rows[at].index = at;
  return {std::move(fields), std::move(rows)};
}

}  // namespace perfloom::surrogate

#include "analysis/surrogate/trend_search.hpp"

#include <algorithm>

#include "numerics/parallel.hpp"
#include "numerics/statistics.hpp"

namespace perfloom::surrogate {
namespace {

// The best of some places for the second term, and of an earlier fit if there is one.
TrendFit fit_from_starts(const Training& training, const Structure& structure, const Prior& prior,
                         const TrendFit& power_law, TrendFit best = {}) {
  const Trend trend(*training.space, structure);
  const TrendLayout layout(trend.size());
  const double span = training.space->span(structure.cliff);
  for (const double position : {-0.4, 0.25}) {
    TrendFit start = power_law;
    std::copy(prior.means.begin() + static_cast<std::ptrdiff_t>(layout.second), prior.means.end(),
              start.coefficients.begin() + static_cast<std::ptrdiff_t>(layout.second));
    start.coefficients[layout.position] = position * span;
    // The second term begins level with the middle of the samples.
    Vector gaps;
    for (const Site& site : training.sites) {
      double gap = 0;
      for (std::size_t index = 0; index < training.space->size(); ++index)
        gap += (1 - structure.shared[index]) * start.coefficients[1 + index] * site.u[index];
      gaps.push_back(gap);
    }
    start.coefficients[layout.second] = median(gaps);
    TrendFit fit = fit_trend(trend, training, prior, std::move(start));
    if (fit.cost < best.cost) best = std::move(fit);
  }
  return best;
}

// The second term scales with all parameters, all but one, or none; it sets in along one or along the
// diagonal.
std::vector<Structure> shapes_of(const Space& space, const Structure& structure) {
  std::vector<Point> scalings{{1, 1, 1, 1}, {}};
  std::vector<Point> cliffs;
  for (std::size_t index = 0; index < space.size(); ++index) {
    cliffs.emplace_back()[index] = 1;
    if (space.size() > 1) scalings.emplace_back(scalings[0])[index] = 0;
  }
  if (space.size() > 1) cliffs.push_back(structure.diagonal);
  std::vector<Structure> shapes;
  for (const Point& shared : scalings) {
    for (const Point& cliff : cliffs)
      shapes.push_back({structure.steps, shared, cliff, structure.diagonal, {}});
  }
  return shapes;
}

// The best `kept` of some shapes, the best first.
std::vector<Structure> best_shapes(const std::vector<Structure>& shapes, std::size_t kept,
                                   const std::vector<Training>& groups,
                                   const std::vector<TrendFit>& power_laws, std::size_t most_groups,
                                   std::size_t most_samples) {
  const Indices judges = some_of(groups.size(), most_groups);
  std::vector<Vector> parts(shapes.size(), Vector(judges.size()));
  parallel_for(judges.size(), [&](std::size_t judge) {
    const Training thinned = groups[judges[judge]].thinned(most_samples);
    parallel_for(shapes.size(), [&](std::size_t at) {
      const Prior prior = default_prior(*thinned.space, shapes[at]);
      parts[at][judge] = fit_from_starts(thinned, shapes[at], prior, power_laws[judges[judge]]).cost;
    });
  });
  Vector costs;
  for (const Vector& part : parts) costs.push_back(mean(part));
  Indices order = some_of(shapes.size(), shapes.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return costs[a] < costs[b]; });
  order.resize(std::min(kept, order.size()));
  return picked(shapes, order);
}

// Shapes that fit a few samples alike can part widely beyond them, so the best meet again on more.
Structure best_shape(const std::vector<Training>& groups, const std::vector<TrendFit>& power_laws,
                     const Structure& structure) {
  const std::vector<Structure> finalists =
      best_shapes(shapes_of(*groups[0].space, structure), 3, groups, power_laws, 16, 64);
  return best_shapes(finalists, 1, groups, power_laws, 48, 256)[0];
}

// One round of empirical Bayes, in which the default counts as a few groups. Each group keeps its own level.
Prior pooled_prior(const std::vector<TrendFit>& fits, const Prior& initial, Vector& spreads) {
  constexpr double kDefaultGroups = 2;
  const std::size_t size = spreads.size();
  const double total = length_of(fits) + kDefaultGroups;
  Prior prior{Vector(size), {}};
  for (const TrendFit& fit : fits) lanes::add_scaled(prior.means, 1 / length_of(fits), fit.coefficients);
  Matrix covariance(size, size);
  for (const TrendFit& fit : fits) {
    const Matrix own = regression::Cholesky(fit.curvature).inverse();
    Vector offsets = fit.coefficients;
    lanes::add_scaled(offsets, -1, prior.means);
    offsets[0] = 0;
    for (std::size_t column = 1; column < size; ++column) {
      lanes::add_scaled(covariance[column], fit.typicality * offsets[column] / total, offsets);
      lanes::add_scaled(covariance[column].subspan(1), 1 / total, own[column].subspan(1));
    }
  }
  covariance(0, 0) = 1;
  for (std::size_t at = 1; at < size; ++at) {
    covariance(at, at) += kDefaultGroups / total * std::min(1 / initial.precision(at, at), 0.1);
    spreads[at] = std::sqrt(covariance(at, at));
  }
  prior.precision = regression::Cholesky(covariance).inverse();
  prior.precision(0, 0) = 0;
  prior.wholeness = 2;
  return prior;
}

}  // namespace

std::vector<TrendFit> fit_trends(const std::vector<Training>& groups, Structure& structure, Prior& prior) {
  constexpr std::size_t kLeastPooled = 5;
  constexpr int kRounds = 3;
  const Space& space = *groups[0].space;
  std::vector<TrendFit> power_laws(groups.size());
  parallel_for(groups.size(), [&](std::size_t at) { power_laws[at] = fit_power_law(groups[at], structure); });
  structure = best_shape(groups, power_laws, structure);
  structure.spreads = default_spreads(space, structure);
  const Prior initial = prior = default_prior(space, structure);
  const Trend trend(space, structure);
  std::vector<TrendFit> fits(groups.size());
  parallel_for(groups.size(), [&](std::size_t at) {
    fits[at] = fit_from_starts(groups[at], structure, prior, power_laws[at]);
  });
  for (int round = 1; round <= kRounds && groups.size() >= kLeastPooled; ++round) {
    prior = pooled_prior(fits, initial, structure.spreads);
    parallel_for(groups.size(), [&](std::size_t at) {
      fits[at] = fit_trend(trend, groups[at], prior, fits[at]);
      if (round == kRounds - 1)
        fits[at] = fit_from_starts(groups[at], structure, prior, power_laws[at], fits[at]);
    });
  }
  return fits;
}

}  // namespace perfloom::surrogate

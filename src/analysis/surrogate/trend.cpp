#include "analysis/surrogate/trend.hpp"

#include <algorithm>

#include "numerics/parallel.hpp"
#include "numerics/statistics.hpp"

namespace perfloom::surrogate {
namespace {

using regression::Cholesky;

constexpr double kFreedom = 3;  // of the residuals' Student distribution
constexpr double kLeastSpread = 0.02;
constexpr double kMissPower = 2.3;  // beyond the cliff, hits fall as this power of the size
constexpr double kOutOfReach = -30;
constexpr std::size_t kMostFitted = 512;  // samples

// Where the parts of the coefficients lie.
struct Layout {
  explicit Layout(std::size_t size) : second((size - 3) / 2), position(size - 3) {}
  std::size_t second;
  std::size_t position;
  std::size_t width = position + 1;
  std::size_t sharpness = position + 2;
};

// log(1 + exp(x)) and its slope.
std::pair<double, double> soft_plus(double x) {
  const double small = std::exp(-std::abs(x));
  return {std::max(x, 0.0) + std::log(1 + small), (x > 0 ? 1 : small) / (1 + small)};
}

Prior default_prior(const Space& space, const Structure& structure) {
  const Vector spreads = default_spreads(space, structure);
  const Layout layout(spreads.size());
  Prior prior{Vector(spreads.size()), Matrix(spreads.size(), spreads.size())};
  for (std::size_t at = 1; at < spreads.size(); ++at) prior.precision(at, at) = 1 / squared(spreads[at]);
  prior.means[layout.second] = -1;
  prior.means[layout.width] = std::log(0.15);
  prior.means[layout.sharpness] = std::log(3);
  return prior;
}

// What stays the same while one group's trend is fitted.
struct Problem {
  const Trend& trend;
  const Vector& values;
  const Prior& prior;
  Matrix features;
  double last_position;  // a cliff beyond the samples could be of any height, so a wall keeps it among them
  double trust;          // in each sample
};

// The cost of some coefficients, and on request its derivatives, as in iteratively reweighted least squares.
class Posterior {
 public:
  Posterior(const Problem& problem, TrendFit at)
      : fit(std::move(at)),
        residuals(problem.values),
        problem_(&problem),
        trend_(problem.trend.at(fit.coefficients, problem.features)) {
    lanes::add_scaled(residuals, -1, trend_.means);
    fit.cost = 0;
    for (const double residual : residuals)
      fit.cost += (kFreedom + 1) / 2 * std::log(1 + squared(residual / fit.spread) / kFreedom);
    fit.cost = problem.trust * (fit.cost + length_of(residuals) * std::log(fit.spread));
    add_prior();
    add_pulls();
  }

  void add_derivatives() {
    Matrix& gradients = trend_.gradients;
    for (std::size_t at = 0; at < residuals.size(); ++at) {
      const double weight =
          problem_->trust * (kFreedom + 1) / (kFreedom * squared(fit.spread) + squared(residuals[at]));
      lanes::add_scaled(downhill, weight * residuals[at], gradients[at]);
      lanes::scale(gradients[at], std::sqrt(weight));
    }
    fit.curvature = outer(gradients, gradients);
    for (std::size_t index = 0; index < downhill.size(); ++index) {
      lanes::add_scaled(fit.curvature[index], fit.typicality, problem_->prior.precision[index]);
      fit.curvature(index, index) += stiffness_[index];
    }
  }

  TrendFit fit;
  Vector residuals;
  Vector downhill;

 private:
  // Normal in the middle, with heavy tails for groups that are unlike the others.
  void add_prior() {
    constexpr double kTailFreedom = 6;
    const Prior& prior = problem_->prior;
    Vector offsets = fit.coefficients;
    lanes::add_scaled(offsets, -1, prior.means);
    for (std::size_t index = 0; index < offsets.size(); ++index)
      downhill.push_back(-lanes::dot(prior.precision[index], offsets));
    const double distance = -lanes::dot(downhill, offsets);
    const double usual = length_of(offsets);
    fit.typicality = std::min(1.0, (kTailFreedom + usual) / (kTailFreedom + distance));
    lanes::scale(downhill, fit.typicality);
    fit.cost += (std::min(distance, usual) - (kTailFreedom + usual) * std::log(fit.typicality)) / 2;
  }

  // Back from behind the wall, and toward whole exponents.
  void add_pulls() {
    constexpr double kWall = 400;
    constexpr double kNearlyWhole = 0.03;
    stiffness_.resize(downhill.size());
    const auto pull = [&](std::size_t index, double offset, double stiffness, double cost) {
      downhill[index] -= stiffness * offset;
      stiffness_[index] = stiffness;
      fit.cost += cost;
    };
    const std::size_t position = Layout(downhill.size()).position;
    if (const double past = fit.coefficients[position] - problem_->last_position; past > 0)
      pull(position, past, kWall, kWall * squared(past) / 2);
    const double wholeness = problem_->prior.wholeness;
    for (std::size_t index = 1; index <= problem_->trend.parameters(); ++index) {
      const double offset = std::remainder(fit.coefficients[index], 1);
      pull(index, offset, 2 * wholeness / (squared(kNearlyWhole) + squared(offset)),
           wholeness * std::log1p(squared(offset / kNearlyWhole)));
    }
  }

  const Problem* problem_;
  Trend::Values trend_;
  Vector stiffness_;
};

// The best of some places for the second term, and of an earlier fit if there is one.
TrendFit fit_from_starts(const Training& training, const Structure& structure, const Prior& prior,
                         const TrendFit& power_law, TrendFit best = {}) {
  const Trend trend(*training.space, structure);
  const Layout layout(trend.size());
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
    const Matrix own = Cholesky(fit.curvature).inverse();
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
  prior.precision = Cholesky(covariance).inverse();
  prior.precision(0, 0) = 0;
  prior.wholeness = 2;
  return prior;
}

}  // namespace

double regime_of(const Step& step, double x) {
  if (step.periodic) return std::max(0.0, std::ceil(x / step.at) - 1);
  return x <= step.at ? 0 : x >= step.next ? 1 : (x - step.at) / (step.next - step.at);
}

// A period has the logarithm of the regime's number, as when ranks share cores or work comes in waves, and a
// free height for each of the first jumps.
void append_features(const Space& space, const Step& step, double x, Vector& features) {
  constexpr double kMostFreeJumps = 7;
  const double regime = regime_of(step, x);
  if (!step.periodic) return features.push_back(regime);
  features.push_back(std::log(regime + 1));
  const double jumps = std::min(kMostFreeJumps, regime_of(step, space[step.parameter].highest));
  for (int jump = 1; jump <= jumps; ++jump) features.push_back(regime >= jump ? 1 : 0);
}

Trend::Trend(const Space& space, const Structure& structure)
    : space_(space), structure_(structure), shared_{1} {
  for (std::size_t index = 0; index < space.size(); ++index) shared_.push_back(structure.shared[index]);
  for (const Step& step : structure.steps) {
    Vector features;
    append_features(space, step, 0, features);
    shared_.insert(shared_.end(), features.size(), structure.shared[step.parameter]);
  }
}

Matrix Trend::features(const std::vector<Site>& sites) const {
  Matrix all(shared_.size(), sites.size());
  Vector features;
  for (std::size_t at = 0; at < sites.size(); ++at) {
    features.assign(1, 1);
    for (std::size_t index = 0; index < space_.size(); ++index) features.push_back(sites[at].u[index]);
    for (const Step& step : structure_.steps)
      append_features(space_, step, sites[at].x[step.parameter], features);
    std::copy(features.begin(), features.end(), all[at].begin());
  }
  return all;
}

Trend::Values Trend::at(const Vector& coefficients, const Matrix& features) const {
  const Layout layout(size());
  const double per_width = std::exp(-coefficients[layout.width]);
  const double rate = kMissPower / per_width;
  const double sharpness = std::exp(coefficients[layout.sharpness]);
  Values values{Vector(features.columns()), Vector(features.columns()), Matrix(size(), features.columns())};
  for (std::size_t at = 0; at < features.columns(); ++at) {
    const auto feature = features[at];
    double first = 0;
    double lead = 0;  // of the second term
    for (std::size_t index = 0; index < feature.size(); ++index) {
      first += coefficients[index] * feature[index];
      lead +=
          ((shared_[index] - 1) * coefficients[index] + coefficients[layout.second + index]) * feature[index];
    }
    double before_cliff = coefficients[layout.position];
    for (std::size_t index = 0; index < space_.size(); ++index)
      before_cliff -= structure_.cliff[index] * feature[1 + index];
    before_cliff *= per_width;
    const auto [past, on] = soft_plus(-before_cliff);
    const double hits = std::exp(-rate * past);
    // Far before the cliff the misses round to 0, and their logarithm is a straight line.
    const bool is_far = before_cliff > 15;
    lead += is_far ? std::log(rate) - before_cliff : std::log(1 - hits);
    const double by_past = is_far ? 1 : rate * on * hits / (1 - hits);
    const double by_rate = is_far ? 1 : rate * past * hits / (1 - hits);
    const auto [excess, share] = soft_plus(sharpness * lead);
    values.means[at] = first + excess / sharpness;
    values.shares[at] = share;
    const auto gradient = values.gradients[at];
    for (std::size_t index = 0; index < feature.size(); ++index) {
      gradient[index] = (1 + share * (shared_[index] - 1)) * feature[index];
      gradient[layout.second + index] = share * feature[index];
    }
    gradient[layout.position] = -share * by_past * per_width;
    gradient[layout.width] = share * (by_past * before_cliff + by_rate);
    gradient[layout.sharpness] = share * lead - excess / sharpness;
  }
  return values;
}

// Levenberg and Marquardt's method, with the residuals' spread estimated anew between two descents.
TrendFit fit_trend(const Trend& trend, const Training& training, const Prior& prior, TrendFit start) {
  constexpr int kMostSteps = 15;
  constexpr double kLeastGain = 0.1;
  constexpr double kMostIndependent = 40;  // more samples share the trend's misfit, and count for no more
  constexpr double kCliffMargin = 0.3;
  if (training.size() > kMostFitted)
    return fit_trend(trend, training.thinned(kMostFitted), prior, std::move(start));
  Problem problem{trend,     training.values,
                  prior,     trend.features(training.sites),
                  -HUGE_VAL, std::min(1.0, kMostIndependent / length_of(training))};
  for (const Site& site : training.sites)
    problem.last_position = std::max(problem.last_position, trend.place(site) - kCliffMargin);
  Posterior best(problem, std::move(start));
  for (int descent = 0; descent < 2; ++descent) {
    best.add_derivatives();
    double damping = 1e-4;
    for (int step = 0; step < kMostSteps; ++step) {
      Matrix damped = best.fit.curvature;
      for (std::size_t at = 0; at < damped.rows(); ++at) damped(at, at) *= 1 + damping;
      Vector moved = Cholesky(damped).solve(best.downhill);
      if (lanes::dot(moved, best.downhill) < kLeastGain) break;
      lanes::add_scaled(moved, 1, best.fit.coefficients);
      Posterior trial(problem, {std::move(moved), best.fit.spread});
      damping *= trial.fit.cost < best.fit.cost ? 0.2 : 10;
      if (!(trial.fit.cost < best.fit.cost)) continue;
      best = std::move(trial);
      best.add_derivatives();
    }
    if (descent > 0) break;
    const double fitted_share = std::min(0.6, static_cast<double>(trend.size()) / 2 / length_of(training));
    const double spread =
        std::max(kLeastSpread, robust_spread(best.residuals) / (1 - fitted_share) / std::sqrt(2.0));
    best = Posterior(problem, {best.fit.coefficients, spread});
  }
  return best.fit;
}

Vector default_spreads(const Space& space, const Structure& structure) {
  const Layout layout(Trend(space, structure).size());
  Vector spreads(layout.sharpness + 1, 0.3);
  spreads[0] = 1;
  std::fill_n(spreads.begin() + 1, space.size(), 2);
  Vector features(1 + space.size());
  for (const Step& step : structure.steps) {
    if (!step.periodic) spreads[features.size()] = 1;
    append_features(space, step, 0, features);
  }
  constexpr double kShapeDoubt = 0.07;  // how far the second term's exponents stray from those of its shape
  std::fill_n(spreads.begin() + static_cast<std::ptrdiff_t>(layout.second), layout.second, kShapeDoubt);
  // Along the cliff, a free exponent would stand in for the cliff's own rise, and carry it on for ever.
  for (std::size_t index = 0; index < space.size(); ++index) {
    if (structure.cliff[index] != 0) spreads[layout.second + 1 + index] = 0.02;
  }
  spreads[layout.second] = 2;
  spreads[layout.position] = space.span(structure.cliff) / 2;
  spreads[layout.width] = 0.5;
  spreads[layout.sharpness] = 0.5;
  return spreads;
}

TrendFit fit_power_law(const Training& training, const Structure& structure) {
  const Trend trend(*training.space, structure);
  Prior prior = default_prior(*training.space, structure);
  prior.means[Layout(trend.size()).second] = kOutOfReach;
  TrendFit start{prior.means, 0.3};
  start.coefficients[0] = median(training.values);
  return fit_trend(trend, training, prior, std::move(start));
}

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

#include "analysis/surrogate/trend_fit.hpp"

#include <algorithm>

#include "numerics/statistics.hpp"

namespace perfloom::surrogate {
namespace {

constexpr double kFreedom = 3;  // of the residuals' Student distribution
constexpr double kLeastSpread = 0.02;
constexpr double kOutOfReach = -30;
constexpr std::size_t kMostFitted = 512;  // samples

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
    const std::size_t position = TrendLayout(downhill.size()).position;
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

}  // namespace

Prior default_prior(const Space& space, const Structure& structure) {
  const Vector spreads = default_spreads(space, structure);
  const TrendLayout layout(spreads.size());
  Prior prior{Vector(spreads.size()), Matrix(spreads.size(), spreads.size())};
  for (std::size_t at = 1; at < spreads.size(); ++at) prior.precision(at, at) = 1 / squared(spreads[at]);
  prior.means[layout.second] = -1;
  prior.means[layout.width] = std::log(0.15);
  prior.means[layout.sharpness] = std::log(3);
  return prior;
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
      Vector moved = regression::Cholesky(damped).solve(best.downhill);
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
  const TrendLayout layout(Trend(space, structure).size());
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
  prior.means[TrendLayout(trend.size()).second] = kOutOfReach;
  TrendFit start{prior.means, 0.3};
  start.coefficients[0] = median(training.values);
  return fit_trend(trend, training, prior, std::move(start));
}

}  // namespace perfloom::surrogate

#include "analysis/surrogate/steps.hpp"

#include <algorithm>
#include <set>

#include "analysis/surrogate/process.hpp"
#include "numerics/parallel.hpp"
#include "numerics/statistics.hpp"

namespace perfloom::surrogate {
namespace {

using lanes::dot;

constexpr std::size_t kMostSteps = 3;
constexpr std::size_t kMostSamples = 160;
constexpr std::size_t kLeastLevels = 7;  // with fewer, any curve may as well be steps
constexpr double kMostRegimes = 32;

// The work of one rank if a parameter divides it, else the whole work: the two steepest parameters' ratio or
// product.
Point diagonal_of(const std::vector<Training>& groups) {
  const Space& space = *groups[0].space;
  if (space.size() == 1) return {1};
  std::vector<Vector> slopes(space.size());
  for (const Training& group : groups) {
    const Vector coefficients = fit_power_law(group, {}).coefficients;
    for (std::size_t index = 0; index < space.size(); ++index)
      slopes[index].push_back(coefficients[1 + index]);
  }
  std::vector<std::pair<double, std::size_t>> order;
  order.reserve(space.size());
  for (std::size_t index = 0; index < space.size(); ++index) order.emplace_back(median(slopes[index]), index);
  std::sort(order.begin(), order.end());
  Point diagonal{};
  diagonal[order.back().second] = 1;
  if (order.front().first < 0) {
    diagonal[order.front().second] = -1;
  } else {
    diagonal[order[order.size() - 2].second] = 1;
  }
  return diagonal;
}

// A period shows only if most of its regimes are sampled more than once.
bool is_visible(const Step& step, const Vector& levels) {
  constexpr double kLevelsPerRegime = 2.5;
  const double regimes = regime_of(step, levels.back()) - regime_of(step, levels[0]) + 1;
  if (regimes < 3 || regimes > std::min(kMostRegimes, length_of(levels) / kLevelsPerRegime)) return false;
  std::set<double> repeated;
  for (std::size_t at = 1; at < levels.size(); ++at) {
    if (regime_of(step, levels[at]) == regime_of(step, levels[at - 1]))
      repeated.insert(regime_of(step, levels[at]));
  }
  return length_of(repeated) >= 0.6 * regimes;
}

// Machines count in small multiples of a power of two. Groups share their runs' accidents, so another period
// must win by a share of the gain, however many groups there are.
double plainness(const Step& step) {
  constexpr double kSmall = 7;
  if (!step.periodic) return 1;
  double odd = step.at;
  while (std::fmod(odd, 2) == 0) odd /= 2;
  return 1 - 0.05 * std::log2(std::max(1.0, odd / kSmall));
}

// Rounder periods come first, and so win among those that divide the samples alike.
std::vector<Step> candidates_along(std::size_t parameter, const Vector& levels, bool periods) {
  std::vector<Step> steps;
  if (levels.size() < kLeastLevels) return steps;
  const bool whole = std::all_of(levels.begin(), levels.end(), [](double x) { return x == std::round(x); });
  for (int twos = 50; twos >= 0 && periods && whole && levels[0] >= 0; --twos) {
    for (int odd = 1; odd < 128; odd += 2) {
      const Step step{parameter, true, std::ldexp(odd, twos)};
      if (step.at > 1 && is_visible(step, levels)) steps.push_back(step);
    }
  }
  const std::size_t margin = std::max<std::size_t>(2, levels.size() / 12);  // levels on either side
  for (const std::size_t at : some_of(levels.size() + 1 - 2 * margin, 256))
    steps.push_back({parameter, false, levels[at + margin - 1], levels[at + margin]});
  return steps;
}

// Scores steps along one parameter by how much of a smooth fit's misfit they explain. Running sums over the
// parameter's levels make each score independent of the number of samples.
class Scorer {
 public:
  Scorer(const Training& training, std::size_t parameter, const Matrix& precision, const Vector& weights,
         double misfit)
      : levels_(levels_of(training.sites, parameter)),
        overlaps_(levels_.size() + 1, levels_.size() + 1),
        pulls_(levels_.size() + 1),
        misfit_(misfit),
        count_(length_of(training)) {
    Indices level;
    for (const Site& site : training.sites) level.push_back(above(site.x[parameter]) - 1);
    for (std::size_t column = 0; column < level.size(); ++column) {
      pulls_[level[column]] += weights[column];
      for (std::size_t row = 0; row < level.size(); ++row)
        overlaps_(level[row], level[column]) += precision(row, column);
    }
    for (std::size_t column = levels_.size(); column-- > 0;) {
      pulls_[column] += pulls_[column + 1];
      for (std::size_t row = levels_.size(); row-- > 0;) overlaps_(row, column) += overlaps_(row + 1, column);
      lanes::add_scaled(overlaps_[column], 1, overlaps_[column + 1]);
    }
  }

  // The logarithm of the Bayes factor, averaged over small and large jumps.
  [[nodiscard]] double gain(const Step& step) const {
    Indices jumps{above(step.at)};
    for (int multiple = 2; step.periodic && multiple * step.at < levels_.back(); ++multiple)
      jumps.push_back(above(multiple * step.at));
    const Vector pulls = picked(pulls_, jumps);
    double best = -HUGE_VAL;
    for (const double height : {0.05, 0.4}) {
      Matrix matrix(jumps.size(), jumps.size());
      double log_prior = 0;
      for (std::size_t column = 0; column < jumps.size(); ++column) {
        for (std::size_t row = 0; row < jumps.size(); ++row)
          matrix(row, column) = overlaps_(jumps[row], jumps[column]);
        const double variance = squared(height) / static_cast<double>(column + 1);
        matrix(column, column) += 1 / variance;
        log_prior += std::log(variance);
      }
      const regression::Cholesky factor(matrix);
      const double explained = std::min(0.999, dot(pulls, factor.solve(pulls)) / misfit_);
      best = std::max(best, -(count_ * std::log(1 - explained) + factor.log_determinant() + log_prior) / 2);
    }
    return best;
  }

 private:
  [[nodiscard]] std::size_t above(double x) const {
    return static_cast<std::size_t>(std::upper_bound(levels_.begin(), levels_.end(), x) - levels_.begin());
  }

  Vector levels_;
  Matrix overlaps_;
  Vector pulls_;
  double misfit_;
  double count_;
};

// Each group's process around a single power law.
std::vector<regression::GaussianProcess> rough_fits(std::vector<Training> groups, Structure structure) {
  const Space& space = *groups[0].space;
  structure.spreads = default_spreads(space, structure);
  std::vector<TrendFit> trends(groups.size());
  parallel_for(groups.size(), [&](std::size_t at) { trends[at] = fit_power_law(groups[at], structure); });
  const std::vector<Process> processes = fit_processes(groups, structure, trends, true);
  std::vector<regression::GaussianProcess> fits;
  fits.reserve(groups.size());
  for (std::size_t at = 0; at < groups.size(); ++at)
    fits.push_back(ProcessView(space, structure, processes[at]).conditioned(groups[at]));
  return fits;
}

// Each candidate's gain in one group.
Vector gains_in(const Training& training, const regression::GaussianProcess& fitted,
                const std::vector<Step>& candidates) {
  const Matrix precision = fitted.precision();
  // An exact fit has nothing left to explain.
  const double misfit = std::max(fitted.misfit(), length_of(training) / 2);
  std::vector<Scorer> scorers;
  scorers.reserve(training.space->size());
  for (std::size_t index = 0; index < training.space->size(); ++index)
    scorers.emplace_back(training, index, precision, fitted.weights(), misfit);
  Vector gains;
  gains.reserve(candidates.size());
  for (const Step& step : candidates) gains.push_back(scorers[step.parameter].gain(step));
  return gains;
}

std::optional<Step> next_step(const std::vector<Training>& groups, Structure structure) {
  const Space& space = *groups[0].space;
  std::vector<Site> sites;
  for (const Training& group : groups) sites.insert(sites.end(), group.sites.begin(), group.sites.end());
  std::vector<Step> candidates;
  for (std::size_t index = 0; index < space.size(); ++index) {
    const auto is_period = [&](const Step& step) { return step.periodic && step.parameter == index; };
    const auto some =
        candidates_along(index, levels_of(sites, index),
                         std::none_of(structure.steps.begin(), structure.steps.end(), is_period));
    candidates.insert(candidates.end(), some.begin(), some.end());
  }
  if (candidates.empty()) return std::nullopt;

  const std::vector<regression::GaussianProcess> fits = rough_fits(groups, structure);
  std::vector<Vector> gains(groups.size());
  parallel_for(groups.size(),
               [&](std::size_t at) { gains[at] = gains_in(groups[at], fits[at], candidates); });

  // A step need not show in every group, but a few among many cannot prove it: they may have had an accident.
  constexpr double kMostProof = 12;
  const double needed = 6 + 1.2 * length_of(groups);
  double best_gain = 0;
  bool is_proven = false;
  std::optional<Step> best;
  for (std::size_t at = 0; at < candidates.size(); ++at) {
    double gain = 0;
    double proof = 0;
    for (const Vector& own : gains) {
      const double either_way = std::max(own[at], 0.0) + std::log((1 + std::exp(-std::abs(own[at]))) / 2);
      gain += either_way;
      proof += std::min(either_way, kMostProof);
    }
    gain *= plainness(candidates[at]);
    if (std::pair(proof >= needed, gain) <= std::pair(is_proven, best_gain + 1e-6)) continue;
    is_proven = proof >= needed;
    best_gain = gain;
    best = candidates[at];
  }
  if (is_proven || !best) return best;
  // A process that has grown rough to pass a jump understates its gain. That decides where groups are few.
  constexpr std::size_t kFewGroups = 4;
  if (groups.size() > kFewGroups) return std::nullopt;
  structure.steps.push_back(*best);
  const std::vector<regression::GaussianProcess> stepped = rough_fits(groups, structure);
  double gain = 0;
  for (std::size_t at = 0; at < groups.size(); ++at)
    gain += stepped[at].log_likelihood() - fits[at].log_likelihood();
  return gain >= needed + 2 ? best : std::nullopt;
}

}  // namespace

Structure find_structure(const std::vector<Training>& groups, const std::optional<std::vector<Step>>& given) {
  std::vector<Training> judges;
  for (const std::size_t at : some_of(groups.size(), groups[0].size() <= 64 ? 48 : 10))
    judges.push_back(groups[at].thinned(kMostSamples));
  Structure structure;
  structure.diagonal = diagonal_of(judges);
  if (given) structure.steps = *given;
  while (!given && structure.steps.size() < kMostSteps) {
    const std::optional<Step> step = next_step(judges, structure);
    if (!step) break;
    structure.steps.push_back(*step);
  }
  return structure;
}

Vector jumps_of(const Space& space, const Structure& structure, const Training& training,
                const Process& process) {
  constexpr std::size_t kProbes = 16;
  const ProcessView view(space, structure, process);
  Vector jumps;
  for (const Step& step : structure.steps) {
    const double lowest = space[step.parameter].lowest;
    const double at = step.periodic ? step.at * (regime_of(step, lowest) + 1) : step.at;
    std::vector<Site> sites;
    for (const std::size_t probe : some_of(training.size(), kProbes)) {
      // Only the regime changes, so the slope across the gap does not count as a jump.
      Point x = training.sites[probe].x;
      x[step.parameter] = at;
      sites.insert(sites.end(), 2, space.site(x));
      sites.back().x[step.parameter] = step.periodic ? at + step.at : step.next;
    }
    Vector means;
    (void)view.sites(sites, &means);
    Vector differences;
    for (std::size_t probe = 0; probe < means.size(); probe += 2)
      differences.push_back(means[probe + 1] - means[probe]);
    jumps.push_back(mean(differences));
  }
  return jumps;
}

}  // namespace perfloom::surrogate

#include "analysis/surrogate/validation.hpp"

#include <algorithm>

#include "analysis/surrogate/formula.hpp"
#include "analysis/surrogate/predictor.hpp"
#include "numerics/statistics.hpp"

namespace perfloom::surrogate {
namespace {

constexpr std::size_t kMostHeld = 400;
constexpr std::size_t kLeastPooled = 5;  // groups

Fold fold_of(const Training& training, const auto& is_held, std::optional<std::size_t> edge = {}) {
  Fold fold{{}, {}, edge};
  for (std::size_t at = 0; at < training.size(); ++at) (is_held(at) ? fold.held : fold.kept).push_back(at);
  fold.held = picked(fold.held, some_of(fold.held.size(), kMostHeld));
  return fold;
}

// A held-out sample and an estimate of it.
struct Trial {
  std::size_t sample;
  std::optional<std::size_t> edge;
  double error;  // warped
  double deviation;
  double relative;
};

std::vector<Trial> trials_of(const Training& training, const std::vector<Fold>& folds,
                             const auto& estimate_of) {
  constexpr double kFailure = 10;  // the error of a method that gives no value, and the most that any has
  std::vector<Trial> trials;
  for (const Fold& fold : folds) {
    for (std::size_t at = 0; at < fold.held.size(); ++at) {
      const Estimate estimate = estimate_of(fold, at);
      const double truth = training.values[fold.held[at]];
      const double error =
          std::isnan(estimate.mean) ? kFailure : std::clamp(estimate.mean - truth, -kFailure, kFailure);
      const double value = training.warp.back(truth);
      const double relative = (training.warp.back(truth + error) - value) / training.warp.size(value);
      trials.push_back({fold.held[at], fold.edge, error,
                        std::isnan(estimate.mean) ? 1 : std::sqrt(estimate.variance),
                        std::min(relative, kFailure)});
    }
  }
  return trials;
}

Errors averaged(const std::vector<Trial>& trials, const auto& measure) {
  std::array<Vector, 2> parts;
  for (const Trial& trial : trials) parts[trial.edge ? 1 : 0].push_back(measure(trial));
  return {parts[0].empty() ? NAN : mean(parts[0]), parts[1].empty() ? NAN : mean(parts[1])};
}

Errors errors_of(const std::vector<Trial>& trials) {
  return averaged(trials, [](const Trial& trial) { return std::abs(trial.relative); });
}

// For each member, the logarithm of its error over the first's. Roots keep outliers, which all miss, from
// hiding the differences.
std::vector<Errors> scores_of(Group& group, const Training& training, const std::vector<Fold>& folds) {
  constexpr double kExact = 1e-6;
  std::vector<Errors> scores;
  for (std::size_t member = 0; member < group.members.size(); ++member) {
    const std::vector<Trial> trials = trials_of(
        training, folds, [&](const Fold& fold, std::size_t at) { return fold.estimates[member][at]; });
    group.members[member].errors = errors_of(trials);
    const Errors roots =
        averaged(trials, [](const Trial& trial) { return std::sqrt(std::abs(trial.error) + kExact); });
    scores.push_back(
        {2 * std::log(roots.inside), 2 * std::log(std::isnan(roots.edge) ? roots.inside : roots.edge)});
  }
  for (std::size_t member = scores.size(); member-- > 0;)
    scores[member] = {scores[member].inside - scores[0].inside, scores[member].edge - scores[0].edge};
  return scores;
}

// A score from few samples is partly luck, so it moves toward that of the other groups, by at most its own
// error.
void draw_together(std::vector<std::vector<Errors>>& scores, const std::vector<Training>& trainings) {
  if (scores.size() < kLeastPooled) return;
  for (std::size_t member = 0; member < scores[0].size(); ++member) {
    for (const auto part : {&Errors::inside, &Errors::edge}) {
      Vector all;
      for (const std::vector<Errors>& own : scores) all.push_back(own[member].*part);
      const double usual = median(all);
      for (std::size_t group = 0; group < scores.size(); ++group) {
        const double luck = (part == &Errors::edge ? 2 : 1) * 1.5 / std::sqrt(length_of(trainings[group]));
        scores[group][member].*part += std::clamp(usual - all[group], -luck, luck);
      }
    }
  }
}

void share_out(std::vector<Member>& members, double Member::*weight, const Vector& scores) {
  constexpr double kSharpness = 8;
  constexpr double kLeastWeight = 0.2;  // of the best one's
  const double best = *std::min_element(scores.begin(), scores.end());
  double total = 0;
  for (std::size_t at = 0; at < members.size(); ++at) {
    const double share = std::exp(kSharpness * (best - scores[at]));
    total += members[at].*weight = share < kLeastWeight ? 0 : share;
  }
  for (Member& member : members) member.*weight /= total;
}

// A term that sets in at the last few samples is lost to every fold that holds them out, and the process's
// trend never turns from falling to rising. So such a formula is judged by its own residuals.
bool explains(const Member& member, const Group& group, const Training& training) {
  constexpr std::size_t kLeastSpare = 3;  // samples
  constexpr std::size_t kFew = 16;
  constexpr double kSpreadPerMeanError = 1.25;
  const auto varies = [](const Term& term) { return term.powers != Point{} || term.logs != Point{}; };
  if (std::count_if(member.formula.begin(), member.formula.end(), varies) < 2 || training.size() > kFew ||
      training.size() < member.formula.size() + kLeastSpare)
    return false;
  const std::vector<Estimate> fitted = predict_formula(training, member.formula, training.sites);
  double squares = 0;
  for (std::size_t at = 0; at < fitted.size(); ++at)
    squares += squared(fitted[at].mean - training.values[at]);
  const double spread = std::sqrt(squares / (length_of(training) - length_of(member.formula)));
  return std::all_of(group.members.begin(), group.members.end(), [&](const Member& other) {
    return spread <= kSpreadPerMeanError * other.errors.inside;
  });
}

// A formula that does about as well as the best is taken alone: it can be read, and it reaches farthest.
// Otherwise the good methods blend, and outside the range only those that do not diverge.
void choose(Group& group, const Training& training, const std::vector<Errors>& scores) {
  Vector inside;
  Vector outside;
  for (std::size_t at = 0; at < scores.size(); ++at) {
    const Method method = group.members[at].method;
    inside.push_back(scores[at].inside);
    const bool reaches = scores.size() == 1 || method == Method::kGp || method == Method::kPmnf;
    outside.push_back(reaches ? (scores[at].inside + scores[at].edge) / 2 : HUGE_VAL);
  }
  const double luck = 0.5 / std::sqrt(length_of(group.samples));
  for (std::size_t at = 0; at < scores.size() && scores.size() > 1; ++at) {
    const Member& member = group.members[at];
    if (member.method != Method::kPmnf) continue;
    const bool may_cross_zero =
        group.warp.knee == 0 && std::any_of(member.formula.begin(), member.formula.end(),
                                            [](const Term& term) { return term.coefficient < 0; });
    if (inside[at] <= *std::min_element(inside.begin(), inside.end()) + luck && outside[at] <= 2 * luck)
      inside[at] = outside[at] = -1e3;
    if (group.warp.knee == 0 && explains(member, group, training)) outside[at] = -1e3;
    // Such a formula must be nearly exact to count outside, and the process stands in where it has no value.
    if (may_cross_zero) outside[at] = scores[at].inside < -1.5 ? -0.15 : HUGE_VAL;
  }
  share_out(group.members, &Member::weight_inside, inside);
  share_out(group.members, &Member::weight_outside, outside);
}

// The multiple of the standard deviation that holds 90% of new errors.
double interval_of(const std::vector<Trial>& trials) {
  Vector sizes;
  for (const Trial& trial : trials) {
    if (!trial.edge) sizes.push_back(std::abs(trial.error) / trial.deviation);
  }
  // Of n errors, the largest holds only n / (n + 1) of new ones.
  const double count = length_of(sizes);
  const double share = (0.9 * (count + 1) - 1) / (count - 1);
  return std::max(0.5, quantile(sizes, std::min(1.0, share)) * squared(std::max(1.0, share)));
}

// A few held-out errors cannot show that a fit is surer than Student's distribution allows. Choosing each
// parameter's exponent uses up a sample, as its coefficient does.
double least_interval(const Training& training) {
  constexpr double kEnough = 16;  // samples; beyond them the held-out errors count more and more
  double freedom = length_of(training) - 1;
  for (std::size_t index = 0; index < training.space->size(); ++index)
    freedom -= levels_of(training.sites, index).size() > 1 ? 2 : 0;
  freedom = std::max(1.0, freedom);
  const double student = kNormal90 * (1 + 0.93 / freedom + 1.9 / squared(freedom));
  return student * std::min(1.0, kEnough / length_of(training));
}

// NaN for a parameter whose edge could not be tried.
Point growth_of(const std::vector<Trial>& trials, double interval, const Training& training,
                const std::vector<Fold>& folds) {
  // A fold may be unsure where the whole fit is not, so its own deviation excuses no more than is usual.
  Vector inside;
  for (const Trial& trial : trials) {
    if (!trial.edge) inside.push_back(trial.error);
  }
  const double usual = kNormal90 * robust_spread(inside);
  Point growth{NAN, NAN, NAN, NAN};
  for (const Fold& fold : folds) {
    if (!fold.edge) continue;
    const Coverage coverage(*training.space, picked(training.sites, fold.kept));
    const double least_distance = training.space->span(*fold.edge) / 20;
    Vector slopes;
    for (const Trial& trial : trials) {
      if (trial.edge != fold.edge) continue;
      const double excused = std::min(usual, interval * trial.deviation);
      const double excess = std::sqrt(std::max(0.0, squared(trial.error) - squared(excused)));
      slopes.push_back(excess /
                       std::max(least_distance, coverage.beyond(training.sites[trial.sample])[*fold.edge]));
    }
    growth[*fold.edge] = quantile(slopes, 0.8);
  }
  return growth;
}

void pool_intervals(std::vector<Group>& groups) {
  constexpr double kUsualSamples = 40;  // what the other groups count for
  if (groups.size() < kLeastPooled) return;
  Vector all;
  for (const Group& group : groups) all.push_back(group.interval);
  const double usual = median(all);
  for (Group& group : groups) {
    const double own = length_of(group.samples) / (length_of(group.samples) + kUsualSamples);
    group.interval = std::pow(group.interval, own) * std::pow(usual, 1 - own);
  }
}

// What went wrong at another group's edge may lie just beyond this one's.
void pool_growth(std::vector<Group>& groups, std::size_t parameters) {
  constexpr double kLeastGrowth = 0.03;
  constexpr double kUntriedGrowth = 1;
  for (std::size_t index = 0; index < kMostParameters; ++index) {
    Vector all;
    for (const Group& group : groups) {
      if (!std::isnan(group.growth[index])) all.push_back(group.growth[index]);
    }
    const double usual = all.empty() ? 0 : median(all);
    for (Group& group : groups) {
      double& growth = group.growth[index];
      // Few samples can hide in their noise a term that is setting in.
      const double hidden = 0.6 * squared(std::min(1.0, 6 / length_of(group.samples)));
      const double least = std::max({usual, kLeastGrowth, hidden});
      growth = index >= parameters ? 0 : std::max(std::isnan(growth) ? kUntriedGrowth : growth, least);
    }
  }
}

}  // namespace

std::vector<Fold> folds_of(const Training& training) {
  constexpr double kEdgeShare = 0.3;
  const std::size_t size = training.size();
  const std::size_t parts = size <= 12 ? size : size <= 64 ? 8 : size <= kMostHeld ? 5 : 10;
  const Indices order = shuffled(size);
  std::vector<Fold> folds;
  for (std::size_t part = 0; part < parts && (part * size) / parts < kMostHeld; ++part)
    folds.push_back(fold_of(training, [&](std::size_t at) { return order[at] % parts == part; }));
  for (std::size_t index = 0; index < training.space->size(); ++index) {
    const Vector levels = levels_of(training.sites, index);
    if (levels.size() < 3) continue;
    const auto held_levels =
        std::max<std::size_t>(1, static_cast<std::size_t>(kEdgeShare * length_of(levels)));
    const double first_held = levels[levels.size() - held_levels];
    Fold fold = fold_of(
        training, [&](std::size_t at) { return training.sites[at].x[index] >= first_held; }, index);
    if (fold.kept.size() >= training.space->size() + 2) folds.push_back(std::move(fold));
  }
  return folds;
}

std::vector<std::vector<HeldOut>> calibrate(std::vector<Group>& groups,
                                            const std::vector<Training>& trainings,
                                            const std::vector<std::vector<Fold>>& folds) {
  std::vector<std::vector<Errors>> scores;
  scores.reserve(groups.size());
  for (std::size_t at = 0; at < groups.size(); ++at)
    scores.push_back(scores_of(groups[at], trainings[at], folds[at]));
  draw_together(scores, trainings);
  std::vector<std::vector<Trial>> trials;
  std::vector<std::vector<HeldOut>> held_out(groups.size());
  for (std::size_t at = 0; at < groups.size(); ++at) {
    Group& group = groups[at];
    choose(group, trainings[at], scores[at]);
    trials.push_back(trials_of(trainings[at], folds[at], [&](const Fold& fold, std::size_t held) {
      return blend(group.members, fold.estimates, held, fold.edge ? 1 : 0);
    }));
    group.errors = errors_of(trials[at]);
    group.interval = interval_of(trials[at]);
    for (const Trial& trial : trials[at]) {
      if (!trial.edge) held_out[at].push_back({trial.sample, trial.relative});
    }
  }
  pool_intervals(groups);
  for (std::size_t at = 0; at < groups.size(); ++at) {
    groups[at].interval = std::max(groups[at].interval, least_interval(trainings[at]));
    groups[at].growth = growth_of(trials[at], groups[at].interval, trainings[at], folds[at]);
  }
  pool_growth(groups, trainings[0].space->size());
  return held_out;
}

}  // namespace perfloom::surrogate

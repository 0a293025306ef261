#include "analysis/surrogate/fit.hpp"

#include <algorithm>

#include "analysis/surrogate/formula.hpp"
#include "analysis/surrogate/grid.hpp"
#include "analysis/surrogate/polynomials.hpp"
#include "analysis/surrogate/predictor.hpp"
#include "analysis/surrogate/process.hpp"
#include "analysis/surrogate/steps.hpp"
#include "analysis/surrogate/trend_search.hpp"
#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom::surrogate {
namespace {

std::optional<std::vector<Step>> given_steps(const Model& model, const std::vector<std::string>& texts) {
  if (texts.empty()) return std::nullopt;
  std::vector<Step> steps;
  if (texts == std::vector<std::string>{"none"}) return steps;
  const Grid periods = parse_grid(model, texts, "--steps");
  for (std::size_t index = 0; index < periods.size(); ++index) {
    if (periods[index].empty()) continue;
    if (periods[index].size() > 1 || periods[index][0] <= 0)
      throw Error("--steps: {} needs one positive period, such as ranks=64", model.parameters[index].name);
    steps.push_back({index, true, periods[index][0]});
  }
  return steps;
}

// What the Gaussian processes need to be fitted again without a fold.
struct Trends {
  Prior prior;
  std::vector<TrendFit> fits;
};

Trends add_processes(Model& model, std::vector<Training>& trainings,
                     const std::optional<std::vector<Step>>& steps) {
  Trends trends;
  model.structure = find_structure(trainings, steps);
  trends.fits = fit_trends(trainings, model.structure, trends.prior);
  std::vector<Process> processes = fit_processes(trainings, model.structure, trends.fits);
  for (std::size_t at = 0; at < trainings.size(); ++at) {
    Group& group = model.groups[at];
    group.members.emplace_back().process = std::move(processes[at]);
    for (std::size_t sample = 0; sample < group.samples.size(); ++sample)
      group.samples[sample].doubt = trainings[at].doubts[sample];
  }
  return trends;
}

Member member_for(Method method, const Training& training) {
  Member member;
  member.method = method;
  if (method == Method::kPmnf) member.formula = search_formula(training);
  if (method == Method::kKnn || method == Method::kHyppo)
    member.neighbours = choose_neighbours(training, method);
  return member;
}

void estimate_fold(const Model& model, const Trends& trends, std::size_t group, const Training& training,
                   Fold& fold) {
  // With more samples, the few that are held out no longer decide a formula's shape.
  constexpr std::size_t kMostSearchedAnew = 40;
  const Training kept = training.only(fold.kept);
  const std::vector<Site> held = picked(training.sites, fold.held);
  for (Member member : model.groups[group].members) {
    if (member.method == Method::kGp) {
      const Trend trend(*training.space, model.structure);
      member.process.trend = fit_trend(trend, kept, trends.prior, trends.fits[group]).coefficients;
    } else if (member.method == Method::kPmnf) {
      member.formula =
          search_formula(kept, training.size() <= kMostSearchedAnew ? Formula() : member.formula);
    }
    fold.estimates.push_back(estimate(member, model.structure, kept, held));
  }
}

void warn_of_ties(const Model& model, const std::vector<Training>& trainings,
                  std::vector<std::string>& warnings) {
  for (const Training& training : trainings) {
    for (const auto& [first, second] : Coverage(*training.space, training.sites).tied_pairs()) {
      const std::string warning = fmt::format(
          "{} and {} move together in the samples, so their separate effects are unknown. Predictions where "
          "they "
          "part are flagged.",
          model.parameters[first].name, model.parameters[second].name);
      if (std::count(warnings.begin(), warnings.end(), warning) == 0) warnings.push_back(warning);
    }
  }
}

}  // namespace

Fit fit(const Table& table, const FitOptions& options) {
  Gathered gathered = gather(table, options.columns);
  Fit result{std::move(gathered.model), {}, std::move(gathered.warnings), std::move(gathered.nested)};
  Model& model = result.model;
  const auto steps = given_steps(model, options.steps);
  const Space space(model.parameters);
  std::vector<Training> trainings;
  trainings.reserve(model.groups.size());
  for (const Group& group : model.groups) trainings.emplace_back(space, group);
  warn_of_ties(model, trainings, result.warnings);

  const auto wanted = [&](Method method) { return options.method.value_or(method) == method; };
  if (steps && !wanted(Method::kGp)) throw Error("--steps needs the method gp or auto");
  const Trends trends = wanted(Method::kGp) ? add_processes(model, trainings, steps) : Trends();
  std::vector<std::vector<Fold>> folds(trainings.size());
  parallel_for(trainings.size(), [&](std::size_t group) {
    for (const Method method : {Method::kPmnf, Method::kPoly, Method::kHyppo, Method::kKnn}) {
      if (wanted(method)) model.groups[group].members.push_back(member_for(method, trainings[group]));
    }
    folds[group] = folds_of(trainings[group]);
    parallel_for(folds[group].size(), [&](std::size_t fold) {
      estimate_fold(model, trends, group, trainings[group], folds[group][fold]);
    });
  });
  result.held_out = calibrate(model.groups, trainings, folds);
  return result;
}

}  // namespace perfloom::surrogate

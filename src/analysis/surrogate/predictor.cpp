#include "analysis/surrogate/predictor.hpp"

#include <algorithm>
#include <set>

#include "analysis/surrogate/formula.hpp"
#include "analysis/surrogate/polynomials.hpp"
#include "analysis/surrogate/process.hpp"
#include "analysis/surrogate/steps.hpp"
#include "model/error.hpp"

namespace perfloom::surrogate {
namespace {

// Where the samples cannot tell a parameter's effect, its exponent may be off by this much.
constexpr double kUnknownSlope = 1;
constexpr double kLeastUnseenJump = 0.1;
constexpr double kUnseenJumps = 1.5;  // a jump that comes again may well be larger than the first
// A fit can pass through this many samples whatever their noise, so its own variance means little.
constexpr double kFewSamples = 6;

// The regimes that a group's samples have been in.
class SeenRegimes {
 public:
  SeenRegimes(const Model& model, const Group& group, const Training& training)
      : parameters_(model.parameters), steps_(model.structure.steps) {
    const Member* member = member_of(group, Method::kGp);
    if (member != nullptr) jumps_ = jumps_of(*training.space, model.structure, training, member->process);
    for (std::size_t step = 0; step < jumps_.size(); ++step) {
      for (const Sample& sample : group.samples) seen_.insert(regime(step, sample.at));
    }
  }

  // 0 in a regime that was seen.
  [[nodiscard]] double possible_jump(const Point& x) const {
    double jump = 0;
    for (std::size_t step = 0; step < jumps_.size(); ++step) {
      if (!seen_.contains(regime(step, x)))
        jump = std::max({jump, kLeastUnseenJump, std::abs(jumps_[step]) / 2});
      // A jump that was seen once may be the first of many, if the samples end before the second.
      const Step& single = steps_[step];
      const double highest = parameters_[single.parameter].highest;
      if (!single.periodic && single.at > 0 && highest <= 2 * single.next &&
          x[single.parameter] > std::max(highest, 2 * single.at))
        jump = std::max(jump, kUnseenJumps * std::abs(jumps_[step]) *
                                  std::sqrt(std::max(1.0, std::ceil(x[single.parameter] / single.at) - 2)));
    }
    return jump;
  }

 private:
  [[nodiscard]] std::pair<std::size_t, double> regime(std::size_t step, const Point& x) const {
    return {step, regime_of(steps_[step], x[steps_[step].parameter])};
  }

  const std::vector<Parameter>& parameters_;
  const std::vector<Step>& steps_;
  Vector jumps_;
  std::set<std::pair<std::size_t, double>> seen_;
};

}  // namespace

std::vector<Estimate> estimate(const Member& member, const Structure& structure, const Training& training,
                               const std::vector<Site>& sites) {
  switch (member.method) {
    case Method::kGp: return ProcessView(*training.space, structure, member.process).predict(training, sites);
    case Method::kPmnf: return predict_formula(training, member.formula, sites);
    case Method::kPoly: return predict_surface(training, sites);
    default: return predict_locally(training, member.method, member.neighbours, sites);
  }
}

double outside_share(const Space& space, const Coverage& coverage, const Site& site) {
  constexpr double kTransition = 0.05;  // of a parameter's range
  return std::min(1.0, std::sqrt(space.distance(coverage.beyond(site), {})) / kTransition);
}

Estimate blend(const std::vector<Member>& members, const std::vector<std::vector<Estimate>>& estimates,
               std::size_t site, double outside) {
  constexpr double kLeastDeviation = 1e-6;
  double total = 0;
  double mean = 0;
  double deviation = 0;
  for (std::size_t at = 0; at < members.size(); ++at) {
    const double weight = (1 - outside) * members[at].weight_inside + outside * members[at].weight_outside;
    if (weight == 0 || !std::isfinite(estimates[at][site].mean)) continue;
    total += weight;
    mean += weight * estimates[at][site].mean;
    deviation += weight * std::max(kLeastDeviation, std::sqrt(estimates[at][site].variance));
  }
  return {mean / total, squared(deviation / total)};
}

std::vector<Prediction> predict(const Model& model, const Group& group,
                                const std::vector<Point>& points) try {
  const Space space(model.parameters);
  const Training training(space, group);
  const Coverage coverage(space, training.sites);
  const SeenRegimes regimes(model, group, training);
  std::vector<Site> sites;
  sites.reserve(points.size());
  for (const Point& point : points) sites.push_back(space.site(point));
  std::vector<std::vector<Estimate>> estimates;
  for (const Member& member : group.members) {
    const bool used = member.weight_inside + member.weight_outside > 0;
    estimates.push_back(used ? estimate(member, model.structure, training, sites) : std::vector<Estimate>());
  }
  // Validation saw the means of repeats, and a new measurement scatters more.
  double scatter = 0;
  for (const double count : training.counts)
    scatter += group.repeat_variance * (1 - 1 / count) / length_of(training);
  const double least_half =
      1.5 * group.errors.inside * squared(std::min(1.0, kFewSamples / length_of(training)));
  const bool never_negative = *std::min_element(training.values.begin(), training.values.end()) >= 0;
  const auto unwarped = [&](double z) {
    return group.warp.back(never_negative && group.warp.knee > 0 ? std::max(z, 0.0) : z);
  };

  std::vector<Prediction> predictions;
  predictions.reserve(sites.size());
  for (std::size_t at = 0; at < sites.size(); ++at) {
    Estimate blended = blend(group.members, estimates, at, outside_share(space, coverage, sites[at]));
    // A formula with a negative term can fall below zero in a corner without samples, which is as good as
    // outside.
    if (std::isnan(blended.mean)) blended = blend(group.members, estimates, at, 1);
    const Point beyond = coverage.beyond(sites[at]);
    const double astray = coverage.astray(sites[at]);
    const double jump = regimes.possible_jump(points[at]);
    const double half =
        std::sqrt(std::fmax(squared(group.interval) * blended.variance, squared(least_half)) +
                  squared(kNormal90) * scatter +
                  squared(along(group.growth, beyond) + kUnknownSlope * astray) + squared(jump));
    predictions.push_back({unwarped(blended.mean), unwarped(blended.mean - half),
                           unwarped(blended.mean + half), beyond != Point{} || astray > 0, jump > 0});
  }
  return predictions;
} catch (const std::domain_error& error) {
  throw Error("the model is damaged: {}. Fit it again.", error.what());
}

const Member* member_of(const Group& group, Method method) {
  const auto found = std::find_if(group.members.begin(), group.members.end(),
                                  [&](const Member& member) { return member.method == method; });
  return found == group.members.end() ? nullptr : &*found;
}

void check_model(const Model& model) {
  const auto require = [](bool holds, const char* part) {
    if (!holds) throw Error("its {} are damaged", part);
  };
  const auto least = [](const auto& numbers) { return *std::min_element(numbers.begin(), numbers.end()); };
  require(!model.parameters.empty() && model.parameters.size() <= kMostParameters, "parameters");
  for (const Parameter& parameter : model.parameters)
    require(parameter.warp.knee >= 0 && parameter.lowest <= parameter.highest &&
                std::isfinite(parameter.warp.forward(parameter.lowest)),
            "parameters");
  for (const Step& step : model.structure.steps)
    require(step.parameter < model.parameters.size() && (step.periodic ? step.at > 0 : step.next > step.at),
            "steps");
  const Space space(model.parameters);
  const std::size_t coefficients = Trend(space, model.structure).size();
  const std::size_t variances = kernel_of(space, model.structure).terms.size() + 1;
  std::set<std::vector<std::string>> keys;
  require(!model.groups.empty(), "groups");
  for (const Group& group : model.groups) {
    require(group.key.size() == model.by.size() && keys.insert(group.key).second, "groups");
    require(group.samples.size() >= 2, "samples");
    for (const Sample& sample : group.samples) {
      const double sum = group.warp.forward(sample.value) + along({1, 1, 1, 1}, space.site(sample.at).u);
      for (std::size_t index = 0; index < space.size(); ++index)
        require(sample.at[index] >= space[index].lowest && sample.at[index] <= space[index].highest,
                "samples");
      require(sample.count > 0 && sample.doubt > 0 && std::isfinite(sum), "samples");
    }
    require(group.warp.knee >= 0, "groups");
    require(group.interval > 0 && group.repeat_variance >= 0 && least(group.growth) >= 0, "intervals");
    double inside = 0;
    double outside = 0;
    for (const Member& member : group.members) {
      require(member.weight_inside >= 0 && member.weight_outside >= 0, "weights");
      inside += member.weight_inside;
      outside += member.weight_outside;
      require(member.method != Method::kPmnf || !member.formula.empty(), "formulas");
      if (member.method == Method::kGp) {
        require(member.process.trend.size() == coefficients &&
                    model.structure.spreads.size() == coefficients &&
                    member.process.variances.size() == variances && least(member.process.variances) > 0,
                "Gaussian processes");
      }
      for (const Term& term : member.formula)
        require(*std::max_element(term.logs.begin(), term.logs.end()) <= 2 && least(term.logs) >= 0,
                "formulas");
      if (member.method == Method::kKnn || member.method == Method::kHyppo)
        require(member.neighbours > 0 && member.neighbours <= group.samples.size(), "neighbours");
    }
    require(std::abs(inside - 1) < 1e-6 && std::abs(outside - 1) < 1e-6, "weights");
  }
}

}  // namespace perfloom::surrogate

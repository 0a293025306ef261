#include "analysis/surrogate/trend.hpp"

#include <algorithm>

namespace perfloom::surrogate {
namespace {

constexpr double kMissPower = 2.3;  // beyond the cliff, hits fall as this power of the size

// log(1 + exp(x)) and its slope.
std::pair<double, double> soft_plus(double x) {
  const double small = std::exp(-std::abs(x));
  return {std::max(x, 0.0) + std::log(1 + small), (x > 0 ? 1 : small) / (1 + small)};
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
  const TrendLayout layout(size());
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

}  // namespace perfloom::surrogate

// The mean of the Gaussian process: the slower of two bottlenecks, each a power law with steps.
//
//   first  = a · features                     features: 1, the warped parameters, the steps
//   second = (shared ∘ a + b) · features + log(misses)
//   misses = 1 − exp(−2.3 · max(0, cliff · u − position)), with the corner rounded over a width
//   trend  = log(exp(sharpness · first) + exp(sharpness · second)) / sharpness
//
// The first is typically a rank's own work, and the second a shared resource that matters beyond a cache's
// size.
#pragma once

#include "analysis/surrogate/space.hpp"

namespace perfloom::surrogate {

// The values of a step's features; their number does not depend on `x`.
void append_features(const Space& space, const Step& step, double x, Vector& features);

// Counts from 0. Between the two sides of a single jump it is a fraction.
double regime_of(const Step& step, double x);

class Trend {
 public:
  struct Values {
    Vector means;
    Vector shares;     // of the second term
    Matrix gradients;  // by the coefficients; a column for each site
  };

  Trend(const Space& space, const Structure& structure);

  // The coefficients are a, b, position, log width and log sharpness.
  [[nodiscard]] std::size_t size() const { return 2 * shared_.size() + 3; }
  [[nodiscard]] std::size_t parameters() const { return space_.size(); }
  // On the way to the cliff.
  [[nodiscard]] double place(const Site& site) const { return along(structure_.cliff, site.u); }
  // A column for each site.
  [[nodiscard]] Matrix features(const std::vector<Site>& sites) const;
  [[nodiscard]] Values at(const Vector& coefficients, const Matrix& features) const;

 private:
  const Space& space_;
  const Structure& structure_;
  Vector shared_;  // for each feature
};

// Where the parts of the coefficients lie.
struct TrendLayout {
  explicit TrendLayout(std::size_t size) : second((size - 3) / 2), position(size - 3) {}
  std::size_t second;
  std::size_t position;
  std::size_t width = position + 1;
  std::size_t sharpness = position + 2;
};

}  // namespace perfloom::surrogate

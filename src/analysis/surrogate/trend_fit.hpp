// Fits one group's trend, of a given shape.
#pragma once

#include "analysis/surrogate/trend.hpp"

namespace perfloom::surrogate {

// Of the coefficients.
struct Prior {
  Vector means;
  Matrix precision;
  double wholeness = 0;  // how strongly exponents that are nearly whole are drawn to be so
};

struct TrendFit {
  Vector coefficients;
  double spread = 0;       // of the residuals
  double cost = HUGE_VAL;  // -log posterior
  Matrix curvature{};
  double typicality = 1;  // less for a group in the prior's tails
};

// Outliers count little.
TrendFit fit_trend(const Trend& trend, const Training& training, const Prior& prior, TrendFit start);

// A single power law with the structure's steps: its second term is out of reach.
TrendFit fit_power_law(const Training& training, const Structure& structure);
// What is believed of any code.
Vector default_spreads(const Space& space, const Structure& structure);
Prior default_prior(const Space& space, const Structure& structure);

}  // namespace perfloom::surrogate

// Values and intervals from a fitted group.
#pragma once

#include "analysis/surrogate/space.hpp"

namespace perfloom::surrogate {

// In warped values. The variance is that of a sample, before calibration.
std::vector<Estimate> estimate(const Member& member, const Structure& structure, const Training& training,
                               const std::vector<Site>& sites);

// How far predictions at a site have passed from the members' weights inside to those outside, from 0 to 1.
double outside_share(const Space& space, const Coverage& coverage, const Site& site);

// `estimates` has a list for each member, which may be empty where it has no weight. NaN if none has a value.
Estimate blend(const std::vector<Member>& members, const std::vector<std::vector<Estimate>>& estimates,
               std::size_t site, double outside);

struct Prediction {
  double value;  // NaN where a formula leaves the metric's domain
  double low;    // of a 90% interval for a new measurement
  double high;
  bool outside;  // the sampled range
  bool unseen_regime;
};

// A parameter that was always positive must be so here.
std::vector<Prediction> predict(const Model& model, const Group& group, const std::vector<Point>& points);

const Member* member_of(const Group& group, Method method);

// Throws unless predictions can be made from it, which a damaged file may prevent.
void check_model(const Model& model);

}  // namespace perfloom::surrogate

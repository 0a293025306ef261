// Groups and outliers among the rows of a table.
#pragma once

#include "numerics/clustering/variables.hpp"

namespace perfloom {

// A point is a column of `points`.
double squared_distance(std::span<const double> a, std::span<const double> b);

// By k-means, the largest group first. With `count` 0, as many as stand apart from each other, which may be
// one.
Membership group_points(const ColumnMatrix& points, std::size_t count);

struct FarValues {
  Indices places;
  double distance = 0;    // from the median to the nearest of them
  double deviations = 0;  // that, in robust standard deviations
};

// The few highest values, and the few lowest, that a gap parts from the rest. They lie further out than any
// of `tests` normal values would. NaN is skipped.
std::vector<FarValues> far_values(std::span<const double> values, std::size_t tests);

}  // namespace perfloom

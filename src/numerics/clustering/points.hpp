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
  double deviations = 0;  // from the median to the nearest of them, in robust standard deviations
};

// On one side, among `count` values.
std::size_t most_far_values(std::size_t count);

// The few highest values, and the few lowest, that a gap parts from the rest. They lie further out than any
// of `tests` normal values would, or the gap is wider than the rest. None is nearer to the median than
// `least_distance`, which is positive. NaN is skipped.
std::vector<FarValues> far_values(std::span<const double> values, std::size_t tests, double least_distance);

}  // namespace perfloom

// Voronoi cells with given areas.
#pragma once

#include "numerics/geometry/polygon.hpp"

namespace perfloom {

// Compact convex cells that tile `parent`, one for each positive weight, with areas in their proportion.
std::vector<Polygon> divide_by_weight(const Polygon& parent, const std::vector<double>& weights);

}  // namespace perfloom

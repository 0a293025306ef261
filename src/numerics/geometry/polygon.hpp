#pragma once

#include <vector>

namespace perfloom {

struct PlanePoint {
  double x = 0;
  double y = 0;
};

inline PlanePoint operator+(PlanePoint a, PlanePoint b) { return {a.x + b.x, a.y + b.y}; }
inline PlanePoint operator-(PlanePoint a, PlanePoint b) { return {a.x - b.x, a.y - b.y}; }
inline PlanePoint operator*(double factor, PlanePoint a) { return {factor * a.x, factor * a.y}; }
inline double dot(PlanePoint a, PlanePoint b) { return a.x * b.x + a.y * b.y; }
inline double cross(PlanePoint a, PlanePoint b) { return a.x * b.y - a.y * b.x; }

// Convex, with its corners in the order that makes its area positive.
using Polygon = std::vector<PlanePoint>;

inline double area_of(const Polygon& polygon) {
  double twice = 0;
  for (std::size_t at = 2; at < polygon.size(); ++at)
    twice += cross(polygon[at - 1] - polygon[0], polygon[at] - polygon[0]);
  return twice / 2;
}

inline PlanePoint centroid_of(const Polygon& polygon) {
  PlanePoint moment;
  for (std::size_t at = 2; at < polygon.size(); ++at) {
    const PlanePoint a = polygon[at - 1] - polygon[0];
    const PlanePoint b = polygon[at] - polygon[0];
    moment = moment + cross(a, b) * (a + b);
  }
  return polygon[0] + 1 / (6 * area_of(polygon)) * moment;
}

}  // namespace perfloom

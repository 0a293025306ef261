#pragma once

#include <vector>

namespace perfloom {

struct Point {
  double x = 0;
  double y = 0;
};

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(double factor, Point a) { return {factor * a.x, factor * a.y}; }
inline double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }

// Convex, with its corners in the order that makes its area positive.
using Polygon = std::vector<Point>;

inline double area_of(const Polygon& polygon) {
  double twice = 0;
  for (std::size_t at = 2; at < polygon.size(); ++at)
    twice += cross(polygon[at - 1] - polygon[0], polygon[at] - polygon[0]);
  return twice / 2;
}

inline Point centroid_of(const Polygon& polygon) {
  Point moment;
  for (std::size_t at = 2; at < polygon.size(); ++at) {
    const Point a = polygon[at - 1] - polygon[0];
    const Point b = polygon[at] - polygon[0];
    moment = moment + cross(a, b) * (a + b);
  }
  return polygon[0] + 1 / (6 * area_of(polygon)) * moment;
}

}  // namespace perfloom

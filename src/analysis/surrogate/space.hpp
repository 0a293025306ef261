// The coordinates in which the methods work, and the samples as they see them.
#pragma once

#include <span>

#include "model/surrogate.hpp"
#include "numerics/regression/dense.hpp"

namespace perfloom::surrogate {

using regression::Estimate;
using regression::Matrix;
using regression::Vector;
using Indices = std::vector<std::size_t>;

// The 95% point of the normal distribution.
constexpr double kNormal90 = 1.6449;

inline double squared(double x) { return x * x; }
inline double length_of(const auto& items) { return static_cast<double>(items.size()); }
inline double along(const Point& direction, const Point& u) {
  return direction[0] * u[0] + direction[1] * u[1] + direction[2] * u[2] + direction[3] * u[3];
}

struct Site {
  Point x;  // as given
  Point u;  // warped, and 0 in the middle of the range
};

class Space {
 public:
  explicit Space(const std::vector<Parameter>& parameters);

  [[nodiscard]] std::size_t size() const { return parameters_.size(); }
  [[nodiscard]] const Parameter& operator[](std::size_t index) const { return parameters_[index]; }
  [[nodiscard]] Site site(const Point& x) const;
  // Of the warped range; 1 for a constant parameter.
  [[nodiscard]] double span(std::size_t index) const { return spans_[index]; }
  [[nodiscard]] double span(const Point& direction) const;
  // Squared, with each parameter's range as the unit.
  [[nodiscard]] double distance(const Point& u, const Point& v) const {
    double sum = 0;
    for (std::size_t index = 0; index < kMostParameters; ++index)
      sum += squared((u[index] - v[index]) * per_span_[index]);
    return sum;
  }

 private:
  const std::vector<Parameter>& parameters_;
  Point centres_{};
  Point spans_{};
  Point per_span_{};
};

// A group's samples, or some of them.
struct Training {
  Training(const Space& space, const Group& group);

  [[nodiscard]] std::size_t size() const { return sites.size(); }
  [[nodiscard]] Training only(const Indices& kept) const;
  [[nodiscard]] Training thinned(std::size_t most) const;

  const Space* space;
  Warp warp;
  double repeat_variance;
  std::vector<Site> sites;
  Vector values;  // warped
  Vector counts;
  Vector doubts;

 private:
  Training(const Space* space, Warp warp, double repeat_variance);
};

// The region that some sites cover.
class Coverage {
 public:
  Coverage(const Space& space, const std::vector<Site>& sites);

  // The warped distance beyond each parameter's range.
  [[nodiscard]] Point beyond(const Site& site) const;
  // The distance from the band in which two parameters that moved together were sampled, as in weak scaling.
  [[nodiscard]] double astray(const Site& site) const;
  [[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> tied_pairs() const;

 private:
  struct Band {
    Point direction;
    double low;
    double high;
    std::pair<std::size_t, std::size_t> pair{};

    [[nodiscard]] double beyond(const Site& site) const;
  };

  std::vector<Band> ranges_;
  std::vector<Band> ties_;
};

// 0 to count - 1 in an order that looks random and is the same everywhere.
Indices shuffled(std::size_t count);
// At most `most` of them, in rising order.
Indices some_of(std::size_t count, std::size_t most);

// The distinct values of a parameter, in rising order.
Vector levels_of(const std::vector<Site>& sites, std::size_t parameter);

// The standard deviation that the median size of some errors implies.
double robust_spread(Vector errors);

template <class Item>
std::vector<Item> picked(const std::vector<Item>& items, const Indices& indices) {
  std::vector<Item> some;
  some.reserve(indices.size());
  for (const std::size_t index : indices) some.push_back(items[index]);
  return some;
}

}  // namespace perfloom::surrogate

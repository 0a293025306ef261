#pragma once

#include "model/ensemble.hpp"

namespace perfloom {

// One case of one run, by rising size.
struct Curve {
  const Run* run;
  std::vector<const BenchResult*> points;  // never empty; each has a time or a rate

  [[nodiscard]] const std::string& name() const { return points.front()->name; }
  // Null if no point has a rate.
  [[nodiscard]] const BenchResult* fastest() const;
};

// In the order of the files.
std::vector<Curve> curves_of(const std::vector<const Run*>& runs);

// The geometric mean of `other`'s time over `base`'s at the sizes that both have, and how many those are.
std::pair<double, std::int64_t> time_ratio(const Curve& base, const Curve& other);

}  // namespace perfloom

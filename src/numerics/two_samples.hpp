// Whether, and by how much, one sample lies above another.
#pragma once

#include <span>
#include <vector>

namespace perfloom {

struct Shift {
  double estimate;  // Hodges and Lehmann's: the median of all differences
  double low;       // of its 95% interval; NaN with one value on each side, as is p
  double high;
  double p;  // two-sided
};

// Of `after` from `before`, by Mann and Whitney's rank test. Ranks cannot tell a wide gap between the samples
// from a narrow one, so where the samples do not overlap, Student's t may give a lower p; and it gives the
// interval where there are too few values for one from ranks.
Shift estimate_shift(std::span<const double> before, std::span<const double> after);

// Holm's correction, which keeps the chance of any false alarm at the level asked for. NaN stays NaN.
std::vector<double> corrected_for_many(std::span<const double> p_values);

// The chance that |T| exceeds `t`.
double student_tail(double t, std::size_t freedom);

}  // namespace perfloom

// Summaries of a sample. Each is NaN where the sample is too small for it, or holds a NaN.
#pragma once

#include <span>
#include <vector>

namespace perfloom {

double mean(std::span<const double> sample);
double standard_deviation(std::span<const double> sample);  // with the divisor n - 1
// Linear between neighbours, as R's and NumPy's default.
double quantile(std::vector<double> sample, double share);
double median(std::vector<double> sample);

}  // namespace perfloom

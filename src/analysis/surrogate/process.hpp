// The method gp: a Gaussian process around a group's trend.
#pragma once

#include "analysis/surrogate/trend_fit.hpp"
#include "numerics/regression/gaussian_process.hpp"

namespace perfloom::surrogate {

// Up to this many samples are fitted at once. More are cut into overlapping tiles, so that time grows
// linearly.
constexpr std::size_t kMostUntiled = 400;

// The shapes of the residuals; their variances are left empty.
regression::Kernel kernel_of(const Space& space, const Structure& structure);

// The parts of one group's process.
class ProcessView {
 public:
  ProcessView(const Space& space, const Structure& structure, const Process& process);

  [[nodiscard]] const regression::Kernel& kernel() const { return kernel_; }
  // `means` receives the trend.
  [[nodiscard]] regression::Sites sites(const std::vector<Site>& sites, Vector* means = nullptr) const;
  // Of the mean of `count` measurements.
  [[nodiscard]] double noise(const Training& training, double count) const;
  // Of the residuals from the trend.
  [[nodiscard]] regression::GaussianProcess conditioned(const Training& training) const;
  [[nodiscard]] std::vector<Estimate> predict(const Training& training, const std::vector<Site>& asked) const;

 private:
  const Space& space_;
  const Structure& structure_;
  const Process& process_;
  Trend trend_;
  regression::Kernel kernel_;
};

// Learns the variances around the trends, drawing each group's toward the proportions of all, and marks
// outliers in the groups' `doubts`. A `rough` fit does not learn the proportions.
std::vector<Process> fit_processes(std::vector<Training>& groups, const Structure& structure,
                                   const std::vector<TrendFit>& trends, bool rough = false);

}  // namespace perfloom::surrogate

// A Gaussian process whose covariance is a sum of fixed shapes. Only their variances are left to learn, which
// a fixed-point iteration does without a line search.
#pragma once

#include "numerics/regression/dense.hpp"

namespace perfloom::regression {

// A row for each.
struct Sites {
  Matrix coordinates;
  Matrix basis;  // functions whose weights have a standard normal prior
};

struct Kernel {
  // A correlation along one coordinate.
  struct Factor {
    static constexpr double kAmplitude = 0;  // as `reach`: the coordinate multiplies the term instead
    std::size_t coordinate;
    double reach;  // where the correlation ends. Above 1, the shape is smoother too.
  };

  std::vector<Factor> factors;
  std::vector<std::vector<std::size_t>> terms;  // each a product of factors
  Vector variances;                             // of the terms

  [[nodiscard]] Matrix covariance(const Sites& rows, const Sites& columns) const;
  [[nodiscard]] Vector variance(const Sites& sites) const;
};

// What the values say of a variance: its next estimate is energy / freedom (MacKay's update).
struct Evidence {
  double energy = 0;
  double freedom = 0;
};

class GaussianProcess {
 public:
  GaussianProcess(Kernel kernel, Sites sites, const Vector& values, const Vector& noise);

  // Without noise.
  [[nodiscard]] std::vector<Estimate> predict(const Sites& sites) const;
  // The values lower the covariance of two sites by the product of their rows.
  [[nodiscard]] Matrix explained(const Sites& sites) const;

  // K⁻¹ and K⁻¹·values.
  [[nodiscard]] Matrix precision() const { return factor_.inverse(); }
  [[nodiscard]] const Vector& weights() const { return weights_; }
  // valuesᵀ·K⁻¹·values, which is about their number if the variances are right.
  [[nodiscard]] double misfit() const { return misfit_; }
  [[nodiscard]] double log_likelihood() const { return -(misfit_ + factor_.log_determinant()) / 2; }
  // For each term.
  [[nodiscard]] std::vector<Evidence> evidence(const Matrix& precision) const;

 private:
  Kernel kernel_;
  Sites sites_;
  Cholesky factor_;
  Vector weights_;
  double misfit_;
};

}  // namespace perfloom::regression

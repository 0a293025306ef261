#include "numerics/regression/gaussian_process.hpp"

#include <algorithm>

namespace perfloom::regression {
namespace {

// The terms' shapes between one site and many, a column of the covariance at a time.
class Shapes {
 public:
  Shapes(const Kernel& kernel, const Sites& rows)
      : kernel_(kernel),
        rows_(rows.coordinates),
        factors_(rows_.rows(), kernel.factors.size()),
        product_(rows_.rows()) {}

  // Calls `use` with each term and its shape at the rows from `first` on.
  void visit(const Sites& sites, std::size_t site, std::size_t first, const auto& use) {
    for (std::size_t at = 0; at < kernel_.factors.size(); ++at) {
      const auto [coordinate, reach] = kernel_.factors[at];
      const double here = sites.coordinates(site, coordinate);
      const auto there = rows_[coordinate].subspan(first);
      const auto shape = factors_[at].subspan(first);
      if (reach == Kernel::Factor::kAmplitude) {
        std::copy(there.begin(), there.end(), shape.begin());
        lanes::scale(shape, here);
      } else {
        lanes::correlate(shape, here, there, reach, reach > 1);
      }
    }
    for (std::size_t term = 0; term < kernel_.terms.size(); ++term) {
      const std::vector<std::size_t>& factors = kernel_.terms[term];
      std::span<double> shape = factors_[factors.front()].subspan(first);
      for (std::size_t at = 1; at < factors.size(); ++at) {
        const std::span<double> product = std::span(product_).subspan(first);
        lanes::multiply(product, shape, factors_[factors[at]].subspan(first));
        shape = product;
      }
      use(term, shape);
    }
  }

 private:
  const Kernel& kernel_;
  const Matrix& rows_;
  Matrix factors_;
  Vector product_;
};

Matrix covariance_of(const Kernel& kernel, const Sites& rows, const Sites& columns, bool lower_only) {
  Matrix covariance = outer(rows.basis, columns.basis);
  Shapes shapes(kernel, rows);
  for (std::size_t site = 0; site < covariance.columns(); ++site) {
    const std::size_t first = lower_only ? site : 0;
    shapes.visit(columns, site, first, [&](std::size_t term, std::span<double> shape) {
      lanes::add_scaled(covariance[site].subspan(first), kernel.variances[term], shape);
    });
  }
  return covariance;
}

Vector row_squares(Matrix matrix) {
  Vector sums(matrix.rows());
  for (std::size_t column = 0; column < matrix.columns(); ++column) {
    lanes::multiply(matrix[column], matrix[column], matrix[column]);
    lanes::add_scaled(sums, 1, matrix[column]);
  }
  return sums;
}

Matrix with_noise(Matrix covariance, const Vector& noise) {
  for (std::size_t site = 0; site < noise.size(); ++site) covariance(site, site) += noise[site];
  return covariance;
}

}  // namespace

Matrix Kernel::covariance(const Sites& rows, const Sites& columns) const {
  return covariance_of(*this, rows, columns, false);
}

Vector Kernel::variance(const Sites& sites) const {
  Vector all = row_squares(sites.basis);
  for (std::size_t site = 0; site < all.size(); ++site) {
    for (std::size_t term = 0; term < terms.size(); ++term) {
      double part = variances[term];
      for (const std::size_t at : terms[term]) {
        const double value = sites.coordinates(site, factors[at].coordinate);
        if (factors[at].reach == Factor::kAmplitude) part *= value * value;
      }
      all[site] += part;
    }
  }
  return all;
}

GaussianProcess::GaussianProcess(Kernel kernel, Sites sites, const Vector& values, const Vector& noise)
    : kernel_(std::move(kernel)),
      sites_(std::move(sites)),
      factor_(with_noise(covariance_of(kernel_, sites_, sites_, true), noise)),
      weights_(factor_.solve(values)),
      misfit_(lanes::dot(values, weights_)) {}

std::vector<Estimate> GaussianProcess::predict(const Sites& sites) const {
  Matrix covariance = kernel_.covariance(sites, sites_);
  Vector means(covariance.rows());
  for (std::size_t site = 0; site < weights_.size(); ++site)
    lanes::add_scaled(means, weights_[site], covariance[site]);
  const Vector known = row_squares(factor_.whiten(std::move(covariance)));
  const Vector prior = kernel_.variance(sites);
  std::vector<Estimate> estimates(means.size());
  for (std::size_t site = 0; site < estimates.size(); ++site)
    estimates[site] = {means[site], std::max(0.0, prior[site] - known[site])};
  return estimates;
}

Matrix GaussianProcess::explained(const Sites& sites) const {
  return factor_.whiten(kernel_.covariance(sites, sites_));
}

std::vector<Evidence> GaussianProcess::evidence(const Matrix& precision) const {
  std::vector<Evidence> all(kernel_.terms.size());
  Shapes shapes(kernel_, sites_);
  for (std::size_t site = 0; site < weights_.size(); ++site) {
    // The lower triangle stands for both.
    const auto both_sides = [&](std::span<const double> shape, std::span<const double> column) {
      return 2 * lanes::dot(shape, column.subspan(site)) - shape[0] * column[site];
    };
    shapes.visit(sites_, site, site, [&](std::size_t term, std::span<double> shape) {
      const double variance = kernel_.variances[term];
      all[term].energy += variance * variance * weights_[site] * both_sides(shape, weights_);
      all[term].freedom += variance * both_sides(shape, precision[site]);
    });
  }
  return all;
}

}  // namespace perfloom::regression

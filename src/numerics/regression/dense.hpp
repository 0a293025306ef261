// The dense linear algebra that regression needs.
#pragma once

#include <vector>

#include "numerics/lanes.hpp"

namespace perfloom::regression {

using Vector = std::vector<double>;

struct Estimate {
  double mean = 0;
  double variance = 0;
};

// Stored by columns.
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns) : rows_(rows), columns_(columns), cells_(rows * columns) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  double& operator()(std::size_t row, std::size_t column) { return cells_[column * rows_ + row]; }
  double operator()(std::size_t row, std::size_t column) const { return cells_[column * rows_ + row]; }
  std::span<double> operator[](std::size_t column) { return {cells_.data() + column * rows_, rows_}; }
  std::span<const double> operator[](std::size_t column) const {
    return {cells_.data() + column * rows_, rows_};
  }
  lanes::Block<double> block(std::size_t row, std::size_t column) {
    return lanes::Block<double>{cells_.data(), rows_}.from(row, column);
  }
  [[nodiscard]] lanes::Block<const double> read(std::size_t row, std::size_t column) const {
    return lanes::Block<const double>{cells_.data(), rows_}.from(row, column);
  }

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  Vector cells_;
};

// a·bᵀ
Matrix outer(const Matrix& a, const Matrix& b);
Matrix transposed(const Matrix& matrix);

// A positive definite matrix as L·Lᵀ.
class Cholesky {
 public:
  // Reads the lower triangle. Where rounding has made it indefinite, its diagonal grows until it is not.
  explicit Cholesky(const Matrix& matrix);

  // rows·L⁻ᵀ
  [[nodiscard]] Matrix whiten(Matrix rows) const;
  [[nodiscard]] Vector solve(Vector right) const;
  [[nodiscard]] Matrix inverse() const;
  [[nodiscard]] double log_determinant() const;

 private:
  Matrix lower_;
};

// Linear least squares that takes its columns one by one, so that nested models cost one fit.
class LeastSquares {
 public:
  explicit LeastSquares(Vector values);

  // A column that the earlier ones already span gets the coefficient 0.
  void add(Vector column);

  [[nodiscard]] const Vector& residuals() const { return residuals_; }
  // An orthonormal basis of the columns.
  [[nodiscard]] const std::vector<Vector>& basis() const { return basis_; }
  [[nodiscard]] Vector coefficients() const;
  // The mean square of the errors when each row is left out in turn.
  [[nodiscard]] double left_out_error() const;
  // The fit at a row of the first columns alone. The variance is in units of the noise's.
  [[nodiscard]] Estimate at(std::span<const double> row) const;

 private:
  struct Kept {
    std::size_t column;
    Vector in_basis;
    double projection;  // of the values
  };

  Vector residuals_;
  Vector leverages_;
  std::vector<Vector> basis_;
  std::vector<Kept> kept_;
  std::size_t columns_ = 0;
};

}  // namespace perfloom::regression

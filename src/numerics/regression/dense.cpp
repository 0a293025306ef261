#include "numerics/regression/dense.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace perfloom::regression {
namespace {

constexpr std::size_t kPanel = 4;

// Turns some rows of x into those of x·L⁻ᵀ, given that they are 0 before the column `start`.
void solve_rows(Matrix& x, std::size_t first, std::size_t rows, std::size_t start, const Matrix& lower) {
  for (std::size_t panel = start; panel < x.columns(); panel += kPanel) {
    const std::size_t width = std::min(kPanel, x.columns() - panel);
    lanes::add_product(x.block(first, panel), -1, x.read(first, start), lower.read(panel, start), rows, width,
                       panel - start);
    for (std::size_t column = panel; column < panel + width; ++column) {
      lanes::add_product(x.block(first, column), -1, x.read(first, panel), lower.read(column, panel), rows, 1,
                         column - panel);
      lanes::scale(x[column].subspan(first, rows), 1 / lower(column, column));
    }
  }
}

bool factorise(Matrix& x) {
  for (std::size_t panel = 0; panel < x.columns(); panel += kPanel) {
    const std::size_t rows = x.rows() - panel;
    const std::size_t width = std::min(kPanel, rows);
    lanes::add_product(x.block(panel, panel), -1, x.read(panel, 0), x.read(panel, 0), rows, width, panel);
    for (std::size_t column = panel; column < panel + width; ++column) {
      const auto below = x[column].subspan(column);
      lanes::add_product(x.block(column, column), -1, x.read(column, panel), x.read(column, panel),
                         below.size(), 1, column - panel);
      if (!(below[0] > 0)) return false;
      lanes::scale(below, 1 / std::sqrt(below[0]));
    }
  }
  return true;
}

}  // namespace

Matrix outer(const Matrix& a, const Matrix& b) {
  Matrix product(a.rows(), b.rows());
  lanes::add_product(product.block(0, 0), 1, a.read(0, 0), b.read(0, 0), a.rows(), b.rows(), a.columns());
  return product;
}

Matrix transposed(const Matrix& matrix) {
  Matrix result(matrix.columns(), matrix.rows());
  for (std::size_t column = 0; column < matrix.columns(); ++column) {
    for (std::size_t row = 0; row < matrix.rows(); ++row) result(column, row) = matrix(row, column);
  }
  return result;
}

Cholesky::Cholesky(const Matrix& matrix) : lower_(matrix) {
  for (int digits = 12; !factorise(lower_); --digits) {
    if (digits < 0) throw std::domain_error("a covariance matrix is not positive definite");
    lower_ = matrix;
    for (std::size_t row = 0; row < lower_.rows(); ++row) lower_(row, row) *= 1 + std::pow(10.0, -digits);
  }
}

Matrix Cholesky::whiten(Matrix rows) const {
  constexpr std::size_t kCached = 64;
  for (std::size_t first = 0; first < rows.rows(); first += kCached)
    solve_rows(rows, first, std::min(kCached, rows.rows() - first), 0, lower_);
  return rows;
}

Vector Cholesky::solve(Vector right) const {
  const auto below = [&](std::size_t row) { return std::span(right).subspan(row + 1); };
  for (std::size_t row = 0; row < right.size(); ++row) {
    right[row] /= lower_(row, row);
    lanes::add_scaled(below(row), -right[row], lower_[row].subspan(row + 1));
  }
  for (std::size_t row = right.size(); row-- > 0;)
    right[row] = (right[row] - lanes::dot(below(row), lower_[row].subspan(row + 1))) / lower_(row, row);
  return right;
}

// L⁻ᵀ·L⁻¹, skipping the zeros of both.
Matrix Cholesky::inverse() const {
  constexpr std::size_t kRows = 16;
  const std::size_t size = lower_.rows();
  Matrix root(size, size);
  Matrix result(size, size);
  for (std::size_t row = 0; row < size; ++row) root(row, row) = 1;
  for (std::size_t first = 0; first < size; first += kRows)
    solve_rows(root, first, std::min(kRows, size - first), first, lower_);
  for (std::size_t panel = 0; panel < size; panel += kPanel) {
    const std::size_t width = std::min(kPanel, size - panel);
    lanes::add_product(result.block(0, panel), 1, root.read(0, panel), root.read(panel, panel), panel + width,
                       width, size - panel);
  }
  for (std::size_t column = 0; column < result.rows(); ++column) {
    for (std::size_t row = 0; row < column; ++row) result(column, row) = result(row, column);
  }
  return result;
}

double Cholesky::log_determinant() const {
  double sum = 0;
  for (std::size_t row = 0; row < lower_.rows(); ++row) sum += 2 * std::log(lower_(row, row));
  return sum;
}

LeastSquares::LeastSquares(Vector values) : residuals_(std::move(values)), leverages_(residuals_.size()) {}

void LeastSquares::add(Vector column) {
  constexpr double kLeastNewShare = 1e-14;
  Kept kept{columns_++, Vector(basis_.size() + 1), 0};
  const double square = lanes::dot(column, column);
  for (std::size_t at = 0; at < basis_.size(); ++at) {
    kept.in_basis[at] = lanes::dot(basis_[at], column);
    lanes::add_scaled(column, -kept.in_basis[at], basis_[at]);
  }
  const double rest = lanes::dot(column, column);
  if (!(rest > kLeastNewShare * square)) return;
  kept.in_basis.back() = std::sqrt(rest);
  const double shrink = 1 / kept.in_basis.back();
  for (std::size_t row = 0; row < column.size(); ++row) {
    column[row] *= shrink;
    leverages_[row] += column[row] * column[row];
  }
  kept.projection = lanes::dot(column, residuals_);
  lanes::add_scaled(residuals_, -kept.projection, column);
  basis_.push_back(std::move(column));
  kept_.push_back(std::move(kept));
}

Vector LeastSquares::coefficients() const {
  Vector all(columns_);
  for (std::size_t at = kept_.size(); at-- > 0;) {
    double rest = kept_[at].projection;
    for (std::size_t later = at + 1; later < kept_.size(); ++later)
      rest -= kept_[later].in_basis[at] * all[kept_[later].column];
    all[kept_[at].column] = rest / kept_[at].in_basis.back();
  }
  return all;
}

double LeastSquares::left_out_error() const {
  double sum = 0;
  for (std::size_t row = 0; row < residuals_.size(); ++row) {
    if (leverages_[row] > 1 - 1e-9) return HUGE_VAL;
    const double error = residuals_[row] / (1 - leverages_[row]);
    sum += error * error;
  }
  return sum / static_cast<double>(residuals_.size());
}

Estimate LeastSquares::at(std::span<const double> row) const {
  Estimate estimate;
  Vector rotated;
  rotated.reserve(kept_.size());
  for (const Kept& kept : kept_) {
    if (kept.column >= row.size()) break;
    const double known = lanes::dot(rotated, std::span(kept.in_basis).first(rotated.size()));
    rotated.push_back((row[kept.column] - known) / kept.in_basis.back());
    estimate.mean += rotated.back() * kept.projection;
    estimate.variance += rotated.back() * rotated.back();
  }
  return estimate;
}

}  // namespace perfloom::regression

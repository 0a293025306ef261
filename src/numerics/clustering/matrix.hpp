// Dense matrices, and the little linear algebra that principal components need.
#pragma once

#include <span>
#include <vector>

namespace perfloom {

class ColumnMatrix {
 public:
  ColumnMatrix() = default;
  ColumnMatrix(std::size_t rows, std::size_t columns);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  double& operator()(std::size_t row, std::size_t column) { return values_[column * rows_ + row]; }
  double operator()(std::size_t row, std::size_t column) const { return values_[column * rows_ + row]; }
  // Each column follows the last in memory.
  std::span<double> column(std::size_t index) { return {values_.data() + index * rows_, rows_}; }
  [[nodiscard]] std::span<const double> column(std::size_t index) const {
    return {values_.data() + index * rows_, rows_};
  }

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::vector<double> values_;
};

// ZᵀWZ / n, where W counts how often each row is taken; every row once if `counts` is empty.
ColumnMatrix gram_matrix(const ColumnMatrix& z, std::span<const double> counts = {});

// Of `gram`, which is that of `z`. Largest first, and no more than `z` has rows.
std::vector<double> gram_eigenvalues(const ColumnMatrix& z, const ColumnMatrix& gram);

}  // namespace perfloom

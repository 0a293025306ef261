#include "numerics/clustering/matrix.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>

#include "numerics/huge_pages.hpp"
#include "numerics/lanes.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

Eigen::Index as_index(std::size_t count) { return static_cast<Eigen::Index>(count); }

Eigen::Map<Eigen::MatrixXd> view_of(ColumnMatrix& matrix) {
  return {matrix.column(0).data(), as_index(matrix.rows()), as_index(matrix.columns())};
}

// Adds to the lower triangle and a little beyond it, a cacheful of rows at a time.
void add_rows(const ColumnMatrix& z, std::span<const double> counts, std::size_t begin, std::size_t end,
              ColumnMatrix& sum) {
  constexpr std::size_t kBatchRows = 128;
  constexpr std::size_t kPanel = 8;
  const std::size_t size = z.columns();
  // In panels of a few metrics, each with all of the batch's rows, so that a product reads straight on.
  std::vector<double> batch((size + kPanel) * kBatchRows);
  const auto panel = [&](std::size_t first) { return &batch[first * kBatchRows]; };
  std::vector<std::pair<std::size_t, double>> taken;
  for (std::size_t row = begin; row < end; taken.clear()) {
    stop_if_cancelled();
    for (; row < end && taken.size() < kBatchRows; ++row) {
      if (counts.empty() || counts[row] > 0)
        taken.emplace_back(row, counts.empty() ? 1 : std::sqrt(counts[row]));
    }
    for (std::size_t column = 0; column < size; ++column) {
      double* out = panel(column - column % kPanel) + column % kPanel;
      for (std::size_t at = 0; at < taken.size(); ++at)
        out[at * kPanel] = taken[at].second * z(taken[at].first, column);
    }
    for (std::size_t column = 0; column < size; column += kPanel) {
      for (std::size_t below = column; below < size; below += kPanel)
        lanes::add_product({&sum(below, column), size}, 1, {panel(below), kPanel}, {panel(column), kPanel},
                           std::min(kPanel, size - below), std::min(kPanel, size - column), taken.size());
    }
  }
}

}  // namespace

ColumnMatrix::ColumnMatrix(std::size_t rows, std::size_t columns) : rows_(rows), columns_(columns) {
  reserve_in_huge_pages(values_, rows * columns);
  values_.resize(rows * columns);
}

ColumnMatrix gram_matrix(const ColumnMatrix& z, std::span<const double> counts) {
  // The parts depend on the shape alone, so that any number of threads gives the same sums.
  const std::size_t parts = std::clamp<std::size_t>(z.rows() / (8 * z.columns() + 1000), 1, 32);
  std::vector<ColumnMatrix> sums(parts);
  parallel_for(parts, [&](std::size_t part) {
    sums[part] = ColumnMatrix(z.columns(), z.columns());
    add_rows(z, counts, z.rows() * part / parts, z.rows() * (part + 1) / parts, sums[part]);
  });
  ColumnMatrix gram = std::move(sums.front());
  for (std::size_t column = 0; column < z.columns(); ++column) {
    for (std::size_t row = column; row < z.columns(); ++row) {
      double sum = gram(row, column);
      for (std::size_t part = 1; part < parts; ++part) sum += sums[part](row, column);
      gram(row, column) = gram(column, row) = sum / static_cast<double>(z.rows());
    }
  }
  return gram;
}

std::vector<double> gram_eigenvalues(const ColumnMatrix& z, const ColumnMatrix& gram) {
  ColumnMatrix smaller;
  if (z.rows() < z.columns()) {  // ZZᵀ has the same ones
    ColumnMatrix turned(z.columns(), z.rows());
    const double factor = std::sqrt(static_cast<double>(z.columns()) / static_cast<double>(z.rows()));
    for (std::size_t column = 0; column < z.columns(); ++column) {
      for (std::size_t row = 0; row < z.rows(); ++row) turned(column, row) = factor * z(row, column);
    }
    smaller = gram_matrix(turned);
  } else {
    smaller = gram;
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(view_of(smaller), Eigen::EigenvaluesOnly);
  std::vector<double> values(solver.eigenvalues().begin(), solver.eigenvalues().end());
  std::reverse(values.begin(), values.end());
  for (double& value : values) value = std::max(value, 0.0);
  return values;
}

}  // namespace perfloom

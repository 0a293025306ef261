#include "numerics/clustering/lanczos.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "numerics/lanes.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

double dot(const double* a, const double* b, std::size_t size) { return lanes::dot({a, size}, {b, size}); }

// Returns the former length.
double normalise(std::vector<double>& vector) {
  const double length = std::sqrt(dot(vector.data(), vector.data(), vector.size()));
  for (double& value : vector) value /= length;
  return length;
}

struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> beside;

  // Newton's method on the characteristic polynomial descends to it from any upper bound.
  [[nodiscard]] double largest_eigenvalue(double bound) const {
    // NOLINTNEXTLINE(bugprone-float-loop-counter): it counts nothing
    for (double step = INFINITY; step > 1e-15 * std::abs(bound); bound -= step) {
      double inverse_pivot = 0;
      double slope = 0;
      double log_slope = 0;
      for (std::size_t at = 0; at < diagonal.size(); ++at) {
        const double pull = at > 0 ? beside[at - 1] * beside[at - 1] * inverse_pivot : 0;
        const double pivot = bound - diagonal[at] - pull;
        if (pivot <= 0) return bound;
        slope = 1 + pull * inverse_pivot * slope;
        inverse_pivot = 1 / pivot;
        log_slope += slope * inverse_pivot;
      }
      step = 1 / log_slope;
    }
    return bound;
  }

  // From its small end, where the recurrence is stable.
  void eigenvector(double value, std::vector<double>& vector) const {
    vector.assign(diagonal.size(), 1);
    for (std::size_t at = vector.size() - 1; at > 0; --at) {
      const double from_next = at + 1 < vector.size() ? beside[at] * vector[at + 1] : 0;
      vector[at - 1] = ((value - diagonal[at]) * vector[at] - from_next) / beside[at - 1];
    }
    normalise(vector);
  }
};

}  // namespace

Eigenpair largest_eigenpair(const ColumnMatrix& gram, const std::vector<std::size_t>& columns,
                            Accuracy accuracy, unsigned seed) {
  // A value's error is about the square of its vector's.
  const double tolerance = accuracy == Accuracy::kValue ? 1e-8 : 1e-13;
  const std::size_t size = columns.size();
  thread_local std::vector<double> part;
  part.resize(size * size);
  for (std::size_t column = 0; column < size; ++column) {
    for (std::size_t row = 0; row < size; ++row)
      part[column * size + row] = gram(columns[row], columns[column]);
  }
  // Any regular start could be at right angles to the answer.
  std::minstd_rand random(12345);  // NOLINT(bugprone-random-generator-seed): results must repeat
  random.discard(seed * size);
  std::vector<double> next(size);
  for (double& value : next) value = std::ldexp(static_cast<double>(random()), -30) - 1;
  normalise(next);

  std::vector<double> basis;
  Tridiagonal reduced;
  Eigenpair small;
  for (double length = 0;; reduced.beside.push_back(length)) {
    stop_if_cancelled();
    basis.insert(basis.end(), next.begin(), next.end());
    const double* last = &basis[basis.size() - size];
    for (std::size_t row = 0; row < size; ++row) next[row] = dot(&part[row * size], last, size);
    reduced.diagonal.push_back(dot(next.data(), last, size));
    small.value = reduced.largest_eigenvalue(std::max(small.value, reduced.diagonal.back()) + length);
    reduced.eigenvector(small.value, small.vector);
    // The newest first: they take the most, and the others then mend the rounding.
    for (std::size_t end = basis.size(); end > 0; end -= size) {
      const double* old = &basis[end - size];
      lanes::add_scaled(next, -dot(next.data(), old, size), {old, size});
    }
    length = normalise(next);
    if (basis.size() == size * size ||
        !(length * std::abs(small.vector.back()) > tolerance * std::max(small.value, 1.0)))
      break;
  }
  if (accuracy == Accuracy::kValue) return {small.value, {}};
  Eigenpair pair{small.value, std::vector<double>(size)};
  for (std::size_t at = 0; at < basis.size(); ++at)
    pair.vector[at % size] += small.vector[at / size] * basis[at];
  normalise(pair.vector);
  return pair;
}

}  // namespace perfloom

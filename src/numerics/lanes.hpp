// Loops over arrays of numbers that use wide registers where the processor has them. A library such as Eigen
// fixes its instructions when it is compiled, and a build for every x86-64 node would leave most of their
// speed unused.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

namespace perfloom::lanes {

double dot(std::span<const double> a, std::span<const double> b);
void add_scaled(std::span<double> sum, double factor, std::span<const double> term);
void scale(std::span<double> numbers, double factor);
// The least and the greatest, apart from NaN; infinity and its negative if there is none.
std::pair<double, double> range_of(std::span<const double> numbers);
// The first, among numbers that are not NaN. There must be one.
std::size_t place_of_least(std::span<const double> numbers);
// `product` may be one of the others.
void multiply(std::span<double> product, std::span<const double> a, std::span<const double> b);

// Wendland's correlations of `here` with each of `there`, which end at the distance `reach`. They are like
// Matérn's 3/2 or, if `smoother`, 5/2, but need no exponential.
void correlate(std::span<double> correlations, double here, std::span<const double> there, double reach,
               bool smoother);

// A part of a matrix that is stored by columns.
template <class Number>
struct Block {
  Number* first;
  std::size_t stride;

  [[nodiscard]] Block from(std::size_t row, std::size_t column) const {
    return {first + row + column * stride, stride};
  }
};

// sum += sign · a · bᵀ, where a has `rows` rows, b has `columns` rows, and both have `depth` columns.
void add_product(Block<double> sum, double sign, Block<const double> a, Block<const double> b,
                 std::size_t rows, std::size_t columns, std::size_t depth);

}  // namespace perfloom::lanes

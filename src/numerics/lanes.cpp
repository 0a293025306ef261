#include "numerics/lanes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define PERFLOOM_WIDE [[gnu::target_clones("fma", "default"), gnu::flatten]]
#else
#define PERFLOOM_WIDE
#endif

namespace perfloom::lanes {
namespace {

constexpr std::size_t kLanes = 4;
using Lanes [[gnu::vector_size(kLanes * sizeof(double))]] = double;

// By reference, since the way to pass Lanes differs between the clones.
void load(auto& into, const double* from) { std::memcpy(&into, from, sizeof into); }
void store(double* into, const auto& from) { std::memcpy(into, &from, sizeof from); }

// Calls `change` on each result with its input, on Lanes of them while enough are left.
void update(std::span<double> results, const double* inputs, const auto& change) {
  std::size_t at = 0;
  for (Lanes result, input; at + kLanes <= results.size(); at += kLanes) {
    load(result, &results[at]);
    load(input, inputs + at);
    change(result, input, at);
    store(&results[at], result);
  }
  for (; at < results.size(); ++at) change(results[at], double{inputs[at]}, at);
}

// The sums stay in registers all the way down.
template <class Part, std::size_t kParts, std::size_t kColumns>
void add_tile(Block<double> sum, double sign, Block<const double> a, Block<const double> b,
              std::size_t depth) {
  constexpr std::size_t kRows = std::is_same_v<Part, double> ? 1 : kLanes;
  Part sums[kColumns * kParts]{};
  for (std::size_t inner = 0; inner < depth; ++inner) {
#pragma GCC unroll 12
    for (std::size_t at = 0; at < kColumns * kParts; ++at) {
      Part part;
      load(part, a.from(at % kParts * kRows, inner).first);
      sums[at] += part * *b.from(at / kParts, inner).first;
    }
  }
#pragma GCC unroll 12
  for (std::size_t at = 0; at < kColumns * kParts; ++at) {
    double* place = sum.from(at % kParts * kRows, at / kParts).first;
    Part before;
    load(before, place);
    store(place, before + sign * sums[at]);
  }
}

template <std::size_t kColumns>
void add_panel(Block<double> sum, double sign, Block<const double> a, Block<const double> b, std::size_t rows,
               std::size_t depth) {
  constexpr std::size_t kParts = kColumns == 1 ? 4 : 2;
  std::size_t row = 0;
  for (; row + kParts * kLanes <= rows; row += kParts * kLanes)
    add_tile<Lanes, kParts, kColumns>(sum.from(row, 0), sign, a.from(row, 0), b, depth);
  for (; row + kLanes <= rows; row += kLanes)
    add_tile<Lanes, 1, kColumns>(sum.from(row, 0), sign, a.from(row, 0), b, depth);
  for (; row < rows; ++row) add_tile<double, 1, kColumns>(sum.from(row, 0), sign, a.from(row, 0), b, depth);
}

}  // namespace

PERFLOOM_WIDE double dot(std::span<const double> a, std::span<const double> b) {
  Lanes even{};
  Lanes odd{};
  std::size_t at = 0;
  const auto add = [&](Lanes& sums) {
    Lanes left;
    Lanes right;
    load(left, &a[at]);
    load(right, &b[at]);
    sums += left * right;
    at += kLanes;
  };
  while (at + 2 * kLanes <= a.size()) {
    add(even);
    add(odd);
  }
  even += odd;
  double sum = (even[0] + even[1]) + (even[2] + even[3]);
  for (; at < a.size(); ++at) sum += a[at] * b[at];
  return sum;
}

PERFLOOM_WIDE void add_scaled(std::span<double> sum, double factor, std::span<const double> term) {
  update(sum, term.data(), [=](auto& result, const auto& input, std::size_t) { result += factor * input; });
}

PERFLOOM_WIDE void scale(std::span<double> numbers, double factor) {
  update(numbers, numbers.data(), [=](auto& result, const auto&, std::size_t) { result *= factor; });
}

PERFLOOM_WIDE std::pair<double, double> range_of(std::span<const double> numbers) {
  std::pair<double, double> range{INFINITY, -INFINITY};
  Lanes lowest = range.first + Lanes{};
  Lanes highest = -lowest;
  std::size_t at = 0;
  for (Lanes next; at + kLanes <= numbers.size(); at += kLanes) {
    load(next, &numbers[at]);
    lowest = next < lowest ? next : lowest;
    highest = next > highest ? next : highest;
  }
  const auto widen = [&](double low, double high) {
    range = {std::min(range.first, low), std::max(range.second, high)};
  };
  for (; at < numbers.size(); ++at) widen(numbers[at], numbers[at]);
  for (std::size_t lane = 0; lane < kLanes; ++lane) widen(lowest[lane], highest[lane]);
  return range;
}

std::size_t place_of_least(std::span<const double> numbers) {
  return static_cast<std::size_t>(std::ranges::find(numbers, range_of(numbers).first) - numbers.begin());
}

PERFLOOM_WIDE void multiply(std::span<double> product, std::span<const double> a, std::span<const double> b) {
  update(product, a.data(), [=](auto& result, const auto& input, std::size_t at) {
    load(result, &b[at]);
    result *= input;
  });
}

PERFLOOM_WIDE void correlate(std::span<double> correlations, double here, std::span<const double> there,
                             double reach, bool smoother) {
  const double per_reach = 1 / reach;
  update(correlations, there.data(), [=](auto& result, const auto& place, std::size_t) {
    const auto offset = (place - here) * per_reach;
    auto near = 1 - (offset < 0 ? -offset : offset);
    near = near < 0 ? 0 : near;
    const auto cube = near * near * near;
    result = smoother ? cube * near * near * (14 + near * (8 * near - 21)) : cube * (4 - 3 * near);
  });
}

PERFLOOM_WIDE void add_product(Block<double> sum, double sign, Block<const double> a, Block<const double> b,
                               std::size_t rows, std::size_t columns, std::size_t depth) {
  std::size_t column = 0;
  for (; column + 4 <= columns; column += 4)
    add_panel<4>(sum.from(0, column), sign, a, b.from(column, 0), rows, depth);
  for (; column < columns; ++column)
    add_panel<1>(sum.from(0, column), sign, a, b.from(column, 0), rows, depth);
}

}  // namespace perfloom::lanes

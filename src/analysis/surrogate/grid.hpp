// Values of the parameters to try: given by the user, or filling the sampled range.
#pragma once

#include "analysis/surrogate/space.hpp"

namespace perfloom::surrogate {

using Grid = std::vector<Vector>;  // each parameter's values in rising order; empty where none is given

constexpr std::size_t kMostGridPoints = 1'000'000;

// Each text is "NAME=A,B,…", whose items are numbers, ranges FIRST:LAST:STEP, or FIRST:LAST for doubling.
// K, M and G are powers of 1024. `option` is for messages.
Grid parse_grid(const Model& model, const std::vector<std::string>& texts,
                std::string_view option = "--grid");

// About `most` values over a parameter's sampled range. They keep the samples' habit: powers of two, or
// multiples of their common divisor.
Vector values_within(const Model& model, std::size_t parameter, std::size_t most);

// Every combination; a parameter without values is 0.
std::vector<Point> points_of(const Grid& grid);

// Throws with the model's names.
std::size_t parameter_named(const Model& model, std::string_view name, std::string_view option);

// Says why the model cannot take the value, or returns "".
std::string fault_of(const Parameter& parameter, double value);

}  // namespace perfloom::surrogate

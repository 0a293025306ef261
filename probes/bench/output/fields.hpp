// A run's context and its results as named values, from which each file format is written.
#pragma once

#include <variant>

#include "bench/harness/machine.hpp"

namespace perfloom::bench {

struct Field {
  std::string name;
  std::variant<std::monostate, bool, std::size_t, double, std::string> value;
};

using Fields = std::vector<Field>;

Fields context_of(Machine& machine);

// Always the same names in the same order; what does not apply is std::monostate.
Fields fields_of(const Result& result);

double bytes_per_second(const Figures& figures);
// The share of a collective's time that computing hid, or NaN.
double overlap(const Figures& figures);

}  // namespace perfloom::bench

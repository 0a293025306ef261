// Fits a surrogate model to a table.
#pragma once

#include "analysis/surrogate/samples.hpp"
#include "analysis/surrogate/validation.hpp"

namespace perfloom::surrogate {

struct FitOptions {
  Columns columns;
  std::optional<Method> method;  // without one, validation chooses or blends
  // Each "PARAMETER=PERIOD", or the one word "none". Without any, steps are searched for.
  std::vector<std::string> steps;
};

struct Fit {
  Model model;
  std::vector<std::vector<HeldOut>> held_out;  // for each group
  std::vector<std::string> warnings;
  std::vector<bool> nested;  // as in Gathered
};

// The result depends neither on the order of the rows nor on the number of threads.
Fit fit(const Table& table, const FitOptions& options);

}  // namespace perfloom::surrogate

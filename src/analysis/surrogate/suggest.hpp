// Chooses the runs to make next.
#pragma once

#include "analysis/surrogate/grid.hpp"
#include "model/table.hpp"

namespace perfloom::surrogate {

struct SuggestOptions {
  std::size_t count = 1;
  Grid grid;          // a parameter without values gets some over its sampled range
  std::string cores;  // the parameter that multiplies a run's cost; empty for `ranks`, where there is one
  std::vector<bool> nested;  // for each group: its cost is part of another's
};

struct Suggestion {
  Point at;
  double cost;  // the metric summed over the groups, times the cores, over 3600: core-hours if it is seconds
  double
      gain;  // the share of the model's variance over the grid that this run removes, after the earlier ones
};

// One by one, the unmeasured candidate with the most gain for its cost. Fewer if the grid has no more.
std::vector<Suggestion> suggest(const Model& model, SuggestOptions options);

// The parameters, core_hours and gain. It refers to the suggestions.
Table suggestion_table(const Model& model, const std::vector<Suggestion>& suggestions);

}  // namespace perfloom::surrogate

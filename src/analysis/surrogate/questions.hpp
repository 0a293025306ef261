// What `predict` answers, as tables. They refer to the model and to the table of points.
#pragma once

#include "analysis/surrogate/grid.hpp"
#include "model/table.hpp"

namespace perfloom::surrogate {

struct Answers {
  Table table;
  std::vector<std::string> warnings;
};

// The columns of `points`, then predicted, low, high and flag. A row that cannot be predicted keeps them
// empty.
Answers predict_table(const Model& model, const Table& points);

// A search along one parameter, for each row of points that give the others.
struct Search {
  std::size_t parameter = 0;
  Vector candidates;                 // empty for those within the group's sampled range
  std::optional<double> efficiency;  // the largest value that keeps it; without one, the fastest
  bool weak = false;                 // the other parameters are for each rank, so the ideal time is constant
};

// The columns of `points`, then the parameter, predicted, low, high, efficiency and flag.
Answers search_table(const Model& model, const Table& points, const Search& search);

// Every group at every point of the grid, with a column for each parameter that has values.
Table grid_table(const Model& model, const Grid& grid);

}  // namespace perfloom::surrogate

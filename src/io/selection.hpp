// From paths to the rows that a command works on.
#pragma once

#include <memory>

#include "io/inputs.hpp"
#include "model/table.hpp"

namespace perfloom {

struct Selection {
  InputOptions inputs;
  std::string view;  // empty for the one that suits the inputs
  std::vector<std::string> conditions;
  bool per_rank = false;
  bool leaves = false;
  std::vector<std::string> regions{};  // patterns of names or paths
  std::string best{};
};

struct SelectedTable {
  std::shared_ptr<const Ensemble> ensemble;  // what the table shows; null for a plain CSV file
  Table table;
  std::vector<std::string> warnings;
};

// The inputs are runs of any kind, or one CSV file with any columns.
SelectedTable select_table(const Selection& selection);

}  // namespace perfloom

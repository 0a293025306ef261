// From a source to the rows that a command works on.
#pragma once

#include "io/source.hpp"

namespace perfloom {

struct Selection {
  std::string view;  // empty for the one that suits the inputs
  std::vector<std::string> conditions;
  bool per_rank = false;
  bool leaves = false;
  std::vector<std::string> regions{};  // patterns of names or paths
  std::string best{};
};

struct SelectedTable {
  std::shared_ptr<const Ensemble> ensemble;  // what the table shows; null for a plain table
  Table table;
};

// Adds columns to a view of the ensemble, before any row is left out.
using ExtendView = std::function<void(Table&, const Ensemble&)>;

SelectedTable select_table(Source& source, const Selection& selection, const Warn& warn,
                           const ExtendView& extend = {});

}  // namespace perfloom

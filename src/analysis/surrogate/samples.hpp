// From a table's rows to groups of samples that can be fitted.
#pragma once

#include "model/surrogate.hpp"
#include "model/table.hpp"

namespace perfloom::surrogate {

struct Columns {
  std::vector<std::string> parameters;
  std::string metric;
  std::vector<std::string> by;  // empty for each region or benchmark case, where the table has them
};

struct Gathered {
  Model model;  // with samples, but not yet fitted
  std::vector<std::string> warnings;
  std::vector<bool> nested;  // for each group: its region's values are part of another group's
};

// Leaves out rows and groups that cannot be used, and says why. Throws if that leaves nothing.
Gathered gather(const Table& table, const Columns& columns);

// A group's name in messages and reports.
std::string label_of(const std::vector<std::string>& key);

// Says why the cell is no finite number, or gives it in `number` and returns "".
std::string read_number(const Table::Field& field, Table::Row row, double& number);

}  // namespace perfloom::surrogate

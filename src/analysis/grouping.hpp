#pragma once

#include "model/table.hpp"

namespace perfloom {

// A row for each combination of the `keys`, in order of first appearance. Each shown column of numbers gives
// a column "STATISTIC(NAME)" for each of `statistics`: count, mean, median, min, max or std; all six if it is
// empty. A shown column of text is an error if `is_chosen`, and is otherwise left out. The result borrows the
// keys' text.
Table group_rows(const Table& table, const std::vector<std::string>& keys,
                 std::vector<std::string> statistics, bool is_chosen);

}  // namespace perfloom

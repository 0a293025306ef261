#pragma once

#include "io/selection.hpp"

namespace perfloom {

struct TableRequest {
  Selection selection;
  std::vector<std::string> columns;
  std::vector<std::string> sort;
  std::vector<std::string> group_by;
  std::vector<std::string> statistics;
};

// The selected rows, with the columns that take an analysis to work out. The table owns its data.
Table select_rows(Source& source, const Selection& selection, const Warn& warn);

Table make_table(Source& source, const TableRequest& request, const Warn& warn);

// A row for each column of `table`, which must outlive the result.
Table list_columns(const Table& table);

}  // namespace perfloom

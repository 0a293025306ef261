// A Table as an Arrow stream.
#pragma once

#include "arrow_abi.hpp"
#include "model/table.hpp"

namespace perfloom::arrow {

// The shown columns in Arrow's layout: int64, float64, large_string or bool, by the values that each holds.
struct Columns;

std::shared_ptr<const Columns> columns_of(const Table& table);

// The stream and its arrays share the columns, and may be released from any thread.
void open_stream(std::shared_ptr<const Columns> columns, Stream& stream);

}  // namespace perfloom::arrow

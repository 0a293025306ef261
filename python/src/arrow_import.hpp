// A data frame's Arrow stream as a Table.
#pragma once

#include "arrow_abi.hpp"
#include "io/source.hpp"

namespace perfloom::arrow {

// Copies the data, so that later changes to the frame reach no result. Columns of a type that no Cell
// holds are left out with a warning. `name` is for messages.
Table read_stream(Stream& stream, const std::string& name, const Warn& warn);

}  // namespace perfloom::arrow

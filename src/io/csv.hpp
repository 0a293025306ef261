#pragma once

#include <ostream>

#include "model/table.hpp"

namespace perfloom {

// RFC 4180 with a header. Numbers read back exactly; text that a spreadsheet would run as a formula
// gets a leading apostrophe.
void write_csv(const Table& table, std::ostream& out);

}  // namespace perfloom

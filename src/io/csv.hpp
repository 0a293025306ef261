#pragma once

#include <filesystem>
#include <ostream>

#include "model/table.hpp"

namespace perfloom {

// RFC 4180 with a header. Numbers read back exactly; text that a spreadsheet would run as a formula
// gets a leading apostrophe.
void write_csv(const Table& table, std::ostream& out);

// To standard output if `name` is empty. With {COLUMN} in it, a file for each value, in folders that are made
// as needed. No value can lead outside the folder that the name gives.
void write_csv_files(const Table& table, const std::string& name);

}  // namespace perfloom

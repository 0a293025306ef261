// A CSV file with any columns, as `model`, `predict` and `cluster` take it.
#pragma once

#include <filesystem>

#include "model/table.hpp"

namespace perfloom {

// By its name.
bool is_csv_table(const std::filesystem::path& path);

// Each cell is a whole number, a real one, text, or missing (empty, NA, N/A, #N/A or null). A word among
// numbers stays text, for the caller to report. The table owns its data.
Table read_csv_table(const std::filesystem::path& path);

}  // namespace perfloom

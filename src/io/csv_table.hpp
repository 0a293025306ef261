// A CSV file with any columns, as `model`, `predict` and `cluster` take it.
#pragma once

#include <filesystem>

#include "model/table.hpp"

namespace perfloom {

// By its name.
bool is_csv_table(const std::filesystem::path& path);

// Each cell is a number, text, or missing. The table owns its data.
Table read_csv_table(const std::filesystem::path& path);

}  // namespace perfloom

// Perfloom's own profiles.
#pragma once

#include <filesystem>

#include "io/symbol_table.hpp"
#include "model/ensemble.hpp"

namespace perfloom {

// By content, whatever its name.
bool is_profile_file(const std::filesystem::path& path);

// Reads a profile file or a spool. `symbols` gains every call site that is stored or can be resolved.
Run read_native(const std::filesystem::path& path, SymbolTable& symbols);

}  // namespace perfloom

// IPM's XML logs, versions 0.98 and 2.
#pragma once

#include <filesystem>
#include <ostream>

#include "model/ensemble.hpp"

namespace perfloom {

// By the first bytes of a file.
bool is_ipm_log(std::string_view opening);

Run read_ipm_log(const std::filesystem::path& path);

void write_ipm_log(const Run& run, std::ostream& out);

}  // namespace perfloom

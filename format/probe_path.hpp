// Where the benchmark programs and their GPU libraries are looked for.
#pragma once

#include <filesystem>
#include <sstream>
#include <vector>

#include "format/environment.hpp"

namespace perfloom::format {

// Those of PERFLOOM_PROBE_PATH, then the installation's own.
inline std::vector<std::filesystem::path> probe_folders(const std::filesystem::path& own) {
  std::vector<std::filesystem::path> folders;
  std::istringstream setting(read_setting(setting::kProbePath));
  for (std::string folder; std::getline(setting, folder, ':');) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  folders.push_back(own);
  return folders;
}

// Empty if there is none.
inline std::filesystem::path find_probe(const std::string& file, const std::filesystem::path& own) {
  for (const std::filesystem::path& folder : probe_folders(own)) {
    if (std::error_code ignored; exists(folder / file, ignored)) return folder / file;
  }
  return {};
}

}  // namespace perfloom::format

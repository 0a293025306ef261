// Runs compilers and other short-lived programs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace perfloom {

struct HelperResult {
  bool has_succeeded;
  std::string output;  // with its errors
};

HelperResult run_helper(const std::vector<std::string>& command);

// Removed with all that it holds.
struct ScratchFolder {
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::filesystem::path path;
};

}  // namespace perfloom

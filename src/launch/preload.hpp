// Gets the probe into every rank, on every host.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace perfloom {

struct ProbeSettings {
  std::filesystem::path output;  // absolute: a file, or a folder ending in '/'
  std::string mpi;               // empty to go by the program's library
  std::string supervisor;        // empty if this process will not pack the spool
  bool inside_launcher = false;
  std::string counters;  // empty to go by the environment
  bool ipm_regions = false;
};

// Sets this process's environment for its children, and returns the command to run: the same, unless
// it sets LD_PRELOAD itself.
std::vector<std::string> preload_probe(const ProbeSettings& settings, std::vector<std::string> command);

}  // namespace perfloom

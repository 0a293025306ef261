// From the paths on a command line to an Ensemble.
#pragma once

#include <filesystem>

#include "model/ensemble.hpp"

namespace perfloom {

struct InputOptions {
  std::vector<std::filesystem::path> paths;
  bool keep_going = false;
};

struct Inputs {
  Ensemble ensemble;
  std::vector<std::string> warnings;
};

// A path is a profile, a spool, benchmark results, or a folder to search. Throws an Error that names every
// bad file, unless `keep_going` turns those into warnings and something is left to read.
Inputs read_inputs(const InputOptions& options);

}  // namespace perfloom

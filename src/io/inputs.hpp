// From the paths on a command line to an Ensemble.
#pragma once

#include <filesystem>
#include <functional>

#include "io/file_kinds.hpp"
#include "model/region_ensemble.hpp"

namespace perfloom {

struct InputOptions {
  std::vector<std::filesystem::path> paths;
  bool keep_going = false;
  std::string path_fields{};
  Grain grain = Grain::kRegion;
  // Gets the files read and their total, from any thread but one at a time.
  std::function<void(std::size_t, std::size_t)> progress{};
};

struct Inputs {
  Ensemble ensemble;
  std::vector<std::string> warnings;
};

// A path is a file of any kind that Perfloom reads, a spool, or a folder to search. Throws an Error that
// names every bad file, unless `keep_going` turns those into warnings and something is left to read.
Inputs read_inputs(const InputOptions& options);
// The same, if the paths were searched before.
Inputs read_inputs(const InputOptions& options, FoundFiles found);

struct ReadFiles {
  Ensemble ensemble;
  std::vector<std::string> failures;  // one for each bad file, in their order
};

// Exactly these files, in place of the options' paths.
ReadFiles read_files(const std::vector<FoundFile>& files, const InputOptions& options);

}  // namespace perfloom

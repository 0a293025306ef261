// Probes that a user builds for a site's own MPI, from the sources that an installation carries.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace perfloom {

std::filesystem::path probe_sources();

// Each version of Perfloom has its own. Empty if the user has no home.
std::filesystem::path user_probe_folder();

// Adds that folder, if it exists, to the probe path of this process and its children.
void use_user_probes();

// Returns the files that it put into `folder`.
std::vector<std::filesystem::path> build_probes(const std::string& mpicc, bool with_benchmarks,
                                                const std::filesystem::path& folder);

}  // namespace perfloom

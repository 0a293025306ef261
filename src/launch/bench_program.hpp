#pragma once

#include <filesystem>
#include <string>

namespace perfloom {

// Where this installation keeps its probes and benchmark programs.
std::filesystem::path own_probe_folder();

// The one that was built for the named MPI or, without a name, for the launcher's.
std::filesystem::path find_bench_program(bool wants_mpi, std::string mpi);

}  // namespace perfloom

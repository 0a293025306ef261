#include "launch/bench_program.hpp"

#include <fmt/ranges.h>

#include <set>

#include "format/probe_path.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kProgram = "perfloom-bench";

// Those of the first folder that has any, so that a site's own build comes before the installation's.
std::set<std::string> built_mpis() {
  std::set<std::string> names;
  for (const fs::path& folder : format::probe_folders(own_probe_folder())) {
    std::error_code ignored;
    for (const fs::directory_entry& item : fs::directory_iterator(folder, ignored)) {
      const std::string file = item.path().filename().string();
      if (file.starts_with(fmt::format("{}-", kProgram))) names.insert(file.substr(kProgram.size() + 1));
    }
    if (!names.empty()) break;
  }
  return names;
}

std::string choose_mpi() {
  const std::set<std::string> built = built_mpis();
  std::string told = std::getenv("OMPI_COMM_WORLD_RANK") != nullptr ? "openmpi"
                     : std::getenv("MPI_LOCALRANKID") != nullptr    ? "mpich"
                                                                    : "";
  // A site's build for one of these two must not hide the installation's for the other.
  const bool is_hidden =
      built.contains(told == "mpich" ? "openmpi" : "mpich") &&
      !format::find_probe(fmt::format("{}-{}", kProgram, told), own_probe_folder()).empty();
  if (!told.empty() && (built.size() > 1 || is_hidden)) return told;
  if (built.size() <= 1 || format::launcher_rank() < 0) return built.empty() ? "" : *built.rbegin();
  throw Error("this launcher does not tell which MPI to use. Choose one with --mpi: {}",
              fmt::join(built, ", "));
}

}  // namespace

fs::path own_probe_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/perfloom";
}

fs::path find_bench_program(bool wants_mpi, std::string mpi) {
  if (mpi.empty()) mpi = format::read_setting(format::setting::kMpi);
  if (wants_mpi && mpi.empty()) mpi = choose_mpi();
  const std::string file =
      wants_mpi && !mpi.empty() ? fmt::format("{}-{}", kProgram, mpi) : std::string(kProgram);
  fs::path program = format::find_probe(file, own_probe_folder());
  if (!program.empty()) return program;
  throw Error(
      "there is no program {}; the benchmarks were built for: {}. Build more with: perfloom build-probes "
      "--mpicc /path/to/mpicc",
      file, fmt::join(built_mpis(), ", "));
}

}  // namespace perfloom

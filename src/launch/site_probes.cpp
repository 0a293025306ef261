#include "launch/site_probes.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <thread>

#include "format/environment.hpp"
#include "format/pending_file.hpp"
#include "launch/bench_program.hpp"
#include "launch/helper_program.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace fs = std::filesystem;

fs::path probe_sources() { return own_probe_folder().parent_path().parent_path() / "share/perfloom/probes"; }

fs::path user_probe_folder() {
  const auto variable = [](const char* name) {
    return fs::path(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  const fs::path data =
      variable("XDG_DATA_HOME").is_absolute() ? variable("XDG_DATA_HOME") : variable("HOME") / ".local/share";
  return data.is_absolute() ? data / "perfloom" / PERFLOOM_VERSION : fs::path();
}

void use_user_probes() {
  const fs::path folder = user_probe_folder();
  const std::string path = format::read_setting(format::setting::kProbePath);
  if (std::error_code ignored; fs::is_directory(folder, ignored) && !path.ends_with(folder.native()))
    setenv(format::setting::kProbePath, (path + (path.empty() ? "" : ":") + folder.native()).c_str(), 1);
}

std::vector<fs::path> build_probes(const std::string& mpicc, bool with_benchmarks, const fs::path& folder) {
  if (!fs::exists(probe_sources()))
    throw Error("{} is missing. Install Perfloom again.", probe_sources().string());
  fs::create_directories(folder);
  if (access(folder.c_str(), W_OK) != 0)
    throw Error("{} is not writable. Choose another folder with --into.", folder.string());
  const ScratchFolder build;
  const auto step = [&](const std::vector<std::string>& command) {
    const HelperResult result = run_helper(command);
    if (!result.has_succeeded)
      throw Error(
          "{}\nThe probes could not be built. They need CMake 3.21, make or Ninja, a C++20 compiler (which "
          "CXX names) and a working {}.",
          result.output, mpicc);
  };
  const bool has_ninja = run_helper({"ninja", "--version"}).has_succeeded;
  step({"cmake", "-S", probe_sources(), "-B", build.path, has_ninja ? "-GNinja" : "-GUnix Makefiles",
        "-DPERFLOOM_MPICC=" + mpicc});
  step({"cmake", "--build", build.path, "--target", with_benchmarks ? "all" : "recorders", "--parallel",
        std::to_string(std::clamp(std::thread::hardware_concurrency(), 1U, 8U))});
  // A running job may have the old files mapped, so they are replaced and not rewritten.
  const format::Uninterrupted all_or_none;
  std::vector<fs::path> files;
  std::deque<format::PendingFile> pending;
  const auto refuse = [&](int cause) {
    throw Error("cannot write to {}: {}. Choose another folder with --into.", folder.string(),
                std::strerror(cause));
  };
  for (const fs::directory_entry& built : fs::directory_iterator(build.path / "lib/perfloom")) {
    if (built.path().filename() == "libperfloom-shim.so") continue;
    format::PendingFile& file = pending.emplace_back(files.emplace_back(folder / built.path().filename()));
    if (!file.create()) refuse(errno);
    if (std::error_code error;
        !fs::copy_file(built, file.name(), fs::copy_options::overwrite_existing, error))
      refuse(error.value());
  }
  for (format::PendingFile& file : pending) {
    if (!file.commit()) refuse(errno);
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace perfloom

#include "io/inputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "format/spool.hpp"
#include "io/bench_files.hpp"
#include "io/ipm.hpp"
#include "io/native.hpp"
#include "io/spools.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

std::vector<fs::path> search_folder(const fs::path& folder) {
  std::vector<fs::path> found;
  for (auto item = fs::recursive_directory_iterator(folder); item != fs::recursive_directory_iterator();
       ++item) {
    if (is_spool(item->path())) {
      found.push_back(item->path());
      item.disable_recursion_pending();
    } else if (!item->is_directory() && (item->path().extension() == format::kProfileExtension ||
                                         is_ipm_log(item->path()) || is_bench_file(item->path()))) {
      found.push_back(item->path());
    }
  }
  if (found.empty())
    throw Error("{}: this folder holds no *{} file, IPM log or benchmark results", folder.string(),
                format::kProfileExtension);
  std::sort(found.begin(), found.end());
  return found;
}

// A killed or running job has only a spool. It stands for the name that it was to get, unless a newer
// profile has that name.
fs::path latest_under_name(const fs::path& path, std::vector<std::string>& warnings) {
  fs::path latest = path;
  for (const fs::path& spool : spools_of(path)) {
    if (!fs::exists(latest) || fs::last_write_time(spool) > fs::last_write_time(latest)) latest = spool;
  }
  if (latest != path) {
    warnings.push_back(
        fmt::format("the latest run for {} has not been packed; reading {}", path.string(), latest.string()));
  }
  return latest;
}

std::vector<fs::path> expand(const fs::path& path, std::vector<std::string>& warnings) {
  if (is_spool(path)) return {path};
  if (fs::is_directory(path)) return search_folder(path);
  return {latest_under_name(path, warnings)};
}

}  // namespace

Inputs read_inputs(const InputOptions& options) {
  const auto& [paths, keep_going] = options;
  Inputs inputs;
  std::vector<std::string> failures;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    } catch (const fs::filesystem_error& error) {
      failures.push_back(fmt::format("{}: {}", error.path1().string(), error.code().message()));
    }
  };

  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    std::vector<fs::path> files;
    attempt([&] { files = expand(path, inputs.warnings); });
    for (const fs::path& file : files) {
      attempt([&] {
        if (!seen.insert(fs::weakly_canonical(file)).second) return;
        if (is_ipm_log(file)) return void(inputs.ensemble.runs.push_back(read_ipm_log(file)));
        SymbolTable symbols;
        if (!is_bench_file(file)) return void(inputs.ensemble.runs.push_back(read_native(file, symbols)));
        for (Run& run : read_bench_file(file)) inputs.ensemble.runs.push_back(std::move(run));
      });
    }
  }
  if (!failures.empty() && (!keep_going || inputs.ensemble.runs.empty())) {
    throw Error("{}{}", fmt::join(failures, "\n"),
                inputs.ensemble.runs.empty() ? "" : "\n--keep-going uses the readable files.");
  }
  for (const std::string& failure : failures) inputs.warnings.push_back("left out " + failure);
  return inputs;
}

}  // namespace perfloom

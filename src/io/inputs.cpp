#include "io/inputs.hpp"

#include <fmt/ranges.h>

#include <mutex>

#include "io/bench_files.hpp"
#include "io/caliper/cali_reader.hpp"
#include "io/caliper/json_split.hpp"
#include "io/file_kinds.hpp"
#include "io/file_text.hpp"
#include "io/ipm.hpp"
#include "io/native.hpp"
#include "io/path_fields.hpp"
#include "model/error.hpp"
#include "model/mpi_regions.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

static_assert(FileText::kPadding >= caliper::CaliSyntax::kPadding);

// What one thread makes of some neighbouring files.
struct Part {
  std::deque<Run> runs;
  RegionEnsemble regions;
  std::vector<std::string> failures;
};

class PartReader {
 public:
  PartReader(Part& part, Grain grain) : part_(part), grain_(grain), cali_(grain, part.regions) {}

  void read(const FoundFile& file) {
    if (file.kind == FileKind::kCali || file.kind == FileKind::kJsonSplit) return read_caliper(file);
    if (file.kind == FileKind::kIpm) return add(read_ipm_log(file.path));
    if (SymbolTable symbols; file.kind == FileKind::kProfile) return add(read_native(file.path, symbols));
    for (Run& run : read_bench_file(file.path)) add(std::move(run));
  }

 private:
  void add(Run run) {
    add_regions_of(run, grain_, part_.regions);
    part_.runs.push_back(std::move(run));
  }

  void read_caliper(const FoundFile& file) {
    try {
      if (file.kind == FileKind::kCali)
        return cali_.read(file.path, text_.read(file.path, limits::kCaliFile));
      caliper::read_json_split(file.path, text_.read(file.path, limits::kJsonSplitFile), grain_,
                               part_.regions);
    } catch (...) {
      rethrow_naming(file.path);
    }
  }

  Part& part_;
  Grain grain_;
  caliper::CaliReader cali_;
  FileText text_;
};

std::vector<Part> read_parts(const std::vector<FoundFile>& files, const PathPattern& pattern,
                             const InputOptions& options) {
  // Enough parts to keep many cores busy, and few enough that joining them costs nothing.
  constexpr std::size_t kMostParts = 128;
  std::vector<Part> parts(std::min(files.size(), kMostParts));
  std::mutex progress;
  std::size_t done = 0;
  parallel_for(parts.size(), [&](std::size_t index) {
    Part& part = parts[index];
    PartReader reader(part, options.grain);
    for (std::size_t at = index * files.size() / parts.size(); at < (index + 1) * files.size() / parts.size();
         ++at) {
      try {
        if (!pattern.matches(files[at].path))
          throw Error("{}: its path does not match --path-fields '{}'", files[at].path, options.path_fields);
        reader.read(files[at]);
      } catch (const Error& error) {
        part.failures.emplace_back(error.what());
      } catch (const fs::filesystem_error& error) {
        part.failures.push_back(fmt::format("{}: {}", error.path1().string(), error.code().message()));
      }
      if (!options.progress) continue;
      const std::scoped_lock lock(progress);
      options.progress(++done, files.size());
    }
  });
  return parts;
}

}  // namespace

ReadFiles read_files(const std::vector<FoundFile>& files, const InputOptions& options) {
  const PathPattern pattern(options.path_fields);
  std::vector<std::string> failures;
  Ensemble ensemble{{}, std::make_shared<RegionEnsemble>()};
  ensemble.regions->runs.reserve(files.size());
  for (Part& part : read_parts(files, pattern, options)) {
    std::move(part.runs.begin(), part.runs.end(), std::back_inserter(ensemble.runs));
    std::move(part.failures.begin(), part.failures.end(), std::back_inserter(failures));
    ensemble.regions->append(std::move(part.regions));
  }
  return {std::move(ensemble), std::move(failures)};
}

Inputs read_inputs(const InputOptions& options) { return read_inputs(options, find_files(options.paths)); }

Inputs read_inputs(const InputOptions& options, FoundFiles found) {
  const PathPattern pattern(options.path_fields);
  auto& [files, warnings, failures] = found;
  if (files.size() > 1 && std::none_of(files.begin(), files.end(),
                                       [&](const FoundFile& file) { return pattern.matches(file.path); }))
    throw Error("--path-fields '{}' matches none of the paths, such as {}", options.path_fields,
                files.front().path);

  auto [ensemble, unreadable] = read_files(files, options);
  std::move(unreadable.begin(), unreadable.end(), std::back_inserter(failures));
  const bool has_runs = !ensemble.regions->runs.empty();
  if (!failures.empty() && (!options.keep_going || !has_runs))
    throw Error("{}{}", fmt::join(failures, "\n"), has_runs ? "\n--keep-going uses the readable files." : "");
  for (const std::string& failure : failures) warnings.push_back("left out " + failure);
  pattern.add_fields(ensemble);
  return {std::move(ensemble), std::move(warnings)};
}

}  // namespace perfloom

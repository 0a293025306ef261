#include "io/source.hpp"

#include <sys/stat.h>

#include "io/bench_files.hpp"
#include "io/csv_table.hpp"
#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

std::vector<std::array<std::int64_t, 4>> stamps_of(const std::vector<FoundFile>& files) {
  std::vector<std::array<std::int64_t, 4>> stamps(files.size());
  parallel_for(files.size(), [&](std::size_t index) {
    if (struct stat file{}; stat(files[index].path.c_str(), &file) == 0)
      stamps[index] = {static_cast<std::int64_t>(file.st_ino), file.st_size, file.st_mtim.tv_sec,
                       file.st_mtim.tv_nsec};
  });
  return stamps;
}

}  // namespace

Source::Source(InputOptions options, bool keeps) : options_(std::move(options)), keeps_(keeps) {}

Source::Source(Table table, const std::string& name)
    : options_{{name}}, keeps_(true), table_(std::move(table)) {}

std::size_t Source::load(const Warn& warn) {
  if (plain_table()) return 1;
  loaded_ = find_files(options_.paths);
  stamps_ = stamps_of(loaded_->files);
  return runs(warn)->regions->runs.size();
}

std::optional<Table> Source::plain_table() {
  const std::scoped_lock lock(mutex_);
  const auto& paths = options_.paths;
  if (table_ || !ensembles_.empty() || paths.size() != 1 || !is_csv_table(paths[0]) ||
      is_bench_file(paths[0]))
    return table_;
  if (!keeps_) return read_csv_table(paths[0]);
  return table_ = read_csv_table(paths[0]);
}

std::shared_ptr<const Ensemble> Source::runs(const Warn& warn, Grain grain) {
  const std::scoped_lock lock(mutex_);
  if (table_)
    throw Error("{} is a plain table, and no profile or benchmark result", options_.paths[0].string());
  if (const auto kept = ensembles_.find(grain); kept != ensembles_.end()) return kept->second;

  InputOptions options = options_;
  options.grain = grain;
  if (loaded_ && !ensembles_.empty()) {
    const auto stamps = stamps_of(loaded_->files);
    if (const auto changed = std::mismatch(stamps.begin(), stamps.end(), stamps_.begin()).first;
        changed != stamps.end())
      throw Error(
          "{} is needed again, but it or the working folder has changed since it was read. Read the runs "
          "again.",
          loaded_->files[static_cast<std::size_t>(changed - stamps.begin())].path);
  }
  Inputs inputs = loaded_ ? read_inputs(options, *loaded_) : read_inputs(options);
  for (const std::string& warning : inputs.warnings) warn(warning);
  auto ensemble = std::make_shared<const Ensemble>(std::move(inputs.ensemble));
  if (keeps_) ensembles_[grain] = ensemble;
  return ensemble;
}

std::vector<std::string> Source::names() const { return {options_.paths.begin(), options_.paths.end()}; }

}  // namespace perfloom

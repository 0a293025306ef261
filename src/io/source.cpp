#include "io/source.hpp"

#include "io/bench_files.hpp"
#include "io/csv_table.hpp"
#include "model/error.hpp"

namespace perfloom {

Source::Source(InputOptions options, bool keeps) : options_(std::move(options)), keeps_(keeps) {}

Source::Source(Table table, const std::string& name)
    : options_{{name}}, keeps_(true), table_(std::move(table)) {}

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
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::current_path(ignored);
  if (ensembles_.empty()) first_folder_ = folder;
  if (folder != first_folder_) {
    for (std::filesystem::path& path : options.paths) path = first_folder_ / path;
  }
  Inputs inputs = read_inputs(options);
  for (const std::string& warning : inputs.warnings) warn(warning);
  auto ensemble = std::make_shared<const Ensemble>(std::move(inputs.ensemble));
  if (keeps_) ensembles_[grain] = ensemble;
  return ensemble;
}

std::vector<std::string> Source::names() const { return {options_.paths.begin(), options_.paths.end()}; }

}  // namespace perfloom

// What a command reads: files, or a table that the caller brought.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "io/inputs.hpp"
#include "model/table.hpp"

namespace perfloom {

using Warn = std::function<void(const std::string&)>;

// Several threads may use one.
class Source {
 public:
  // With `keeps`, what was read stays in memory for later calls.
  explicit Source(InputOptions options, bool keeps = false);
  // `name` is for messages.
  Source(Table table, const std::string& name);

  // Reads now, and gives the number of runs. A later reading at another grain takes the same files, and
  // throws if one has changed.
  std::size_t load(const Warn& warn);

  // Of the one CSV file with any columns, or the caller's. Empty if the source holds runs.
  std::optional<Table> plain_table();
  std::shared_ptr<const Ensemble> runs(const Warn& warn, Grain grain = Grain::kRegion);

  [[nodiscard]] std::vector<std::string> names() const;

 private:
  InputOptions options_;
  bool keeps_;
  std::optional<FoundFiles> loaded_;
  std::vector<std::array<std::int64_t, 4>> stamps_;  // of those files
  std::optional<Table> table_;
  std::map<Grain, std::shared_ptr<const Ensemble>> ensembles_;
  std::mutex mutex_;
};

}  // namespace perfloom

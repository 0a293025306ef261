// The tables of a batch of an archive's files. Unlike a view's, a run's rows here are the same whichever
// other files are read with it.
#pragma once

#include "model/table.hpp"

namespace perfloom {

class ArchiveBatch {
 public:
  // Reads exactly these files and spools, and passes over those that are no profiles.
  explicit ArchiveBatch(const std::vector<std::string>& paths);

  // The result owns its data. `name` is one of:
  // - runs, regions, ranks, calls or traffic, each with `run_index`; runs also has `file_index`, in `paths`;
  // - errors: `file_index` and `message`;
  // - metadata or metrics: `key_index` and `value`, as many for each row of runs or regions as its column of
  //   that name says; and "metadata keys" or "metrics keys": `key`.
  [[nodiscard]] Table table(std::string_view name, const std::vector<std::string>& columns) const;

  struct Contents;

 private:
  std::shared_ptr<const Contents> contents_;
};

}  // namespace perfloom

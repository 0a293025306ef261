// From a file's records to a row for each region, with inclusive and exclusive seconds.
#pragma once

#include "io/caliper/metric_rules.hpp"

namespace perfloom::caliper {

constexpr const char* kRankAttribute = "mpi.rank";

// How to treat the records of files that have the same attributes.
class Combiner {
 public:
  // The records will have a column for each attribute, and then `added_columns` empty ones.
  Combiner(const std::vector<Attribute>& attributes, Grain grain, RegionEnsemble& ensemble);

  static std::size_t added_columns(Grain grain) { return grain == Grain::kRecord ? 0 : 3; }
  // Throws if the table would be far larger than the file, as only a damaged one's can be.
  static void require_dense(std::size_t records, std::size_t columns, std::size_t file_bytes);

  // What a record may cost at most, because its rank also gets a row in each region above it.
  static std::size_t bytes_above(RowKey key, const RegionTree& tree, std::size_t columns) {
    return key.rank == kAnyRank ? 0 : tree[key.region].depth * columns * sizeof(Slot);
  }

  // Adds the run to the ensemble.
  void add_run(std::string path, std::vector<const Setting*> settings, Measurements records) const;

 private:
  // The column that gives one kind of time, and the sum over ranks that goes with a mean.
  struct TimeSource {
    std::size_t column;
    std::optional<std::size_t> total;
  };

  [[nodiscard]] std::optional<TimeSource> find_time(std::optional<bool> is_inclusive) const;
  void merge(Measurements& data, bool across_ranks) const;
  Slot combined(Measurements& data, std::span<const std::uint32_t> rows, std::size_t column, Rule rule) const;
  void add_rows_above(Measurements& data) const;
  void add_seconds(Measurements& data) const;
  void copy_as_seconds(Measurements& data, std::size_t from, std::size_t to) const;

  Grain grain_;
  RegionEnsemble& ensemble_;
  std::uint32_t layout_ = 0;
  std::vector<MetricRules> rules_;
  std::vector<bool> is_whole_;
  std::optional<TimeSource> inclusive_;
  std::optional<TimeSource> exclusive_;
  std::optional<TimeSource> either_;
  std::optional<std::size_t> count_;
};

}  // namespace perfloom::caliper

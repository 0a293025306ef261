// Builds a Run from rank images, one at a time.
#pragma once

#include "io/communicator_index.hpp"
#include "io/rank_records.hpp"
#include "io/site_index.hpp"
#include "io/traffic_builder.hpp"
#include "model/ensemble.hpp"

namespace perfloom {

class RunBuilder {
 public:
  explicit RunBuilder(SymbolTable& symbols) : sites_(symbols) {}

  // Ranks must come in order.
  void add(const RankRecords& rank);
  Run finish();

 private:
  struct CallRow;
  struct RegionRow {
    std::int64_t visits = 0;
    double seconds = 0;
    double mpi_seconds = 0;
    std::map<std::string_view, std::int64_t> counters{};
  };

  void learn_call_names(std::string_view names);
  [[nodiscard]] CallId call_id(std::uint64_t stored) const;
  void add_regions(const RankRecords& rank, std::uint64_t end_tick);
  void add_traffic(const format::RankHeader& header, const format::Entry& entry);
  std::vector<CallRow> calls_by_group(const RankRecords& rank);
  static std::vector<CallRow> merged(std::vector<CallRow> rows, bool by_group);
  void add_call(const format::RankHeader& header, const CallRow& row, Calls& calls);
  void add_rank(const RankRecords& rank, double wall_seconds, double mpi_seconds, double calls);
  void add_last_call(const RankRecords& rank);
  void add_counters(const RankRecords& rank);
  Counter& counter(std::string_view name);
  void add_region_times(Rank rank, double wall_seconds, double mpi_seconds);

  Run run_;
  SiteIndex sites_;
  TrafficBuilder traffic_;
  CommunicatorIndex communicators_;
  Dictionary call_names_;
  std::set<Dictionary::Id> hosts_with_interfaces_;
  std::map<std::pair<RegionId, std::string>, RegionId> region_by_name_;

  // These describe the rank being added.
  std::string stored_call_names_;
  std::vector<CallId> call_by_stored_id_;
  std::unordered_map<std::uint32_t, RegionId> region_by_stored_id_;
  std::map<RegionId, RegionRow> region_rows_;
};

}  // namespace perfloom

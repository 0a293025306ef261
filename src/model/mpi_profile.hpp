// One run's MPI measurements, in columns. Times are seconds, sizes bytes, ranks those of MPI_COMM_WORLD.
#pragma once

#include <map>
#include <set>

#include "model/column.hpp"

namespace perfloom {

using Rank = std::int32_t;
using CallId = std::uint32_t;
using SiteId = std::uint32_t;
using RegionId = std::uint32_t;
using CommunicatorId = std::uint32_t;

constexpr Rank kAnyRank = -1;

struct CallType {
  std::string name;
  std::string kind;  // point_to_point, completion, collective, communicator, one_sided, io or control
};

struct Site {
  std::string label;  // file:line, module+offset without debug information, or empty; unique within the run
  std::string function;
  std::string file;  // as the compiler knew it; empty without debug information
};

constexpr RegionId kWholeRun = 0;
constexpr const char* kWholeRunName = "(whole run)";

struct Region {
  std::string name;
  std::string path;
  RegionId parent;  // always a smaller id
};

// One row for each rank that was recorded, in rank order.
struct Ranks {
  std::vector<Rank> rank;
  std::vector<Dictionary::Id> host;
  Column<Dictionary::Id> binding;
  std::vector<double> wall_seconds;
  std::vector<double> mpi_seconds;
  Column<double> user_seconds;
  Column<double> system_seconds;
  Column<double> overhead_seconds;  // the profiler's own, estimated
  Column<std::int64_t> max_rss_bytes;
  Column<std::int64_t> openmp_threads;
  std::vector<bool> finished;
  // The call that an unfinished rank was in.
  Column<CallId> last_call;
  Column<SiteId> last_site;
  Column<Rank> last_peer;
  Column<CommunicatorId> last_communicator;
  std::multimap<Rank, Rank> open_receives;  // of unfinished ranks, and their senders or kAnyRank

  [[nodiscard]] std::size_t size() const { return rank.size(); }
  [[nodiscard]] std::optional<std::size_t> row_of(Rank wanted) const {
    const auto guess = static_cast<std::size_t>(wanted);
    return guess < rank.size() && rank[guess] == wanted ? guess : search_row(wanted);
  }
  [[nodiscard]] std::optional<std::size_t> search_row(Rank wanted) const;
};

// One row for each rank, region, call, site, peer and size. Rows of a rank are adjacent.
struct Calls {
  std::vector<Rank> rank;
  std::vector<RegionId> region;
  std::vector<CallId> call;
  std::vector<SiteId> site;
  Column<Rank> peer;
  Column<CommunicatorId> communicator;  // of a collective, unless the row has several
  Column<double> bytes;                 // the mean, where sizes were merged
  std::vector<std::int64_t> count;
  Column<std::int64_t> total_bytes;
  std::vector<double> seconds;
  Column<double> min_seconds;
  Column<double> max_seconds;

  [[nodiscard]] std::size_t size() const { return rank.size(); }
};

// Point-to-point totals by ordered pair. A side is missing where its rank could not tell.
struct Traffic {
  std::vector<Rank> source;
  std::vector<Rank> dest;
  Column<std::int64_t> messages;
  Column<std::int64_t> bytes;
  Column<std::int64_t> received_messages;
  Column<std::int64_t> received_bytes;

  [[nodiscard]] std::size_t size() const { return source.size(); }
};

// One row for each rank and region that it entered. Figures include the region's children.
struct RegionTimes {
  std::vector<Rank> rank;
  std::vector<RegionId> region;
  std::vector<std::int64_t> visits;
  std::vector<double> seconds;
  std::vector<double> mpi_seconds;

  [[nodiscard]] std::size_t size() const { return rank.size(); }
};

// Communicators with the same members in the same order are one.
struct Communicator {
  Rank size = 0;
  Rank remote_size = 0;       // 0 unless it is an intercommunicator
  std::vector<Rank> members;  // in its own order; empty unless all are known
};

struct Counter {
  std::string name;
  std::string absence{};             // why a rank lacks it
  Column<std::int64_t> of_rank{};    // by row of Ranks
  Column<std::int64_t> of_region{};  // by row of RegionTimes
};

// What a node's network interface moved during the run, for anyone.
struct Interface {
  Dictionary::Id host;
  std::string name;
  std::int64_t sent_bytes;
  std::int64_t received_bytes;
};

// What a reader of the figures must be told.
struct Caveats {
  bool sizes_merged = false;
  bool peers_merged = false;
  bool regions_dropped = false;
  bool concurrent_threads = false;
  std::vector<Rank> stopped_early;
  bool was_paused = false;
  bool saw_ipm_regions = false;
  bool papi_sees_one_thread = false;
  bool lacks_traffic = false;          // some ranks' messages are not known by peer
  std::vector<std::string> of_source;  // what another tool's log cannot tell
};

struct MpiProfile {
  Dictionary hosts;
  Dictionary texts;
  std::vector<CallType> call_types;
  std::vector<Site> sites;
  std::vector<Region> regions{{kWholeRunName, kWholeRunName, kWholeRun}};

  Ranks ranks;
  Calls calls;
  Calls collectives;  // those of `calls` again, with a row for each communicator
  Traffic traffic;
  RegionTimes region_times;
  std::vector<Communicator> communicators;
  std::vector<Counter> counters;
  std::vector<Interface> interfaces;
  Caveats caveats;

  // Adds it if it is new.
  Counter& counter(std::string_view name);
};

// "0-3,8,6", in the order given.
std::string as_ranges(const std::vector<Rank>& ranks);

// A region's figures over the ranks that entered it.
struct RegionSummary {
  RegionId region = kWholeRun;
  std::int64_t ranks = 0;
  std::int64_t visits = 0;
  double mean_seconds = 0;
  double min_seconds = 0;
  double max_seconds = 0;
  double mean_mpi_seconds = 0;
  std::vector<std::optional<double>> mean_counters;  // where every rank has the counter
};

// Parents come before their children, and siblings in order of first appearance.
std::vector<RegionSummary> summarize_regions(const MpiProfile& profile);

}  // namespace perfloom

// What an IPM log says of each rank, and the Run that follows from it.
#pragma once

#include "model/ensemble.hpp"

namespace perfloom {

struct IpmTask {
  // A `func` or a `hent`.
  struct Calls {
    CallId call;
    std::int64_t count;
    double seconds;
    std::optional<double> bytes;  // a func's total, or the size of each call of a hent
    std::int64_t region = 0;
    std::int64_t peer = -1;
    double min_seconds = 0;
    double max_seconds = 0;
  };
  // Its figures include its children's.
  struct Region {
    std::string label;
    std::int64_t id;
    std::optional<std::size_t> parent;  // an earlier one
    std::int64_t visits;
    double seconds;
    double mpi_seconds;
    std::vector<Calls> functions{};
    std::vector<std::pair<std::string, std::int64_t>> counters{};
  };

  Rank rank = 0;
  bool is_finished = true;
  std::string host;
  std::optional<double> wall_seconds, user_seconds, system_seconds, mpi_seconds, gibibytes, openmp_threads;
  double sent_bytes = 0;
  double received_bytes = 0;
  std::vector<Region> regions;
  std::vector<Calls> entries;
};

constexpr std::string_view kIpmOutsideRegions = "ipm_noregion";

// Where IPM logs one rank's block of a collective, and Perfloom the send buffer with a block for every
// member.
enum class IpmBlock : std::uint8_t { kNowhere, kAtRoot, kEverywhere };
IpmBlock ipm_block_of(const std::string& call);

// `run` has its metadata, size and call types.
void add_ipm_tasks(std::deque<IpmTask> tasks, Run& run);

// One of CallType's kinds, or "local" for such as MPI_Comm_rank.
std::string kind_of_call(std::string_view name);

}  // namespace perfloom

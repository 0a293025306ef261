// Splits the time of MPI calls into moving data and waiting for other ranks. docs/findings.md has the method.
#pragma once

#include "analysis/prices.hpp"

namespace perfloom {

// Summed over ranks.
struct TimeSplit {
  double seconds = 0;
  double transfer = 0;
  double least_transfer = 0;  // the range that the evidence leaves
  double most_transfer = 0;
  double priced_seconds = 0;  // in calls that the machine's curves reach

  [[nodiscard]] double waiting() const { return seconds - transfer; }
};

struct SiteSplit : TimeSplit {
  std::size_t example_row = 0;  // in Calls
  std::int64_t count = 0;
};

// Where threads are in MPI at once, these are scaled down to the rank's MPI time.
struct RankSplit {
  std::size_t first_row = 0;  // in Calls
  std::size_t end_row = 0;
  double scale = 1;
  bool waits_by_polling = false;  // only tests complete its requests, so it cannot go on until they succeed
  double blocked = 0;             // waiting that holds the rank up
  double polling = 0;             // in other tests and probes that found nothing
  double poll_overhead = 0;       // the profiler's own, of which about half falls between the polls
  double network = 0;             // transfer
  double files = 0;

  [[nodiscard]] double waiting() const { return blocked + polling; }
};

struct Waiting {
  Waiting(const Run& run, const Prices& prices);

  CallRoles roles;
  // By row of Calls.
  std::vector<Link> link;
  std::vector<Cost> cost;      // of all the row's calls
  std::vector<double> waited;  // the rest of its time is transfer
  std::vector<float> charged;  // its transfer, with that of waits and tests moved to the calls that posted
  std::vector<std::uint32_t> site;  // in `sites`

  std::vector<SiteSplit> sites;  // one for each call and call site
  std::vector<RankSplit> ranks;  // by row of Ranks
  TimeSplit total;
};

}  // namespace perfloom

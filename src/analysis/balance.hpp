// How a run's time is shared between MPI and the rest, and between its ranks.
#pragma once

#include <functional>

#include "model/ensemble.hpp"

namespace perfloom {

// A figure for a row of Ranks, where it is known.
using RankMetric = std::function<std::optional<double>(std::size_t row)>;

struct Spread {
  double total = 0;
  double mean = 0;
  double min = 0;
  double max = 0;
  Rank min_rank = 0;
  Rank max_rank = 0;
  bool has_all_ranks = true;
};

// Over the ranks that have the figure; empty if none has.
std::optional<Spread> spread(const Ranks& ranks, const RankMetric& metric);

struct Efficiency {
  double load_balance;   // mean / maximum of the time outside MPI
  double communication;  // that maximum / wall time
  double parallel;       // their product
};

struct Balance {
  double wall_seconds;  // of the longest rank
  double mpi_fraction;  // sum of MPI time / sum of wall time
  Spread outside_mpi;
  // Only for complete runs: ranks that were cut off at different moments cannot be compared.
  std::optional<Efficiency> efficiency;
};

Balance balance(const Run& run);

}  // namespace perfloom

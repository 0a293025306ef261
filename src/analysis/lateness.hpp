// Which ranks the others wait for, why, and what the run could gain.
#pragma once

#include "analysis/waiting.hpp"

namespace perfloom {

// Seconds of each row of Ranks.
using ByRank = std::vector<double>;

struct LateRank {
  std::size_t row;  // in Ranks
  double lead;      // how much less it waits than the mean rank
  // Ranks whose waiting for messages leads back to it, and the longest such chain, which ends with it.
  std::int64_t followers = 0;
  std::vector<Rank> chain{};
};

// The late ranks against the rest, as ratios of their means.
struct Cause {
  enum class Kind : std::uint8_t { kUnknown, kMoreWork, kSlowerHardware };
  Kind kind = Kind::kUnknown;
  double time_ratio = 1;  // outside MPI
  std::string counter{};  // that tells the kind
  double counter_ratio = 1;
  bool is_clock = false;                  // the counter is taken per second
  std::set<Dictionary::Id> full_hosts{};  // on which nearly all ranks are late, if they hold most late ones
  std::optional<double> cpu_share{};      // of their wall time, where that is clearly less than the others'
  // Ranks and CPUs, where the latest rank is one of more ranks than CPUs, and they keep those busy.
  std::optional<std::pair<int, int>> crowd{};
  std::optional<RegionId> region{};  // the innermost that holds most of their extra time
};

// A rank's CPU time over its wall time; NaN where that is not known.
double cpu_share(const Ranks& ranks, std::size_t row);

// The wall time after a change: what it should be, and what it cannot fall below.
struct WhatIf {
  double likely;
  double at_best;
};

class Lateness {
 public:
  // Of a complete run, in which a rank is its own row of Ranks.
  Lateness(const Run& run, const Waiting& waiting);

  // The wall time saved if each rank were spared so much: only the busiest ranks' part counts.
  [[nodiscard]] double saving(const ByRank& spared) const;
  // Less than this is not worth a word.
  [[nodiscard]] double threshold() const;

  double wall_seconds = 0;
  ByRank outside;              // less the profiler's cost between polls
  ByRank idle;                 // waiting, also for the last rank to finish
  ByRank busy;                 // the run's time less that which the rank was blocked for
  double imbalance = 0;        // what even time outside MPI would save
  std::vector<LateRank> late;  // worst first
  Cause cause;
  WhatIf balanced{};
  WhatIf free_network{};
  WhatIf both{};
};

}  // namespace perfloom

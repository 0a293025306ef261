// Who waited for whom when a run hung or died.
#pragma once

#include "model/mpi_profile.hpp"

namespace perfloom {

// Ranks in the same call, waiting for the same ranks.
struct Wait {
  std::vector<Rank> ranks;
  CallId call;
  std::optional<SiteId> site;
  std::vector<Rank> awaited;  // in order, with kAnyRank first
};

struct Standstill {
  std::vector<Wait> waits;
  std::vector<Rank> causes;  // awaited, and themselves waiting for nobody
  std::vector<Rank> circle;  // each waits for the next, and the last for the first
};

Standstill find_standstill(const MpiProfile& profile);

}  // namespace perfloom

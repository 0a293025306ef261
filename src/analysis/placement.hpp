// A placement of ranks on the same hosts that keeps more point-to-point traffic inside them.
#pragma once

#include "model/mpi_profile.hpp"

namespace perfloom {

struct Placement {
  std::vector<Dictionary::Id> host;  // by row of Ranks; each host keeps its number of ranks
  std::int64_t bytes_across_before = 0;
  std::int64_t bytes_across = 0;
};

// The best of a few heuristics, and never worse than the run's own.
Placement better_placement(const MpiProfile& profile);

}  // namespace perfloom

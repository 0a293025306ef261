// MPI calls added up over ranks.
#pragma once

#include "model/mpi_profile.hpp"

namespace perfloom {

enum class GroupBy : std::uint8_t { kCall, kCallAndSite, kCallAndSize, kCallAndCommunicator };

struct CallGroup {
  std::size_t example_row = 0;  // in Calls; gives the group's call, and its site or size
  std::int64_t count = 0;
  std::optional<std::int64_t> total_bytes;
  double seconds = 0;
  std::optional<double> min_seconds;  // of one call
  std::optional<double> max_seconds;
  Rank top_rank = 0;  // the rank that spent longest in the group
  double top_rank_seconds = 0;
};

// Most time first.
std::vector<CallGroup> group_calls(const Calls& calls, GroupBy by);

}  // namespace perfloom

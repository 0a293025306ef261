#pragma once

#include "model/mpi_profile.hpp"

namespace perfloom {

// Bytes are point-to-point ones, between recorded ranks.
struct Node {
  std::int64_t ranks = 0;
  std::optional<std::int64_t> peak_memory_bytes = 0;  // the sum of its ranks' peaks, if all are known
  std::int64_t largest_rank_bytes = 0;
  std::int64_t bytes_within = 0;
  std::int64_t bytes_out = 0;
  std::int64_t bytes_in = 0;
};

// Indexed like MpiProfile::hosts.
std::vector<Node> nodes(const MpiProfile& profile);

// Of a list such as "0-3,8".
int cpus_in(const std::string& binding);

// By row of Ranks: a core for each OpenMP thread, or one. Ranks that have more threads than the CPUs to which
// they are bound together share those CPUs.
std::vector<double> cores_of_ranks(const MpiProfile& profile);

}  // namespace perfloom

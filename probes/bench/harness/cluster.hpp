// Where the ranks run.
#pragma once

#include "bench/harness/team.hpp"
#include "bench/harness/topology.hpp"

namespace perfloom::bench {

struct Cluster {
  std::vector<std::string> hosts;            // of each node, in order of their first ranks
  std::vector<std::vector<int>> node_ranks;  // the ranks on each node
  std::vector<std::size_t> node_of;          // each rank's node
  std::vector<std::vector<int>> cpus;        // that each rank may use
  int local_rank = 0;
  int local_size = 1;

  static Cluster of(Team& world);

  [[nodiscard]] int size() const { return static_cast<int>(node_of.size()); }
  [[nodiscard]] std::size_t node(int rank) const { return node_of[static_cast<std::size_t>(rank)]; }
  // Whether some of these ranks (empty for all) have fewer CPUs between them than they are.
  [[nodiscard]] bool oversubscribes(const std::vector<int>& ranks) const;
  // A core of `cores` for `rank` alone, where it shares its CPUs with other ranks and there are enough; else
  // -1.
  [[nodiscard]] int own_core(int rank, std::vector<int> cores) const;
};

}  // namespace perfloom::bench

// All that cases are made from: the options, the ranks' places, and the memory spaces.
#pragma once

#include <map>

#include "bench/gpu/gpus.hpp"
#include "bench/harness/case.hpp"
#include "bench/harness/cluster.hpp"
#include "bench/harness/host_space.hpp"

namespace perfloom::bench {

class Machine {
 public:
  explicit Machine(Options given);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  // Learns where the other ranks are, and gives unbound ones a core each.
  void join(Team& world);

  // Those that --numa leaves.
  [[nodiscard]] std::vector<const NumaNode*> numa_nodes() const;
  // Runs the thread near the node, and allocates there, until the transfer ends.
  void work_near(const NumaNode& node, Transfer& transfer) const;

  Space& host(const NumaNode* node = nullptr);
  // On this rank's GPU.
  Space& space(BufferKind kind);
  // Why this rank has no such memory; empty if it has.
  std::string obstacle(BufferKind kind);

  const Options options;
  const Topology topology;
  Cluster cluster;
  int rank = 0;
  gpu::Gpus gpus{topology, cluster.local_size};
  std::string mpi_version;

 private:
  int own_gpu();

  std::map<const NumaNode*, HostSpace> host_spaces_;
  int own_gpu_ = -1;
};

}  // namespace perfloom::bench

#include "bench/harness/machine.hpp"

#include <algorithm>

#include "bench/text.hpp"
#include "format/environment.hpp"

namespace perfloom::bench {
namespace {

gpu::Memory memory_of(BufferKind kind) {
  switch (kind) {
    case BufferKind::kPinned: return gpu::Memory::kPinned;
    case BufferKind::kManaged: return gpu::Memory::kManaged;
    case BufferKind::kPool: return gpu::Memory::kPool;
    case BufferKind::kVirtual: return gpu::Memory::kVirtual;
    default: return gpu::Memory::kDevice;
  }
}

std::string unknown_node(const Topology& topology, const Options& options) {
  std::vector<int> ids(topology.nodes.size());
  std::transform(topology.nodes.begin(), topology.nodes.end(), ids.begin(),
                 [](const NumaNode& node) { return node.id; });
  for (const int id : options.numa_nodes) {
    if (ids.front() < 0) return "--numa needs a build with hwloc. Bind with numactl instead.";
    if (std::find(ids.begin(), ids.end(), id) == ids.end())
      return cat("--numa ", id, ": this host's NUMA nodes are ", joined(ids, ", "));
  }
  return "";
}

}  // namespace

Machine::Machine(Options given) : options(std::move(given)) {
  Team alone;
  cluster = Cluster::of(alone);
}

void Machine::join(Team& world) {
  if (const std::string problem = world.first_message(unknown_node(topology, options)); !problem.empty())
    throw Refusal(problem);
  rank = world.rank;
  cluster = Cluster::of(world);
  if (options.bind) {
    std::vector<int> cores;
    for (const NumaNode* node : numa_nodes()) cores.insert(cores.end(), node->cpus.begin(), node->cpus.end());
    const int core = cluster.own_core(rank, options.numa_nodes.empty() ? topology.all_cores() : cores);
    if (core >= 0) topology.bind_thread({core});
    cluster = Cluster::of(world);
  }
  world.is_crowded = cluster.oversubscribes({});
}

std::vector<const NumaNode*> Machine::numa_nodes() const {
  std::vector<const NumaNode*> chosen;
  const std::vector<int>& wanted = options.numa_nodes;
  for (const NumaNode& node : topology.nodes) {
    if (wanted.empty() || std::find(wanted.begin(), wanted.end(), node.id) != wanted.end())
      chosen.push_back(&node);
  }
  return chosen;
}

void Machine::work_near(const NumaNode& node, Transfer& transfer) const {
  transfer.at_end([this, cpus = allowed_cpus()] {
    topology.bind_thread(cpus);
    static_cast<void>(topology.prefer(nullptr));
  });
  topology.bind_thread(topology.cpus_near(node));
  if (!topology.prefer(&node)) throw Refusal("this system does not let memory be placed on ", node.name);
}

Space& Machine::host(const NumaNode* node) {
  return host_spaces_.try_emplace(node, topology, cluster.local_size, node).first->second;
}

// By the launcher's word where it gives one, since some MPIs want the choice made before MPI_Init.
int Machine::own_gpu() {
  if (own_gpu_ < 0) {
    const std::vector<int> choice = gpus.chosen(options.gpus);
    const long told = format::launcher_local_rank();
    own_gpu_ = choice[static_cast<std::size_t>(told >= 0 ? told : cluster.local_rank) % choice.size()];
  }
  return own_gpu_;
}

Space& Machine::space(BufferKind kind) {
  if (kind != BufferKind::kHost) return gpus.space(memory_of(kind), own_gpu());
  return host(numa_nodes().size() == 1 ? numa_nodes().front() : nullptr);
}

std::string Machine::obstacle(BufferKind kind) {
  if (kind == BufferKind::kHost) return "";
  return gpus.absence().empty() ? gpus.obstacle(memory_of(kind), own_gpu()) : gpus.absence();
}

}  // namespace perfloom::bench

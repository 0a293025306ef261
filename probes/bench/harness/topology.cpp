#include "bench/harness/topology.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "bench/text.hpp"

#ifdef PERFLOOM_HAS_HWLOC
#include <hwloc.h>
#endif

namespace perfloom::bench {
namespace {

constexpr std::size_t kMaskWords = 16;  // of 1,024 CPUs each
using CpuMask = cpu_set_t[kMaskWords];

}  // namespace

std::vector<int> allowed_cpus() {
  CpuMask mask{};
  sched_getaffinity(0, sizeof mask, mask);
  std::vector<int> cpus;
  for (std::size_t cpu = 0; cpu < 8 * sizeof mask; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask)) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

void Topology::bind_thread(const std::vector<int>& cpus) const {
  if (is_described) return;
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(static_cast<std::size_t>(cpu), sizeof mask, mask);
  sched_setaffinity(0, sizeof mask, mask);
}

const std::vector<int>& Topology::cpus_near(const NumaNode& node) const {
  const auto has_cpus = [](const NumaNode& other) { return !other.cpus.empty(); };
  return has_cpus(node) ? node.cpus : std::find_if(nodes.begin(), nodes.end(), has_cpus)->cpus;
}

std::vector<int> Topology::all_cores() const {
  std::vector<int> cores;
  for (const NumaNode& node : nodes) {
    // High-bandwidth memory shares its cores with an ordinary node.
    std::copy_if(node.cpus.begin(), node.cpus.end(), std::back_inserter(cores),
                 [&](int cpu) { return std::find(cores.begin(), cores.end(), cpu) == cores.end(); });
  }
  return cores;
}

#ifdef PERFLOOM_HAS_HWLOC
namespace {

template <class Visit>
void for_each_inside(hwloc_topology_t topology, hwloc_const_cpuset_t cpus, hwloc_obj_type_t type,
                     Visit visit) {
  for (hwloc_obj_t item = nullptr; (item = hwloc_get_next_obj_by_type(topology, type, item)) != nullptr;) {
    if (hwloc_bitmap_intersects(item->cpuset, cpus) != 0) visit(*item);
  }
}

NumaNode describe_node(hwloc_topology_t topology, const hwloc_obj& numa, const std::vector<int>& allowed) {
  NumaNode node{
      static_cast<int>(numa.os_index), cat("numa", numa.os_index), {}, numa.attr->numanode.local_memory};
  const bool has_cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) > 0;
  for_each_inside(topology, numa.cpuset, has_cores ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU,
                  [&](const hwloc_obj& core) {
                    for (int cpu = -1; (cpu = hwloc_bitmap_next(core.cpuset, cpu)) >= 0;) {
                      if (allowed.empty() || std::binary_search(allowed.begin(), allowed.end(), cpu))
                        return node.cpus.push_back(cpu);
                    }
                  });
  for (const hwloc_obj_type_t level : {HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE}) {
    if (node.cache_bytes > 0) break;
    for_each_inside(topology, numa.cpuset, level,
                    [&](const hwloc_obj& cache) { node.cache_bytes += cache.attr->cache.size; });
  }
  return node;
}

hwloc_const_nodeset_t nodeset(hwloc_topology_t topology, const NumaNode& node) {
  return hwloc_get_numanode_obj_by_os_index(topology, static_cast<unsigned>(node.id))->nodeset;
}

}  // namespace

Topology::Topology() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0)
    throw Refusal("hwloc cannot read this host's topology. Check the HWLOC_* variables.");
  hwloc_.reset(topology, hwloc_topology_destroy);
  is_described = hwloc_topology_is_thissystem(topology) == 0;
  const std::vector<int> allowed = is_described ? std::vector<int>() : allowed_cpus();
  for (hwloc_obj_t numa = nullptr;
       (numa = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, numa)) != nullptr;)
    nodes.push_back(describe_node(topology, *numa, allowed));

  const auto count = [&](hwloc_obj_type_t type) { return hwloc_get_nbobjs_by_type(topology, type); };
  hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
  const char* model = package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
  description = cat(model != nullptr ? cat(model, ", ") : "", "packages: ", count(HWLOC_OBJ_PACKAGE),
                    ", NUMA nodes: ", nodes.size(), ", cores: ", count(HWLOC_OBJ_CORE),
                    ", CPUs: ", count(HWLOC_OBJ_PU));
}

// Containers often forbid binding, which matters only where there is a choice.
bool Topology::place(void* data, std::size_t bytes, const NumaNode& node) const {
  return nodes.size() == 1 ||
         hwloc_set_area_membind(hwloc_.get(), data, bytes, nodeset(hwloc_.get(), node), HWLOC_MEMBIND_BIND,
                                HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_STRICT) == 0;
}

bool Topology::prefer(const NumaNode* node) const {
  hwloc_topology_t topology = hwloc_.get();
  return nodes.size() == 1 ||
         hwloc_set_membind(
             topology,
             node != nullptr ? nodeset(topology, *node) : hwloc_topology_get_topology_nodeset(topology),
             node != nullptr ? HWLOC_MEMBIND_BIND : HWLOC_MEMBIND_DEFAULT,
             HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_STRICT) == 0;
}

#else

Topology::Topology()
    : nodes(1), description(cat("CPUs: ", sysconf(_SC_NPROCESSORS_ONLN), " (built without hwloc)")) {
  nodes[0].cpus = allowed_cpus();
}
bool Topology::place(void* /*data*/, std::size_t /*bytes*/, const NumaNode& /*node*/) const { return true; }
bool Topology::prefer(const NumaNode* /*node*/) const { return true; }

#endif

}  // namespace perfloom::bench

// This host's NUMA nodes and the CPUs that this process may use. Without hwloc there is one node, "any".
#pragma once

#include <memory>
#include <string>
#include <vector>

struct hwloc_topology;

namespace perfloom::bench {

struct NumaNode {
  int id = -1;
  std::string name = "any";
  std::vector<int> cpus;        // one of each core; none on a node that has only memory
  std::size_t bytes = 0;        // 0 if unknown
  std::size_t cache_bytes = 0;  // of all its last-level caches
};

class Topology {
 public:
  Topology();

  std::vector<NumaNode> nodes;
  std::string description;
  // HWLOC_SYNTHETIC or HWLOC_XMLFILE describes another machine, on which nothing can be bound.
  bool is_described = false;

  // Where work on a node's memory runs.
  [[nodiscard]] const std::vector<int>& cpus_near(const NumaNode& node) const;
  [[nodiscard]] std::vector<int> all_cores() const;

  // False where the system refuses.
  bool place(void* data, std::size_t bytes, const NumaNode& node) const;
  // For what this thread allocates from now on; null for the default.
  [[nodiscard]] bool prefer(const NumaNode* node) const;
  void bind_thread(const std::vector<int>& cpus) const;

 private:
  std::shared_ptr<hwloc_topology> hwloc_;
};

// Of the calling thread.
std::vector<int> allowed_cpus();

}  // namespace perfloom::bench

#include "bench/harness/cluster.hpp"

#include <algorithm>
#include <map>

#include "bench/harness/system.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {

Cluster Cluster::of(Team& world) {
  Cluster cluster;
  std::map<std::string, std::size_t> nodes;
  for (const std::string& told : world.gather(cat(host_name(), '\n', joined(allowed_cpus(), " ")))) {
    std::istringstream lines(told);
    std::string host;
    std::getline(lines, host);
    const auto [found, is_new] = nodes.emplace(host, nodes.size());
    if (is_new) {
      cluster.hosts.push_back(host);
      cluster.node_ranks.emplace_back();
    }
    cluster.node_ranks[found->second].push_back(cluster.size());
    cluster.node_of.push_back(found->second);
    std::vector<int>& cpus = cluster.cpus.emplace_back();
    for (int cpu = 0; lines >> cpu;) cpus.push_back(cpu);
  }
  const std::vector<int>& local = cluster.node_ranks[cluster.node(world.rank)];
  cluster.local_size = static_cast<int>(local.size());
  cluster.local_rank = static_cast<int>(std::find(local.begin(), local.end(), world.rank) - local.begin());
  return cluster;
}

bool Cluster::oversubscribes(const std::vector<int>& ranks) const {
  std::map<std::size_t, std::map<std::vector<int>, std::size_t>> users;  // by node and set of CPUs
  for (std::size_t at = 0; at < (ranks.empty() ? cpus.size() : ranks.size()); ++at) {
    const std::size_t rank = ranks.empty() ? at : static_cast<std::size_t>(ranks[at]);
    ++users[node_of[rank]][cpus[rank]];
  }
  for (const auto& node : users) {
    for (const auto& outer : node.second) {
      std::size_t confined = 0;
      for (const auto& [inner, count] : node.second) {
        if (std::includes(outer.first.begin(), outer.first.end(), inner.begin(), inner.end()))
          confined += count;
      }
      if (confined > outer.first.size()) return true;
    }
  }
  return false;
}

int Cluster::own_core(int rank, std::vector<int> cores) const {
  const std::vector<int>& own = cpus[static_cast<std::size_t>(rank)];
  std::erase_if(cores, [&](int cpu) { return !std::binary_search(own.begin(), own.end(), cpu); });
  std::size_t sharers = 0;
  std::size_t earlier = 0;
  for (const int other : node_ranks[node(rank)]) {
    const std::vector<int>& theirs = cpus[static_cast<std::size_t>(other)];
    if (std::find_first_of(own.begin(), own.end(), theirs.begin(), theirs.end()) == own.end()) continue;
    if (theirs != own) return -1;
    ++sharers;
    earlier += other < rank ? 1 : 0;
  }
  return sharers > 1 && sharers <= cores.size() ? cores[earlier] : -1;
}

}  // namespace perfloom::bench

#include "model/region_tree.hpp"

#include "model/error.hpp"
#include "model/mpi_profile.hpp"

namespace perfloom {

NodeId RegionTree::child(NodeId parent, std::string_view name) {
  key_.assign(reinterpret_cast<const char*>(&parent), sizeof parent).append(name);
  if (const auto known = ids_.find(key_); known != ids_.end()) return known->second;
  if (nodes_[parent].depth == kMostDepth) throw Error("regions may nest at most {} deep", kMostDepth);
  ids_.emplace(key_, size());
  nodes_.push_back({parent, nodes_[parent].depth + 1, std::string(name)});
  return size() - 1;
}

std::string RegionTree::path(NodeId id) const {
  std::vector<std::string_view> names;
  for (; id != kTop; id = nodes_[id].parent) names.emplace_back(nodes_[id].name);
  if (names.size() > 1 && names.back() == kWholeRunName) names.pop_back();
  std::string joined;
  for (auto name = names.rbegin(); name != names.rend(); ++name)
    joined.append(name == names.rbegin() ? "" : "/").append(*name);
  return joined;
}

std::vector<NodeId> RegionTree::in_order() const {
  std::vector<std::vector<NodeId>> children(size());
  for (NodeId id = size() - 1; id > kTop; --id) children[nodes_[id].parent].push_back(id);
  std::vector<NodeId> ordered;
  for (std::vector<NodeId> stack = children[kTop]; !stack.empty();) {
    const NodeId id = ordered.emplace_back(stack.back());
    stack.pop_back();
    stack.insert(stack.end(), children[id].begin(), children[id].end());
  }
  return ordered;
}

}  // namespace perfloom

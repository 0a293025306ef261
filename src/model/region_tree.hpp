// The union of the region paths of many runs.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace perfloom {

using NodeId = std::uint32_t;

class RegionTree {
 public:
  static constexpr NodeId kTop = 0;  // above every root; a record without a path is here
  static constexpr std::uint32_t kMostDepth = 4096;

  struct Node {
    NodeId parent;  // always a smaller id
    std::uint32_t depth;
    std::string name;
  };

  // Adds it if it is new. Throws past kMostDepth.
  NodeId child(NodeId parent, std::string_view name);

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  // Names joined by '/'. An MPI profile's whole run is no part of its regions' paths.
  [[nodiscard]] std::string path(NodeId id) const;
  // Each parent before its children, and siblings in order of first appearance; without kTop.
  [[nodiscard]] std::vector<NodeId> in_order() const;

 private:
  std::vector<Node> nodes_{{kTop, 0, ""}};
  std::unordered_map<std::string, NodeId> ids_;  // by the parent's id and the name
  std::string key_;
};

}  // namespace perfloom

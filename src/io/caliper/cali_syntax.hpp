// The lines of a .cali file, as a checked graph of nodes and a list of records.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace perfloom::caliper {

// A place in CaliSyntax::nodes. The first twelve equal Caliper's implicit ids.
using NodeIndex = std::uint32_t;
constexpr NodeIndex kNoNode = UINT32_MAX;
constexpr NodeIndex kNameAttribute = 8;
constexpr NodeIndex kTypeAttribute = 9;
constexpr NodeIndex kPropertyAttribute = 10;

// Text is still escaped, and points into the file.
struct Node {
  std::string_view data;
  NodeIndex attribute;
  NodeIndex parent;
  std::uint32_t line;  // 0 if it is implicit
};

// Each list is separated by '='.
struct Record {
  std::string_view references;
  std::string_view attributes;
  std::optional<std::string_view> data;
  std::uint32_t line;
};

class CaliSyntax {
 public:
  // The parser reads this far past the text, where it must find zeros.
  static constexpr std::size_t kPadding = 32;

  // Throws an Error with line and cause. Afterwards no chain of parents is broken or endless, and each node's
  // attribute is one.
  void parse(std::string_view text);

  // Calls `visit` with each node of a record's list of ids.
  void for_each_node(std::string_view ids, std::uint32_t line, const auto& visit) const {
    for (const char* at = ids.data(); at < ids.data() + ids.size(); ++at) visit(next_node(at, ids, line));
  }

  std::vector<Node> nodes;
  std::vector<Record> records;
  std::optional<Record> globals;

 private:
  struct Forward {
    NodeIndex node;
    std::uint64_t id;
    bool is_parent;
  };

  void start();
  const char* parse_usual_node(const char* at);
  const char* parse_line(const char* at);
  void add_node(std::uint64_t id, std::uint64_t attribute, std::uint64_t parent, std::string_view data);
  void resolve_forward_references();
  void refuse_cycles() const;
  [[nodiscard]] NodeIndex find(std::uint64_t id) const;
  NodeIndex next_node(const char*& at, std::string_view ids, std::uint32_t line) const;

  std::uint32_t line_ = 0;
  std::vector<NodeIndex> by_small_id_;
  std::unordered_map<std::uint64_t, NodeIndex> by_large_id_;
  std::vector<Forward> forward_;
  bool redefines_implicit_ = false;
};

std::string unescaped(std::string_view text);

}  // namespace perfloom::caliper

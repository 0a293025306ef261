#include "io/caliper/cali_syntax.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom::caliper {
namespace {

constexpr std::uint64_t kSmallIds = 1 << 20;
constexpr std::uint64_t kNoId = UINT64_MAX;
constexpr NodeIndex kImplicitNodes = 12;

template <std::size_t kSize>
bool skip(const char*& at, const char (&word)[kSize]) {  // NOLINT(*-c-arrays)
  if (std::memcmp(at, word, kSize - 1) != 0) return false;
  at += kSize - 1;
  return true;
}

bool read_id(const char*& at, std::uint64_t& id) {
  constexpr int kMostDigits = 19;
  const char* end = at;
  std::uint64_t number = 0;
  for (; *end >= '0' && *end <= '9'; ++end) number = 10 * number + static_cast<std::uint64_t>(*end - '0');
  const auto digits = end - at;
  id = number;
  at = end;
  return digits > 0 && digits <= kMostDigits;
}

// The first unescaped comma, or control character other than a tab. Looks at sixteen bytes at a time.
const char* end_of_value(const char* at) {
  static_assert(std::endian::native == std::endian::little);
  using Bytes = unsigned char __attribute__((vector_size(16)));
  for (;;) {
    Bytes bytes;
    std::memcpy(&bytes, at, sizeof bytes);
    const auto found =
        std::bit_cast<std::array<std::uint64_t, 2>>((bytes == ',') | (bytes == '\\') | (bytes <= '\r'));
    if ((found[0] | found[1]) == 0) {
      at += sizeof bytes;
      continue;
    }
    at += (found[0] != 0 ? std::countr_zero(found[0]) : 64 + std::countr_zero(found[1])) / 8;
    if (*at == '\t') {
      ++at;
    } else if (*at == '\\' && static_cast<unsigned char>(at[1]) > '\r') {
      at += 2;
    } else {
      return at;
    }
  }
}

// Null unless the line ends here.
const char* next_line(const char* at) {
  if (*at == '\n') return at + 1;
  while (*at == '\r') ++at;
  return *at == '\n' ? at + 1 : nullptr;
}

enum Key : std::uint8_t { kKind, kReferences, kAttribute, kData, kId, kParent, kKeys };

std::optional<Key> read_key(const char*& at) {
  if (skip(at, "__rec")) return kKind;
  if (skip(at, "ref")) return kReferences;
  if (skip(at, "attr")) return kAttribute;
  if (skip(at, "data")) return kData;
  if (skip(at, "id")) return kId;
  if (skip(at, "parent")) return kParent;
  return std::nullopt;
}

}  // namespace

void CaliSyntax::start() {
  constexpr std::array<std::string_view, kImplicitNodes> kData{"usr",
                                                               "int",
                                                               "uint",
                                                               "string",
                                                               "addr",
                                                               "double",
                                                               "bool",
                                                               "type",
                                                               "cali.attribute.name",
                                                               "cali.attribute.type",
                                                               "cali.attribute.prop",
                                                               "ptr"};
  constexpr std::array<NodeIndex, 3> kTypes{3, 7, 1};
  nodes.clear();
  by_small_id_.clear();
  for (NodeIndex id = 0; id < kImplicitNodes; ++id) {
    const bool is_attribute = id >= kNameAttribute && id <= kPropertyAttribute;
    nodes.push_back({kData[id], is_attribute ? kNameAttribute : kTypeAttribute,
                     is_attribute ? kTypes[id - kNameAttribute] : kNoNode, 0});
    by_small_id_.push_back(id);
  }
  by_large_id_.clear();
  records.clear();
  globals.reset();
  forward_.clear();
  redefines_implicit_ = false;
  line_ = 0;
}

inline NodeIndex CaliSyntax::find(std::uint64_t id) const {
  if (id < by_small_id_.size()) return by_small_id_[id];
  const auto found = by_large_id_.find(id);
  return found != by_large_id_.end() ? found->second : kNoNode;
}

void CaliSyntax::add_node(std::uint64_t id, std::uint64_t attribute, std::uint64_t parent,
                          std::string_view data) {
  NodeIndex index = find(id);
  if (index != kNoNode && nodes[index].line > 0)
    throw Error("line {}: node {} is already defined on line {}. Two files may have been joined.", line_, id,
                nodes[index].line);
  const Node node{data, find(attribute), find(parent), line_};
  if (index != kNoNode) {
    nodes[index] = node;
    redefines_implicit_ = true;
  } else {
    index = static_cast<NodeIndex>(nodes.size());
    nodes.push_back(node);
    if (id < kSmallIds && id >= by_small_id_.size())
      by_small_id_.resize(std::min(2 * id + 512, kSmallIds), kNoNode);
    (id < kSmallIds ? by_small_id_[id] : by_large_id_[id]) = index;
  }
  if (node.attribute == kNoNode) forward_.push_back({index, attribute, false});
  if (parent != kNoId && node.parent == kNoNode) forward_.push_back({index, parent, true});
}

// Nine lines in ten are new nodes, with their keys in this order, that refer to earlier ones. Null for any
// other line.
[[gnu::flatten]] inline const char* CaliSyntax::parse_usual_node(const char* at) {
  std::uint64_t id = 0;
  std::uint64_t attribute = 0;
  if (!skip(at, "__rec=node,id=") || !read_id(at, id) || !skip(at, ",attr=") || !read_id(at, attribute) ||
      !skip(at, ",data="))
    return nullptr;
  const char* const data = at;
  const char* const data_end = at = end_of_value(at);
  std::uint64_t parent = 0;
  if (!skip(at, ",parent=") || !read_id(at, parent) || (at = next_line(at)) == nullptr) return nullptr;
  if (std::max({id, attribute, parent}) >= by_small_id_.size()) return nullptr;
  NodeIndex* const known = by_small_id_.data();
  if (known[id] != kNoNode || known[attribute] == kNoNode || known[parent] == kNoNode) return nullptr;
  known[id] = static_cast<NodeIndex>(nodes.size());
  nodes.emplace_back() = {{data, data_end}, known[attribute], known[parent], line_};
  return at;
}

const char* CaliSyntax::parse_line(const char* at) {
  std::array<std::optional<std::string_view>, kKeys> values;
  do {
    const char* start = at;
    const std::optional<Key> key = read_key(at);
    if (!key || !skip(at, "=")) {
      if (line_ == 1)
        throw Error("line 1 is no Caliper record, which starts with __rec=. This is not a .cali file.");
      throw Error("line {}: '{:.30}' is no field of a Caliper record", line_,
                  std::string_view(start, end_of_value(start)));
    }
    if (values[*key])
      throw Error("line {} has the field {} twice. Two lines may have been joined.", line_,
                  std::string_view(start, at - 1));
    values[*key] = std::string_view(at, end_of_value(at));
    at += values[*key]->size();
  } while (skip(at, ","));
  const char* next = next_line(at);
  if (next == nullptr)
    throw Error("line {} holds the byte {:#04x}, which cannot stand there", line_,
                static_cast<unsigned char>(*at));

  const auto id_of = [&](Key key, const char* name) {
    const std::string_view text = values[key].value_or("");
    const char* end = text.data();
    std::uint64_t id = 0;
    if (!read_id(end, id) || end != text.data() + text.size())
      throw Error("line {}: the node's {} is '{:.30}', not a number", line_, name, text);
    return id;
  };
  const bool is_record = !values[kId] && !values[kParent];
  const Record record{values[kReferences].value_or(""), values[kAttribute].value_or(""), values[kData],
                      line_};
  if (values[kKind] == "node" && !values[kReferences]) {
    const std::uint64_t id = id_of(kId, "id");
    add_node(id, id_of(kAttribute, "attr"), values[kParent] ? id_of(kParent, "parent") : kNoId,
             values[kData].value_or(""));
  } else if (values[kKind] == "ctx" && is_record) {
    records.push_back(record);
  } else if (values[kKind] == "globals" && is_record) {
    globals = record;
  } else {
    throw Error("line {} is no well-formed node, ctx or globals record", line_);
  }
  return next;
}

void CaliSyntax::resolve_forward_references() {
  for (const auto& [index, id, is_parent] : forward_) {
    Node& node = nodes[index];
    if (((is_parent ? node.parent : node.attribute) = find(id)) == kNoNode)
      throw Error("line {} refers to node {}, which the file does not define", node.line, id);
  }
  // Otherwise every parent came before its child.
  if (!forward_.empty() || redefines_implicit_) refuse_cycles();
  for (const Node& node : nodes) {
    if (nodes[node.attribute].attribute != kNameAttribute)
      throw Error("line {}: the node's attr is no attribute",
                  node.line > 0 ? node.line : nodes[node.attribute].line);
  }
}

void CaliSyntax::refuse_cycles() const {
  std::vector<NodeIndex> reached_from(nodes.size(), kNoNode);
  for (NodeIndex start = 0; start < nodes.size(); ++start) {
    NodeIndex at = start;
    for (; at != kNoNode && reached_from[at] == kNoNode; at = nodes[at].parent) reached_from[at] = start;
    if (at != kNoNode && reached_from[at] == start)
      throw Error("line {}: the node is its own ancestor", nodes[at].line);
  }
}

void CaliSyntax::parse(std::string_view text) {
  start();
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::size_t last = text.find_last_not_of(" \t\r\n");
  if (last == std::string_view::npos) throw Error("the file is empty");
  const char* const end = text.data() + (text.find_last_of('\n') + 1);
  for (const char* at = text.data(); at < end;) {
    if (++line_ % 4096 == 0) stop_if_cancelled();
    const char* next = globals ? nullptr : parse_usual_node(at);
    if (next == nullptr && *at != '_') next = next_line(at + std::strspn(at, " \t"));
    if (next == nullptr && globals)
      throw Error("line {} follows the globals record, which ends a file. Two files may have been joined.",
                  line_);
    at = next != nullptr ? next : parse_line(at);
  }
  if (text.data() + last >= end) throw Error("line {} has no end, so the file was cut short", line_ + 1);
  resolve_forward_references();
  const bool is_early_kind = nodes[0].line > 0 && nodes[kNameAttribute].line > 0;
  if (!globals && !is_early_kind)
    throw Error("it ends at line {} without a globals record, so it was cut short", line_);
}

NodeIndex CaliSyntax::next_node(const char*& at, std::string_view ids, std::uint32_t line) const {
  std::uint64_t id = 0;
  const char* const end = ids.data() + ids.size();
  if (!read_id(at, id) || (at < end && (*at != '=' || at + 1 == end)))
    throw Error("line {}: '{:.60}' is no list of ids", line, ids);
  const NodeIndex index = find(id);
  if (index == kNoNode) throw Error("line {} refers to node {}, which the file does not define", line, id);
  return index;
}

std::string unescaped(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t at = 0; (at = text.find('\\')) < text.size() - 1 && !text.empty();
       text.remove_prefix(at + 2))
    plain.append(text.substr(0, at)).push_back(text[at + 1] == 'n' ? '\n' : text[at + 1]);
  return plain.append(text);
}

}  // namespace perfloom::caliper

#include "io/caliper/cali_reader.hpp"

#include <fast_float/fast_float.h>

#include <charconv>
#include <cstring>
#include <utility>

#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom::caliper {
namespace {

constexpr std::uint64_t kHidden = 128;
constexpr std::uint64_t kNested = 256;
constexpr std::uint64_t kAggregatable = 2048;
constexpr std::string_view kCallPath = "source.function#callpath.address";

[[noreturn]] void refuse_value(std::string_view text, std::string_view attribute, std::uint32_t line) {
  throw Error("line {}: the value '{:.40}' of {} is no number", line, text, attribute);
}

[[noreturn]] void refuse_depth(std::uint32_t line) {
  throw Error("line {}: regions may nest at most {} deep", line, RegionTree::kMostDepth);
}

// Where an item of a list ends.
const char* end_of_item(const char* at, const char* end) {
  while (at < end && *at != '=') at += *at == '\\' ? 2 : 1;
  return std::min(at, end);
}

double read_number(std::string_view text, std::string_view attribute, std::uint32_t line) {
  double number = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) refuse_value(text, attribute, line);
  return number;
}

// Past 2^53 a double would lose a count's last digits.
[[gnu::noinline]] Slot large_count(std::string_view text, Measurements& data) {
  return data.whole(std::strtold(std::string(text).c_str(), nullptr));
}

inline Slot number_slot(double number, std::string_view text, bool is_whole, Measurements& data) {
  return !is_whole || std::abs(number) < 0x1p53 ? Slot(number) : large_count(text, data);
}

// Most values are small counts, which many Calipers print with six zeros after the point.
[[gnu::flatten]] inline const char* parse_number(const char* at, const char* end, double& number) {
  constexpr int kExactDigits = 15;
  const char* after = at;
  std::uint64_t count = 0;
  for (; *after >= '0' && *after <= '9'; ++after)
    count = 10 * count + static_cast<std::uint64_t>(*after - '0');
  const bool is_count = after > at && after - at <= kExactDigits;
  if (std::memcmp(after, ".000000=", 8) == 0) after += 7;
  if (!is_count || *after != '=') return fast_float::from_chars(at, end, number).ptr;
  number = static_cast<double>(static_cast<std::int64_t>(count));
  return after;
}

Rank rank_of(double number, std::uint32_t line) {
  if (!(number >= 0 && number < INT32_MAX) || number != std::trunc(number))
    throw Error("line {}: {} is no rank", line, number);
  return static_cast<Rank>(number);
}

}  // namespace

inline CaliReader::Definition& CaliReader::definition(NodeIndex attribute) {
  const std::uint32_t index = memos_[attribute].definition;
  return index != kNone ? definitions_[index] : define(attribute);
}

[[gnu::noinline]] CaliReader::Definition& CaliReader::define(NodeIndex attribute) {
  constexpr int kMostProperties = 64;
  const std::vector<Node>& nodes = file_.nodes;
  memos_[attribute].definition = static_cast<std::uint32_t>(definitions_.size());
  Definition& found = definitions_.emplace_back();
  found.name = nodes[attribute].data;
  found.is_rank = found.name == kRankAttribute;
  bool has_properties = false;
  int count = 0;
  for (NodeIndex at = nodes[attribute].parent; at != kNoNode; at = nodes[at].parent) {
    const Node& node = nodes[at];
    const std::string_view key = nodes[node.attribute].data;
    if (++count > kMostProperties)
      throw Error("line {}: an attribute may have at most {} properties", nodes[attribute].line,
                  kMostProperties);
    if (node.attribute == kPropertyAttribute && !std::exchange(has_properties, true)) {
      const char* end = node.data.data() + node.data.size();
      if (std::from_chars(node.data.data(), end, found.properties).ptr != end)
        refuse_value(node.data, key, node.line);
    } else if (node.attribute == kTypeAttribute) {
      found.is_whole = node.data == "int" || node.data == "uint";
      found.is_number = found.is_whole || node.data == "double";
    } else if (key == "attribute.alias" && found.alias.empty()) {
      found.alias = node.data;
    } else if ((key == "attribute.unit" || key == "time.unit") && found.unit.empty()) {
      found.unit = node.data;
    } else if (key == "class.aggregatable" && node.data == "true") {
      found.properties |= kAggregatable;
    }
  }
  limits::kName.require(std::max({found.name.size(), found.alias.size(), found.unit.size()}),
                        nodes[attribute].line);
  if (definitions_.size() > limits::kNames)
    throw Error("line {}: a run may have at most {} attributes", nodes[attribute].line, limits::kNames);
  return found;
}

void CaliReader::give_column(NodeIndex attribute, bool is_immediate) {
  Definition& found = definition(attribute);
  has_nested_ |= (found.properties & kNested) != 0;
  const bool is_wanted = grain_ == Grain::kRecord || (is_immediate && found.is_number && !found.is_rank);
  if (found.column != kNone || (found.properties & kHidden) != 0 || !is_wanted) return;
  found.column = static_cast<std::uint32_t>(columns_.size());
  columns_.push_back(memos_[attribute].definition);
}

const std::vector<NodeIndex>& CaliReader::attributes_of(const Record& record) {
  if (record.attributes == listed_) return list_;
  list_.clear();
  listed_ = {};
  file_.for_each_node(record.attributes, record.line, [&](NodeIndex node) {
    if (file_.nodes[node].attribute != kNameAttribute)
      throw Error("line {}: attr lists a node that is no attribute", record.line);
    list_.push_back(node);
  });
  listed_ = record.attributes;
  return list_;
}

void CaliReader::choose_columns() {
  for (const Record& record : file_.records) {
    file_.for_each_node(record.references, record.line, [&](NodeIndex at) {
      for (; at != kNoNode && !std::exchange(memos_[at].is_visited, true); at = file_.nodes[at].parent)
        give_column(file_.nodes[at].attribute, false);
    });
    if (record.attributes == listed_) continue;
    for (const NodeIndex attribute : attributes_of(record)) give_column(attribute, true);
  }
}

// A sampled profile has no annotations, and its call path serves instead.
bool CaliReader::is_in_path(const Definition& attribute) const {
  return has_nested_ ? (attribute.properties & kNested) != 0 : attribute.name == kCallPath;
}

const CaliReader::Memo& CaliReader::context_of(NodeIndex node) {
  chain_.clear();
  NodeIndex known = node;
  for (; known != kNoNode && memos_[known].region == kNone; known = file_.nodes[known].parent)
    chain_.push_back(known);
  NodeId region = known == kNoNode ? RegionTree::kTop : memos_[known].region;
  Rank rank = known == kNoNode ? kAnyRank : memos_[known].rank;
  std::uint32_t path_bytes = known == kNoNode ? 0 : memos_[known].path_bytes;
  for (auto at = chain_.rbegin(); at != chain_.rend(); ++at) {
    const Node& link = file_.nodes[*at];
    const Definition& attribute = definition(link.attribute);
    if (is_in_path(attribute)) {
      if (ensemble_.tree[region].depth == RegionTree::kMostDepth) refuse_depth(link.line);
      path_bytes += static_cast<std::uint32_t>(link.data.size() + 1);
      expansion_.add(path_bytes, "line", link.line);
      region = link.data.find('\\') == std::string_view::npos
                   ? ensemble_.tree.child(region, link.data)
                   : ensemble_.tree.child(region, unescaped(link.data));
    }
    if (attribute.is_rank) rank = rank_of(read_number(link.data, attribute.name, link.line), link.line);
    memos_[*at].region = region;
    memos_[*at].rank = rank;
    memos_[*at].path_bytes = path_bytes;
  }
  return memos_[node];
}

// Calls `visit` with the definition, the text and, unless it is empty or no number, the value.
void CaliReader::for_each_value(const Record& record, const auto& visit) {
  const std::vector<NodeIndex>& attributes = attributes_of(record);
  const std::string_view data = record.data.value_or("");
  const char* at = data.data();
  const char* const end = at + data.size();
  std::size_t count = 0;
  for (; count < attributes.size() && record.data && at <= end; ++count, ++at) {
    const Definition& attribute = definition(attributes[count]);
    const char* const start = at;
    double number = 0;
    const bool has_number = attribute.is_number && at < end && *at != '=';
    at = has_number ? parse_number(at, end, number) : end_of_item(at, end);
    if (has_number && at < end && *at != '=')
      refuse_value({start, end_of_item(at, end)}, attribute.name, record.line);
    visit(attribute, std::string_view(start, at), has_number ? &number : nullptr);
  }
  if (count < attributes.size() || (count == 0 ? !data.empty() : at <= end))
    throw Error("line {} lists {} attributes, but {} values", record.line, attributes.size(),
                count < attributes.size() ? "fewer" : "more");
}

// Text that is repeated along a chain is a path; of a repeated number, the last holds.
void CaliReader::read_references(const Record& record, Measurements& data) {
  constexpr std::size_t kMostLinks = 4 * std::size_t{RegionTree::kMostDepth};
  const std::size_t row = data.rows.size() - 1;
  chain_.clear();
  file_.for_each_node(record.references, record.line, [&](NodeIndex at) {
    const auto start = static_cast<std::ptrdiff_t>(chain_.size());
    for (; at != kNoNode && chain_.size() <= kMostLinks; at = file_.nodes[at].parent) chain_.push_back(at);
    std::reverse(chain_.begin() + start, chain_.end());
  });
  if (chain_.size() > kMostLinks)
    throw Error("line {}: a record may refer to at most {} nodes", record.line, kMostLinks);
  for (const NodeIndex index : chain_) {
    const Node& node = file_.nodes[index];
    const Definition& attribute = definition(node.attribute);
    expansion_.add(node.data.size() + sizeof(Slot), "line", record.line);
    if (attribute.column == kNone || node.data.empty()) continue;
    Slot& slot = data.at(row, attribute.column);
    if (attribute.is_number) {
      slot =
          number_slot(read_number(node.data, attribute.name, node.line), node.data, attribute.is_whole, data);
    } else if (slot.is_boxed()) {
      std::get<std::string>(data.boxed[slot.box()]).append("/").append(unescaped(node.data));
    } else {
      slot = data.box(unescaped(node.data));
    }
  }
}

// Regions of the process and of the thread come as two chains. `path_bytes` is the length of both.
void CaliReader::append_chain(NodeId chain, std::size_t path_bytes, RowKey& key, std::uint32_t line) {
  RegionTree& tree = ensemble_.tree;
  const NodeId known = tree.size();
  std::vector<NodeId> below;
  for (NodeId at = chain; at != RegionTree::kTop; at = tree[at].parent) below.push_back(at);
  if (tree[key.region].depth + below.size() > RegionTree::kMostDepth) refuse_depth(line);
  for (auto at = below.rbegin(); at != below.rend(); ++at)
    key.region = tree.child(key.region, std::string(tree[*at].name));
  expansion_.add((tree.size() - known + 1) * path_bytes + sizeof(RowKey) * below.size(), "line", line);
}

void CaliReader::read_record(const Record& record, Measurements& data) {
  RowKey& key = data.rows.emplace_back(RowKey{RegionTree::kTop, kAnyRank});
  std::size_t path_bytes = 0;
  file_.for_each_node(record.references, record.line, [&](NodeIndex node) {
    const Memo& context = context_of(node);
    if (context.rank != kAnyRank) key.rank = context.rank;
    path_bytes += context.path_bytes;
    if (key.region == RegionTree::kTop) return void(key.region = context.region);
    if (context.region != RegionTree::kTop) append_chain(context.region, path_bytes, key, record.line);
  });
  if (grain_ == Grain::kRecord) read_references(record, data);
  Slot* const slots = data.slots.data() + (data.rows.size() - 1) * data.width;
  for_each_value(record, [&](const Definition& attribute, std::string_view text, const double* number) {
    if (attribute.is_rank && !text.empty())
      key.rank = rank_of(read_number(text, attribute.name, record.line), record.line);
    if (attribute.column == kNone || text.empty()) return;
    slots[attribute.column] =
        number != nullptr ? number_slot(*number, text, attribute.is_whole, data) : data.box(unescaped(text));
  });
  expansion_.add(Combiner::bytes_above(key, ensemble_.tree, data.width), "line", record.line);
}

const Setting* CaliReader::setting(std::size_t place, const Definition& attribute, std::string_view text,
                                   std::uint32_t line) {
  if (place == known_settings_.size()) known_settings_.emplace_back();
  KnownSetting& known = known_settings_[place];
  if (known.setting != nullptr && known.text == text && known.name == attribute.name &&
      known.is_number == attribute.is_number)
    return known.setting;
  Value value = setting_value(attribute.name, unescaped(text));
  // A count past the range of int64 stays text, with all its digits.
  if (attribute.is_number && !text.empty() && std::holds_alternative<std::string>(value)) {
    const double number = read_number(text, attribute.name, line);
    if (!attribute.is_whole || std::abs(number) < 0x1p53) value = number;
  }
  known.name = attribute.name;
  known.text = text;
  known.is_number = attribute.is_number;
  return known.setting = ensemble_.add_setting(unescaped(attribute.name), std::move(value));
}

std::vector<const Setting*> CaliReader::read_globals() {
  std::vector<const Setting*> settings;
  if (!file_.globals) return settings;
  settings.reserve(known_settings_.size() + 4);
  const Record& globals = *file_.globals;
  const auto add = [&](const Definition& attribute, std::string_view text, std::uint32_t line) {
    if ((attribute.properties & kHidden) == 0)
      settings.push_back(setting(settings.size(), attribute, text, line));
  };
  for (Memo& memo : memos_) memo.is_visited = false;
  file_.for_each_node(globals.references, globals.line, [&](NodeIndex at) {
    chain_.clear();
    for (; at != kNoNode && !std::exchange(memos_[at].is_visited, true); at = file_.nodes[at].parent)
      chain_.push_back(at);
    for (auto link = chain_.rbegin(); link != chain_.rend(); ++link) {
      const Node& node = file_.nodes[*link];
      add(definition(node.attribute), node.data, node.line);
    }
  });
  for_each_value(globals, [&](const Definition& attribute, std::string_view text, const double* /*number*/) {
    add(attribute, text, globals.line);
  });
  return settings;
}

const Combiner& CaliReader::combiner() {
  signature_.clear();
  for (const std::uint32_t index : columns_) {
    const Definition& column = definitions_[index];
    for (const std::string_view part : {column.name, column.alias, column.unit})
      signature_.append(part).push_back('\n');
    signature_.push_back(
        static_cast<char>((column.is_whole ? 1 : 0) + ((column.properties & kAggregatable) != 0 ? 2 : 0)));
  }
  if (const auto known = combiners_.find(signature_); known != combiners_.end()) return known->second;
  std::vector<Attribute> attributes;
  for (const std::uint32_t index : columns_) {
    const Definition& column = definitions_[index];
    attributes.push_back({unescaped(column.name), unescaped(column.alias), unescaped(column.unit),
                          column.is_whole, (column.properties & kAggregatable) != 0});
  }
  return combiners_.try_emplace(signature_, attributes, grain_, ensemble_).first->second;
}

void CaliReader::read(std::string path, std::string_view text) {
  file_.parse(text);
  expansion_ = limits::Expansion(text.size());
  memos_.assign(file_.nodes.size(), {});
  definitions_.clear();
  columns_.clear();
  has_nested_ = false;
  listed_ = {};
  list_.clear();
  choose_columns();

  Measurements data;
  data.width = columns_.size() + Combiner::added_columns(grain_);
  Combiner::require_dense(file_.records.size(), data.width, text.size());
  data.rows.reserve(file_.records.size());
  data.slots.resize(file_.records.size() * data.width);
  for (const Record& record : file_.records) {
    stop_if_cancelled();
    read_record(record, data);
  }
  std::vector<const Setting*> settings = read_globals();
  combiner().add_run(std::move(path), std::move(settings), std::move(data));
}

}  // namespace perfloom::caliper

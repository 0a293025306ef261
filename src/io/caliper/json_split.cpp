#include "io/caliper/json_split.hpp"

#include <nlohmann/json.hpp>

#include "io/caliper/combine.hpp"
#include "io/limits.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "numerics/parallel.hpp"

namespace perfloom::caliper {
namespace {

using Json = nlohmann::json;

// Caliper prints nan and inf bare, which JSON does not allow.
std::string with_quoted_nans(std::string_view text) {
  std::string json;
  json.reserve(text.size());
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (!is_in_string && (c == 'n' || c == 'i') &&
        (text.substr(at, 3) == "nan" || text.substr(at, 3) == "inf")) {
      const bool is_negative = json.ends_with('-');
      json.resize(json.size() - (is_negative ? 1 : 0));
      json += fmt::format("\"{}{}\"", is_negative ? "-" : "", text.substr(at, 3));
      at += 2;
      continue;
    }
    json += c;
    if (c == '\\' && at + 1 < text.size()) json += text[++at];
    if (c == '"') is_in_string = !is_in_string;
  }
  return json;
}

const Json& list_named(const Json& file, const char* key) {
  if (!file.contains(key) || !file[key].is_array())
    throw Error("it has no list \"{}\", which Caliper's json-split has", key);
  return file[key];
}

std::string text_at(const Json& object, const char* key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

// The labels of the columns that hold no values form a tree of their own.
class Labels {
 public:
  Labels(const Json& nodes, limits::Expansion& expansion) {
    std::vector<std::size_t> path_bytes;
    for (const Json& node : nodes) {
      if (!node.contains("label") || node["label"].is_structured())
        throw Error("nodes[{}] has no label", ids_.size());
      const bool has_parent = node.contains("parent");
      if (has_parent &&
          (!node["parent"].is_number_unsigned() || node["parent"].get<std::size_t>() >= ids_.size()))
        throw Error("the parent of nodes[{}] is no earlier node", ids_.size());
      const std::string label =
          node["label"].is_string() ? node["label"].get<std::string>() : node["label"].dump();
      const std::size_t parent = has_parent ? node["parent"].get<std::size_t>() : 0;
      path_bytes.push_back((has_parent ? path_bytes[parent] : 0) + label.size() + 1);
      expansion.add(path_bytes.back(), "node", ids_.size());
      ids_.push_back(tree_.child(has_parent ? ids_[parent] : RegionTree::kTop, label));
    }
    regions_.resize(tree_.size(), RegionTree::kTop);
  }

  [[nodiscard]] NodeId node(const Json& cell, std::size_t row) const {
    if (!cell.is_number_unsigned() || cell.get<std::size_t>() >= ids_.size())
      throw Error("data[{}] refers to a node that the file does not define", row);
    return ids_[cell.get<std::size_t>()];
  }
  [[nodiscard]] std::string path(NodeId node) const { return tree_.path(node); }
  NodeId region(NodeId node, RegionTree& regions) {
    if (node != RegionTree::kTop && regions_[node] == RegionTree::kTop)
      regions_[node] = regions.child(region(tree_[node].parent, regions), tree_[node].name);
    return regions_[node];
  }

 private:
  RegionTree tree_;
  std::vector<NodeId> ids_;
  std::vector<NodeId> regions_;
};

std::optional<double> special_number(const Json& cell) {
  if (cell == "nan" || cell == "-nan") return NAN;
  if (cell == "inf" || cell == "-inf") return cell == "inf" ? HUGE_VAL : -HUGE_VAL;
  return std::nullopt;
}

Slot value_slot(const Json& cell, Measurements& data) {
  if (cell.is_number_unsigned()) return data.whole(cell.get<std::uint64_t>());
  if (cell.is_number_integer()) return data.whole(cell.get<std::int64_t>());
  if (cell.is_number()) return Slot(cell.get<double>());
  if (const auto special = special_number(cell)) return Slot(*special);
  return data.box(cell.is_string() ? cell.get<std::string>() : cell.dump());
}

struct Column {
  Attribute attribute;
  bool is_value = false;
  bool has_numbers = false;
  std::optional<std::size_t> text_row{};
};

std::vector<Column> read_columns(const Json& file) {
  const Json& names = list_named(file, "columns");
  const Json& metadata = list_named(file, "column_metadata");
  if (names.size() != metadata.size())
    throw Error("it has {} columns, but metadata for {}", names.size(), metadata.size());
  limits::require_count(names.size(), limits::kNames, "attributes");
  std::vector<Column> columns;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (!names[at].is_string() || !metadata[at].contains("is_value"))
      throw Error("columns[{}] lacks its name or is_value", at);
    columns.push_back({{names[at].get<std::string>(), text_at(metadata[at], "attribute.alias"),
                        text_at(metadata[at], "attribute.unit"), true},
                       metadata[at]["is_value"] == true});
    const Attribute& added = columns.back().attribute;
    limits::kName.require(std::max({added.name.size(), added.alias.size(), added.unit.size()}));
  }
  const Json& rows = list_named(file, "data");
  for (std::size_t row = 0; row < rows.size(); ++row) {
    stop_if_cancelled();
    if (!rows[row].is_array() || rows[row].size() != columns.size())
      throw Error("data[{}] is no list of {} cells", row, columns.size());
    for (std::size_t at = 0; at < columns.size(); ++at) {
      const Json& cell = rows[row][at];
      Column& column = columns[at];
      if (cell.is_structured())
        throw Error("data[{}] holds a list where {} should be", row, column.attribute.name);
      if (cell.is_number_float()) column.attribute.is_whole = false;
      if (cell.is_number() || special_number(cell)) {
        column.has_numbers = true;
      } else if (!cell.is_null() && cell != "") {
        column.text_row = row;
      }
      if (column.has_numbers && column.text_row)
        throw Error("data[{}]: the value of {} is no number", *column.text_row, column.attribute.name);
    }
  }
  return columns;
}

std::vector<const Setting*> read_globals(const Json& file, RegionEnsemble& ensemble) {
  std::vector<const Setting*> settings;
  for (const auto& [key, value] : file.items()) {
    if (value.is_structured() || value.is_null()) continue;
    settings.push_back(ensemble.add_setting(
        key, value.is_number_float()
                 ? Value(value.get<double>())
                 : setting_value(key, value.is_string() ? value.get<std::string>() : value.dump())));
  }
  return settings;
}

Json parse(std::string_view text) {
  limits::require_shallow_json(text);
  try {
    return Json::parse(with_quoted_nans(text));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Error("it is not whole JSON: {:.200}", message.substr(message.find(']') + 2));
  }
}

}  // namespace

bool is_json_split(std::string_view opening) {
  if (opening.starts_with("\xEF\xBB\xBF")) opening.remove_prefix(3);
  opening = trimmed(opening);
  if (!opening.starts_with('{')) return false;
  if (opening.find("\"column_metadata\"") != std::string_view::npos) return true;
  // Caliper writes the rows first.
  for (const std::string_view token : {"{", "\"data\"", ":", "[", "["}) {
    if (!opening.starts_with(token)) return false;
    opening = trimmed(opening.substr(token.size()));
  }
  return true;
}

void read_json_split(std::string path, std::string_view text, Grain grain, RegionEnsemble& ensemble) {
  const Json file = parse(text);
  const std::vector<Column> columns = read_columns(file);
  limits::Expansion expansion(text.size());
  Labels labels(list_named(file, "nodes"), expansion);
  const auto label = [&](const Json& cell, std::size_t row) {
    std::string labelled = labels.path(labels.node(cell, row));
    expansion.add(labelled.size(), "row", row);
    return labelled;
  };
  const auto find = [&](std::string_view name) {
    return static_cast<std::size_t>(
        std::find_if(columns.begin(), columns.end(),
                     [&](const Column& column) { return column.attribute.name == name; }) -
        columns.begin());
  };
  const std::size_t rank_column = find(kRankAttribute);
  std::size_t path_column = columns.size();
  for (const char* name : {"annotation", "function", "region", "source.function#callpath.address", "path"}) {
    if (find(name) < columns.size() && !columns[find(name)].is_value) path_column = find(name);
  }

  std::vector<std::size_t> kept;
  std::vector<Attribute> attributes;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const bool is_metric = columns[at].is_value && !columns[at].text_row && at != rank_column;
    if (grain == Grain::kRecord ? columns[at].attribute.name == "path" : !is_metric) continue;
    kept.push_back(at);
    attributes.push_back(columns[at].attribute);
  }
  Measurements data;
  data.width = kept.size() + Combiner::added_columns(grain);
  for (const Json& cells : file["data"]) {
    stop_if_cancelled();
    const std::size_t row = data.rows.size();
    RowKey key{RegionTree::kTop, kAnyRank};
    if (path_column < columns.size() && !cells[path_column].is_null())
      key.region = labels.region(labels.node(cells[path_column], row), ensemble.tree);
    if (rank_column < columns.size() && !cells[rank_column].is_null()) {
      const Json& cell = cells[rank_column];
      const Value rank = number_or_text(columns[rank_column].is_value ? cell.dump() : label(cell, row));
      const auto* whole = std::get_if<std::int64_t>(&rank);
      if (whole == nullptr || *whole < 0 || *whole >= INT32_MAX)
        throw Error("data[{}]: {:.40} is no rank", row, cell.dump());
      key.rank = static_cast<Rank>(*whole);
    }
    expansion.add(Combiner::bytes_above(key, ensemble.tree, data.width), "row", row);
    data.rows.push_back(key);
    for (const std::size_t at : kept) {
      const Json& cell = cells[at];
      if (cell.is_null() || cell == "") {
        data.slots.emplace_back();
      } else {
        data.slots.push_back(columns[at].is_value ? value_slot(cell, data) : data.box(label(cell, row)));
      }
    }
    data.slots.resize(data.rows.size() * data.width);
  }
  Combiner(attributes, grain, ensemble)
      .add_run(std::move(path), read_globals(file, ensemble), std::move(data));
}

}  // namespace perfloom::caliper

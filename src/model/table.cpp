#include "model/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <compare>
#include <numeric>

#include "model/error.hpp"
#include "model/names.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace {

using Test = bool (*)(std::partial_ordering);

Test parse_operator(std::string_view symbol) {
  if (symbol == "=" || symbol == "==") return std::is_eq;
  if (symbol == "!=") return std::is_neq;
  if (symbol == "<") return std::is_lt;
  if (symbol == "<=") return std::is_lteq;
  if (symbol == ">") return std::is_gt;
  if (symbol == ">=") return std::is_gteq;
  return nullptr;
}

// Truth values match in any letter case, and whole numbers that came as text keep their order.
std::partial_ordering text_order(std::string_view text, std::string_view wanted, bool orders) {
  if ((text == "true" || text == "false") && lower_case(std::string(wanted)) == text)
    return std::partial_ordering::equivalent;
  if (orders && !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos) {
    if (const auto limit = parse_scaled(wanted), number = parse_scaled(text); limit && number)
      return *number <=> *limit;
  }
  return text <=> wanted;
}

}  // namespace

Table::Table(std::vector<Field> fields, std::vector<Row> rows, Place place)
    : fields_(std::move(fields)), rows_(std::move(rows)), place_(std::move(place)) {
  std::copy_if(fields_.begin(), fields_.end(), std::back_inserter(shown_),
               [](const Field& field) { return field.by_default; });
}

const Table::Field* Table::find(std::string_view name) const {
  for (const Field& field : fields_) {
    if (trimmed(field.name) == trimmed(name)) return &field;
  }
  // A spreadsheet may have changed the case of a header.
  const std::string lowered = lower_case(std::string(trimmed(name)));
  const auto differs_in_case = [&](const Field& field) { return lower_case(field.name) == lowered; };
  if (std::count_if(fields_.begin(), fields_.end(), differs_in_case) != 1) return nullptr;
  return &*std::find_if(fields_.begin(), fields_.end(), differs_in_case);
}

const Table::Field& Table::field(std::string_view name) const {
  if (const Field* found = find(name)) return *found;
  std::vector<std::string> names;
  names.reserve(fields_.size());
  for (const Field& field : fields_) names.push_back(field.name);
  throw Error("this view has no column '{}'. {}", name, suggest_names(name, names));
}

void Table::add(Field field) {
  if (std::any_of(fields_.begin(), fields_.end(), [&](const Field& own) { return own.name == field.name; }))
    return;
  if (field.by_default) shown_.push_back(field);
  fields_.push_back(std::move(field));
}

void Table::keep_where(std::string_view condition) {
  constexpr std::string_view kOperatorCharacters = "=!<>";
  const std::size_t begin = std::min(condition.find_first_of(kOperatorCharacters), condition.size());
  const std::size_t end = std::min(condition.find_first_not_of(kOperatorCharacters, begin), condition.size());
  const Test passes = parse_operator(condition.substr(begin, end - begin));
  if (passes == nullptr) {
    throw Error("--where '{}' is not COLUMN OP VALUE, with OP one of = != < <= > >=", condition);
  }
  const Field& tested = field(trimmed(condition.substr(0, begin)));
  const std::string_view wanted = trimmed(condition.substr(end));
  const std::optional<long double> wanted_number = parse_scaled(wanted);

  const bool orders = condition[begin] == '<' || condition[begin] == '>';
  bool has_numbers = false;
  bool has_text = false;
  const auto order = [&](const Cell& cell) -> std::partial_ordering {
    if (const auto* text = std::get_if<std::string_view>(&cell)) {
      has_text = true;
      return text_order(*text, wanted, orders);
    }
    const auto number = exact_number(cell);
    if (!number || wanted.empty()) {
      return !number && wanted.empty() ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
    }
    has_numbers = true;
    return wanted_number ? *number <=> *wanted_number : std::partial_ordering::unordered;
  };
  keep_if([&](Row row) { return passes(order(tested.cell(row))); });
  if (has_numbers && !has_text && !wanted_number)
    throw Error("--where '{}': {} holds numbers, and '{}' is none", condition, tested.name, wanted);
}

void Table::keep_if(const std::function<bool(Row)>& is_wanted) {
  std::erase_if(rows_, [&](Row row) { return !is_wanted(row); });
}

std::vector<std::vector<Table::Row>> Table::split(const std::function<std::string(Row)>& key_of) const {
  std::unordered_map<std::string, std::size_t> places;
  std::vector<std::vector<Row>> groups;
  for (const Row row : rows_) {
    const auto [place, is_new] = places.try_emplace(key_of(row), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(row);
  }
  return groups;
}

void Table::sort_by(const std::vector<std::string>& keys) {
  constexpr std::string_view kDescending = ":desc";
  // One stable pass a key, the least significant first, so that each cell is fetched once.
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    const bool descending = key->ends_with(kDescending);
    const Field& sorted =
        field(std::string_view(*key).substr(0, key->size() - (descending ? kDescending.size() : 0)));
    std::vector<std::pair<Cell, Row>> keyed;
    keyed.reserve(rows_.size());
    for (const Row row : rows_) keyed.emplace_back(sorted.cell(row), row);
    std::stable_sort(keyed.begin(), keyed.end(), [&](const auto& left, const auto& right) {
      return std::is_lt(sort_order(left.first, right.first, descending));
    });
    std::transform(keyed.begin(), keyed.end(), rows_.begin(), [](const auto& pair) { return pair.second; });
  }
}

void Table::show_only(const std::vector<std::string>& names) {
  shown_.clear();
  for (const std::string& name : names) shown_.push_back(field(name));
}

}  // namespace perfloom

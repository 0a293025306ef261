#include "model/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <compare>
#include <numeric>

#include "model/error.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace {

bool is_missing(const Cell& cell) { return std::holds_alternative<std::monostate>(cell); }

// Wide enough to compare 64-bit counts exactly.
std::optional<long double> as_number(const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return static_cast<long double>(*whole);
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  return std::nullopt;
}

// Takes K, M and G as powers of 1024.
template <class Number>
std::optional<long double> parse_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view suffix = text.substr(static_cast<std::size_t>(end - text.data()));
  const std::size_t power = suffix.empty() ? 0 : std::string_view(" KMG").find(suffix);
  if (error != std::errc() || suffix.size() > 1 || power == std::string_view::npos) return std::nullopt;
  return std::ldexp(static_cast<long double>(number), 10 * static_cast<int>(power));
}

std::optional<long double> parse_number(std::string_view text) {
  const auto whole = parse_as<std::int64_t>(text);
  return whole ? whole : parse_as<double>(text);
}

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

// Numbers come before text; NaN and missing values stay last in either direction.
std::weak_ordering sort_order(const Cell& left, const Cell& right, bool descending) {
  const auto group = [](const Cell& cell) {
    const auto number = as_number(cell);
    if (number) return std::isnan(*number) ? 2 : 0;
    return is_missing(cell) ? 3 : 1;
  };
  const int shared = group(left);
  if (shared != group(right) || shared >= 2) return shared <=> group(right);
  const Cell& first = descending ? right : left;
  const Cell& second = descending ? left : right;
  if (shared == 1) return std::get<std::string_view>(first) <=> std::get<std::string_view>(second);
  if (as_number(first) == as_number(second)) return std::weak_ordering::equivalent;
  return as_number(first) < as_number(second) ? std::weak_ordering::less : std::weak_ordering::greater;
}

}  // namespace

Table::Table(std::vector<Field> fields, std::vector<Row> rows, Place place)
    : fields_(std::move(fields)), rows_(std::move(rows)), place_(std::move(place)) {
  std::copy_if(fields_.begin(), fields_.end(), std::back_inserter(shown_),
               [](const Field& field) { return field.by_default; });
}

const Table::Field& Table::field(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const Field& field : fields_) {
    if (field.name == trimmed(name)) return field;
    names.emplace_back(field.name);
  }
  throw Error("this view has no column '{}'. It has: {}", name, fmt::join(names, ", "));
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
  const std::optional<long double> wanted_number = parse_number(wanted);

  const auto order = [&](const Cell& cell) -> std::partial_ordering {
    if (const auto* text = std::get_if<std::string_view>(&cell)) return *text <=> wanted;
    const auto number = as_number(cell);
    if (!number || wanted.empty()) {
      return !number && wanted.empty() ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
    }
    if (!wanted_number)
      throw Error("--where '{}': {} holds numbers, and '{}' is none", condition, tested.name, wanted);
    return *number <=> *wanted_number;
  };
  std::erase_if(rows_, [&](Row row) { return !passes(order(tested.cell(row))); });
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

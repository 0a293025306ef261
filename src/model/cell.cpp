#include "model/cell.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "model/text.hpp"

namespace perfloom {
namespace {

template <class Number>
std::optional<long double> parse_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view suffix = text.substr(static_cast<std::size_t>(end - text.data()));
  const std::size_t power = suffix.empty() ? 0 : std::string_view(" KMG").find(suffix);
  if (error != std::errc() || suffix.size() > 1 || power == std::string_view::npos) return std::nullopt;
  return std::ldexp(static_cast<long double>(number), 10 * static_cast<int>(power));
}

}  // namespace

std::optional<long double> parse_scaled(std::string_view text) {
  const auto whole = parse_as<std::int64_t>(text);
  return whole ? whole : parse_as<double>(text);
}

Cell cell_of(const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return *whole;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  const auto* text = std::get_if<std::string>(&value);
  return text == nullptr || text->empty() ? Cell() : Cell(std::string_view(*text));
}

std::string text_of(const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&cell)) return fmt::to_string(*real);
  const auto* text = std::get_if<std::string_view>(&cell);
  return text != nullptr ? std::string(*text) : "";
}

Value number_or_text(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return std::to_string(number) == text ? Value(number) : Value(std::string(text));
}

Value setting_value(std::string_view key, std::string_view text) {
  Value value = number_or_text(text);
  double number = 0;
  const bool has_fraction =
      !text.empty() &&
      std::from_chars(text.data(), text.data() + text.size(), number).ptr == text.data() + text.size() &&
      text.find_first_of(".e") != std::string_view::npos;
  if (!has_fraction || lower_case(std::string(key)).find("version") != std::string::npos) return value;
  // The ways in which C++ prints a number.
  for (const std::string& printed : {fmt::to_string(number), fmt::format("{:g}", number),
                                     fmt::format("{:f}", number), fmt::format("{:.1f}", number)}) {
    if (printed == text) return number;
  }
  return value;
}

std::optional<long double> exact_number(const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return static_cast<long double>(*whole);
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  return std::nullopt;
}

std::weak_ordering sort_order(const Cell& left, const Cell& right, bool descending) {
  const auto group = [](const Cell& cell) {
    if (const auto* real = std::get_if<double>(&cell)) return std::isnan(*real) ? 2 : 0;
    if (std::holds_alternative<std::int64_t>(cell)) return 0;
    return std::holds_alternative<std::monostate>(cell) ? 3 : 1;
  };
  const int shared = group(left);
  if (shared != group(right) || shared >= 2) return shared <=> group(right);
  const Cell& first = descending ? right : left;
  const Cell& second = descending ? left : right;
  if (shared == 1) return std::get<std::string_view>(first) <=> std::get<std::string_view>(second);
  if (first.index() == second.index() ? first == second : exact_number(first) == exact_number(second))
    return std::weak_ordering::equivalent;
  const bool is_less =
      first.index() == second.index() ? first < second : exact_number(first) < exact_number(second);
  return is_less ? std::weak_ordering::less : std::weak_ordering::greater;
}

}  // namespace perfloom

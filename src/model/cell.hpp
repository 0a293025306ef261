#pragma once

#include "model/ensemble.hpp"

namespace perfloom {

// A Value that borrows its text.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string_view>;

// That of a column, which holds also where it has no value. kAny leaves it to the cells.
enum class CellType : std::uint8_t { kAny, kWhole, kReal, kText, kTruth };

// What a column holds.
enum class ColumnRole : std::uint8_t {
  kLabel,     // tells rows apart, or nothing is known of it
  kMetadata,  // of the run
  kTime,
  kCount,  // grows with the length of the run
  kRatio,
  kOther  // any other metric
};

inline bool is_metric(ColumnRole role) { return role >= ColumnRole::kTime; }

// Empty text is missing.
Cell cell_of(const Value& value);

// As `table` prints it, without quotes.
std::string text_of(const Cell& cell);

// A whole number where the text is exactly how that number prints.
Value number_or_text(std::string_view text);

// For metadata that was stored as text: also a fraction, unless it is a version or could be one, as "2.10"
// is.
Value setting_value(std::string_view key, std::string_view text);

// A number on a command line, with K, M and G as powers of 1024.
std::optional<long double> parse_scaled(std::string_view text);

// Numbers, then text, then NaN, then missing; the last two stay last in either direction.
std::weak_ordering sort_order(const Cell& left, const Cell& right, bool descending = false);

// Wide enough to compare 64-bit counts exactly.
std::optional<long double> exact_number(const Cell& cell);

}  // namespace perfloom

#include "report/units.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <span>

namespace perfloom {
namespace {

constexpr std::array<Scale, 4> kTimeScales{{{1e-9, " ns"}, {1e-6, " µs"}, {1e-3, " ms"}, {1, " s"}}};
constexpr std::array<Scale, 6> kByteScales{
    {{1, " B"}, {0x1p10, " KiB"}, {0x1p20, " MiB"}, {0x1p30, " GiB"}, {0x1p40, " TiB"}, {0x1p50, " PiB"}}};

constexpr std::array<Scale, 5> kRateScales{
    {{1, " B/s"}, {1e3, " kB/s"}, {1e6, " MB/s"}, {1e9, " GB/s"}, {1e12, " TB/s"}}};

std::span<const Scale> scales_of(Unit unit) {
  if (unit == Unit::kSeconds) return kTimeScales;
  if (unit == Unit::kRate) return kRateScales;
  return unit == Unit::kBytes ? kByteScales : std::span<const Scale>();
}

std::string with_separators(double number) {
  std::string digits = fmt::format("{:.0f}", number);
  for (auto at = static_cast<std::ptrdiff_t>(digits.size()) - 3; at > (number < 0 ? 1 : 0); at -= 3) {
    digits.insert(digits.begin() + at, ',');
  }
  return digits;
}

}  // namespace

Scale scale_for(double magnitude, Unit unit) {
  if (unit == Unit::kShare) return {0.01, "%"};
  if (unit == Unit::kRatio) return {1, "×"};
  const std::span<const Scale> scales = scales_of(unit);
  if (scales.empty()) return {1, unit == Unit::kExactBytes ? " B" : ""};
  if (magnitude == 0 && unit == Unit::kSeconds) return scales.back();
  Scale chosen = scales.front();
  for (const Scale& scale : scales) {
    if (std::abs(magnitude) >= 0.9995 * scale.divisor) chosen = scale;
  }
  return chosen;
}

std::string format_number(double number, Unit unit) {
  if (!std::isfinite(number)) return fmt::to_string(number);
  if (unit == Unit::kChange)
    return std::abs(number) < 0.0005 ? "0.0%" : fmt::format("{:+.1f}%", 100 * number);
  if (unit == Unit::kIndex) return fmt::format("{:.0f}", number);
  if (unit == Unit::kShare)
    return number > 0 && number < 0.0005 ? "<0.1%" : fmt::format("{:.1f}%", 100 * number);
  if (unit == Unit::kDecimal && std::abs(number) < 99.95 && number != std::trunc(number))
    return fmt::format("{:#.3g}", number);
  const Scale scale = scale_for(number, unit);
  const double scaled = number / scale.divisor;
  const bool whole = scaled == 0 || scaled >= 99.95 || scale.suffix.empty() || scale.suffix == " B" ||
                     (scale.suffix == " ns" && std::abs(scaled - std::round(scaled)) < 0.005);
  return (whole ? with_separators(scaled) : fmt::format("{:.{}f}", scaled, scaled >= 9.995 ? 1 : 2)) +
         std::string(scale.suffix);
}

std::string format_value(const Value& value, Unit unit) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* real = std::get_if<double>(&value)) return format_number(*real, unit);
  const auto* whole = std::get_if<std::int64_t>(&value);
  if (whole == nullptr) return "";
  return is_numeric(unit) ? format_number(static_cast<double>(*whole), unit) : std::to_string(*whole);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_separators(static_cast<double>(count)), noun, count == 1 ? "" : "s");
}

std::string rank_list(const std::vector<std::pair<Rank, Rank>>& ranges) {
  constexpr std::size_t kMaxRanges = 8;
  std::string list = ranges.size() == 1 && ranges[0].first == ranges[0].second ? "rank " : "ranks ";
  std::int64_t more = 0;
  for (std::size_t index = 0; index < ranges.size(); ++index) {
    const auto [first, last] = ranges[index];
    if (index >= kMaxRanges) {
      more += last - first + 1;
    } else {
      list +=
          fmt::format("{}{}{}", index > 0 ? ", " : "", first, first == last ? "" : fmt::format("-{}", last));
    }
  }
  return more > 0 ? fmt::format("{} and {} more", list, more) : list;
}

std::string rank_list(const std::vector<Rank>& ranks) {
  std::vector<std::pair<Rank, Rank>> ranges;
  for (const Rank rank : ranks) {
    if (ranges.empty() || ranges.back().second + 1 != rank) ranges.emplace_back(rank, rank);
    ranges.back().second = rank;
  }
  return rank_list(ranges);
}

}  // namespace perfloom

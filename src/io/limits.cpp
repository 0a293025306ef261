#include "io/limits.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "model/mpi_profile.hpp"

namespace perfloom::limits {
namespace {

[[noreturn]] void refuse_sum() { throw Error("its counts or bytes are negative, or add up to 2^63 or more"); }

}  // namespace

void Size::refuse(std::size_t line) const {
  const int power = bytes >> 30 != 0 ? 3 : bytes >> 20 != 0 ? 2 : 1;
  throw Error("{}{} may take at most {} {}iB", line > 0 ? fmt::format("line {}: ", line) : "", of,
              bytes >> 10 * power, " KMG"[power]);
}

void require_count(std::size_t found, std::size_t most, const char* what) {
  if (found > most) throw Error("a run may have at most {} {}", most, what);
}

void require_shallow_json(std::string_view text) {
  std::ptrdiff_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > std::ptrdiff_t{kJsonDepth}) {
      throw Error("line {}: JSON may nest at most {} deep", std::count(text.data(), &text[at], '\n') + 1,
                  kJsonDepth);
    }
  }
}

std::int64_t checked_sum(std::int64_t total, std::int64_t amount) {
  if (amount < 0 || __builtin_add_overflow(total, amount, &total)) refuse_sum();
  return total;
}

void require_countable(const MpiProfile& profile) {
  const auto require = [](const auto& column) {
    std::int64_t total = 0;
    for (std::size_t row = 0; row < column.size(); ++row)
      total = checked_sum(total, std::optional<std::int64_t>(column[row]).value_or(0));
  };
  for (const Calls* calls : {&profile.calls, &profile.collectives}) {
    require(calls->count);
    require(calls->total_bytes);
    // A damaged size need not agree with its total. It may be rounded up.
    double bytes = 0;
    for (std::size_t row = 0; row < calls->size(); ++row)
      bytes += (calls->bytes[row].value_or(0) + 1) * static_cast<double>(calls->count[row]);
    if (bytes >= 0x1p63) refuse_sum();
  }
  require(profile.region_times.visits);
  require(profile.ranks.max_rss_bytes);
}

void Expansion::refuse(const char* place, std::uint64_t number) {
  throw Error("{} {}: a file may expand to at most {} MiB and {} times its size", place, number,
              kFreeBytes >> 20, format::kMaxExpansion);
}

}  // namespace perfloom::limits

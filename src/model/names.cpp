#include "model/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <numeric>
#include <utility>

#include "model/text.hpp"

namespace perfloom {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t at = 1; at <= to.size(); ++at)
      diagonal = std::exchange(
          costs[at], std::min({costs[at] + 1, costs[at - 1] + 1, diagonal + (letter != to[at - 1] ? 1 : 0)}));
  }
  return costs.back();
}

}  // namespace

std::string suggest_names(std::string_view unknown, const std::vector<std::string>& names) {
  constexpr std::size_t kMostSuggested = 5;
  constexpr std::size_t kMostListed = 30;
  const std::string wanted = lower_case(std::string(trimmed(unknown)));
  std::vector<std::pair<std::size_t, std::string_view>> near;
  for (const std::string& name : names) {
    const std::string known = lower_case(name);
    const std::size_t distance = edit_distance(wanted, known);
    if (distance <= (wanted.size() + 4) / 4 || (wanted.size() > 2 && known.find(wanted) != std::string::npos))
      near.emplace_back(distance, name);
  }
  std::sort(near.begin(), near.end());
  std::vector<std::string_view> shown;
  for (std::size_t at = 0; at < std::min(near.size(), kMostSuggested); ++at) shown.push_back(near[at].second);
  if (!shown.empty()) return fmt::format("Did you mean '{}'?", fmt::join(shown, "' or '"));
  shown.assign(names.begin(),
               names.begin() + static_cast<std::ptrdiff_t>(std::min(names.size(), kMostListed)));
  return fmt::format(
      "It has: {}{}", fmt::join(shown, ", "),
      names.size() > shown.size() ? fmt::format(" and {} more", names.size() - shown.size()) : "");
}

bool matches_pattern(std::string_view text, std::string_view pattern) {
  // Brackets are common in the names of functions, so they stand for themselves.
  std::string escaped;
  for (const char c : pattern) escaped.append(c == '[' || c == '\\' ? "\\" : "").push_back(c);
  return fnmatch(escaped.c_str(), std::string(text).c_str(), 0) == 0;
}

}  // namespace perfloom

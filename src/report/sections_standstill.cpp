// Where the ranks of an unfinished run were.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/sections.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

std::string awaited_text(const Wait& wait) {
  if (wait.awaited.empty()) return "";
  const bool takes_any = wait.awaited.front() == kAnyRank;
  const std::vector<Rank> named(wait.awaited.begin() + (takes_any ? 1 : 0), wait.awaited.end());
  return named.empty() ? "any rank" : rank_list(named) + (takes_any ? " and any rank" : "");
}

std::string whereabouts(const MpiProfile& mpi, Rank rank) {
  const auto row = mpi.ranks.row_of(rank);
  if (!row) return "was not recorded";
  if (mpi.ranks.finished[*row]) return "has reached MPI_Finalize";
  const auto call = mpi.ranks.last_call[*row];
  return call ? "is in " + mpi.call_types[*call].name : "is outside MPI";
}

}  // namespace

std::string cause_of_standstill(const RunContext& context) {
  constexpr std::size_t kLongestCircle = 8;
  const auto& [waits, causes, circle] = context.standstill;
  if (causes.size() == 1)
    return fmt::format("At the last moment recorded, the waiting leads to rank {}, which {}.", causes.front(),
                       whereabouts(context.mpi, causes.front()));
  if (!causes.empty())
    return fmt::format("At the last moment recorded, the waiting leads to {}.", rank_list(causes));
  if (circle.empty()) return "";
  const std::vector<Rank> shown(
      circle.begin(), circle.begin() + static_cast<std::ptrdiff_t>(std::min(circle.size(), kLongestCircle)));
  return fmt::format(
      "At the last moment recorded, ranks wait for each other in a circle: {} → {}{}. If that lasts, it is a "
      "deadlock.",
      fmt::join(shown, " → "), shown.size() < circle.size() ? "… → " : "", circle.front());
}

Section standstill_section(const RunContext& context) {
  const std::vector<Wait>& waits = context.standstill.waits;
  DataTable table{"waits",
                  {{"ranks", "Who", Unit::kText},
                   {"call", "is in", Unit::kCode},
                   {"site", "at", Unit::kCode},
                   {"awaited", "waiting for", Unit::kText}}};
  table.summary_rows = 12;
  table.fill(waits.size(), [&](std::size_t index) -> std::vector<Value> {
    const Wait& wait = waits[index];
    return {rank_list(wait.ranks), context.mpi.call_types[wait.call].name,
            wait.site ? Value(context.mpi.sites[*wait.site].label) : Value(), awaited_text(wait)};
  });
  return {"standstill",
          "Who waits for whom",
          "A collective waits for the members that are not in it. A wait or test is taken to be for the "
          "rank's open receives or, "
          "without any, for its sends that have not been received.",
          {},
          {},
          {std::move(table)}};
}

}  // namespace perfloom

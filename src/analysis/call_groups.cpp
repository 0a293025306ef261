#include "analysis/call_groups.hpp"

#include <algorithm>
#include <bit>

namespace perfloom {
namespace {

std::uint64_t detail_key(const Calls& calls, std::size_t row, GroupBy by) {
  if (by == GroupBy::kCallAndSite) return calls.site[row];
  if (by == GroupBy::kCallAndCommunicator) return calls.communicator[row].value_or(UINT32_MAX);
  return by == GroupBy::kCallAndSize ? std::bit_cast<std::uint64_t>(calls.bytes[row].value_or(-1)) : 0;
}

void add(CallGroup& group, const Calls& calls, std::size_t row) {
  group.count += calls.count[row];
  group.seconds += calls.seconds[row];
  if (const auto bytes = calls.total_bytes[row]) group.total_bytes = group.total_bytes.value_or(0) + *bytes;
  if (const auto least = calls.min_seconds[row])
    group.min_seconds = std::min(group.min_seconds.value_or(*least), *least);
  if (const auto most = calls.max_seconds[row])
    group.max_seconds = std::max(group.max_seconds.value_or(*most), *most);
}

}  // namespace

std::vector<CallGroup> group_calls(const Calls& calls, GroupBy by) {
  struct RankTotal {
    Rank rank = -1;
    double seconds = 0;
  };
  std::vector<CallGroup> groups;
  std::vector<RankTotal> current;  // a rank's rows are adjacent, so one running total a group is enough
  std::vector<std::unordered_map<std::uint64_t, std::size_t>> index_by_call;
  for (std::size_t row = 0; row < calls.size(); ++row) {
    if (calls.call[row] >= index_by_call.size()) index_by_call.resize(calls.call[row] + 1);
    const auto [slot, is_new] =
        index_by_call[calls.call[row]].try_emplace(detail_key(calls, row, by), groups.size());
    if (is_new) {
      groups.emplace_back().example_row = row;
      current.emplace_back();
    }
    CallGroup& group = groups[slot->second];
    add(group, calls, row);
    RankTotal& running = current[slot->second];
    if (running.rank != calls.rank[row]) running = {calls.rank[row], 0};
    running.seconds += calls.seconds[row];
    if (is_new || running.seconds > group.top_rank_seconds) {
      group.top_rank = running.rank;
      group.top_rank_seconds = running.seconds;
    }
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const CallGroup& a, const CallGroup& b) { return a.seconds > b.seconds; });
  return groups;
}

}  // namespace perfloom

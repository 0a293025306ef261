#include "analysis/nodes.hpp"

#include <algorithm>

namespace perfloom {

std::vector<Node> nodes(const MpiProfile& profile) {
  const Ranks& ranks = profile.ranks;
  std::vector<Node> result(profile.hosts.size());
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    Node& node = result[ranks.host[row]];
    const std::optional<std::int64_t> peak = ranks.max_rss_bytes[row];
    ++node.ranks;
    node.peak_memory_bytes =
        peak && node.peak_memory_bytes ? std::optional(*node.peak_memory_bytes + *peak) : std::nullopt;
    node.largest_rank_bytes = std::max(node.largest_rank_bytes, peak.value_or(0));
  }
  const Traffic& traffic = profile.traffic;
  for (std::size_t row = 0; row < traffic.size(); ++row) {
    const auto source = ranks.row_of(traffic.source[row]);
    const auto dest = ranks.row_of(traffic.dest[row]);
    if (!source || !dest) continue;
    Node& from = result[ranks.host[*source]];
    Node& to = result[ranks.host[*dest]];
    const std::int64_t bytes = traffic.bytes[row].value_or(0);
    (&from == &to ? from.bytes_within : from.bytes_out) += bytes;
    if (&from != &to) to.bytes_in += bytes;
  }
  return result;
}

}  // namespace perfloom

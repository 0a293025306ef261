#include "analysis/nodes.hpp"

#include <algorithm>
#include <sstream>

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

int cpus_in(const std::string& binding) {
  std::istringstream list(binding);
  int cpus = 0;
  char separator = ',';
  for (std::uint16_t previous = 0, cpu = 0; list >> cpu; previous = cpu, list >> separator)
    cpus += separator == '-' ? cpu - previous : 1;
  return cpus;
}

std::vector<double> cores_of_ranks(const MpiProfile& profile) {
  const Ranks& ranks = profile.ranks;
  std::vector<double> cores(ranks.size());
  std::map<std::pair<Dictionary::Id, Dictionary::Id>, std::vector<std::size_t>>
      sharers;  // by host and binding
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    cores[row] = static_cast<double>(std::max<std::int64_t>(ranks.openmp_threads[row].value_or(1), 1));
    if (const auto binding = ranks.binding[row]) sharers[{ranks.host[row], *binding}].push_back(row);
  }
  for (const auto& [place, rows] : sharers) {
    const double cpus = cpus_in(profile.texts[place.second]);
    double threads = 0;
    for (const std::size_t row : rows) threads += cores[row];
    if (cpus <= 0 || threads <= cpus) continue;
    for (const std::size_t row : rows) cores[row] = cores[row] * cpus / threads;
  }
  return cores;
}

}  // namespace perfloom

#include "report/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "numerics/parallel.hpp"
#include "report/units.hpp"

namespace perfloom {

Symptoms::Tally Symptoms::tally(const std::function<double(std::size_t row)>& amount) const {
  struct AtSite {
    double total = 0;
    double largest = 0;
    std::size_t row = 0;
  };
  std::vector<AtSite> sites(waiting.sites.size());
  Tally found{ByRank(waiting.ranks.size())};
  for (std::size_t rank = 0; rank < waiting.ranks.size(); ++rank) {
    const RankSplit& own = waiting.ranks[rank];
    for (std::size_t row = own.first_row; row < own.end_row; ++row) {
      const double seconds = own.scale * amount(row);
      if (!(seconds > 0)) continue;
      found.by_rank[rank] += seconds;
      found.total += seconds;
      found.count += static_cast<double>(calls.count[row]);
      found.bytes += static_cast<double>(calls.total_bytes[row].value_or(0));
      AtSite& site = sites[waiting.site[row]];
      site.total += seconds;
      if (seconds > site.largest) std::tie(site.largest, site.row) = std::pair(seconds, row);
      if (site.total > found.at_site) std::tie(found.at_site, found.row) = std::pair(site.total, site.row);
    }
  }
  return found;
}

std::string Symptoms::place(std::size_t row) const {
  const Site& site = mpi.sites[calls.site[row]];
  return mpi.call_types[calls.call[row]].name + (site.label.empty() ? "" : " at " + site.label) +
         (site.function.empty() ? "" : " in " + site.function);
}

std::string Symptoms::host_list(const std::set<Dictionary::Id>& hosts) const {
  constexpr std::size_t kMostHosts = 3;
  std::vector<std::string_view> names;
  for (const Dictionary::Id host : hosts) {
    if (names.size() == kMostHosts)
      return fmt::format("{} and {} more", fmt::join(names, ", "), hosts.size() - kMostHosts);
    names.emplace_back(mpi.hosts[host]);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string Symptoms::ranks_and_hosts(std::vector<Rank> ranks) const {
  std::sort(ranks.begin(), ranks.end());
  std::set<Dictionary::Id> hosts;
  for (const Rank rank : ranks) hosts.insert(mpi.ranks.host[mpi.ranks.row_of(rank).value_or(0)]);
  return rank_list(ranks) + " on " + host_list(hosts);
}

std::vector<Finding> find_findings(const Symptoms& symptoms) {
  constexpr std::size_t kMostFindings = 5;
  constexpr std::array kRules{uneven_ranks,      late_partner,  waiting_in_turn, busy_polling, small_messages,
                              small_collectives, low_bandwidth, rank_placement,  slow_files};
  std::array<std::optional<Finding>, kRules.size()> verdicts;
  parallel_for(kRules.size(), [&](std::size_t rule) { verdicts[rule] = kRules[rule](symptoms); });
  std::vector<Finding> findings;
  for (std::optional<Finding>& verdict : verdicts) {
    if (verdict) findings.push_back(std::move(*verdict));
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.seconds > b.seconds; });
  findings.resize(std::min(findings.size(), kMostFindings));
  return findings;
}

}  // namespace perfloom

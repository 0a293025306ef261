#include "analysis/standstill.hpp"

#include <algorithm>
#include <tuple>

namespace perfloom {
namespace {

// A wait or test names no peer. It is taken to be for the rank's open receives or, if it has none, for its
// sends that have not been received.
std::multimap<Rank, Rank> unfinished_messages(const MpiProfile& profile) {
  std::multimap<Rank, Rank> peers = profile.ranks.open_receives;
  const Traffic& traffic = profile.traffic;
  for (std::size_t row = 0; row < traffic.size(); ++row) {
    if (traffic.received_messages[row] && traffic.messages[row] > traffic.received_messages[row] &&
        !profile.ranks.open_receives.contains(traffic.source[row]))
      peers.emplace(traffic.source[row], traffic.dest[row]);
  }
  return peers;
}

std::vector<Rank> absent_members(const MpiProfile& profile, CommunicatorId id, CallId call) {
  const Ranks& ranks = profile.ranks;
  const Communicator& communicator = profile.communicators[id];
  // A rank that has never reached a collective of the world is not yet listed in it.
  std::vector<Rank> members = communicator.members.empty() && communicator.size == std::ssize(ranks.rank)
                                  ? ranks.rank
                                  : communicator.members;
  std::erase_if(members, [&](Rank member) {
    const auto row = ranks.row_of(member);
    return row && ranks.last_communicator[*row] == id && ranks.last_call[*row] == call;
  });
  std::sort(members.begin(), members.end());
  return members;
}

std::vector<Wait> waits_of(const MpiProfile& profile) {
  const Ranks& ranks = profile.ranks;
  const std::multimap<Rank, Rank> messages = unfinished_messages(profile);
  std::map<std::tuple<CallId, std::optional<SiteId>, std::optional<CommunicatorId>, std::set<Rank>>,
           std::size_t>
      index;
  std::vector<Wait> waits;
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    const auto call = ranks.last_call[row];
    if (!call) continue;
    const CallType& type = profile.call_types[*call];
    std::set<Rank> peers;
    if (const auto peer = ranks.last_peer[row]) {
      peers = {*peer};
    } else if (type.kind == "completion") {
      for (auto [open, end] = messages.equal_range(ranks.rank[row]); open != end; ++open)
        peers.insert(open->second);
    } else if (type.name.starts_with("MPI_Recv") || type.name == "MPI_Probe" || type.name == "MPI_Mprobe") {
      peers = {kAnyRank};
    }
    const auto communicator = ranks.last_communicator[row];
    const auto [known, is_new] =
        index.try_emplace({*call, ranks.last_site[row], communicator, peers}, waits.size());
    if (is_new) {
      waits.push_back({{},
                       *call,
                       ranks.last_site[row],
                       communicator ? absent_members(profile, *communicator, *call)
                                    : std::vector(peers.begin(), peers.end())});
    }
    waits[known->second].ranks.push_back(ranks.rank[row]);
  }
  return waits;
}

// Depth first, without recursion, since a chain may hold every rank.
std::vector<Rank> find_circle(const std::vector<Wait>& waits,
                              const std::unordered_map<Rank, std::size_t>& wait_of) {
  enum class Mark : std::uint8_t { kNew, kOnPath, kDone };
  struct Step {
    Rank rank;
    std::size_t wait;
    std::size_t next = 0;
  };
  std::vector<Mark> marks(waits.size());
  for (std::size_t start = 0; start < waits.size(); ++start) {
    if (marks[start] != Mark::kNew) continue;
    marks[start] = Mark::kOnPath;
    for (std::vector<Step> path{{waits[start].ranks.front(), start}}; !path.empty();) {
      Step& step = path.back();
      if (step.next == waits[step.wait].awaited.size()) {
        marks[step.wait] = Mark::kDone;
        path.pop_back();
        continue;
      }
      const auto awaited = wait_of.find(waits[step.wait].awaited[step.next++]);
      if (awaited == wait_of.end() || marks[awaited->second] == Mark::kDone) continue;
      if (marks[awaited->second] == Mark::kNew) {
        marks[awaited->second] = Mark::kOnPath;
        path.push_back({awaited->first, awaited->second});
        continue;
      }
      std::vector<Rank> circle{awaited->first};
      const auto first = std::find_if(path.begin(), path.end(),
                                      [&](const Step& one) { return one.wait == awaited->second; });
      std::transform(first + 1, path.end(), std::back_inserter(circle),
                     [](const Step& one) { return one.rank; });
      return circle;
    }
  }
  return {};
}

}  // namespace

Standstill find_standstill(const MpiProfile& profile) {
  if (profile.ranks.last_call.size() == 0) return {};
  Standstill standstill{waits_of(profile), {}, {}};
  std::unordered_map<Rank, std::size_t> wait_of;
  for (std::size_t index = 0; index < standstill.waits.size(); ++index) {
    const Wait& wait = standstill.waits[index];
    for (const Rank rank : wait.awaited.empty() ? std::vector<Rank>() : wait.ranks) wait_of[rank] = index;
  }
  std::set<Rank> causes;
  for (const Wait& wait : standstill.waits) {
    for (const Rank rank : wait.awaited) {
      if (rank != kAnyRank && !wait_of.contains(rank)) causes.insert(rank);
    }
  }
  standstill.causes.assign(causes.begin(), causes.end());
  if (causes.empty()) standstill.circle = find_circle(standstill.waits, wait_of);
  return standstill;
}

}  // namespace perfloom

#include "io/communicator_index.hpp"

namespace perfloom {

void CommunicatorIndex::begin_rank(const RankRecords& rank) {
  by_group_.clear();
  for (const format::Group& group : rank.groups) {
    const auto [known, is_new] = by_identity_.try_emplace(group.identity, communicators_.size());
    if (is_new) {
      communicators_.push_back({group.size, group.remote_size, {}});
      places_.emplace_back();
    }
    places_[known->second].emplace_back(group.rank, rank.header.rank);
    by_group_[group.id] = known->second;
  }
}

std::optional<CommunicatorId> CommunicatorIndex::find(std::uint16_t group) const {
  const auto found = by_group_.find(group);
  return found != by_group_.end() ? std::optional(found->second) : std::nullopt;
}

// Unrecorded ranks leave a place empty, and two communicators with one identity fill one twice.
std::vector<Communicator> CommunicatorIndex::finish() {
  for (std::size_t id = 0; id < communicators_.size(); ++id) {
    std::vector<Rank>& members = communicators_[id].members;
    std::sort(places_[id].begin(), places_[id].end());
    for (const auto& [place, rank] : places_[id]) {
      if (place == std::ssize(members)) members.push_back(rank);
    }
    if (members.size() != places_[id].size() || std::ssize(members) != communicators_[id].size)
      members.clear();
  }
  return std::move(communicators_);
}

}  // namespace perfloom

// Puts communicators together from each rank's own place in them.
#pragma once

#include "io/rank_records.hpp"
#include "model/mpi_profile.hpp"

namespace perfloom {

class CommunicatorIndex {
 public:
  void begin_rank(const RankRecords& rank);
  // Of the current rank; empty for 0.
  [[nodiscard]] std::optional<CommunicatorId> find(std::uint16_t group) const;
  std::vector<Communicator> finish();

 private:
  std::unordered_map<std::uint64_t, CommunicatorId> by_identity_;
  std::unordered_map<std::uint32_t, CommunicatorId> by_group_;
  std::vector<Communicator> communicators_;
  std::vector<std::vector<std::pair<Rank, Rank>>> places_;  // in the communicator and in the world
};

}  // namespace perfloom

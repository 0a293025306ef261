#pragma once

#include "model/mpi_profile.hpp"

namespace perfloom {

// Joins what senders and receivers saw into one row for each ordered pair.
class TrafficBuilder {
 public:
  // Counts for `rank` itself: what it sent to `peer`, or received from it.
  void add(Rank rank, Rank peer, bool sent, std::int64_t messages, std::optional<std::int64_t> bytes);

  // The rank no longer told peers apart, so its side of each pair is unknown.
  void mark_unknown(Rank rank) { unknown_.insert(rank); }

  [[nodiscard]] Traffic finish(const Ranks& recorded);

 private:
  struct Flow {
    Rank source;
    Rank dest;
    bool sent;
    std::int64_t messages;
    std::int64_t bytes;  // negative if unknown
  };
  std::vector<Flow> flows_;
  std::set<Rank> unknown_;
  std::int64_t messages_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace perfloom

// What an MPI call can wait for, and how its data travels.
#pragma once

#include "model/mpi_profile.hpp"

namespace perfloom {

enum class Role : std::uint8_t {
  kSend,
  kReceive,  // or a blocking probe
  kExchange,
  kPostSend,  // or a one-sided access
  kPostReceive,
  kPostCollective,
  kPostFile,
  kComplete,  // a wait, or the synchronisation of a window
  kPoll,
  kCollective,
  kMeeting,  // collective, without data of the program's: making a communicator or a window
  kFile,
  kCollectiveFile,
  kLocal
};

// How a collective's cost grows with its size and its ranks.
enum class Shape : std::uint8_t { kTree, kGather, kAllGather, kScatter, kAllToAll, kNeighbours };

struct CallTraits {
  Role role = Role::kLocal;
  Shape shape = Shape::kTree;
  std::string pattern{};        // its name among the benchmarks, such as "reduce-scatter"
  bool hides_receives = false;  // its size is that of what it sends
};

class CallRoles {
 public:
  explicit CallRoles(const MpiProfile& profile);

  [[nodiscard]] const CallTraits& traits(std::size_t row) const { return by_call_[calls_.call[row]]; }
  // Of a row of Calls.
  [[nodiscard]] Role operator[](std::size_t row) const { return by_row_[row]; }

 private:
  const Calls& calls_;
  std::vector<CallTraits> by_call_;
  std::vector<Role> by_row_;
};

inline bool sends(Role role) {
  return role == Role::kSend || role == Role::kExchange || role == Role::kPostSend;
}
inline bool receives(Role role) { return role == Role::kReceive || role == Role::kPostReceive; }
inline bool is_message(Role role) { return sends(role) || receives(role); }
inline bool is_post(Role role) { return role >= Role::kPostSend && role <= Role::kPostFile; }
inline bool is_file(Role role) {
  return role == Role::kFile || role == Role::kCollectiveFile || role == Role::kPostFile;
}

}  // namespace perfloom

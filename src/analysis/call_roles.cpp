#include "analysis/call_roles.hpp"

#include <fnmatch.h>

#include <array>

#include "model/text.hpp"

namespace perfloom {
namespace {

// The first that matches counts. Names are in lower case, without "MPI_" and "_c".
constexpr std::array<std::pair<const char*, Role>, 15> kRoles{{
    {"*_init", Role::kLocal},
    {"file_@(i@(read|write)*|*_begin)", Role::kPostFile},
    {"file_@(*_all|*_ordered|*_end|open|close|sync|set_*|preallocate|seek_shared)", Role::kCollectiveFile},
    {"file_*", Role::kFile},
    {"@(test*|i?(m)probe|request_get_status*|parrived|win_test)", Role::kPoll},
    {"@(wait*|win_@(fence|start|complete|wait|?(un)lock*|flush*)|buffer_@(detach|flush))", Role::kComplete},
    {"?([bsr])send", Role::kSend},
    {"?(m)@(recv|probe)", Role::kReceive},
    {"sendrecv*", Role::kExchange},
    {"i?(m)recv", Role::kPostReceive},
    {"@(i?([bsr])send*|start*|?(r)@(put|get|accumulate|get_accumulate)|fetch_and_op|compare_and_swap)",
     Role::kPostSend},
    {"i*@(barrier|bcast|gather|scatter|alltoall|reduce|scan)*", Role::kPostCollective},
    {"*@(barrier|bcast|gather|scatter|alltoall|reduce|scan)*", Role::kCollective},
    {"comm_@(idup*|free)", Role::kLocal},
    {"@(*_create*|comm_@(dup|split|spawn|accept|connect|disconnect|join)*|cart_sub|intercomm_*|"
     "win_@(allocate*|free))",
     Role::kMeeting},
}};

constexpr std::array<std::pair<const char*, Shape>, 5> kShapes{{
    {"neighbor*", Shape::kNeighbours},
    {"@(alltoall|reduce_scatter)*", Shape::kAllToAll},
    {"allgather*", Shape::kAllGather},
    {"gather*", Shape::kGather},
    {"scatter*", Shape::kScatter},
}};

template <class Meaning>
Meaning look_up(const auto& patterns, const std::string& name, Meaning otherwise) {
  for (const auto& [pattern, meaning] : patterns) {
    if (fnmatch(pattern, name.c_str(), FNM_EXTMATCH) == 0) return meaning;
  }
  return otherwise;
}

CallTraits traits_of(const CallType& type) {
  std::string name = lower_case(type.name);
  if (name.starts_with("mpi_")) name.erase(0, 4);
  if (name.ends_with("_c")) name.resize(name.size() - 2);
  const Role role = look_up(kRoles, name, Role::kLocal);
  if (role == Role::kPostCollective) name.erase(0, 1);
  const Shape shape = look_up(kShapes, name, Shape::kTree);
  std::replace(name.begin(), name.end(), '_', '-');
  return {role, shape, name, name == "startall" || name.find("sendrecv") != std::string::npos};
}

}  // namespace

CallRoles::CallRoles(const MpiProfile& profile) : calls_(profile.calls), by_row_(calls_.size()) {
  // A profile names every call of MPI, and matching all would take longer than reading a small one.
  by_call_.resize(profile.call_types.size());
  for (const CallId call : calls_.call) {
    if (by_call_[call].pattern.empty()) by_call_[call] = traits_of(profile.call_types[call]);
  }
  const bool knows_peers = profile.caveats.of_source.empty() && !profile.caveats.peers_merged;
  for (std::size_t row = 0; row < calls_.size(); ++row) {
    by_row_[row] = traits(row).role;
    // To or from MPI_PROC_NULL
    if (knows_peers && is_message(by_row_[row]) && !calls_.peer[row] && !calls_.communicator[row] &&
        calls_.total_bytes[row] == 0 && !traits(row).hides_receives)
      by_row_[row] = Role::kLocal;
    if (by_row_[row] != Role::kPostSend || traits(row).pattern != "start") continue;
    // MPI_Start serves all persistent requests. Only a posted receive lacks its extreme times.
    if (!calls_.min_seconds[row]) by_row_[row] = Role::kPostReceive;
    if (calls_.communicator[row]) by_row_[row] = Role::kPostCollective;
  }
}

}  // namespace perfloom

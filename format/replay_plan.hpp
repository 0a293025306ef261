// What a replay needs of a profile, and nothing else: who sends how much to whom, by which call. It is text,
// so that its owner can read it before handing it on. docs/replay.md describes the lines.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace perfloom::format {

constexpr std::string_view kPlanMagic = "perfloom-replay-plan";
constexpr int kPlanVersion = 1;
constexpr std::size_t kMaxPlanBytes = std::size_t{4} << 30;
constexpr std::size_t kMaxPlanLineBytes = std::size_t{64} << 20;

// clang-format off
enum class Call : std::uint8_t {
  kSend, kSsend, kIsend, kIssend, kSendrecv, kPersistent,
  kPut, kAccumulate, kGet, kGetAccumulate,
  kBarrier, kBcast, kReduce, kAllreduce, kScan, kExscan, kReduceScatter, kReduceScatterBlock,
  kGather, kGatherv, kScatter, kScatterv, kAllgather, kAllgatherv, kAlltoall, kAlltoallv
};
constexpr std::array<std::string_view, 26> kCallNames{
  "send", "ssend", "isend", "issend", "sendrecv", "persistent",
  "put", "accumulate", "get", "get-accumulate",
  "barrier", "bcast", "reduce", "allreduce", "scan", "exscan", "reduce-scatter", "reduce-scatter-block",
  "gather", "gatherv", "scatter", "scatterv", "allgather", "allgatherv", "alltoall", "alltoallv"};
// clang-format on

constexpr const char* kPointToPointPhase = "point-to-point";
constexpr const char* kOneSidedPhase = "one-sided";
constexpr const char* kTotalPhase = "total";

// How data moves.
struct Way {
  Call call = Call::kSend;
  bool is_immediate = false;  // a send meets MPI_Irecv and not MPI_Recv; a collective is non-blocking

  auto operator<=>(const Way&) const = default;

  [[nodiscard]] bool has_receive_call() const { return call <= Call::kIssend; }
  [[nodiscard]] bool is_one_sided() const { return call >= Call::kPut && call <= Call::kGetAccumulate; }
  [[nodiscard]] bool reads_window() const { return call == Call::kGet || call == Call::kGetAccumulate; }
  [[nodiscard]] bool is_collective() const { return call >= Call::kBarrier; }
  // Its size is that of one block, and some buffer has a block for every member.
  [[nodiscard]] bool has_blocks() const { return call >= Call::kReduceScatter; }
  [[nodiscard]] bool send_returns_at_once() const {
    return call == Call::kIsend || call == Call::kIssend || call == Call::kPersistent;
  }
  [[nodiscard]] bool receive_returns_at_once() const {
    return call == Call::kPersistent || (has_receive_call() && is_immediate);
  }

  [[nodiscard]] std::string name() const {
    const std::string own(kCallNames.at(static_cast<std::size_t>(call)));
    if (has_receive_call()) return own + (is_immediate ? "-irecv" : "-recv");
    return is_immediate ? 'i' + own : own;
  }
  [[nodiscard]] std::string phase() const {
    return is_collective() ? name() : is_one_sided() ? kOneSidedPhase : kPointToPointPhase;
  }
};

inline std::map<std::string, Way, std::less<>> ways_by_name() {
  std::map<std::string, Way, std::less<>> ways;
  for (std::size_t call = 0; call < kCallNames.size(); ++call) {
    Way way{static_cast<Call>(call)};
    ways[way.name()] = way;
    way.is_immediate = way.has_receive_call() || way.is_collective();
    ways[way.name()] = way;
  }
  return ways;
}

// Calls of one size.
struct Flow {
  Way way;
  std::int32_t from = 0;  // the rank whose data it is; of a collective, its group
  std::int32_t to = 0;    // the rank that gets the data; of a collective, the root's place in the group
  std::int64_t bytes = 0;
  std::int64_t count = 0;

  auto operator<=>(const Flow&) const = default;
};

enum class Completion : std::uint8_t { kWaitall, kWait, kWaitany };
constexpr std::array<std::string_view, 3> kCompletionNames{"waitall", "wait", "waitany"};

struct ReplayPlan {
  std::int32_t ranks = 0;
  Completion completion = Completion::kWaitall;
  double requests_per_wait = 1;
  double accesses_per_flush = 1;
  bool uses_fences = false;                          // and not locks; a fence then takes the place of a flush
  std::map<std::string, double> recorded_seconds{};  // by phase; the mean over ranks
  std::vector<std::string> notes{};                  // on what is left out or guessed
  std::vector<std::vector<std::int32_t>> groups{};   // the members of each communicator, in its order
  std::vector<Flow> flows{};
};

}  // namespace perfloom::format

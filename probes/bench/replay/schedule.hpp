// Puts a plan's calls in an order. A lane is a pair of ranks, or a communicator; its calls go one to a round,
// the largest first. All ranks walk the same rounds, and within one the lanes in the same order, so the
// earliest unfinished call always has all its ranks in it: nothing can deadlock.
#pragma once

#include <span>

#include "format/replay_plan.hpp"

namespace perfloom::bench {

// A lane's calls of one size. Plain data, like Segment, so that one rank can send it to another.
struct Leg {
  format::Way way;
  std::int32_t turn = 0;  // lanes of one turn do not get in each other's way
  std::int32_t from = 0;  // of a collective, the group
  std::int32_t to = 0;    // of a collective, 0
  std::int32_t root = 0;
  std::size_t bytes = 0;
  std::int64_t end_round = 0;  // it starts where the leg before it ends
  std::size_t window_offset = 0;

  [[nodiscard]] auto lane() const { return std::tuple(way, turn, from, to); }
};

// Rounds of one way whose cost is within a factor of two, so that a few can stand for all.
struct Segment {
  format::Way way;
  std::int64_t first_round = 0;
  std::int64_t rounds = 0;
  std::int64_t depth = 1;        // the rounds of a step, which are in flight together
  std::int64_t batch_steps = 1;  // timed in one piece, between filling and checking
  std::size_t round_bytes = 0;   // the most that any rank handles
  bool is_fenced = false;        // every rank ends each step, whether it has a lane or not

  [[nodiscard]] std::int64_t steps() const { return (rounds + depth - 1) / depth; }
  // The step to play as the `index`th. Any stretch of indices is spread evenly, and steps() of them in a row
  // give each step once.
  [[nodiscard]] std::int64_t step_at(std::int64_t index) const;
};

struct Schedule {
  std::vector<Segment> segments;
  std::vector<std::vector<Leg>> legs;     // by rank, in order of lane and round
  std::vector<std::size_t> window_bytes;  // by rank
};

Schedule schedule_of(const format::ReplayPlan& plan);

constexpr std::int64_t kLongestBatch = 256;  // in rounds

// One call of a lane.
struct Message {
  const Leg* leg = nullptr;
  int in_batch = 0;  // the number of its round
  std::size_t window_offset = 0;
};

struct Action {
  // Sends and receives block unless their way says otherwise. A collective or an access has only `out`.
  enum Kind : std::uint8_t { kSend, kReceive, kSendrecv, kAccess, kExpose, kCollective, kComplete };
  Kind kind;
  Message out{};
  Message in{};
};

// What one rank does.
class Script {
 public:
  Script(int rank, std::vector<Leg> legs);

  // Adds the actions of a step, which is the `in_batch`th of its batch.
  void add_step(const Segment& segment, std::int64_t step, std::int64_t in_batch,
                std::vector<Action>& actions) const;

 private:
  void add_round(const Segment& segment, std::int64_t round, int in_batch,
                 std::vector<Action>& actions) const;

  int rank_;
  std::vector<Leg> legs_;
  std::map<format::Way, std::vector<std::pair<std::size_t, std::size_t>>> lanes_;  // first leg, and how many
};

}  // namespace perfloom::bench

// A few steps of a replay on one rank: their buffers, and the calls to time.
#pragma once

#include <deque>

#include "bench/mpi/collectives.hpp"
#include "bench/mpi/window.hpp"
#include "bench/replay/schedule.hpp"

namespace perfloom::bench {

// What lasts from batch to batch.
struct Stage {
  MpiTeam& world;
  Memory memory;
  format::Completion completion;
  std::map<int, Team*> groups{};
  Window window{};
  Space* window_space = nullptr;
};

class Batch {
 public:
  // Throws a Refusal if the memory runs out.
  Batch(const Stage& stage, format::Way way, const std::vector<Action>& actions);

  void fill(std::uint64_t iteration);
  // Returns the seconds that the calls took.
  double run();
  // Empty if every byte is right.
  [[nodiscard]] std::string check() const;

 private:
  struct Call {
    Action action;
    Port out{};
    Port in{};
    Collective collective{};
    MPI_Request* request = nullptr;
  };

  [[nodiscard]] bool is_locked() const { return way_.is_one_sided() && !stage_.window.is_fenced; }
  Call prepare(const Action& action);
  void perform(const Call& call);
  void send(const Call& call);
  void access(const Call& call) const;
  void complete();

  const Stage& stage_;
  format::Way way_;
  std::vector<MPI_Request> requests_;
  std::size_t prepared_ = 0;  // requests
  std::size_t started_ = 0;
  std::size_t completed_ = 0;
  std::deque<Transfer> transfers_;  // that of the messages, then one for each collective
  std::vector<Call> calls_;
  std::vector<const Port*> arriving_;
};

}  // namespace perfloom::bench

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <deque>
#include <numeric>
#include <random>
#include <sstream>

#include "bench/harness/transfer.hpp"
#include "bench/replay/plan_file.hpp"
#include "bench/replay/sampling.hpp"
#include "io/replay_plan.hpp"
#include "io/traffic_builder.hpp"

namespace perfloom::bench {
namespace {

using format::Call;
using format::ReplayPlan;
using format::Way;

// Calls by way, source, destination and size.
using Tally = std::map<std::tuple<Call, int, int, std::size_t>, std::int64_t>;

class Dice {
 public:
  explicit Dice(unsigned seed) : bits_(seed) {}
  int operator()(int sides) { return static_cast<int>(bits_() % static_cast<unsigned>(sides)); }

  std::vector<int> some_of(int ranks) {
    std::vector<int> members(static_cast<std::size_t>(ranks));
    std::iota(members.begin(), members.end(), 0);
    std::shuffle(members.begin(), members.end(), bits_);
    members.resize(1 + static_cast<std::size_t>((*this)(ranks)));
    return members;
  }

 private:
  std::mt19937 bits_;
};

// The strictest MPI: nothing is buffered, and no rank leaves a collective before all have come.
class StrictMpi {
 public:
  explicit StrictMpi(const ReplayPlan& plan) : plan_(plan), ranks_(static_cast<std::size_t>(plan.ranks)) {
    const Schedule schedule = schedule_of(plan);
    for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
      const Script& script = scripts_.emplace_back(static_cast<int>(rank), schedule.legs[rank]);
      for (const Segment& segment : schedule.segments) {
        for (std::int64_t index = 0; index < segment.steps(); ++index)
          script.add_step(segment, segment.step_at(index), index % segment.batch_steps, ranks_[rank].actions);
      }
    }
    window_bytes_ = schedule.window_bytes;
  }

  // False after a deadlock.
  bool run() {
    for (bool has_moved = true; std::exchange(has_moved, false);) {
      for (int rank = 0; rank < plan_.ranks; ++rank) {
        for (State& own = state(rank); own.blocking == 0 && own.next < own.actions.size(); has_moved = true) {
          if (own.actions[own.next].kind == Action::kComplete && own.open > 0) break;
          perform(rank, own.actions[own.next++]);
        }
      }
    }
    return std::all_of(ranks_.begin(), ranks_.end(), [](const State& own) {
      return own.next == own.actions.size() && own.blocking == 0 && own.open == 0;
    });
  }

  Tally done;

 private:
  struct State {
    std::vector<Action> actions;
    std::size_t next = 0;
    int blocking = 0;
    int open = 0;
  };
  struct Posted {
    Message message;
    int* counter;
  };

  State& state(int rank) { return ranks_[static_cast<std::size_t>(rank)]; }

  void perform(int rank, const Action& action) {
    const auto post = [&](const Message& message, int party, int parties, bool returns_at_once) {
      const Leg& leg = *message.leg;
      int& counter = returns_at_once ? state(rank).open : state(rank).blocking;
      ++counter;
      // Messages of all ways share a queue, as they share a tag.
      const Call kind = leg.way.is_collective()  ? Call::kBarrier
                        : leg.way.is_one_sided() ? leg.way.call
                                                 : Call::kSend;
      auto& queues = posted_[{kind, leg.from, leg.to}];
      queues.resize(static_cast<std::size_t>(parties));
      queues[static_cast<std::size_t>(party)].push_back({message, &counter});
      match(queues);
    };
    const Leg* out = action.out.leg;
    if (action.kind == Action::kCollective) {
      const std::vector<int>& group = plan_.groups[static_cast<std::size_t>(out->from)];
      const auto place = static_cast<int>(std::find(group.begin(), group.end(), rank) - group.begin());
      RC_ASSERT(place < std::ssize(group));
      post(action.out, place, static_cast<int>(group.size()), out->way.is_immediate);
    } else if (action.kind == Action::kExpose) {
      RC_ASSERT(action.out.window_offset + Transfer::allocation_bytes(out->bytes, 1) <=
                window_bytes_[static_cast<std::size_t>(rank)]);
      post(action.out, 1, 2, true);
    } else {
      if (out != nullptr) post(action.out, 0, 2, out->way.send_returns_at_once() || out->way.is_one_sided());
      if (action.in.leg != nullptr) post(action.in, 1, 2, action.in.leg->way.receive_returns_at_once());
    }
  }

  void match(std::vector<std::deque<Posted>>& queues) {
    if (std::any_of(queues.begin(), queues.end(), [](const auto& queue) { return queue.empty(); })) return;
    const auto facts = [](const Message& message) {
      return std::tuple(message.leg->way, message.leg->bytes, message.leg->root, message.in_batch,
                        message.window_offset);
    };
    const Message first = queues[0].front().message;
    for (std::deque<Posted>& queue : queues) {
      const bool is_same = facts(queue.front().message) == facts(first);
      RC_ASSERT(is_same);
      --*queue.front().counter;
      queue.pop_front();
    }
    const Leg& leg = *first.leg;
    ++done[{leg.way.call, leg.from, leg.to + leg.root, leg.bytes}];
  }

  const ReplayPlan& plan_;
  std::deque<Script> scripts_;
  std::vector<State> ranks_;
  std::vector<std::size_t> window_bytes_;
  std::map<std::tuple<Call, int, int>, std::vector<std::deque<Posted>>> posted_;
};

ReplayPlan through_text(const ReplayPlan& plan) {
  std::istringstream text(text_of(plan));
  return read_plan(text, "plan");
}

RC_GTEST_PROP(Replay, AnyPlanEndsHavingMadeEachCallOnce, (unsigned seed)) {
  Dice dice(seed);
  ReplayPlan plan{.ranks = 1 + dice(7),
                  .requests_per_wait = 1.0 + dice(20),
                  .accesses_per_flush = 1.0 + dice(9),
                  .uses_fences = dice(2) == 0};
  for (int group = 0; group < 4; ++group) plan.groups.push_back(dice.some_of(plan.ranks));
  const auto ways = format::ways_by_name();
  Tally wanted;
  for (int kinds = 0; kinds < 4; ++kinds) {
    format::Flow flow{std::next(ways.begin(), dice(static_cast<int>(ways.size())))->second};
    if (kinds < 2) flow.way = {static_cast<Call>(dice(6)), false};
    flow.way.is_immediate |= kinds == 1 && flow.way.has_receive_call();
    for (int flows = 1 + dice(20); flows > 0; --flows) {
      const bool is_collective = flow.way.is_collective();
      flow.from = dice(is_collective ? 4 : plan.ranks);
      flow.to = dice(is_collective ? static_cast<int>(plan.groups[static_cast<std::size_t>(flow.from)].size())
                                   : plan.ranks);
      flow.bytes = flow.way.call == Call::kBarrier ? 0 : std::int64_t{4} * dice(1 << dice(20));
      flow.count = 1 + dice(9);
      plan.flows.push_back(flow);
      wanted[{flow.way.call, flow.from, flow.to, flow.bytes}] += flow.count;
    }
  }
  StrictMpi mpi(plan = through_text(plan));
  RC_ASSERT(mpi.run());
  const bool is_same = mpi.done == wanted;
  RC_ASSERT(is_same);
}

// Ranks are missing, sends and receives disagree, and members make different collectives.
RC_GTEST_PROP(Replay, AnyProfileGivesAPlanThatEnds, (unsigned seed)) {
  Dice dice(seed);
  perfloom::Run run;
  run.ranks = 1 + dice(6);
  MpiProfile& mpi = run.mpi;
  for (const char* name : {"Send", "Issend", "Sendrecv", "Recv", "Irecv", "Start"})
    mpi.call_types.push_back({std::string("MPI_") + name, "point_to_point"});
  for (const char* name : {"Bcast", "Iscatterv", "Alltoallw_c", "Neighbor_allgather"})
    mpi.call_types.push_back({std::string("MPI_") + name, "collective"});
  for (int id = 0; id < 4; ++id) {
    const std::vector<int> members = dice.some_of(run.ranks);
    mpi.communicators.push_back(
        {static_cast<Rank>(members.size()), dice(6) / 5, id == 0 ? std::vector<int>() : members});
  }
  mpi.ranks.rank = dice.some_of(run.ranks);
  std::sort(mpi.ranks.rank.begin(), mpi.ranks.rank.end());
  TrafficBuilder traffic;
  std::map<std::pair<int, int>, std::int64_t> sent;
  for (const Rank rank : mpi.ranks.rank) {
    for (int row = 0; row < 15; ++row) {
      const int call = row == 0 ? 0 : dice(10);
      const int peer = row == 0 ? 0 : dice(run.ranks + 1) - 1;
      const int count = 1 + dice(9);
      const double bytes = dice(3) * 100.5;
      const bool sends = call < 3 || (call == 5 && dice(2) == 0);
      if (call < 6 && peer >= 0) traffic.add(rank, peer, sends, count, std::llround(count * bytes));
      if (sends && peer >= 0) sent[{rank, peer}] += count;
      const std::optional<CommunicatorId> id =
          call >= 6 && dice(4) > 0 ? std::optional(dice(4)) : std::nullopt;
      for (Calls* calls : {&mpi.calls, &mpi.collectives}) {
        if (calls == &mpi.collectives && !id) continue;
        calls->rank.push_back(rank);
        calls->call.push_back(static_cast<CallId>(call));
        calls->peer.push_back(peer >= 0 ? std::optional(peer) : std::nullopt);
        calls->communicator.push_back(id);
        calls->bytes.push_back(bytes);
        calls->count.push_back(count);
        calls->seconds.push_back(1);
      }
    }
  }
  mpi.traffic = traffic.finish(mpi.ranks);
  const ReplayPlan plan = through_text(replay_plan_of(run));
  StrictMpi strict(plan);
  RC_ASSERT(strict.run());
  for (const auto& [call, count] : strict.done) {
    const auto found = sent.find({std::get<1>(call), std::get<2>(call)});
    if (std::get<0>(call) <= Call::kPersistent && found != sent.end()) found->second -= count;
  }
  for (const auto& pair : sent) RC_ASSERT(pair.second == 0);
}

TEST(Replay, ACallBeyondMpisCountsIsSplit) {
  const ReplayPlan plan{.ranks = 2, .flows = {{{Call::kSend}, 0, 1, std::int64_t{6} << 30, 5}}};
  const Leg leg = schedule_of(plan).legs[1].at(0);
  EXPECT_EQ(std::pair(leg.bytes, leg.end_round), std::pair(kGiB, std::int64_t{30}));
}

// On a machine where a message takes 1 µs and a byte 0.1 ns.
TEST(Replay, ASampleKeepsToTheBudgetAndWeighsRareLargeMessages) {
  ReplayPlan plan{.ranks = 2};
  const auto cost = [](double bytes) { return 1e-6 + 1e-10 * bytes; };
  double truth = 0;
  for (std::int64_t bytes = 8; bytes < 100'000'000; bytes += bytes / 3) {
    const std::int64_t count = 1'000'000'000 / bytes;
    plan.flows.push_back({{Call::kSend}, 0, 1, bytes, count});
    truth += static_cast<double>(count) * cost(static_cast<double>(bytes));
  }
  const Schedule schedule = schedule_of(plan);
  const Script script(0, schedule.legs[0]);
  Options options;
  options.budget_seconds = 0.2;
  double spent = 0;
  std::vector<Action> actions;
  const Estimates estimates =
      sample_within_budget(schedule.segments, options, [&](const std::vector<Stretch>& stretches) {
        PassTimes times;
        for (std::size_t at = 0; at < stretches.size(); ++at) {
          const Segment& segment = schedule.segments[at];
          actions.clear();
          for (std::int64_t index = 0; index < stretches[at].count; ++index)
            script.add_step(segment, segment.step_at(stretches[at].first + index), 0, actions);
          double& seconds = times.seconds.emplace_back();
          for (const Action& action : actions) seconds += cost(static_cast<double>(action.out.leg->bytes));
          times.elapsed += seconds;
        }
        spent += times.elapsed;
        return times;
      });
  EXPECT_NEAR(spent, 0.2, 0.02);
  EXPECT_LT(estimates.share, 0.001);
  for (const std::vector<double>& pass : estimates.seconds)
    EXPECT_NEAR(std::accumulate(pass.begin(), pass.end(), 0.0), truth, 0.01 * truth);
}

// Each pass is disturbed in another of its phases.
TEST(Replay, TheTotalIsTheSumOfThePhases) {
  const std::vector<Segment> segments{{{Call::kSend}, 0, 8}, {{Call::kBcast}, 0, 8}, {{Call::kReduce}, 0, 8}};
  Options options;
  options.budget_seconds = 1;
  std::size_t passes = 0;
  const Estimates estimates =
      sample_within_budget(segments, options, [&](const std::vector<Stretch>& stretches) {
        PassTimes times{{}, 1e-6};
        for (const Stretch& stretch : stretches) times.seconds.push_back(static_cast<double>(stretch.count));
        times.seconds[passes++ % 3] *= 50;
        return times;
      });
  EXPECT_EQ(estimates.seconds.at(estimates.seconds.size() / 2), std::vector<double>(3, 8));
}

}  // namespace
}  // namespace perfloom::bench

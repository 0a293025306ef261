#include "bench/replay/schedule.hpp"

#include <cmath>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "bench/harness/transfer.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

using format::Call;
using format::Flow;
using format::ReplayPlan;
using format::Way;
using Lane = std::span<Leg>;

constexpr std::size_t kLargestCall = kGiB;  // MPI counts in int
constexpr double kMostRounds = 0x1p52;
// An application sends what it has just written, so a batch must not outgrow the cache.
constexpr std::size_t kBatchBytes = 256 * kKiB;
constexpr std::int64_t kDeepestStep = 64;  // in rounds
constexpr std::size_t kDeepestStepBytes = 64 * kMiB;
constexpr std::size_t kBytesOfACall = 256;  // what an empty message counts as
constexpr std::size_t kPage = 4 * kKiB;

std::size_t rounded_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

// Null past the lane's end.
const Leg* leg_at(std::span<const Leg> lane, std::int64_t round) {
  const auto found =
      std::partition_point(lane.begin(), lane.end(), [&](const Leg& leg) { return leg.end_round <= round; });
  return found != lane.end() ? &*found : nullptr;
}

// The room for one of a lane's accesses in the target's window.
std::size_t window_slot(std::span<const Leg> lane, const Segment& segment) {
  const Leg* largest = leg_at(lane, segment.first_round);
  if (largest == nullptr) return 0;
  const std::size_t bytes = Transfer::allocation_bytes(largest->bytes, 1);
  return largest->bytes >= kPage ? rounded_up(bytes, kPage) : bytes;
}

bool blocks_at_both_ends(Way way) {
  return way.has_receive_call() && !way.send_returns_at_once() && !way.receive_returns_at_once();
}

// Turns that a rank has given away.
struct Turns {
  std::unordered_set<int> taken;
  int first_free = 0;

  void take(int turn) {
    for (taken.insert(turn); taken.erase(first_free) > 0;) ++first_free;
  }
};

class Scheduler {
 public:
  explicit Scheduler(const ReplayPlan& plan) : plan_(plan), ranks_(static_cast<std::size_t>(plan.ranks)) {
    schedule_.legs.resize(ranks_);
    schedule_.window_bytes.resize(ranks_);
  }

  Schedule take() {
    std::map<Way, std::vector<Leg>> by_way;
    for (const Flow& flow : plan_.flows) {
      const Leg leg = leg_of(flow);
      by_way[leg.way].push_back(leg);
    }
    for (auto& [way, legs] : by_way) {
      std::vector<Lane> lanes = lanes_of(legs);
      give_turns(lanes);
      const std::vector<Segment> segments = segments_of(lanes);
      schedule_.segments.insert(schedule_.segments.end(), segments.begin(), segments.end());
      for (const Lane lane : lanes) {
        if (way.is_one_sided()) place_in_window(lane, segments);
        for_each_rank(lane[0], [&](std::size_t rank) {
          schedule_.legs[rank].insert(schedule_.legs[rank].end(), lane.begin(), lane.end());
        });
      }
      legs = std::vector<Leg>();
    }
    return std::move(schedule_);
  }

 private:
  [[nodiscard]] const std::vector<int>& members(const Leg& leg) const {
    return plan_.groups[static_cast<std::size_t>(leg.from)];
  }
  [[nodiscard]] std::size_t blocks(const Leg& leg) const {
    return leg.way.has_blocks() ? members(leg).size() : 1;
  }

  template <class Visit>
  void for_each_rank(const Leg& leg, Visit visit) const {
    if (leg.way.is_collective()) {
      for (const int member : members(leg)) visit(static_cast<std::size_t>(member));
      return;
    }
    visit(static_cast<std::size_t>(leg.from));
    if (leg.to != leg.from) visit(static_cast<std::size_t>(leg.to));
  }

  // Its end_round is still its count.
  [[nodiscard]] Leg leg_of(const Flow& flow) const {
    Leg leg{flow.way, 0, flow.from, flow.to, 0, static_cast<std::size_t>(flow.bytes)};
    if (leg.way.is_collective()) std::swap(leg.to, leg.root);
    if (leg.from == leg.to && blocks_at_both_ends(leg.way)) leg.way.is_immediate = true;
    const std::size_t largest = std::max(kLargestCall / blocks(leg), kLaneBytes);
    const std::size_t parts = std::max<std::size_t>(rounded_up(leg.bytes, largest) / largest, 1);
    const bool is_sum = leg.way.call >= Call::kReduce && leg.way.call <= Call::kReduceScatterBlock;
    leg.bytes = leg.way.call == Call::kBarrier ? 0 : rounded_up(leg.bytes / parts, is_sum ? kLaneBytes : 1);
    const double count = static_cast<double>(flow.count) * static_cast<double>(parts);
    leg.end_round = static_cast<std::int64_t>(std::min(count, 2 * kMostRounds));
    return leg;
  }

  // In order of distance, so that the lanes of a shift get one turn.
  [[nodiscard]] std::vector<Lane> lanes_of(std::vector<Leg>& legs) const {
    const auto order = [&](const Leg& leg) {
      const int distance = leg.to - leg.from;
      return std::tuple(distance < 0 ? distance + plan_.ranks : distance, leg.from, ~leg.bytes, leg.root);
    };
    std::sort(legs.begin(), legs.end(), [&](const Leg& a, const Leg& b) { return order(a) < order(b); });
    std::vector<Lane> lanes;
    for (Leg& leg : legs) {
      if (!lanes.empty() && lanes.back()[0].lane() == leg.lane()) {
        leg.end_round += lanes.back().back().end_round;
        lanes.back() = {lanes.back().data(), lanes.back().size() + 1};
      } else {
        lanes.emplace_back(&leg, 1);
      }
      if (static_cast<double>(leg.end_round) > kMostRounds)
        throw Refusal("no replay can stand for so many calls of ", leg.way.name());
    }
    return lanes;
  }

  // In a turn a rank has one blocking call, or one send and one receive. Leaves the lanes in their order.
  void give_turns(std::vector<Lane>& lanes) const {
    std::vector<Turns> of_ends(2 * ranks_);
    std::vector<Turns*> needed;
    for (const Lane lane : lanes) {
      const Leg& first = lane[0];
      needed.clear();
      if (first.way.is_collective() || blocks_at_both_ends(first.way)) {
        for_each_rank(first, [&](std::size_t rank) { needed.push_back(&of_ends[rank]); });
      } else {
        needed = {&of_ends[static_cast<std::size_t>(first.from)],
                  &of_ends[ranks_ + static_cast<std::size_t>(first.to)]};
      }
      int turn = 0;
      for (const Turns* turns : needed) turn = std::max(turn, turns->first_free);
      while (
          std::any_of(needed.begin(), needed.end(), [&](auto* turns) { return turns->taken.contains(turn); }))
        ++turn;
      for (Turns* turns : needed) turns->take(turn);
      for (Leg& leg : lane) leg.turn = turn;
    }
    std::sort(lanes.begin(), lanes.end(), [](Lane a, Lane b) { return a[0].lane() < b[0].lane(); });
  }

  // Rounds only get lighter. A segment ends where calls or bytes have halved.
  [[nodiscard]] std::vector<Segment> segments_of(const std::vector<Lane>& lanes) const {
    struct Load {
      std::size_t calls = 0;
      std::size_t bytes = 0;
    };
    Load load;
    std::map<std::int64_t, Load> drops;
    for (const Lane lane : lanes) {
      const std::size_t ranks = lane[0].way.is_collective() ? members(lane[0]).size() : 1;
      const auto weight = [&](const Leg& leg) { return ranks * (blocks(leg) * leg.bytes + kBytesOfACall); };
      load.calls += ranks;
      load.bytes += weight(lane[0]);
      for (const Leg& leg : lane) {
        const bool is_last = &leg == &lane.back();
        Load& drop = drops[leg.end_round];
        drop.calls += is_last ? ranks : 0;
        drop.bytes += weight(leg) - (is_last ? 0 : weight(*(&leg + 1)));
      }
    }
    std::vector<Segment> segments;
    Load at_start = load;
    std::int64_t start = 0;
    for (const auto& [round, drop] : drops) {
      load = {load.calls - drop.calls, load.bytes - drop.bytes};
      if (2 * load.calls > at_start.calls && 2 * load.bytes > at_start.bytes) continue;
      segments.push_back(segment_of(lanes, start, round));
      at_start = load;
      start = round;
    }
    return segments;
  }

  [[nodiscard]] Segment segment_of(const std::vector<Lane>& lanes, std::int64_t start,
                                   std::int64_t end) const {
    const Way way = lanes[0][0].way;
    std::vector<std::size_t> bytes(ranks_);
    std::vector<int> requests(ranks_);
    for (const Lane lane : lanes) {
      const Leg* leg = leg_at(lane, start);
      if (leg == nullptr) continue;
      for_each_rank(*leg,
                    [&](std::size_t rank) { bytes[rank] += blocks(*leg) * leg->bytes + kBytesOfACall; });
      const bool puts = way.is_one_sided() && !way.reads_window();
      if (way.send_returns_at_once() || puts) ++requests[static_cast<std::size_t>(leg->from)];
      if (way.receive_returns_at_once() || way.reads_window()) ++requests[static_cast<std::size_t>(leg->to)];
    }
    Segment segment{way, start, end - start};
    segment.is_fenced = way.is_one_sided() && plan_.uses_fences;
    segment.round_bytes = *std::max_element(bytes.begin(), bytes.end());
    const auto rounds_within = [&](std::size_t limit) {
      return std::clamp<std::int64_t>(static_cast<std::int64_t>(limit / segment.round_bytes), 1,
                                      kLongestBatch);
    };
    std::erase(requests, 0);
    if (!requests.empty()) {
      const double in_a_round =
          std::accumulate(requests.begin(), requests.end(), 0.0) / static_cast<double>(requests.size());
      const double depth =
          (way.is_one_sided() ? plan_.accesses_per_flush : plan_.requests_per_wait) / in_a_round;
      segment.depth = std::lround(std::clamp(
          depth, 1.0, static_cast<double>(std::min(rounds_within(kDeepestStepBytes), kDeepestStep))));
    }
    segment.batch_steps = std::max<std::int64_t>(rounds_within(kBatchBytes) / segment.depth, 1);
    return segment;
  }

  void place_in_window(Lane lane, const std::vector<Segment>& segments) {
    const int target = lane[0].way.reads_window() ? lane[0].from : lane[0].to;
    std::size_t& used = schedule_.window_bytes[static_cast<std::size_t>(target)];
    for (Leg& leg : lane) leg.window_offset = used;
    std::size_t room = 0;
    for (const Segment& segment : segments)
      room = std::max(
          room, window_slot(lane, segment) * static_cast<std::size_t>(segment.batch_steps * segment.depth));
    used += rounded_up(room, kPage);
  }

  const ReplayPlan& plan_;
  std::size_t ranks_;
  Schedule schedule_;
};

}  // namespace

std::int64_t Segment::step_at(std::int64_t index) const {
  constexpr double kGoldenRatio = 0.6180339887498949;
  auto stride = static_cast<std::int64_t>(kGoldenRatio * static_cast<double>(steps()));
  while (std::gcd(stride, steps()) != 1) ++stride;
  __extension__ using Wide = __int128;
  return static_cast<std::int64_t>(Wide{index} * stride % steps());
}

Schedule schedule_of(const ReplayPlan& plan) { return Scheduler(plan).take(); }

Script::Script(int rank, std::vector<Leg> legs) : rank_(rank), legs_(std::move(legs)) {
  for (std::size_t at = 0; at < legs_.size(); ++at) {
    auto& lanes = lanes_[legs_[at].way];
    if (at == 0 || legs_[at - 1].lane() != legs_[at].lane()) lanes.emplace_back(at, 0);
    ++lanes.back().second;
  }
}

void Script::add_round(const Segment& segment, std::int64_t round, int in_batch,
                       std::vector<Action>& actions) const {
  const Way way = segment.way;
  int last_turn = -1;
  for (const auto& [first, length] : lanes_.at(way)) {
    const std::span lane(&legs_[first], length);
    const Leg* leg = leg_at(lane, round);
    if (leg == nullptr) continue;
    Message message{leg, in_batch};
    const bool gives = leg->from == rank_;
    const bool gets = leg->to == rank_;
    if (way.is_collective()) {
      actions.push_back({Action::kCollective, message});
      if (way.is_immediate) actions.push_back({Action::kComplete});
    } else if (way.is_one_sided()) {
      message.window_offset =
          leg->window_offset + static_cast<std::size_t>(in_batch) * window_slot(lane, segment);
      if (way.reads_window() ? gives : gets) actions.push_back({Action::kExpose, message});
      if (way.reads_window() ? gets : gives) actions.push_back({Action::kAccess, message});
    } else if (way.call == Call::kSendrecv) {
      if (std::exchange(last_turn, leg->turn) != leg->turn) actions.push_back({Action::kSendrecv});
      if (gives) actions.back().out = message;
      if (gets) actions.back().in = message;
    } else {
      if (gives) actions.push_back({Action::kSend, message});
      if (gets) actions.push_back({Action::kReceive, {}, message});
    }
  }
}

void Script::add_step(const Segment& segment, std::int64_t step, std::int64_t in_batch,
                      std::vector<Action>& actions) const {
  const Way way = segment.way;
  const auto before = std::ssize(actions);
  const std::int64_t first = step * segment.depth;
  const std::int64_t rounds = lanes_.contains(way) ? std::min(segment.depth, segment.rounds - first) : 0;
  for (std::int64_t round = 0; round < rounds; ++round)
    add_round(segment, segment.first_round + first + round,
              static_cast<int>(in_batch * segment.depth + round), actions);
  const auto returns_at_once = [&](const Action& action) {
    return action.kind == Action::kAccess || (action.kind == Action::kSend && way.send_returns_at_once()) ||
           (action.kind == Action::kReceive && way.receive_returns_at_once());
  };
  if (!segment.is_fenced && std::none_of(actions.begin() + before, actions.end(), returns_at_once)) return;
  // Receives are posted first, and nothing blocks before all is started.
  const Action::Kind early = way.receive_returns_at_once() ? Action::kReceive : Action::kSend;
  std::stable_partition(actions.begin() + before, actions.end(),
                        [&](const Action& action) { return action.kind == early; });
  actions.push_back({Action::kComplete});
}

}  // namespace perfloom::bench

#include "analysis/lateness.hpp"

#include <cmath>
#include <numeric>

#include "analysis/nodes.hpp"
#include "numerics/statistics.hpp"

namespace perfloom {
namespace {

constexpr double kLeastLateShare = 0.05;
constexpr double kLeastSeconds = 0.02;  // a few of the scheduler's time slices
// A rank counts as waiting for a peer if that is this much of its waiting.
constexpr double kLinkOfChain = 0.1;

double max_of(const ByRank& values) { return *std::max_element(values.begin(), values.end()); }

// For each rank, the ranks that wait for its messages. A wait names no peer, so it counts for all of them.
std::vector<std::vector<std::uint32_t>> waiters_of(const MpiProfile& mpi, const Waiting& waiting) {
  const std::size_t ranks = waiting.ranks.size();
  std::vector<std::vector<std::uint32_t>> waiters(ranks);
  std::vector<bool> waits_for_any(ranks);
  ByRank for_peer(ranks);
  std::vector<std::size_t> peers;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    const RankSplit& own = waiting.ranks[rank];
    double unnamed = 0;
    for (std::size_t row = own.first_row; row < own.end_row; ++row) {
      const Role role = waiting.roles[row];
      if (waiting.waited[row] <= 0) continue;
      const std::optional<std::size_t> peer(mpi.calls.peer[row]);
      if (peer && (role == Role::kSend || role == Role::kReceive || role == Role::kPoll)) {
        if (for_peer[*peer] == 0) peers.push_back(*peer);
        for_peer[*peer] += waiting.waited[row];
      } else if (is_message(role) || role == Role::kComplete || role == Role::kPoll) {
        unnamed += waiting.waited[row];
      }
    }
    const double enough = kLinkOfChain * own.waiting();
    waits_for_any[rank] = unnamed > enough;
    for (const std::size_t peer : peers) {
      if (for_peer[peer] > enough) waiters[peer].push_back(rank);
      for_peer[peer] = 0;
    }
    peers.clear();
  }
  for (std::size_t pair = 0; pair < mpi.traffic.size(); ++pair) {
    const auto dest = static_cast<std::uint32_t>(mpi.traffic.dest[pair]);
    if (waits_for_any[dest]) waiters[static_cast<std::size_t>(mpi.traffic.source[pair])].push_back(dest);
  }
  return waiters;
}

// Breadth first from all late ranks, so that each waiting rank is put down to the nearest.
void follow_chains(const MpiProfile& mpi, const Waiting& waiting, std::vector<LateRank>& late) {
  constexpr std::size_t kNone = SIZE_MAX;
  const auto waiters = waiters_of(mpi, waiting);
  std::vector<std::size_t> origin(waiters.size(), kNone);
  std::vector<std::size_t> awaited(waiters.size(), kNone);
  std::vector<std::size_t> queue;
  for (std::size_t index = 0; index < late.size(); ++index)
    origin[queue.emplace_back(late[index].row)] = index;
  std::vector<std::size_t> farthest = queue;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::size_t rank = queue[next];
    for (const std::size_t waiter : waiters[rank]) {
      if (origin[waiter] != kNone) continue;
      origin[waiter] = origin[rank];
      awaited[waiter] = rank;
      ++late[origin[rank]].followers;
      farthest[origin[rank]] = queue.emplace_back(waiter);
    }
  }
  for (std::size_t index = 0; index < late.size(); ++index) {
    for (std::size_t rank = farthest[index]; rank != kNone; rank = awaited[rank])
      late[index].chain.push_back(mpi.ranks.rank[rank]);
  }
}

class CauseFinder {
 public:
  CauseFinder(const MpiProfile& mpi, const Lateness& lateness)
      : mpi_(mpi), outside_(lateness.outside), latest_(lateness.late.front().row), is_late_(outside_.size()) {
    for (const LateRank& rank : lateness.late) is_late_[rank.row] = true;
  }

  [[nodiscard]] Cause find() const {
    Cause cause;
    cause.time_ratio = means(outside_).ratio();
    cause.full_hosts = full_hosts();
    cause.region = region();
    cause.crowd = crowd();
    const Means cpu = means([&](std::size_t row) { return cpu_share(mpi_.ranks, row); });
    if (cpu.late > 0 && cpu.late < 0.8 && cpu.ratio() < 0.8) cause.cpu_share = cpu.late;
    if (cause.time_ratio > 1) ask_counters(cause);
    return cause;
  }

 private:
  struct Means {
    double late;
    double rest;
    [[nodiscard]] double ratio() const { return late / rest; }
  };

  [[nodiscard]] Means means(const ByRank& values) const {
    return means([&](std::size_t row) { return values[row]; });
  }
  // NaN if any rank's value is.
  [[nodiscard]] Means means(const std::invocable<std::size_t> auto& value) const {
    std::array<double, 2> sums{};
    std::array<double, 2> counts{};
    for (std::size_t row = 0; row < is_late_.size(); ++row) {
      sums[is_late_[row] ? 0 : 1] += value(row);
      ++counts[is_late_[row] ? 0 : 1];
    }
    return {sums[0] / counts[0], sums[1] / counts[1]};
  }

  [[nodiscard]] ByRank counts(std::initializer_list<std::string_view> names, std::string& found) const {
    ByRank values(is_late_.size(), NAN);
    for (const Counter& counter : mpi_.counters) {
      if (std::find(names.begin(), names.end(), counter.name) == names.end() || !(counter.of_rank[0] > 0))
        continue;
      found = counter.name;
      for (std::size_t row = 0; row < values.size(); ++row)
        values[row] = std::optional<double>(counter.of_rank[row]).value_or(NAN);
      break;
    }
    return values;
  }

  // A rank that waits spins, which adds to its instructions and cycles but not to its floating-point work.
  // So instructions can prove more work, but not equal work.
  void ask_counters(Cause& cause) const {
    const double extra = cause.time_ratio - 1;
    std::string name;
    const auto conclude = [&](Cause::Kind kind, double ratio) {
      std::tie(cause.kind, cause.counter, cause.counter_ratio) = std::tuple(kind, name, ratio);
    };
    const double flops =
        means(counts({"PAPI_DP_OPS", "PAPI_FP_OPS", "PAPI_SP_OPS", "PAPI_FP_INS"}, name)).ratio();
    if (flops - 1 >= extra / 2) return conclude(Cause::Kind::kMoreWork, flops);
    if (std::abs(flops - 1) <= std::min(extra / 4, 0.05)) conclude(Cause::Kind::kSlowerHardware, flops);
    const double instructions = means(counts({"instructions", "PAPI_TOT_INS"}, name)).ratio();
    if (instructions - 1 >= extra / 2) return conclude(Cause::Kind::kMoreWork, instructions);
    const ByRank cycles = counts({"cycles", "PAPI_TOT_CYC"}, name);
    const double clock = means([&](std::size_t row) {
                           return cycles[row] / mpi_.ranks.user_seconds[row].value_or(NAN);
                         }).ratio();
    if (clock > 0 && 1 / clock - 1 >= std::max(extra / 2, 0.05)) {
      conclude(Cause::Kind::kSlowerHardware, clock);
      cause.is_clock = true;
    }
  }

  [[nodiscard]] std::optional<std::pair<int, int>> crowd() const {
    const Ranks& ranks = mpi_.ranks;
    const auto binding = ranks.binding[latest_];
    const int cpus = binding ? cpus_in(mpi_.texts[*binding]) : 0;
    int sharers = 0;
    double load = 0;
    for (std::size_t row = 0; row < ranks.size(); ++row) {
      if (ranks.host[row] != ranks.host[latest_] || ranks.binding[row] != binding) continue;
      ++sharers;
      load += cpu_share(ranks, row);
    }
    return cpus > 0 && sharers > cpus && load > 0.8 * cpus ? std::optional(std::pair(sharers, cpus))
                                                           : std::nullopt;
  }

  [[nodiscard]] std::set<Dictionary::Id> full_hosts() const {
    std::vector<int> ranks(mpi_.hosts.size());
    std::vector<int> late(ranks.size());
    for (std::size_t row = 0; row < is_late_.size(); ++row) {
      ++ranks[mpi_.ranks.host[row]];
      late[mpi_.ranks.host[row]] += is_late_[row] ? 1 : 0;
    }
    std::set<Dictionary::Id> full;
    int strays = 0;
    int inside = 0;
    for (Dictionary::Id host = 0; host < ranks.size(); ++host) {
      const bool is_full = late[host] >= 2 && late[host] >= 0.85 * ranks[host];
      if (is_full) full.insert(host);
      (is_full ? inside : strays) += late[host];
    }
    if (full.size() == ranks.size() || 4 * strays > inside) full.clear();
    return full;
  }

  [[nodiscard]] std::optional<RegionId> region() const {
    const auto late = static_cast<double>(std::count(is_late_.begin(), is_late_.end(), true));
    const double rest = static_cast<double>(is_late_.size()) - late;
    const RegionTimes& times = mpi_.region_times;
    std::vector<double> extra(mpi_.regions.size());
    for (std::size_t row = 0; row < times.size(); ++row) {
      extra[times.region[row]] += (times.seconds[row] - times.mpi_seconds[row]) /
                                  (is_late_[mpi_.ranks.row_of(times.rank[row]).value_or(0)] ? late : -rest);
    }
    RegionId found = kWholeRun;
    for (RegionId id = 1; id < extra.size(); ++id) {  // parents come first
      if (mpi_.regions[id].parent == found && extra[id] > 0.6 * std::abs(extra[kWholeRun])) found = id;
    }
    return found != kWholeRun ? std::optional(found) : std::nullopt;
  }

  const MpiProfile& mpi_;
  const ByRank& outside_;
  std::size_t latest_;
  std::vector<bool> is_late_;
};

}  // namespace

double cpu_share(const Ranks& ranks, std::size_t row) {
  return (ranks.user_seconds[row].value_or(NAN) + ranks.system_seconds[row].value_or(NAN)) /
         ranks.wall_seconds[row];
}

Lateness::Lateness(const Run& run, const Waiting& waiting)
    : wall_seconds(max_of(run.mpi.ranks.wall_seconds)) {
  const Ranks& ranks = run.mpi.ranks;
  // Another tool's wall time holds each rank's start-up, and a paused one has gaps, so neither tells who
  // finished first.
  const bool shares_clock = run.mpi.caveats.of_source.empty() && !run.mpi.caveats.was_paused;
  ByRank network;
  ByRank off_network;
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    const RankSplit& split = waiting.ranks[row];
    const double early = shares_clock ? wall_seconds - ranks.wall_seconds[row] : 0;
    const double measured = ranks.wall_seconds[row] - ranks.mpi_seconds[row];
    // Without this, a rank that spins would seem to work for half of that time.
    const double between_polls = std::min(split.poll_overhead / 2, measured);
    outside.push_back(measured - between_polls);
    idle.push_back(split.waiting() + between_polls + early);
    busy.push_back(wall_seconds - split.blocked - (split.waits_by_polling ? between_polls : 0) - early);
    network.push_back(split.network);
    off_network.push_back(outside.back() + split.files);
  }
  const double mean_idle = mean(idle);
  const double greatest_lead = mean_idle - *std::min_element(idle.begin(), idle.end());
  imbalance = std::max(std::min(max_of(outside) - mean(outside), greatest_lead), 0.0);

  const auto what_if = [&](double saved, double at_best) {
    return WhatIf{wall_seconds - saved, std::min(at_best, wall_seconds - saved)};
  };
  balanced = what_if(imbalance, wall_seconds - mean_idle);
  free_network = what_if(saving(network), max_of(off_network));
  both = what_if(std::max(imbalance + mean(network), saving(network)), mean(off_network));

  if (greatest_lead < threshold()) return;
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    const double lead = mean_idle - idle[row];
    if (lead >= std::max(greatest_lead / 3, threshold() / 2)) late.push_back({row, lead});
  }
  std::stable_sort(late.begin(), late.end(), [](const auto& a, const auto& b) { return a.lead > b.lead; });
  follow_chains(run.mpi, waiting, late);
  cause = CauseFinder(run.mpi, *this).find();
}

double Lateness::saving(const ByRank& spared) const {
  double after = 0;
  for (std::size_t row = 0; row < busy.size(); ++row) after = std::max(after, busy[row] - spared[row]);
  return std::max(max_of(busy) - after, 0.0);
}

double Lateness::threshold() const { return std::max(kLeastLateShare * wall_seconds, kLeastSeconds); }

}  // namespace perfloom

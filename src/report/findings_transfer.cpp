// Findings about how data is moved.
#include <fmt/format.h>

#include <cmath>

#include "report/findings.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

constexpr double kSmallBytes = 1024;
constexpr double kManyCalls = 1000;

using in_words::seconds;
std::string bytes(double value) { return format_number(value, Unit::kBytes); }
std::string rate(double value) { return format_number(value, Unit::kRate); }
std::string many(double count, std::string_view noun) { return counted(std::llround(count), noun); }

bool is_small(const Calls& calls, std::size_t row) {
  return calls.bytes[row].value_or(HUGE_VAL) <= kSmallBytes;
}

bool is_collective(Role role) { return role == Role::kCollective || role == Role::kPostCollective; }

// For each row of small messages, the share of them that could be merged into others. A rank's most frequent
// collective is taken to end a step, and messages of different steps cannot be merged.
std::vector<float> mergeable(const Symptoms& symptoms) {
  constexpr double kFewestAStep = 8;
  const Calls& calls = symptoms.calls;
  const Waiting& waiting = symptoms.waiting;
  std::vector<float> shares(calls.size());
  std::vector<double> messages(2 * waiting.ranks.size());  // to and from each peer
  for (const RankSplit& rank : waiting.ranks) {
    std::map<std::uint32_t, double> collectives;
    double steps = 1;
    std::vector<std::pair<std::size_t, std::size_t>> small;  // row and place in `messages`
    for (std::size_t row = rank.first_row; row < rank.end_row; ++row) {
      const Role role = waiting.roles[row];
      const auto count = static_cast<double>(calls.count[row]);
      if (is_collective(role)) steps = std::max(steps, collectives[waiting.site[row]] += count);
      const Rank peer = calls.peer[row].value_or(kAnyRank);
      if (!is_message(role) || !is_small(calls, row) || peer == kAnyRank) continue;
      const std::size_t place = 2 * static_cast<std::size_t>(peer) + (sends(role) ? 1 : 0);
      messages[place] += count;
      small.emplace_back(row, place);
    }
    for (const auto& [row, place] : small) {
      if (messages[place] >= std::max(kManyCalls, kFewestAStep * steps))
        shares[row] = static_cast<float>(1 - steps / messages[place]);
    }
    for (const auto& entry : small) messages[entry.second] = 0;
  }
  return shares;
}

}  // namespace

std::optional<Finding> small_messages(const Symptoms& symptoms) {
  const Waiting& waiting = symptoms.waiting;
  const Calls& calls = symptoms.calls;
  const std::vector<float> shares = mergeable(symptoms);
  const auto spared = [&](std::size_t row) {
    return static_cast<double>(shares[row] * waiting.charged[row]);
  };
  const auto all = symptoms.tally(spared);
  const double saved = symptoms.lateness.saving(all.by_rank);
  if (saved < symptoms.lateness.threshold()) return std::nullopt;
  const auto sent =
      symptoms.tally([&](std::size_t row) { return sends(waiting.roles[row]) ? spared(row) : 0; });
  if (sent.total == 0) return std::nullopt;
  return Finding{
      "small_messages",
      "Many small messages to one peer",
      saved,
      fmt::format("{} of {} on average take up to {} of a rank. In {}, rank {} sends rank {} {} of {}.",
                  many(sent.count, "message"), bytes(sent.bytes / sent.count), seconds(all.most()),
                  symptoms.place(sent.row), calls.rank[sent.row], calls.peer[sent.row].value_or(0),
                  counted(calls.count[sent.row], "message"), bytes(calls.bytes[sent.row].value_or(0))),
      "Pack the messages for one peer into one buffer or datatype, and send it once a step. If each needs "
      "the answer to the last, exchange more at a time, as with a deeper halo.",
      sent.row,
      {},
      true};
}

std::optional<Finding> small_collectives(const Symptoms& symptoms) {
  const Waiting& waiting = symptoms.waiting;
  const Calls& calls = symptoms.calls;
  const double many_at_a_site = kManyCalls * symptoms.run.ranks / 10;
  const auto found = symptoms.tally([&](std::size_t row) {
    const bool is_frequent = static_cast<double>(waiting.sites[waiting.site[row]].count) >= many_at_a_site;
    const bool is_tiny = calls.bytes[row].value_or(0) <= kSmallBytes;
    return is_collective(waiting.roles[row]) && is_frequent && is_tiny ? waiting.charged[row] : 0;
  });
  const double saved = symptoms.lateness.saving(found.by_rank);
  if (saved < symptoms.lateness.threshold()) return std::nullopt;
  return Finding{
      "latency_bound_collectives",
      "Latency-bound collectives",
      saved,
      fmt::format(
          "A rank makes {} of {} on average, which take {} each even when nobody is late, longest in {}.",
          many(found.count / symptoms.run.ranks, "collective call"), bytes(found.bytes / found.count),
          seconds(found.total / found.count), symptoms.place(found.row)),
      waiting.roles.traits(found.row).pattern == "barrier"
          ? "Remove the barriers that only keep ranks in step: messages and other collectives already order "
            "the work."
          : "Combine several values in one call, call less often, as by testing convergence every few steps, "
            "or overlap the non-blocking form with work.",
      found.row,
      {},
      true};
}

std::optional<Finding> low_bandwidth(const Symptoms& symptoms) {
  constexpr double kFarOverAllowance = 1.5;
  const Waiting& waiting = symptoms.waiting;
  const auto is_slow = [&](std::size_t row) {
    const Cost& cost = waiting.cost[row];
    return is_message(waiting.roles[row]) && symptoms.calls.bytes[row] >= kLargeBytes && cost.price > 0 &&
           waiting.charged[row] > kFarOverAllowance * cost.allowance;
  };
  const auto excess = symptoms.tally(
      [&](std::size_t row) { return is_slow(row) ? waiting.charged[row] - waiting.cost[row].price : 0; });
  const double saved = symptoms.lateness.saving(excess.by_rank);
  if (saved < symptoms.lateness.threshold()) return std::nullopt;
  const std::size_t row = excess.row;
  const auto moved = static_cast<double>(symptoms.calls.total_bytes[row].value_or(0));
  return Finding{
      "low_bandwidth",
      "Bandwidth far below the machine's",
      saved,
      fmt::format(
          "In {}, messages of {} move at {} even when nobody is late. The machine moves that size at {} {}.",
          symptoms.place(row), bytes(symptoms.calls.bytes[row].value_or(0)),
          rate(moved / waiting.charged[row]), rate(moved / waiting.cost[row].price),
          waiting.link[row] == kWithinNode ? "within a node" : "between nodes"),
      "Send contiguous buffers that are reused, not a strided datatype or fresh memory. If they already are, "
      "compare the job's binding and transport settings with the benchmark's, and see whether the buffers "
      "are on a GPU.",
      row,
      {},
      symptoms.run.ranks > 2};  // more ranks share the links that one pair had to itself
}

std::optional<Finding> rank_placement(const Symptoms& symptoms) {
  constexpr double kLeastGain = 0.25;
  const Waiting& waiting = symptoms.waiting;
  const MpiProfile& mpi = symptoms.mpi;
  if (mpi.hosts.size() < 2 || mpi.hosts.size() == mpi.ranks.size() || mpi.caveats.lacks_traffic)
    return std::nullopt;
  const auto across = symptoms.tally([&](std::size_t row) {
    return is_message(waiting.roles[row]) && waiting.link[row] == kAcrossNodes ? waiting.charged[row] : 0;
  });
  if (across.most() < symptoms.lateness.threshold()) return std::nullopt;
  Placement placement = better_placement(mpi);
  const auto before = static_cast<double>(placement.bytes_across_before);
  const auto after = static_cast<double>(placement.bytes_across);
  if (after >= (1 - kLeastGain) * before) return std::nullopt;

  // What the same messages would cost inside a node, as a share; unknown without both curves.
  const double bytes_each = symptoms.calls.bytes[across.row].value_or(0);
  const double inside = symptoms.prices.message(bytes_each, kWithinNode, true).price;
  const double outside = symptoms.prices.message(bytes_each, kAcrossNodes, true).price;
  const bool is_priced = inside > 0 && outside > 0;
  ByRank spared = across.by_rank;
  for (double& time : spared)
    time *= (1 - after / before) * (is_priced ? std::max(1 - inside / outside, 0.0) : 1);
  const double saved = symptoms.lateness.saving(spared);
  if (saved < symptoms.lateness.threshold()) return std::nullopt;
  return Finding{
      "rank_placement",
      "Traffic between nodes that could stay inside them",
      saved,
      fmt::format("{} of messages cross between nodes and take up to {} of a rank, longest in {}. With "
                  "another placement on the same hosts only {} would, which is {} less.",
                  bytes(before), seconds(across.most()), symptoms.place(across.row), bytes(after),
                  bytes(before - after)),
      "Place the ranks as under Rank placement. The JSON report's `placement` has each rank's host: write "
      "them one a line, for SLURM_HOSTFILE with srun --distribution=arbitrary or for mpirun's host file.",
      across.row,
      {},
      !is_priced,
      std::move(placement)};
}

std::optional<Finding> slow_files(const Symptoms& symptoms) {
  const Waiting& waiting = symptoms.waiting;
  const Calls& calls = symptoms.calls;
  const auto in_files = [&](const auto& counts) {
    return symptoms.tally([&](std::size_t row) {
      return is_file(waiting.roles[row]) && counts(row) ? waiting.charged[row] : 0;
    });
  };
  const auto all = in_files([](std::size_t) { return true; });
  if (all.most() < symptoms.lateness.threshold()) return std::nullopt;
  const auto finding = [&](const char* title, const Symptoms::Tally& found, const std::string& evidence,
                           const char* remedy) {
    return Finding{"mpi_io",
                   title,
                   symptoms.lateness.saving(found.by_rank),
                   fmt::format("{}. They take up to {} of a rank, longest in {}.", evidence,
                               seconds(found.most()), symptoms.place(found.row)),
                   remedy,
                   found.row,
                   {},
                   true};
  };
  const auto is_worth = [&](const Symptoms::Tally& found, double times) {
    return symptoms.lateness.saving(found.by_rank) >= times * symptoms.lateness.threshold();
  };
  const auto small =
      in_files([&](std::size_t row) { return calls.bytes[row].value_or(HUGE_VAL) < kLargeBytes; });
  const auto bare = in_files([&](std::size_t row) { return !calls.bytes[row]; });
  if (small.total >= bare.total && small.count >= kManyCalls / 10 && is_worth(small, 1)) {
    return finding(
        "Small MPI-IO accesses", small,
        fmt::format("{} move {} on average", many(small.count, "call"), bytes(small.bytes / small.count)),
        "Gather the records into accesses of a MiB or more. Where ranks interleave in the file, set a file "
        "view and use the collective calls, such as MPI_File_write_all.");
  }
  if (bare.count >= 30.0 * symptoms.run.ranks && is_worth(bare, 1)) {
    return finding(
        "MPI-IO calls that move no data", bare,
        many(bare.count, "call") + " open, close, position or synchronise files",
        "Keep the file open between steps, set its view once, and synchronise only at checkpoints.");
  }
  // Large accesses are what a healthy program makes, so they must weigh more to be worth a word.
  if (!is_worth(all, 4)) return std::nullopt;
  const bool is_serial = symptoms.run.ranks > 1 && all.most() > 0.9 * all.total;
  return finding(
      is_serial ? "MPI-IO on one rank" : "Time in MPI-IO", all,
      fmt::format("{} move {} at {}", many(all.count, "call"), bytes(all.bytes),
                  rate(all.bytes / all.most())),
      is_serial
          ? "Let every rank access its own part, with the collective calls such as MPI_File_write_at_all."
          : "Write less or less often, stripe the file over more servers (the hint striping_factor), "
            "or overlap the access with work by MPI_File_iwrite_all.");
}

}  // namespace perfloom

// Findings about ranks that spend longer outside MPI than the others.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "report/findings.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

using in_words::ratio;
using in_words::seconds;
using in_words::share;

// What the other ranks wait at each site beyond what the late ones do.
Symptoms::Tally extra_waiting(const Symptoms& symptoms, const std::vector<bool>& is_late) {
  const Waiting& waiting = symptoms.waiting;
  const auto of_late = [&](std::size_t row) {
    return is_late[static_cast<std::size_t>(symptoms.calls.rank[row])];
  };
  const auto late = static_cast<double>(symptoms.lateness.late.size());
  std::vector<double> late_mean(waiting.sites.size());
  std::vector<double> other_mean(waiting.sites.size());
  for (std::size_t row = 0; row < symptoms.calls.size(); ++row) {
    (of_late(row) ? late_mean : other_mean)[waiting.site[row]] +=
        waiting.waited[row] / (of_late(row) ? late : symptoms.run.ranks - late);
  }
  return symptoms.tally([&](std::size_t row) {
    const std::uint32_t site = waiting.site[row];
    return of_late(row) || other_mean[site] == 0
               ? 0
               : waiting.waited[row] * (1 - late_mean[site] / other_mean[site]);
  });
}

// Whether the late ranks send many more messages than they get.
bool only_send(const Symptoms& symptoms, const std::vector<bool>& is_late) {
  const Traffic& traffic = symptoms.mpi.traffic;
  std::array<std::int64_t, 2> sent{};
  for (std::size_t pair = 0; pair < traffic.size(); ++pair) {
    const bool from_late = is_late[static_cast<std::size_t>(traffic.source[pair])];
    if (from_late != is_late[static_cast<std::size_t>(traffic.dest[pair])])
      sent[from_late ? 1 : 0] += traffic.messages[pair].value_or(0);
  }
  return sent[1] > 2 * sent[0];
}

// The member that spends least at the site of a collective, unless that one waited there too.
std::optional<Rank> last_to_arrive(const Symptoms& symptoms, std::size_t example) {
  const Calls& calls = symptoms.calls;
  std::map<Rank, double> spent;
  for (std::size_t row = 0; row < calls.size(); ++row) {
    if (symptoms.waiting.site[row] == symptoms.waiting.site[example] &&
        calls.communicator[row] == calls.communicator[example])
      spent[calls.rank[row]] += calls.seconds[row];
  }
  const auto last = std::min_element(spent.begin(), spent.end(),
                                     [](const auto& a, const auto& b) { return a.second < b.second; });
  return last->second < calls.seconds[example] / 2 ? std::optional(last->first) : std::nullopt;
}

}  // namespace

bool is_off_its_cpu(const Symptoms& symptoms, std::size_t row) {
  const Lateness& lateness = symptoms.lateness;
  const Ranks& ranks = symptoms.mpi.ranks;
  if (!lateness.cause.cpu_share || lateness.cause.kind == Cause::Kind::kMoreWork) return false;
  double mean = 0;
  for (std::size_t other = 0; other < ranks.size(); ++other)
    mean += cpu_share(ranks, other) / static_cast<double>(ranks.size());
  return (mean - cpu_share(ranks, row)) * lateness.wall_seconds > lateness.imbalance / 2;
}

std::string explain_cause(const Symptoms& symptoms) {
  const Cause& cause = symptoms.lateness.cause;
  const bool is_one = symptoms.lateness.late.size() == 1;
  const char* its = is_one ? "The late rank's" : "The late ranks'";
  if (cause.kind == Cause::Kind::kMoreWork)
    return fmt::format("That is more work: {} is {} that of the others.", cause.counter,
                       ratio(cause.counter_ratio));
  if (cause.is_clock) {
    return fmt::format("{} clock is slower: {} a CPU second are {} those of the others.", its, cause.counter,
                       ratio(cause.counter_ratio));
  }
  std::string text;
  if (cause.kind == Cause::Kind::kSlowerHardware) {
    text = fmt::format("{} arithmetic is the same: {} is {} that of the others. ", its, cause.counter,
                       ratio(cause.counter_ratio));
  } else if (symptoms.mpi.hosts.size() > 1) {
    text = !cause.full_hosts.empty()
               ? "Whole hosts are late, which points to the hardware, but no counter rules out "
                 "more work; PAPI_DP_OPS could. "
               : "No counter tells more work from slower hardware; PAPI_DP_OPS could. ";
  }
  if (cause.cpu_share) {
    text += fmt::format(
        "{} had a CPU for only {} of the run: asleep, in I/O, waiting for a GPU or sharing a core. ",
        is_one ? "The late rank" : "The late ranks", share(*cause.cpu_share));
  }
  return text.substr(0, text.size() - 1);
}

std::optional<Finding> uneven_ranks(const Symptoms& symptoms) {
  const Lateness& lateness = symptoms.lateness;
  const MpiProfile& mpi = symptoms.mpi;
  const Cause& cause = lateness.cause;
  if (lateness.imbalance < lateness.threshold() || lateness.late.empty()) return std::nullopt;
  Finding finding{"load_imbalance", "Load imbalance", lateness.imbalance, "", ""};
  std::vector<bool> is_late(mpi.ranks.size());  // in a complete run, rows are ranks
  std::set<Dictionary::Id> hosts = cause.full_hosts;
  std::size_t worst = lateness.late.front().row;
  for (const LateRank& late : lateness.late) {
    is_late[late.row] = true;
    if (cause.full_hosts.empty()) hosts.insert(mpi.ranks.host[late.row]);
    finding.late_ranks.push_back(mpi.ranks.rank[late.row]);
    if (lateness.outside[late.row] > lateness.outside[worst]) worst = late.row;
  }
  const std::size_t on_time = is_late.size() - lateness.late.size();
  std::vector<Rank> rest;
  double mean_of_rest = 0;
  for (std::size_t row = 0; row < is_late.size(); ++row) {
    if (is_late[row]) continue;
    rest.push_back(mpi.ranks.rank[row]);
    mean_of_rest += lateness.outside[row] / static_cast<double>(on_time);
  }
  const double most = lateness.outside[worst];
  const Rank busiest = mpi.ranks.rank[worst];
  const bool is_one = lateness.late.size() == 1;
  // Where most ranks are late, the few that are not are the news.
  const bool few_idle = 2 * on_time < lateness.late.size();
  if (few_idle) {
    finding.evidence =
        fmt::format("Most ranks spend up to {} outside MPI, but {} only {}{}", seconds(most),
                    symptoms.ranks_and_hosts(rest), seconds(mean_of_rest), on_time == 1 ? "" : " on average");
  } else {
    finding.evidence = fmt::format(
        "The others wait for {}. {} spends {} outside MPI, against {} on {}",
        symptoms.ranks_and_hosts(finding.late_ranks), is_one ? "It" : fmt::format("Rank {}", busiest),
        seconds(most), seconds(mean_of_rest), on_time == 1 ? rank_list(rest) : "average on the others");
  }
  if (cause.region)
    finding.evidence += "; most of the difference is in the region " + mpi.regions[*cause.region].path;
  const auto& splits = symptoms.waiting.ranks;
  const bool is_corrected = std::any_of(splits.begin(), splits.end(), [&](const RankSplit& rank) {
    return rank.poll_overhead > lateness.wall_seconds / 100;
  });
  finding.evidence += is_corrected ? ", without the profiler's cost between polls." : ".";

  const auto waited = extra_waiting(symptoms, is_late);
  double at_end = 0;
  for (std::size_t row = 0; row < is_late.size(); ++row)
    at_end += lateness.idle[row] - symptoms.waiting.ranks[row].waiting();
  bool is_once = false;
  bool is_receiving = false;
  Rank awaited = busiest;
  if (waited.at_site > at_end) {
    finding.row = waited.row;
    const Role role = symptoms.waiting.roles[waited.row];
    is_receiving = role == Role::kReceive || role == Role::kComplete || role == Role::kPoll;
    is_once = symptoms.calls.max_seconds[waited.row] > lateness.imbalance;
    if (is_once && (role == Role::kCollective || role == Role::kMeeting))
      awaited = last_to_arrive(symptoms, waited.row).value_or(busiest);
    finding.evidence +=
        fmt::format(" The waiting is longest in {}: {} over all ranks{}.", symptoms.place(waited.row),
                    seconds(waited.at_site), is_once ? ", mostly in a single call" : "");
  } else {
    finding.evidence += " The waiting is longest at the end, in MPI_Finalize.";
  }
  if (const auto& chain = lateness.late.front().chain; chain.size() > 2) {
    finding.evidence += fmt::format(
        " The delay spreads with the messages: in {} each rank waits for the next.", chain_text(chain));
  }
  if (const std::string why = explain_cause(symptoms); !why.empty()) finding.evidence += " " + why;

  double most_elsewhere = 0;
  for (std::size_t row = 0; row < is_late.size(); ++row) {
    if (!hosts.contains(mpi.ranks.host[row]))
      most_elsewhere = std::max(most_elsewhere, lateness.outside[row]);
  }
  const bool fills_hosts = !cause.full_hosts.empty();
  // With two hosts, half of the ranks having more work is as likely.
  const bool is_hardware =
      cause.kind == Cause::Kind::kSlowerHardware
          ? mpi.hosts.size() > 1 && (fills_hosts || mpi.hosts.size() == mpi.ranks.size())
          : cause.kind == Cause::Kind::kUnknown && fills_hosts && 3 * hosts.size() <= mpi.hosts.size();
  if (cause.crowd) {
    finding.title = "Load imbalance, or shared cores";
    finding.is_upper_bound = true;
    finding.evidence +=
        fmt::format(" On that host {} ranks share {}, so these times include waiting for a CPU.",
                    cause.crowd->first, counted(cause.crowd->second, "CPU"));
    finding.remedy = fmt::format(
        "Give each rank a core of its own and record again. If rank {} is still late, move work from it to "
        "the others.",
        busiest);
  } else if (is_hardware && most - most_elsewhere >= lateness.threshold()) {
    finding.kind = "slow_node";
    finding.title = cause.kind == Cause::Kind::kUnknown ? "Probably a slow node" : "Slow node";
    finding.seconds = most - most_elsewhere;
    finding.remedy = fmt::format(
        "Run without {}, as with srun --exclude, and compare `perfloom bench host` there with another host. "
        "If the same ranks are late elsewhere, they have more work.",
        symptoms.host_list(hosts));
  } else if (is_once) {
    finding.remedy = fmt::format(
        "Look at what {} does before that call, such as set-up, I/O or a serial phase, and share it out or "
        "shorten it.",
        symptoms.ranks_and_hosts({awaited}));
  } else if (is_off_its_cpu(symptoms, worst) && !few_idle && !only_send(symptoms, is_late)) {
    finding.title = "A rank is late while off its CPU";
    finding.is_upper_bound = true;
    finding.remedy = fmt::format(
        "See first whether another process shares rank {}'s core. If instead it waits for a GPU or for I/O, "
        "move some of that to the other ranks.",
        busiest);
  } else if (few_idle) {
    finding.remedy = fmt::format(
        "Give {} a full share of the work. A rank that only hands out work can work too, or share a core. A "
        "faster network would not remove this waiting.",
        rank_list(rest));
  } else if (is_receiving && only_send(symptoms, is_late)) {
    finding.kind = "late_sender";
    finding.title = "Late sender";
    finding.remedy = fmt::format(
        "Move work from rank {} to the receivers, or send before the work that the messages do not depend "
        "on. A faster network would not remove this waiting.",
        busiest);
  } else {
    finding.remedy = fmt::format(
        "{} about {:.0f}% of rank {}'s work{} to the other ranks. A faster network would not remove this "
        "waiting.",
        cause.kind == Cause::Kind::kSlowerHardware
            ? "Look for what else those ranks do, and at their binding and memory placement. Or move"
            : "Weigh the decomposition by cost, so as to move",
        100 * lateness.imbalance / most, busiest, is_one ? "" : ", and some of the other late ranks',");
    if (fills_hosts && cause.kind != Cause::Kind::kMoreWork)
      finding.remedy = "First run on other hosts, to rule out a slow node. " + finding.remedy;
  }
  return finding;
}

}  // namespace perfloom

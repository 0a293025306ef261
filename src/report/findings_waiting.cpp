// Findings about time in which no data moves.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "report/findings.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

using in_words::seconds;
using in_words::share;

// The row in which `rank` moves most messages to or from `peer`.
std::optional<std::size_t> busiest_row(const Symptoms& symptoms, Rank rank, Rank peer, bool sending) {
  const RankSplit& own = symptoms.waiting.ranks[symptoms.mpi.ranks.row_of(rank).value_or(0)];
  std::optional<std::size_t> found;
  for (std::size_t row = own.first_row; row < own.end_row; ++row) {
    const Role role = symptoms.waiting.roles[row];
    if (symptoms.calls.peer[row] != peer || !(sending ? sends(role) : receives(role))) continue;
    if (!found || symptoms.calls.count[row] > symptoms.calls.count[*found]) found = row;
  }
  return found;
}

// The time that even the busiest rank waits, which no even share of the work would remove.
double common_waiting(const Lateness& lateness) {
  return lateness.wall_seconds - *std::max_element(lateness.busy.begin(), lateness.busy.end());
}

bool awaits_messages(Role role) {
  return role == Role::kSend || role == Role::kReceive || role == Role::kComplete;
}

// One rank's calls at one site.
struct Stay {
  std::size_t row = 0;  // where it waited most
  double waited = 0;
  double always = 0;  // what it would have waited if every call were as quick as its fastest
  double count = 0;
};

std::map<std::uint32_t, Stay> stays_of(const Symptoms& symptoms, std::size_t rank) {
  const Waiting& waiting = symptoms.waiting;
  const RankSplit& own = waiting.ranks[rank];
  std::map<std::uint32_t, Stay> stays;
  for (std::size_t row = own.first_row; row < own.end_row; ++row) {
    if (!awaits_messages(waiting.roles[row])) continue;
    const auto count = static_cast<double>(symptoms.calls.count[row]);
    Stay& stay = stays.try_emplace(waiting.site[row], Stay{row}).first->second;
    if (waiting.waited[row] > waiting.waited[stay.row]) stay.row = row;
    stay.waited += own.scale * waiting.waited[row];
    stay.count += count;
    // The fastest of a few calls says nothing of the others.
    if (count < 10) continue;
    const double spread = symptoms.calls.seconds[row] - count * symptoms.calls.min_seconds[row].value_or(0);
    stay.always += own.scale * std::max(waiting.waited[row] - spread, 0.0);
  }
  return stays;
}

// The peer of a row or, for a wait, the sender of at least half of the rank's posted receives.
std::optional<Rank> partner_of(const Symptoms& symptoms, std::size_t rank, std::size_t waiting_row) {
  const Calls& calls = symptoms.calls;
  if (calls.peer[waiting_row]) return calls.peer[waiting_row];
  std::map<Rank, std::int64_t> posted;
  std::int64_t all = 0;
  for (std::size_t row = symptoms.waiting.ranks[rank].first_row; row < symptoms.waiting.ranks[rank].end_row;
       ++row) {
    const auto peer = calls.peer[row];
    if (!peer || symptoms.waiting.roles[row] != Role::kPostReceive) continue;
    posted[*peer] += calls.count[row];
    all += calls.count[row];
  }
  for (const auto& [peer, count] : posted) {
    if (2 * count > all) return peer;
  }
  return std::nullopt;
}

// Follows each rank's longest wait, until one waits little or the chain comes back to one of its ranks.
std::vector<Rank> chain_from(const Symptoms& symptoms, Rank first, Rank second, double waited) {
  std::vector<Rank> chain{first, second};
  for (std::set<Rank> seen{first, second};;) {
    const auto rank = static_cast<std::size_t>(chain.back());
    Stay longest;
    for (const auto& [site, stay] : stays_of(symptoms, rank)) {
      if (stay.waited > longest.waited) longest = stay;
    }
    const auto next = longest.waited > waited / 4 ? partner_of(symptoms, rank, longest.row) : std::nullopt;
    if (!next) return chain;
    chain.push_back(*next);
    if (!seen.insert(*next).second) return chain;
    waited = longest.waited;
  }
}

}  // namespace

std::string chain_text(const std::vector<Rank>& chain) {
  constexpr std::ptrdiff_t kEnd = 3;
  if (std::ssize(chain) <= 2 * kEnd + 1) return fmt::format("{}", fmt::join(chain, " → "));
  return fmt::format("{} → … → {}", fmt::join(chain.begin(), chain.begin() + kEnd, " → "),
                     fmt::join(chain.end() - kEnd, chain.end(), " → "));
}

// A rank that waits at one site although it has as much to do as any: the order of work and messages is at
// fault. Jitter is told from that by being neither one-sided nor steady.
std::optional<Finding> late_partner(const Symptoms& symptoms) {
  const Lateness& lateness = symptoms.lateness;
  const double common = common_waiting(lateness);
  if (common < lateness.threshold()) return std::nullopt;
  const ByRank for_messages =
      symptoms
          .tally([&](std::size_t row) {
            return awaits_messages(symptoms.waiting.roles[row]) ? symptoms.waiting.waited[row] : 0;
          })
          .by_rank;
  double best = lateness.threshold();
  std::optional<std::tuple<Stay, std::optional<Rank>, bool>> found;
  for (std::size_t rank = 0; rank < lateness.busy.size(); ++rank) {
    const double slack = lateness.wall_seconds - common - lateness.busy[rank];
    for (const auto& [site, stay] : stays_of(symptoms, rank)) {
      const double gain = std::min(stay.waited - slack, common);
      if (gain <= best || stay.count < 10) continue;
      const std::optional<Rank> partner = partner_of(symptoms, rank, stay.row);
      const bool is_steady = stay.always > stay.waited / 2;
      // A partner that waits as long for messages, at whichever site, merely takes its turn.
      if (!is_steady && (!partner || for_messages[static_cast<std::size_t>(*partner)] > stay.waited / 4))
        continue;
      if (!is_steady && is_off_its_cpu(symptoms, static_cast<std::size_t>(*partner))) continue;
      best = gain;
      found = {stay, partner, is_steady};
    }
  }
  if (!found) return std::nullopt;
  const auto& [stay, partner, is_steady] = *found;
  const Rank rank = symptoms.calls.rank[stay.row];
  const bool is_sending = symptoms.waiting.roles[stay.row] == Role::kSend;
  Finding finding{
      is_sending ? "late_receiver" : "late_sender",
      is_sending ? "Late receiver" : "Late sender",
      best,
      fmt::format("In {}, rank {} waits {} for {}: {} a call, and {}. Uneven work does not explain that.",
                  symptoms.place(stay.row), rank, seconds(stay.waited),
                  partner ? symptoms.ranks_and_hosts({*partner}) : "its peers",
                  seconds(stay.waited / stay.count),
                  is_steady ? "even its fastest call waits" : "that rank hardly waits for messages itself"),
      is_sending
          ? "Post the receive earlier with MPI_Irecv, or send with MPI_Isend and wait for it after the next "
            "work."
          : "Send as soon as the data is ready, before other work, or receive with MPI_Irecv and do the work "
            "that does not need the message before waiting. If each needs the other's result, pass it on in "
            "smaller pieces, so that their work overlaps.",
      stay.row,
      {},
      true};
  if (partner) {
    const std::vector<Rank> chain = chain_from(symptoms, rank, *partner, stay.waited);
    const bool is_circle = std::count(chain.begin(), chain.end(), chain.back()) > 1;
    if (!is_circle) finding.late_ranks = {chain.back()};
    if (is_circle) {
      finding.evidence += fmt::format(
          " In {} each rank waits for the next, so they work in turn and no single one is at fault.",
          chain_text(chain));
    } else if (chain.size() > 2) {
      finding.evidence += fmt::format(" In {} each rank waits for the next, back to {}.", chain_text(chain),
                                      symptoms.ranks_and_hosts({chain.back()}));
    }
    const auto other = busiest_row(symptoms, *partner, rank, !is_sending);
    if (other && !symptoms.mpi.sites[symptoms.calls.site[*other]].label.empty())
      finding.evidence += fmt::format(" The other end is {}.", symptoms.place(*other));
  }
  return finding;
}

std::optional<Finding> waiting_in_turn(const Symptoms& symptoms) {
  const Lateness& lateness = symptoms.lateness;
  const Ranks& ranks = symptoms.mpi.ranks;
  const double common = common_waiting(lateness);
  const std::optional<Finding> explained = late_partner(symptoms);
  const double left = common - (explained ? explained->seconds : 0);
  // Some jitter is in every run, and this is the least certain part of the split.
  if (left < 2 * lateness.threshold()) return std::nullopt;
  const auto busiest =
      static_cast<Rank>(std::max_element(lateness.busy.begin(), lateness.busy.end()) - lateness.busy.begin());
  const auto waited = symptoms.tally([&](std::size_t row) {
    if (symptoms.calls.rank[row] != busiest) return 0.0;
    const bool is_told =
        explained && symptoms.waiting.site[row] == symptoms.waiting.site[explained->row.value_or(0)];
    const bool holds_up = symptoms.waiting.roles[row] != Role::kPoll ||
                          symptoms.waiting.ranks[static_cast<std::size_t>(busiest)].waits_by_polling;
    return holds_up && !is_told ? symptoms.waiting.waited[row] : 0;
  });
  if (waited.total == 0) return std::nullopt;
  Finding finding{
      "waiting_in_turn",
      "Ranks wait for each other in turn",
      left,
      fmt::format("Even the busiest rank, {}, waits {}, so who is late changes during the run. It waits "
                  "longest in {}: {}.",
                  busiest, seconds(common), symptoms.place(waited.row), seconds(waited.at_site)),
      "Balance each phase between two synchronisations, not only their sum; mark the phases as regions to "
      "see them. If the work is even, look for noise: bind ranks to cores and run on idle nodes.",
      waited.row,
      {},
      true};
  double cpu = 0;
  for (std::size_t row = 0; row < ranks.size(); ++row)
    cpu += cpu_share(ranks, row) / static_cast<double>(ranks.size());
  if (cpu > 0 && cpu < 0.85) {
    finding.evidence += fmt::format(" The ranks had a CPU for only {} of the run.", share(cpu));
    finding.remedy =
        "First see that each rank has a core of its own, with no other process on it. " + finding.remedy;
  }
  const TimeSplit& total = symptoms.waiting.total;
  if (total.seconds - total.most_transfer < total.waiting() / 2 && total.priced_seconds < total.seconds / 2)
    finding.evidence += " If its messages move slowly, much of this is transfer; --machine would tell.";
  return finding;
}

std::optional<Finding> busy_polling(const Symptoms& symptoms) {
  constexpr double kPollsAMessage = 20;
  const Waiting& waiting = symptoms.waiting;
  const Calls& calls = symptoms.calls;
  const auto polls = symptoms.tally(
      [&](std::size_t row) { return waiting.roles[row] == Role::kPoll ? waiting.waited[row] : 0; });
  if (polls.most() < symptoms.lateness.threshold()) return std::nullopt;
  double requests = 0;
  for (std::size_t row = 0; row < calls.size(); ++row) {
    if (is_post(waiting.roles[row]) || is_message(waiting.roles[row]))
      requests += static_cast<double>(calls.count[row]);
  }
  if (polls.count < kPollsAMessage * requests) return std::nullopt;

  ByRank spared;
  double overhead = 0;
  for (const RankSplit& rank : waiting.ranks) {
    spared.push_back(rank.polling);
    overhead += rank.poll_overhead;
  }
  const double gross = symptoms.lateness.saving(spared);
  // An unprofiled run has none of the profiler's cost to save.
  const double own_share = std::min(overhead / polls.total, 1.0);
  const double saved = gross * (1 - own_share);
  const bool only_spins = gross < polls.most() / 4;
  Finding finding{
      "busy_polling",
      "Busy polling",
      saved,
      fmt::format("{} for {} take up to {} of a rank, longest in {}.",
                  counted(std::llround(polls.count), "poll"), counted(std::llround(requests), "message call"),
                  seconds(polls.most()), symptoms.place(polls.row)),
      "Where a loop only polls, block in MPI_Wait or MPI_Probe.",
      polls.row,
      {},
      true};
  if (only_spins) {
    finding.evidence += " Those ranks would wait anyway, so polling less does little for the run's time.";
    return finding;
  }
  if (own_share > 0.1)
    finding.evidence +=
        fmt::format(" The saving leaves out the profiler's own cost, {} of that.", share(own_share));
  finding.remedy =
      "Between pieces of work, poll far less often, such as once in a hundred pieces. A loop that only polls "
      "is waiting for another rank, and blocking in its place saves no time.";
  return finding;
}

}  // namespace perfloom

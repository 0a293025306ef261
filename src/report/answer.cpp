// The report's opening in plain words.
#include <fmt/format.h>

#include <algorithm>

#include "report/sections.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

constexpr double kHealthyEfficiency = 0.95;
constexpr double kNotableTransfer = 0.1;

using in_words::seconds;
using in_words::share;

std::string no_finding(const RunContext& context, const Lateness& lateness) {
  if (context.balance.wall_seconds < 4 * lateness.threshold())
    return "No finding; the run is too short for most.";
  if (context.balance.efficiency && context.balance.efficiency->parallel >= kHealthyEfficiency)
    return "No finding: little is lost to MPI or to imbalance, so any large gain lies in the code outside "
           "MPI.";
  const double transfer = 1 - lateness.free_network.likely / lateness.wall_seconds;
  std::string text = "No finding: none of the known causes costs enough to name.";
  if (transfer >= kNotableTransfer) {
    text += fmt::format(
        " Moving data takes up to {} of the run, so see whether the program can send less, or overlap it "
        "with work.",
        share(transfer));
  }
  if (!context.prices.has_results())
    text += " With --machine, bandwidth is checked too, and waiting is told from transfer more closely.";
  return text;
}

std::string waiting_and_transfer(const RunContext& context) {
  const TimeSplit& total = context.waiting.total;
  const auto of_all = [&](double time) { return fmt::format("{:.0f}%", 100 * time / total.seconds); };
  double polling = 0;
  for (const RankSplit& rank : context.waiting.ranks) polling += rank.polling;
  const std::string low = of_all(total.seconds - total.most_transfer);
  const std::string high = of_all(total.seconds - total.least_transfer);
  return fmt::format(
      "Of the time in MPI, about {} is waiting for other ranks{}{} and {} moves data, judged {}.",
      of_all(total.waiting()), polling > total.seconds / 10 ? " or polling" : "",
      low == high ? "" : fmt::format(" ({} to {})", low, high), of_all(total.transfer),
      total.priced_seconds > 0 ? "by the machine's curves and the ranks' times for the same calls"
                               : "by the ranks' times for the same calls");
}

// A rank can be late without any imbalance outside MPI, as when it has more data to move.
std::string unnamed_late_ranks(const RunContext& context, const Lateness& lateness) {
  if (lateness.late.empty() || lateness.imbalance >= lateness.threshold()) return "";
  std::vector<Rank> ranks;
  ranks.reserve(lateness.late.size());
  for (const LateRank& late : lateness.late) ranks.push_back(context.mpi.ranks.rank[late.row]);
  std::sort(ranks.begin(), ranks.end());
  return fmt::format(" The others wait for {}.", rank_list(ranks));
}

std::string top_site(const RunContext& context) {
  const CallGroup& top = context.by_site.front();
  const Site& site = context.site(top);
  if (site.label.empty())
    return fmt::format("The costliest call is {}, with {} of all MPI time.", context.call_name(top),
                       share(context.share_of_mpi(top.seconds)));
  return fmt::format("The costliest call site is {} at {}{}, with {} of all MPI time.",
                     context.call_name(top), site.label, site.function.empty() ? "" : " in " + site.function,
                     share(context.share_of_mpi(top.seconds)));
}

std::vector<std::pair<Rank, Rank>> missing_ranks(const Run& run) {
  std::vector<std::pair<Rank, Rank>> gaps;
  Rank expected = 0;
  for (const Rank rank : run.mpi.ranks.rank) {
    if (rank > expected) gaps.emplace_back(expected, rank - 1);
    expected = rank + 1;
  }
  if (expected < run.ranks) gaps.emplace_back(expected, run.ranks - 1);
  return gaps;
}

std::string unfinished_ranks(const MpiProfile& mpi) {
  std::map<std::string, std::vector<Rank>> by_place;
  for (std::size_t row = 0; row < mpi.ranks.size(); ++row) {
    const Rank rank = mpi.ranks.rank[row];
    const auto& stopped = mpi.caveats.stopped_early;
    if (mpi.ranks.finished[row] || std::binary_search(stopped.begin(), stopped.end(), rank)) continue;
    const auto call = mpi.ranks.last_call[row];
    const char* elsewhere = mpi.caveats.of_source.empty() ? "outside MPI" : "where the log does not tell";
    by_place[call ? "in " + mpi.call_types[*call].name : elsewhere].push_back(rank);
  }
  std::string text;
  for (const auto& [place, ranks] : by_place)
    text += fmt::format("{}{} {}", text.empty() ? "" : "; ", rank_list(ranks), place);
  return text;
}

}  // namespace

std::vector<std::string> answer(const RunContext& context, bool in_full) {
  const Run& run = context.run;
  const Balance& balance = context.balance;
  std::vector<std::string> sentences{
      fmt::format("{} {} {} on {} and spent {} of {} time in MPI.", run.text(metadata::kProgram),
                  run.complete ? "ran for" : "was recorded for", seconds(balance.wall_seconds),
                  counted(static_cast<std::int64_t>(run.mpi.ranks.size()), "rank"),
                  share(balance.mpi_fraction), run.complete ? "its" : "that")};
  if (std::string cause = cause_of_standstill(context); !cause.empty()) sentences.push_back(std::move(cause));
  for (std::string& finding : finding_sentences(context, in_full)) sentences.push_back(std::move(finding));
  if (context.lateness && context.findings.empty() && run.ranks > 1)
    sentences.push_back(no_finding(context, *context.lateness));
  if (context.waiting.total.seconds > 0 && run.ranks > 1) {
    sentences.push_back(waiting_and_transfer(context));
    if (context.lateness) sentences.back() += unnamed_late_ranks(context, *context.lateness);
  }
  if (!context.by_site.empty()) sentences.push_back(top_site(context));
  return sentences;
}

std::vector<std::string> warnings(const Run& run) {
  const Caveats& caveats = run.mpi.caveats;
  std::vector<std::string> lines;
  if (!run.complete)
    lines.emplace_back("The profile is incomplete, so it gives no efficiencies or findings.");
  if (const std::string unfinished = unfinished_ranks(run.mpi); !unfinished.empty()) {
    lines.push_back(
        fmt::format("Not all ranks reached MPI_Finalize. Last seen: {}. Their times end at their last "
                    "step into or out of MPI.",
                    unfinished));
  }
  if (const auto missing = missing_ranks(run); !missing.empty()) {
    lines.push_back(
        fmt::format("Nothing was recorded of {}{}.", rank_list(missing),
                    caveats.of_source.empty() ? ": the probe did not load there, or could not write" : ""));
  }
  if (!caveats.stopped_early.empty()) {
    lines.push_back(fmt::format("Recording stopped early on {}, for lack of disk space or memory.",
                                rank_list(caveats.stopped_early)));
  }
  lines.insert(lines.end(), caveats.of_source.begin(), caveats.of_source.end());
  if (caveats.was_paused)
    lines.emplace_back(
        "The program paused the profiler with MPI_Pcontrol(0). No figure includes the pauses.");
  if (caveats.saw_ipm_regions)
    lines.emplace_back(
        "The program calls MPI_Pcontrol(-1), which ends a region in IPM. For those regions, record it with "
        "--ipm-regions.");
  if (caveats.papi_sees_one_thread)
    lines.emplace_back("On this machine PAPI counts only the thread that started MPI.");
  for (const Counter& counter : run.mpi.counters) {
    const bool is_default = counter.name == "cycles" || counter.name == "instructions";
    if (!counter.absence.empty() && !is_default)
      lines.push_back(fmt::format("The counter {} is missing: {}.", counter.name, counter.absence));
  }
  if (caveats.sizes_merged) {
    lines.emplace_back(
        "There were too many different message sizes, so some are merged into ranges and shown as "
        "their mean. Counts and total bytes are exact.");
  }
  if (caveats.peers_merged) {
    lines.emplace_back(
        "Some ranks could not tell all their peers apart, so their side of the traffic matrix is left "
        "empty.");
  }
  if (caveats.regions_dropped)
    lines.emplace_back("There were too many regions; the rest count towards their parents.");
  if (caveats.concurrent_threads) {
    lines.emplace_back(
        "Several threads of a rank called MPI. A rank's MPI time is that of its busiest thread; "
        "the times of calls add up all threads.");
  }
  return lines;
}

}  // namespace perfloom

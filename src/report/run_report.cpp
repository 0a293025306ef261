#include "report/run_report.hpp"

#include <fmt/format.h>

#include "numerics/parallel.hpp"
#include "report/sections.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

Value efficiency_of(const Balance& balance, double Efficiency::*which) {
  return balance.efficiency ? Value((*balance.efficiency).*which) : Value();
}

std::vector<Gauge> gauges(const Balance& balance) {
  if (!balance.efficiency) return {};
  return {{"Load balance", balance.efficiency->load_balance, "mean / maximum of the time outside MPI"},
          {"Communication efficiency", balance.efficiency->communication, "that maximum / wall time"},
          {"Parallel efficiency", balance.efficiency->parallel, "their product"}};
}

void add_overhead(const RunContext& context, Document& document) {
  const Ranks& ranks = context.mpi.ranks;
  const auto overhead = spread(ranks, [&](std::size_t row) { return ranks.overhead_seconds[row]; });
  if (!overhead || context.balance.wall_seconds == 0) return;
  const double share = overhead->max / context.balance.wall_seconds;
  document.footer =
      fmt::format("Estimated overhead of profiling: {} of the wall time ({} on the rank with most calls).",
                  format_number(share, Unit::kShare), format_number(overhead->max, Unit::kSeconds));
  document.headline.emplace_back("overhead_seconds", Value(overhead->max));
  document.headline.emplace_back("overhead_fraction", Value(share));
}

}  // namespace

RunContext::RunContext(const Run& run, const std::vector<const Run*>& machine)
    : run(run),
      mpi(run.mpi),
      balance(perfloom::balance(run)),
      standstill(find_standstill(mpi)),
      prices(machine, run),
      waiting(run, prices) {
  parallel_for(3, [&](std::size_t task) {
    if (task == 0 && run.complete)
      findings = find_findings({run, prices, waiting, lateness.emplace(run, waiting)});
    if (task == 1) by_call = group_calls(mpi.calls, GroupBy::kCall);
    if (task == 2) by_site = group_calls(mpi.calls, GroupBy::kCallAndSite);
  });
  for (const CallGroup& group : by_call) call_seconds += group.seconds;
}

Document run_report(const Run& run, const ReportSettings& settings) {
  const Detail detail = settings.detail;
  const RunContext context(run, settings.machine);
  const Balance& balance = context.balance;
  Document document;
  document.title = run.text(metadata::kProgram);
  document.subtitle = fmt::format("{} on {}", counted(run.ranks, "rank"),
                                  counted(static_cast<std::int64_t>(run.mpi.hosts.size()), "host"));
  for (const char* key : {metadata::kMpi, metadata::kTool, metadata::kStart})
    document.subtitle += run.text(key).empty() ? "" : " · " + run.text(key);
  document.answer = answer(context, detail != Detail::kTerse);
  document.warnings = warnings(run);
  for (const std::string& doubt : context.prices.doubts()) document.warnings.push_back(doubt);
  document.gauges = gauges(balance);
  document.headline = {{"run", Value(run.path)},
                       {"complete", run.complete},
                       {"ranks", Value(run.ranks)},
                       {"wall_seconds", Value(balance.wall_seconds)},
                       {"mpi_fraction", Value(balance.mpi_fraction)},
                       {"load_balance", efficiency_of(balance, &Efficiency::load_balance)},
                       {"communication_efficiency", efficiency_of(balance, &Efficiency::communication)},
                       {"parallel_efficiency", efficiency_of(balance, &Efficiency::parallel)}};
  for (auto& entry : waiting_headline(context)) document.headline.push_back(std::move(entry));
  add_overhead(context, document);
  if (detail == Detail::kTerse) return document;
  if (!context.standstill.waits.empty()) document.sections.push_back(standstill_section(context));
  for (const Finding& finding : context.findings) {
    if (finding.placement) document.sections.push_back(placement_section(context, *finding.placement));
  }
  std::vector makers{what_if_section, waiting_section,      calls_section,    sites_section,
                     regions_section, load_balance_section, counters_section, io_section};
  if (detail == Detail::kFull)
    makers.insert(makers.end(),
                  {communication_balance_section, sizes_section, communicators_section, topology_section,
                   node_traffic_section, node_memory_section, ranks_section, job_section});
  const std::size_t first = document.sections.size();
  document.sections.resize(first + makers.size());
  parallel_for(makers.size(), [&](std::size_t at) { document.sections[first + at] = makers[at](context); });
  return document;
}

Document overview(const std::vector<const Run*>& runs) {
  DataTable table{"runs",
                  {{"run", "Run", Unit::kCode},
                   {"program", "Program", Unit::kText},
                   {"ranks", "Ranks", Unit::kCount},
                   {"wall_seconds", "Wall time", Unit::kSeconds},
                   {"mpi_fraction", "In MPI", Unit::kShare},
                   {"load_balance", "Load balance", Unit::kShare},
                   {"communication_efficiency", "Communication", Unit::kShare},
                   {"parallel_efficiency", "Parallel efficiency", Unit::kShare}}};
  table.summary_rows = DataTable::kMaxRows;
  table.fill(runs.size(), [&](std::size_t index) -> std::vector<Value> {
    const Run& run = *runs[index];
    const Balance shares = balance(run);
    return {run.path,
            run.text(metadata::kProgram),
            run.ranks,
            shares.wall_seconds,
            shares.mpi_fraction,
            efficiency_of(shares, &Efficiency::load_balance),
            efficiency_of(shares, &Efficiency::communication),
            efficiency_of(shares, &Efficiency::parallel)};
  });
  Document document;
  document.title = counted(static_cast<std::int64_t>(runs.size()), "run");
  document.answer = {"Each row is one run. Give a single profile for its full report."};
  for (const Run* run : runs) {
    if (!run->complete) document.warnings.push_back(run->path + " is incomplete.");
  }
  document.sections.push_back({"runs", "Runs", "", {}, {}, {std::move(table)}});
  return document;
}

}  // namespace perfloom

// Findings, what-if bounds, and the split of MPI time into waiting and transfer.
#include <fmt/format.h>

#include "report/rank_charts.hpp"
#include "report/sections.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

using in_words::seconds;

std::string saving_of(const Finding& finding, const RunContext& context) {
  const double share = finding.seconds / context.balance.wall_seconds;
  if (share < 0.005) return "saves no wall time by itself";
  return fmt::format("could save {} {} ({} of the run)", finding.is_upper_bound ? "up to" : "about",
                     seconds(finding.seconds), format_number(share, Unit::kShare));
}

std::string heading_of(const Finding& finding, const RunContext& context) {
  return fmt::format("{}: {}.", finding.title, saving_of(finding, context));
}

Data finding_data(const Finding& finding, const RunContext& context) {
  const MpiProfile& mpi = context.mpi;
  const std::string site = finding.row ? mpi.sites[mpi.calls.site[*finding.row]].label : "";
  Data::Object data{
      {"kind", finding.kind},
      {"text",
       fmt::format("{} {} Remedy: {}", heading_of(finding, context), finding.evidence, finding.remedy)},
      {"seconds", finding.seconds},
      {"upper_bound", finding.is_upper_bound},
      {"call", finding.row ? Value(mpi.call_types[mpi.calls.call[*finding.row]].name) : Value()},
      {"site", site.empty() ? Value() : Value(site)},
      {"evidence", finding.evidence},
      {"remedy", finding.remedy},
      {"late_ranks", finding.late_ranks}};
  if (const auto& placement = finding.placement) {
    Data::List hosts;
    for (const Dictionary::Id host : placement->host) hosts.emplace_back(mpi.hosts[host]);
    data.emplace_back("bytes_saved", placement->bytes_across_before - placement->bytes_across);
    data.emplace_back("placement", std::move(hosts));
  }
  return data;
}

std::vector<const SiteSplit*> sites_by_time(const Waiting& waiting) {
  std::vector<const SiteSplit*> sites;
  sites.reserve(waiting.sites.size());
  for (const SiteSplit& site : waiting.sites) sites.push_back(&site);
  std::stable_sort(sites.begin(), sites.end(),
                   [](const auto* a, const auto* b) { return a->seconds > b->seconds; });
  return sites;
}

std::string method(const RunContext& context) {
  const TimeSplit& total = context.waiting.total;
  const bool is_priced = total.priced_seconds > 0;
  return fmt::format(
      "An estimate from totals, without a trace. Transfer is what the same call and size take on the rank "
      "that needs least, but at most {} unless even the fastest call was slow at both ends. {} The rest is "
      "waiting, as are polls that find nothing. The columns At least and At most give the range of waiting "
      "that the evidence leaves open.",
      is_priced ? "twice the machine's price," : "what a modest cluster needs,",
      is_priced ? fmt::format("The machine's curves for host memory price the calls with {} of the time.",
                              format_number(total.priced_seconds / total.seconds, Unit::kShare))
                : "With --machine, measured prices take that cluster's place.");
}

DataTable late_table(const RunContext& context, const Lateness& lateness) {
  const MpiProfile& mpi = context.mpi;
  DataTable table{"late_ranks",
                  {{"rank", "Late rank", Unit::kIndex},
                   {"host", "Host", Unit::kText},
                   {"outside_seconds", "Outside MPI", Unit::kSeconds},
                   {"waiting_seconds", "Waits", Unit::kSeconds},
                   {"lead_seconds", "Less than the mean", Unit::kSeconds},
                   {"followers", "Ranks chained to it", Unit::kCount},
                   {"chain", "Longest chain", Unit::kCode}}};
  table.summary_rows = 4;
  table.fill(lateness.late.size(), [&](std::size_t index) -> std::vector<Value> {
    const LateRank& late = lateness.late[index];
    return {mpi.ranks.rank[late.row],
            mpi.hosts[mpi.ranks.host[late.row]],
            lateness.outside[late.row],
            lateness.idle[late.row],
            late.lead,
            late.followers,
            late.followers > 0 ? chain_text(late.chain) : ""};
  });
  return table;
}

}  // namespace

std::vector<std::string> finding_sentences(const RunContext& context, bool in_full) {
  std::vector<std::string> sentences;
  int number = 0;
  for (const Finding& finding : context.findings) {
    sentences.push_back(fmt::format("{}. {}", ++number, heading_of(finding, context)));
    if (in_full) sentences.insert(sentences.end(), {finding.evidence, "Remedy: " + finding.remedy});
  }
  return sentences;
}

Data::Object waiting_headline(const RunContext& context) {
  std::vector<Rank> late;
  std::set<Rank> named;
  const auto name = [&](Rank rank) {
    if (named.insert(rank).second) late.push_back(rank);
  };
  Data::List findings;
  for (const Finding& finding : context.findings) {
    findings.push_back(finding_data(finding, context));
    std::for_each(finding.late_ranks.begin(), finding.late_ranks.end(), name);
  }
  if (context.lateness) {
    for (const LateRank& rank : context.lateness->late) name(context.mpi.ranks.rank[rank.row]);
  }
  const TimeSplit& total = context.waiting.total;
  return {{"waiting_seconds", total.waiting()},
          {"waiting_low_seconds", total.seconds - total.most_transfer},
          {"waiting_high_seconds", total.seconds - total.least_transfer},
          {"transfer_seconds", total.transfer},
          {"late_ranks", late},
          {"findings", std::move(findings)}};
}

Section what_if_section(const RunContext& context) {
  Section section{"what_if", "What if", "An incomplete run has no findings and no bounds."};
  if (!context.lateness) return section;
  const Lateness& lateness = *context.lateness;
  section.lead =
      "The likely time assumes that all else stays as it is. At best, all other waiting goes too. Time "
      "outside MPI may be spent on a CPU, on a GPU or in I/O. Savings overlap, so they do not add up.";
  DataTable table{"what_if",
                  {{"scenario", "With", Unit::kText},
                   {"wall_seconds", "Likely wall time", Unit::kSeconds},
                   {"saving", "Saving", Unit::kShare},
                   {"least_wall_seconds", "At best", Unit::kSeconds},
                   {"most_saving", "Saving at best", Unit::kShare}}};
  const auto saving = [&](double wall) {
    return wall < lateness.wall_seconds ? 1 - wall / lateness.wall_seconds : 0;
  };
  for (const auto& [name, bound] : {std::pair("Perfect balance", lateness.balanced),
                                    {"A free network", lateness.free_network},
                                    {"Both", lateness.both}}) {
    table.rows.push_back({name, bound.likely, saving(bound.likely), bound.at_best, saving(bound.at_best)});
  }
  table.total_rows = table.summary_rows = table.rows.size();
  section.tables = {std::move(table)};

  Data::List cards;
  for (const Finding& finding : context.findings) {
    cards.emplace_back(Data::Object{{"title", finding.title},
                                    {"saving", saving_of(finding, context)},
                                    {"share", finding.seconds / lateness.wall_seconds},
                                    {"evidence", finding.evidence},
                                    {"remedy", finding.remedy}});
  }
  if (!cards.empty()) section.widgets = {{"findings", std::move(cards)}};
  return section;
}

Section waiting_section(const RunContext& context) {
  Section section{"waiting", "Waiting and transfer", kNoCalls};
  const MpiProfile& mpi = context.mpi;
  const Waiting& waiting = context.waiting;
  if (waiting.sites.empty()) return section;
  section.lead = method(context);
  const std::vector<const SiteSplit*> sites = sites_by_time(waiting);
  DataTable table{"sites",
                  {{"call", "Call", Unit::kCode},
                   {"site", "Site", Unit::kCode, !context.site(context.by_site.front()).label.empty()},
                   {"seconds", "Time", Unit::kSeconds, false},
                   {"transfer_seconds", "Transfer", Unit::kSeconds},
                   {"waiting_seconds", "Waiting", Unit::kSeconds},
                   {"waiting_low_seconds", "At least", Unit::kSeconds},
                   {"waiting_high_seconds", "At most", Unit::kSeconds},
                   {"waiting_share", "% waiting", Unit::kShare, false}}};
  table.summary_rows = 4;
  table.fill(sites.size(), [&](std::size_t index) -> std::vector<Value> {
    const SiteSplit& site = *sites[index];
    return {mpi.call_types[mpi.calls.call[site.example_row]].name,
            mpi.sites[mpi.calls.site[site.example_row]].label,
            site.seconds,
            site.transfer,
            site.waiting(),
            site.seconds - site.most_transfer,
            site.seconds - site.least_transfer,
            site.seconds > 0 ? site.waiting() / site.seconds : 0};
  });
  section.tables = {std::move(table)};
  if (context.lateness && !context.lateness->late.empty())
    section.tables.push_back(late_table(context, *context.lateness));

  const std::vector<NamedMetric> parts{
      {"Outside MPI",
       [&](std::size_t row) { return mpi.ranks.wall_seconds[row] - mpi.ranks.mpi_seconds[row]; }},
      {"Waiting", [&](std::size_t row) { return waiting.ranks[row].waiting(); }},
      {"Transfer", [&](std::size_t row) { return waiting.ranks[row].network + waiting.ranks[row].files; }}};
  Figure& figure = section.figures.emplace_back();
  for (const bool sorted : {false, true}) {
    figure.push_back(rank_chart(mpi.ranks, rank_order(mpi.ranks, sorted), Chart::Kind::kStackedColumns,
                                "Time", Unit::kSeconds, parts));
  }
  return section;
}

Section placement_section(const RunContext& context, const Placement& placement) {
  const MpiProfile& mpi = context.mpi;
  std::vector<std::vector<Rank>> ranks(mpi.hosts.size());
  for (std::size_t row = 0; row < mpi.ranks.size(); ++row)
    ranks[placement.host[row]].push_back(mpi.ranks.rank[row]);
  DataTable table{"placement", {{"host", "Host", Unit::kText}, {"ranks", "Ranks", Unit::kText}}};
  table.summary_rows = 8;
  table.fill(ranks.size(), [&](std::size_t host) -> std::vector<Value> {
    return {mpi.hosts[static_cast<Dictionary::Id>(host)], as_ranges(ranks[host])};
  });
  return {"placement",
          "Rank placement",
          "Each host keeps its number of ranks. Only point-to-point bytes are weighed, not collectives.",
          {},
          {},
          {std::move(table)}};
}

}  // namespace perfloom

// How the ranks differ.
#include <fmt/format.h>

#include <algorithm>

#include "report/rank_charts.hpp"
#include "report/sections.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

struct Metrics {
  explicit Metrics(const Ranks& ranks)
      : wall{"Wall time", [&ranks](std::size_t row) { return ranks.wall_seconds[row]; }},
        outside{"Outside MPI",
                [&ranks](std::size_t row) { return ranks.wall_seconds[row] - ranks.mpi_seconds[row]; }},
        mpi{"In MPI", [&ranks](std::size_t row) { return ranks.mpi_seconds[row]; }},
        user{"User CPU", [&ranks](std::size_t row) { return ranks.user_seconds[row]; }},
        system{"System CPU", [&ranks](std::size_t row) { return ranks.system_seconds[row]; }},
        memory{"Peak memory",
               [&ranks](std::size_t row) { return std::optional<double>(ranks.max_rss_bytes[row]); }} {}

  NamedMetric wall, outside, mpi, user, system, memory;
};

}  // namespace

Section load_balance_section(const RunContext& context) {
  const Ranks& ranks = context.mpi.ranks;
  const Metrics of(ranks);
  Section section{
      "load_balance", "Load balance",
      "Ranks with little to do outside MPI spend the difference in it, waiting for the busy ones."};
  section.tables = {spread_table(ranks, "times", "Time", Unit::kSeconds,
                                 {of.wall, of.outside, of.mpi, of.user, of.system})};
  DataTable memory = spread_table(ranks, "memory", "Memory", Unit::kBytes, {of.memory});
  const bool has_usage = !memory.rows.empty();
  if (has_usage) section.tables.push_back(std::move(memory));

  Figure& figure = section.figures.emplace_back();
  const std::array orders{rank_order(ranks, false), rank_order(ranks, true)};
  const auto add = [&](Chart::Kind kind, const char* subject, Unit unit,
                       const std::vector<NamedMetric>& metrics) {
    for (const Order& order : orders)
      figure.push_back(rank_chart(ranks, order, kind, subject, unit, metrics));
  };
  add(Chart::Kind::kStackedColumns, "Time", Unit::kSeconds, {of.outside, of.mpi});
  if (has_usage) {
    add(Chart::Kind::kStackedColumns, "CPU time", Unit::kSeconds, {of.user, of.system});
    add(Chart::Kind::kStackedColumns, "Memory", Unit::kBytes, {of.memory});
  }
  return section;
}

Section communication_balance_section(const RunContext& context) {
  constexpr std::size_t kNamedCalls = 7;
  Section section{"communication_balance", "Communication balance", kNoCalls};
  if (context.by_call.empty()) return section;
  section.lead = "Each rank's MPI time, by call.";
  const Ranks& ranks = context.mpi.ranks;
  const Calls& calls = context.mpi.calls;
  const std::size_t layers = std::min(context.by_call.size(), kNamedCalls + 1);
  std::vector<std::size_t> layer_of_call(context.mpi.call_types.size(), layers - 1);
  std::vector<std::vector<double>> seconds(layers, std::vector<double>(ranks.size()));
  std::vector<NamedMetric> metrics;
  for (std::size_t layer = 0; layer < layers; ++layer) {
    const CallGroup& group = context.by_call[layer];
    layer_of_call[calls.call[group.example_row]] = layer;
    metrics.push_back({layer < kNamedCalls ? context.call_name(group) : "Other calls",
                       [&seconds, layer](std::size_t row) { return seconds[layer][row]; }});
  }
  for (std::size_t row = 0; row < calls.size(); ++row) {
    if (const auto rank = ranks.row_of(calls.rank[row]))
      seconds[layer_of_call[calls.call[row]]][*rank] += calls.seconds[row];
  }
  Figure& figure = section.figures.emplace_back();
  for (const bool sorted : {false, true}) {
    figure.push_back(rank_chart(ranks, rank_order(ranks, sorted), Chart::Kind::kStackedColumns, "Time",
                                Unit::kSeconds, metrics));
  }
  return section;
}

Section ranks_section(const RunContext& context) {
  const MpiProfile& mpi = context.mpi;
  const Ranks& ranks = mpi.ranks;
  const bool is_cut = ranks.size() > DataTable::kMaxRows;
  const Order order = rank_order(ranks, is_cut);
  const auto text = [&](std::optional<Dictionary::Id> id) { return id ? Value(mpi.texts[*id]) : Value(); };
  DataTable table{"ranks",
                  {{"rank", "Rank", Unit::kIndex},
                   {"host", "Host", Unit::kText},
                   {"binding", "CPUs", Unit::kText},
                   {"openmp_threads", "OpenMP threads", Unit::kCount},
                   {"wall_seconds", "Wall time", Unit::kSeconds},
                   {"outside_seconds", "Outside MPI", Unit::kSeconds},
                   {"mpi_seconds", "In MPI", Unit::kSeconds},
                   {"user_seconds", "User", Unit::kSeconds},
                   {"system_seconds", "System", Unit::kSeconds},
                   {"max_rss_bytes", "Peak memory", Unit::kBytes}}};
  if (!context.run.complete) table.columns.push_back({"last_call", "Last seen in", Unit::kCode});
  table.fill(ranks.size(), [&](std::size_t index) {
    const std::size_t row = order.rows[index];
    std::vector<Value> cells{
        ranks.rank[row],
        mpi.hosts[ranks.host[row]],
        text(ranks.binding[row]),
        value_of(ranks.openmp_threads[row]),
        ranks.wall_seconds[row],
        ranks.wall_seconds[row] - ranks.mpi_seconds[row],
        ranks.mpi_seconds[row],
        value_of(ranks.user_seconds[row]),
        value_of(ranks.system_seconds[row]),
        value_of(ranks.max_rss_bytes[row]),
        ranks.last_call[row] ? Value(mpi.call_types[*ranks.last_call[row]].name) : Value()};
    cells.resize(table.columns.size());
    return cells;
  });
  table.summary_rows = 16;
  return {
      "ranks", "Ranks", is_cut ? "The ranks with the least MPI time, which others may be waiting for." : "",
      {},      {},      {std::move(table)}};
}

}  // namespace perfloom

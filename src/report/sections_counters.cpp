#include <fmt/format.h>

#include <algorithm>

#include "report/rank_charts.hpp"
#include "report/sections.hpp"

namespace perfloom {
namespace {

const Counter* first_of(const MpiProfile& mpi, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (const Counter& counter : mpi.counters) {
      if (counter.name == name && counter.of_rank.size() > 0) return &counter;
    }
  }
  return nullptr;
}

RankMetric values_of(const Counter& counter) {
  return [&counter](std::size_t row) { return std::optional<double>(counter.of_rank[row]); };
}

RankMetric quotient(RankMetric above, RankMetric below) {
  return [above = std::move(above), below = std::move(below)](std::size_t row) {
    const std::optional<double> numerator = above(row);
    const std::optional<double> denominator = below(row);
    return numerator && denominator && *denominator > 0 ? std::optional(*numerator / *denominator)
                                                        : std::nullopt;
  };
}

std::vector<NamedMetric> rates(const MpiProfile& mpi) {
  std::vector<NamedMetric> all;
  const RankMetric nanoseconds = [&mpi](std::size_t row) { return 1e9 * mpi.ranks.wall_seconds[row]; };
  for (const auto& [name, label] : {std::pair("PAPI_FP_OPS", "GFLOP/s"),
                                    {"PAPI_DP_OPS", "GFLOP/s, double"},
                                    {"PAPI_SP_OPS", "GFLOP/s, single"}}) {
    if (const Counter* flops = first_of(mpi, {name}))
      all.push_back({label, quotient(values_of(*flops), nanoseconds)});
  }
  const Counter* instructions = first_of(mpi, {"instructions", "PAPI_TOT_INS", "perf::INSTRUCTIONS"});
  const Counter* cycles = first_of(mpi, {"cycles", "PAPI_TOT_CYC", "perf::CYCLES"});
  if (instructions != nullptr && cycles != nullptr)
    all.push_back({"Instructions per cycle", quotient(values_of(*instructions), values_of(*cycles))});
  return all;
}

DataTable by_region(const MpiProfile& mpi) {
  const std::vector<RegionSummary> regions = summarize_regions(mpi);
  DataTable table{"regions", {{"path", "Mean of a rank in", Unit::kCode}}};
  for (const Counter& counter : mpi.counters)
    table.columns.push_back({counter.name, counter.name, Unit::kCount});
  table.fill(regions.size(), [&](std::size_t index) {
    std::vector<Value> row{mpi.regions[regions[index].region].path};
    for (const std::optional<double>& mean : regions[index].mean_counters) row.push_back(value_of(mean));
    return row;
  });
  return table;
}

}  // namespace

Section counters_section(const RunContext& context) {
  const MpiProfile& mpi = context.mpi;
  Section section{"counters", "Counters and flops", ""};
  std::vector<NamedMetric> counts;
  std::string missing;
  for (const Counter& counter : mpi.counters) {
    if (counter.of_rank.size() > 0) counts.push_back({counter.name, values_of(counter)});
    if (!counter.absence.empty())
      missing +=
          fmt::format("{}{} is missing: {}.", missing.empty() ? "" : " ", counter.name, counter.absence);
  }
  if (counts.empty()) {
    section.lead = !missing.empty()       ? missing
                   : context.run.complete ? "No counters were read."
                                          : "Counters are read at MPI_Finalize, which not all ranks reached.";
    return section;
  }
  section.lead = "Counts include the time in MPI, where a waiting rank spins. " + missing;
  const std::vector<NamedMetric> derived = rates(mpi);
  section.tables = {spread_table(mpi.ranks, "counters", "Counter", Unit::kCount, counts)};
  if (!derived.empty()) {
    DataTable& table = section.tables.emplace_back(
        spread_table(mpi.ranks, "rates", "Rate of a rank", Unit::kDecimal, derived));
    if (!table.rows.empty() && derived.back().name.starts_with("Instructions"))
      table.rows.back().back() = Value();  // has no sum
  }
  if (mpi.regions.size() > 1) section.tables.push_back(by_region(mpi));

  Figure& figure = section.figures.emplace_back();
  const std::array orders{rank_order(mpi.ranks, false), rank_order(mpi.ranks, true)};
  for (const auto& [metrics, unit] : {std::pair(&derived, Unit::kDecimal), {&counts, Unit::kCount}}) {
    for (const NamedMetric& metric : *metrics) {
      for (const Order& order : orders)
        figure.push_back(
            rank_chart(mpi.ranks, order, Chart::Kind::kStackedColumns, metric.name, unit, {metric}));
    }
  }
  return section;
}

}  // namespace perfloom

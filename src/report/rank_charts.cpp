#include "report/rank_charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace perfloom {

Order rank_order(const Ranks& ranks, bool by_mpi_time) {
  Order order{std::vector<std::size_t>(ranks.size()), by_mpi_time};
  std::iota(order.rows.begin(), order.rows.end(), 0);
  if (by_mpi_time) {
    std::stable_sort(order.rows.begin(), order.rows.end(), [&](std::size_t a, std::size_t b) {
      return ranks.mpi_seconds[a] < ranks.mpi_seconds[b];
    });
  }
  return order;
}

// With more ranks than a screen has room for, a column is the mean of several.
Chart rank_chart(const Ranks& ranks, const Order& order, Chart::Kind kind, const std::string& subject,
                 Unit unit, const std::vector<NamedMetric>& metrics) {
  constexpr std::size_t kMaxColumns = 512;
  const std::size_t width = (ranks.size() + kMaxColumns - 1) / kMaxColumns;
  Chart chart{kind, subject + (order.sorted ? ", sorted by MPI time" : " by rank"),
              fmt::format("Rank{}{}", order.sorted ? ", sorted by MPI time" : "",
                          width > 1 ? fmt::format(" (means of {})", width) : ""),
              subject, unit};
  for (const NamedMetric& metric : metrics) chart.series.push_back({metric.name, {}});
  for (std::size_t first = 0; first < ranks.size(); first += width) {
    const std::size_t last = std::min(first + width, ranks.size()) - 1;
    const Rank rank = ranks.rank[order.rows[first]];
    chart.labels.push_back(first == last  ? std::to_string(rank)
                           : order.sorted ? fmt::format("{} and {} more", rank, last - first)
                                          : fmt::format("{}-{}", rank, ranks.rank[last]));
    for (std::size_t series = 0; series < metrics.size(); ++series) {
      double sum = 0;
      for (std::size_t at = first; at <= last; ++at)
        sum += metrics[series].value(order.rows[at]).value_or(NAN);
      chart.series[series].values.push_back(sum / static_cast<double>(last - first + 1));
    }
  }
  return chart;
}

DataTable spread_table(const Ranks& ranks, const char* key, const char* title, Unit unit,
                       const std::vector<NamedMetric>& metrics) {
  DataTable table{key,
                  {{"metric", title, Unit::kText},
                   {"mean", "Mean", unit},
                   {"min", "Min", unit},
                   {"min_rank", "on rank", Unit::kIndex},
                   {"max", "Max", unit},
                   {"max_rank", "on rank", Unit::kIndex},
                   {"total", "Total", unit, false}}};
  for (const NamedMetric& metric : metrics) {
    if (const auto found = spread(ranks, metric.value)) {
      table.rows.push_back({metric.name, found->mean, found->min, found->min_rank, found->max,
                            found->max_rank, found->has_all_ranks ? Value(found->total) : Value()});
    }
  }
  table.total_rows = table.summary_rows = table.rows.size();
  return table;
}

}  // namespace perfloom

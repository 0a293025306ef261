// A figure of each rank, as a chart or as its spread.
#pragma once

#include "analysis/balance.hpp"
#include "report/document.hpp"

namespace perfloom {

struct NamedMetric {
  std::string name;
  RankMetric value;
};

// The rows of Ranks along a chart's axis.
struct Order {
  std::vector<std::size_t> rows;
  bool sorted;
};

Order rank_order(const Ranks& ranks, bool by_mpi_time);

Chart rank_chart(const Ranks& ranks, const Order& order, Chart::Kind kind, const std::string& subject,
                 Unit unit, const std::vector<NamedMetric>& metrics);

// Leaves out the metrics that no rank has.
DataTable spread_table(const Ranks& ranks, const char* key, const char* title, Unit unit,
                       const std::vector<NamedMetric>& metrics);

}  // namespace perfloom

#include "analysis/balance.hpp"

#include <algorithm>
#include <numeric>

namespace perfloom {

std::optional<Spread> spread(const Ranks& ranks, const RankMetric& metric) {
  Spread result;
  double known = 0;
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    const std::optional<double> value = metric(row);
    result.has_all_ranks &= value.has_value();
    if (!value) continue;
    if (known == 0 || *value < result.min)
      std::tie(result.min, result.min_rank) = std::pair(*value, ranks.rank[row]);
    if (known == 0 || *value > result.max)
      std::tie(result.max, result.max_rank) = std::pair(*value, ranks.rank[row]);
    result.total += *value;
    ++known;
  }
  if (known == 0) return std::nullopt;
  result.mean = result.total / known;
  return result;
}

Balance balance(const Run& run) {
  const Ranks& ranks = run.mpi.ranks;
  const auto sum = [](const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  const double total_wall = sum(ranks.wall_seconds);
  Balance result{};
  for (const double wall : ranks.wall_seconds) result.wall_seconds = std::max(result.wall_seconds, wall);
  result.mpi_fraction = total_wall > 0 ? sum(ranks.mpi_seconds) / total_wall : 0;
  result.outside_mpi = spread(ranks, [&](std::size_t row) {
                         return ranks.wall_seconds[row] - ranks.mpi_seconds[row];
                       }).value_or(Spread());
  const Spread& outside = result.outside_mpi;
  if (run.complete && outside.max > 0) {
    result.efficiency = {outside.mean / outside.max, outside.max / result.wall_seconds,
                         outside.mean / result.wall_seconds};
  }
  return result;
}

}  // namespace perfloom

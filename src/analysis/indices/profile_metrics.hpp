// The table of metrics that profiles give.
#pragma once

#include "analysis/indices/metric_table.hpp"

namespace perfloom {

struct ProfileChoice {
  std::string rows;  // "ranks", "regions" or "runs"
  std::vector<std::string>
      conditions;         // on the ranks view for the ranks of MPI profiles, else on the regions view
  bool per_rank = false;  // the regions view has a row for each rank
  bool is_of_some_regions = false;  // and no longer shows whole runs
  bool is_compared = false;         // with other profiles
};

// Regions for Caliper's files. For MPI profiles, runs if there are enough or `is_compared`, else ranks.
std::string suitable_rows(const Ensemble& ensemble, bool is_compared);

// `regions` is the ensemble's regions view.
MetricTable profile_metrics(const Ensemble& ensemble, Table regions, const ProfileChoice& profile,
                            ColumnChoice columns, std::string source);

}  // namespace perfloom

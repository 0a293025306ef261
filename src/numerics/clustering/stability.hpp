// How well the clusters of variables hold when the rows are resampled.
#pragma once

#include "numerics/clustering/variables.hpp"

namespace perfloom {

struct StandardTable {
  ColumnMatrix z;
  std::vector<double> frequencies;  // by column: that of its level, or 0 for a numeric variable
  Associations associations;
};

struct Stability {
  std::size_t clusters;
  double mean;  // of the adjusted Rand index
  double standard_error;
};

double adjusted_rand_index(const Membership& first, const Membership& second);

// For 2 to `most_clusters` clusters. The same seed gives the same result on any number of threads.
std::vector<Stability> bootstrap_stability(const StandardTable& table, const std::vector<Merge>& merges,
                                           std::size_t most_clusters, std::size_t resamples, unsigned seed);

// The largest number that nearly always holds or, failing that, the fewest within a standard error of the
// most stable. It never splits variables that belong together.
std::size_t choose_clusters(const std::vector<Stability>& curve, const std::vector<Merge>& merges);

}  // namespace perfloom

// Which of several variants of a region is the fastest.
#pragma once

#include "model/region_ensemble.hpp"
#include "model/table.hpp"

namespace perfloom {

struct VariantTime {
  std::uint32_t variant;
  std::uint32_t point;  // the values of all other parameters
  double seconds;
};

// The margin is a rival's time over the best one's, less 1.
struct Rival {
  std::uint32_t variant;
  double margin;
  std::size_t shared_points;
};

struct Contest {
  std::uint32_t best;
  std::vector<Rival> rivals;  // the closest first
  bool has_strangers;         // variants that share no point with the best
  bool lacks_points;          // that another variant has
};

// Totals are taken over the points that two variants share, repeats by their mean, so that a missing run is
// no gain. One that has at most half the points of another cannot win. Empty if there is no finite time.
std::optional<Contest> fastest_variant(std::vector<VariantTime> timings);

// For each node, whether its variants ran the same regions below it. `variants` has those of each node.
std::vector<bool> comparable_regions(const RegionTree& tree,
                                     std::vector<std::vector<std::uint32_t>> variants);

// Keeps, of each region of the regions view, the rows with the fastest value of the metadata `key`.
// Returns warnings.
std::vector<std::string> keep_best(Table& table, const RegionEnsemble& ensemble, const std::string& key);

}  // namespace perfloom

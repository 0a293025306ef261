#pragma once

#include "model/region_ensemble.hpp"

namespace perfloom {

// Adds a profile's regions and metadata, or the metadata of benchmark results.
void add_regions_of(const Run& run, Grain grain, RegionEnsemble& ensemble);

}  // namespace perfloom

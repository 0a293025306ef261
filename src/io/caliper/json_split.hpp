// Caliper's json-split format.
#pragma once

#include "model/region_ensemble.hpp"

namespace perfloom::caliper {

// By the first bytes of a file.
bool is_json_split(std::string_view opening);

// Adds the run to the ensemble. Throws an Error with place and cause.
void read_json_split(std::string path, std::string_view text, Grain grain, RegionEnsemble& ensemble);

}  // namespace perfloom::caliper

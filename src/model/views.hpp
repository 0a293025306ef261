#pragma once

#include "model/region_ensemble.hpp"
#include "model/table.hpp"

namespace perfloom {

// `name` is regions, records, runs, ranks, calls, collectives, traffic or bench. `grain` is that with which
// the ensemble was read.
Table make_view(const Ensemble& ensemble, std::string_view name, Grain grain = Grain::kRegion);

}  // namespace perfloom

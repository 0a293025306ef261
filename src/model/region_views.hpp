// The views that every kind of run has a part in.
#pragma once

#include "model/region_ensemble.hpp"
#include "model/table.hpp"

namespace perfloom {

// The regions or records view, as the grain with which the ensemble was read says.
Table rows_view(const RegionEnsemble& ensemble, Grain grain);

Table runs_view(const RegionEnsemble& ensemble);

}  // namespace perfloom

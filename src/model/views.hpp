#pragma once

#include "model/table.hpp"

namespace perfloom {

// `name` is regions, runs, ranks, calls, collectives, traffic or bench. `per_rank` splits the regions view by
// rank.
Table make_view(const Ensemble& ensemble, std::string_view name, bool per_rank = false);

}  // namespace perfloom

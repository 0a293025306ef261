#pragma once

#include "io/rank_records.hpp"
#include "model/ensemble.hpp"

namespace perfloom {

// Program, command, MPI, start and settings, as the run's first rank saw them.
decltype(Run::metadata) run_metadata(const RankRecords& rank);

}  // namespace perfloom

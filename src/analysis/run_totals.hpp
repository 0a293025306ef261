// What a whole run cost, without building its report.
#pragma once

#include "model/table.hpp"

namespace perfloom {

// For rows that index `ensemble.regions->runs`. Empty unless the run is a complete MPI profile, not shown by
// default, and worked out only when a cell is asked for.
std::vector<Table::Field> run_totals(const Ensemble& ensemble);

// Metadata and path fields of the same name keep their column.
void add_run_totals(Table& runs_view, const Ensemble& ensemble);

}  // namespace perfloom

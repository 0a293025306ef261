// The reports of MPI profiles.
#pragma once

#include "report/build.hpp"

namespace perfloom {

Document run_report(const Run& run, const ReportSettings& settings);

// A row for each run.
Document overview(const std::vector<const Run*>& runs);

}  // namespace perfloom

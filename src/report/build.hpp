#pragma once

#include "report/document.hpp"

namespace perfloom {

enum class Detail : std::uint8_t { kSummary, kFull };

// The report of one run, an overview of several, or the report of benchmark results.
Document build_report(const Ensemble& ensemble, Detail detail);

}  // namespace perfloom

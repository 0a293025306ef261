#pragma once

#include "report/document.hpp"

namespace perfloom {

enum class Detail : std::uint8_t { kSummary, kFull };

// The report of one run, or an overview of several.
Document build_report(const Ensemble& ensemble, Detail detail);

}  // namespace perfloom

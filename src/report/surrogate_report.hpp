#pragma once

#include "analysis/surrogate/fit.hpp"
#include "analysis/surrogate/suggest.hpp"
#include "report/document.hpp"

namespace perfloom {

// The pictures take predictions, so they are made only where they will be shown.
Document surrogate_report(const surrogate::Fit& fit, const std::vector<surrogate::Suggestion>& suggestions,
                          bool with_pictures);

}  // namespace perfloom

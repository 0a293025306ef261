#pragma once

#include "analysis/comparison/changes.hpp"
#include "report/document.hpp"

namespace perfloom {

// `limit` is the growth, as a share, that counts as a regression.
Document comparison_report(const ComparedItems& compared, std::vector<Change> changes,
                           std::optional<double> limit);

}  // namespace perfloom

#pragma once

#include "analysis/indices/rows.hpp"
#include "report/document.hpp"

namespace perfloom {

// What a report holds beside its sentences and tables. Both grow with the input, and no format needs both.
struct IndexReportParts {
  bool figures = true;
  bool headline = true;
};

Document index_report(const IndexAnalysis& analysis, IndexReportParts parts = {});

}  // namespace perfloom

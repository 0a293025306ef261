#pragma once

#include "analysis/ensemble/study_options.hpp"
#include "io/source.hpp"
#include "report/document.hpp"

namespace perfloom {

struct CompareRequest {
  StudyOptions study;
  std::optional<double> limit_percent;
};

struct ComparisonResult {
  Document document;
  bool has_regression;  // something clearly grew by more than the limit
};

ComparisonResult make_comparison(Source& base, Source& next, const CompareRequest& request, const Warn& warn);

}  // namespace perfloom

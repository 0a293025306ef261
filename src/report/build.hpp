#pragma once

#include "analysis/ensemble/study_options.hpp"
#include "report/document.hpp"

namespace perfloom {

enum class Detail : std::uint8_t { kTerse, kSummary, kFull };

inline Detail detail_named(std::string_view name) {
  return name == "terse" ? Detail::kTerse : name == "full" ? Detail::kFull : Detail::kSummary;
}

struct ReportSettings {
  Detail detail = Detail::kFull;
  std::vector<const Run*> machine{};  // benchmark results, on which messages are priced
  StudyOptions study{};
  const RegionEnsemble* classes = nullptr;  // runs whose top-down classes group the regions
};

// The report of one run, of an ensemble, or the report of benchmark results.
Document build_report(const Ensemble& ensemble, const ReportSettings& settings);

}  // namespace perfloom

#pragma once

#include "analysis/ensemble/study_options.hpp"
#include "commands/outputs.hpp"
#include "io/source.hpp"

namespace perfloom {

struct ReportRequest {
  StudyOptions study;
  std::string detail = "summary";     // of the text; other formats have all
  std::shared_ptr<Source> machine{};  // benchmark results, on which messages are priced
  std::shared_ptr<Source> classes{};  // runs whose top-down classes group the regions
};

Document make_report(Source& source, const ReportRequest& request, DocumentOutput::Format format,
                     const Warn& warn);

void write_as_ipm_log(Source& source, const std::filesystem::path& path, const Warn& warn);

}  // namespace perfloom

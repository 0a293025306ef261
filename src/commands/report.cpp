#include "commands/report.hpp"

#include "commands/option_checks.hpp"
#include "io/ipm.hpp"
#include "io/output.hpp"
#include "report/build.hpp"

namespace perfloom {

Document make_report(Source& source, const ReportRequest& request, DocumentOutput::Format format,
                     const Warn& warn) {
  require_choice("--detail", request.detail, {"terse", "summary", "full"});
  ReportSettings settings;
  settings.detail = format == DocumentOutput::Format::kText ? detail_named(request.detail) : Detail::kFull;
  settings.study = request.study;
  const auto machine = request.machine ? request.machine->runs(warn) : nullptr;
  if (machine) {
    for (const RegionRun& run : machine->regions->runs) {
      if (!run.is_benchmark) throw Error("--machine {} holds no benchmark results", run.path);
    }
    for (const Run& run : machine->runs) settings.machine.push_back(&run);
  }
  const auto classes = request.classes ? request.classes->runs(warn) : nullptr;
  if (classes) settings.classes = classes->regions.get();
  return build_report(*source.runs(warn), settings);
}

void write_as_ipm_log(Source& source, const std::filesystem::path& path, const Warn& warn) {
  const auto ensemble = source.runs(warn);
  if (ensemble->regions->runs.size() != 1 || ensemble->runs.empty() || ensemble->runs.front().is_benchmark())
    throw Error("an IPM log holds one profiled run. Give a single profile.");
  const Run& run = ensemble->runs.front();
  if (std::error_code ignored; equivalent(path, run.path, ignored))
    throw Error("-o {} would overwrite its own input. Choose another name.", run.path);
  write_output(path, [&](std::ostream& out) { write_ipm_log(run, out); });
}

}  // namespace perfloom

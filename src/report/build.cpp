#include "report/build.hpp"

#include <fmt/format.h>

#include "report/bench_report.hpp"
#include "report/ensemble/sections.hpp"
#include "report/run_report.hpp"

namespace perfloom {
namespace {

Document one_profile(const Run& run, const RegionEnsemble* regions, const ReportSettings& settings) {
  Document document = run_report(run, settings);
  if (regions != nullptr && run.complete && settings.detail != Detail::kTerse && TopDownReader(*regions))
    add_top_down(Study(*regions, complete_profiles(*regions), {}), document);
  return document;
}

// MPI profiles also get a row each.
Document many_profiles(const std::vector<const Run*>& profiles, const RegionEnsemble& regions,
                       const ReportSettings& settings) {
  const bool has_caliper =
      std::any_of(regions.runs.begin(), regions.runs.end(), std::mem_fn(&RegionRun::is_caliper));
  if (!has_caliper && complete_profiles(regions).size() < 2) return overview(profiles);
  Document document = ensemble_report(regions, settings);
  if (profiles.empty()) return document;
  Document rows = overview(profiles);
  if (!rows.warnings.empty()) rows.warnings.emplace_back("Incomplete runs appear only in the table of runs.");
  document.warnings.insert(document.warnings.end(), rows.warnings.begin(), rows.warnings.end());
  document.sections.insert(document.sections.begin(), rows.sections.begin(), rows.sections.end());
  return document;
}

}  // namespace

Document build_report(const Ensemble& ensemble, const ReportSettings& settings) {
  std::vector<const Run*> profiles;
  std::vector<const Run*> benchmarks;
  for (const Run& run : ensemble.runs) (run.is_benchmark() ? benchmarks : profiles).push_back(&run);
  const RegionEnsemble* regions = ensemble.regions.get();
  const bool has_caliper = regions != nullptr && regions->runs.size() > ensemble.runs.size();
  if (profiles.empty() && !has_caliper) return bench_report(benchmarks);
  Document document = profiles.size() == 1 && !has_caliper ? one_profile(*profiles.front(), regions, settings)
                                                           : many_profiles(profiles, *regions, settings);
  if (!benchmarks.empty()) {
    document.warnings.push_back(
        fmt::format("Benchmark results, such as {}, are left out. Report them apart from profiles.",
                    benchmarks.front()->path));
  }
  return document;
}

}  // namespace perfloom

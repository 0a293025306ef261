#include "report/build.hpp"

#include <fmt/format.h>

#include "report/bench_report.hpp"
#include "report/run_report.hpp"

namespace perfloom {

Document build_report(const Ensemble& ensemble, const ReportSettings& settings) {
  if (ensemble.runs.empty()) return {};
  std::vector<const Run*> profiles;
  std::vector<const Run*> benchmarks;
  for (const Run& run : ensemble.runs) (run.is_benchmark() ? benchmarks : profiles).push_back(&run);
  if (profiles.empty()) return bench_report(benchmarks);
  Document document = profiles.size() == 1 ? run_report(*profiles.front(), settings) : overview(profiles);
  if (!benchmarks.empty()) {
    document.warnings.push_back(
        fmt::format("Benchmark results, such as {}, are left out. Report them apart from profiles.",
                    benchmarks.front()->path));
  }
  return document;
}

}  // namespace perfloom

#include <algorithm>

#include "cli/commands.hpp"
#include "io/csv.hpp"
#include "io/output.hpp"
#include "model/error.hpp"
#include "model/views.hpp"

namespace perfloom {

void run_table(const TableOptions& options) {
  if (options.output.has_extension() && extension_of(options.output) != "csv") {
    throw Error("-o {}: `table` writes CSV, so the name must end in .csv", options.output.string());
  }
  const Ensemble ensemble = load(options.inputs);
  const auto benchmarks =
      std::count_if(ensemble.runs.begin(), ensemble.runs.end(), std::mem_fn(&Run::is_benchmark));
  const bool has_profiles = benchmarks < std::ssize(ensemble.runs);
  const std::string view = options.view.empty() ? (has_profiles ? "regions" : "bench") : options.view;
  Table table = make_view(ensemble, view, options.per_rank);
  if (view == "bench" ? benchmarks == 0 : view != "runs" && !has_profiles) {
    throw Error("{} holds {}, which the {} view does not show. Use --view {}.", ensemble.runs.front().path,
                has_profiles ? "a profile" : "benchmark results", view, has_profiles ? "calls" : "bench");
  }
  if (!options.columns.empty()) table.show_only(options.columns);
  for (const std::string& condition : options.conditions) table.keep_where(condition);
  table.sort_by(options.sort);
  for (const Run& run : ensemble.runs) {
    if (!run.complete && view != "runs") tell(run.path + " is incomplete; `perfloom report` says why");
  }
  write_output(options.output, [&](std::ostream& out) { write_csv(table, out); });
}

}  // namespace perfloom

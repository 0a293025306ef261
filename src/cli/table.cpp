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
  Table table = make_view(ensemble, options.view, options.per_rank);
  if (!options.columns.empty()) table.show_only(options.columns);
  for (const std::string& condition : options.conditions) table.keep_where(condition);
  table.sort_by(options.sort);
  for (const Run& run : ensemble.runs) {
    if (!run.complete && options.view != "runs")
      tell(run.path + " is incomplete; `perfloom report` says why");
  }
  write_output(options.output, [&](std::ostream& out) { write_csv(table, out); });
}

}  // namespace perfloom

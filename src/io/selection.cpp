#include "io/selection.hpp"

#include "io/bench_files.hpp"
#include "io/csv_table.hpp"
#include "model/error.hpp"
#include "model/views.hpp"

namespace perfloom {
namespace {

SelectedTable view_of_runs(const Selection& selection) {
  Inputs inputs = read_inputs(selection.inputs);
  const auto ensemble = std::make_shared<const Ensemble>(std::move(inputs.ensemble));
  const auto benchmarks =
      std::count_if(ensemble->runs.begin(), ensemble->runs.end(), std::mem_fn(&Run::is_benchmark));
  const bool has_profiles = benchmarks < std::ssize(ensemble->runs);
  const std::string view = selection.view.empty() ? (has_profiles ? "regions" : "bench") : selection.view;
  Table table = make_view(*ensemble, view, selection.per_rank);
  if (view == "bench" ? benchmarks == 0 : view != "runs" && !has_profiles) {
    throw Error("{} holds {}, which the {} view does not show. Use --view {}.", ensemble->runs.front().path,
                has_profiles ? "a profile" : "benchmark results", view, has_profiles ? "calls" : "bench");
  }
  for (const Run& run : ensemble->runs) {
    if (!run.complete && view != "runs")
      inputs.warnings.push_back(run.path + " is incomplete; `perfloom report` says why");
  }
  return {ensemble, std::move(table), std::move(inputs.warnings)};
}

}  // namespace

SelectedTable select_table(const Selection& selection) {
  const auto& paths = selection.inputs.paths;
  const bool is_plain_csv = paths.size() == 1 && is_csv_table(paths.front()) && !is_bench_file(paths.front());
  SelectedTable selected =
      is_plain_csv ? SelectedTable{nullptr, read_csv_table(paths.front()), {}} : view_of_runs(selection);
  for (const std::string& condition : selection.conditions) selected.table.keep_where(condition);
  return selected;
}

}  // namespace perfloom

#include "cli/input_options.hpp"

#include "cli/console.hpp"

namespace perfloom {

void add_input_options(Command command, InputOptions& options) {
  command.option({"PATH", "", "Profiles, IPM logs, benchmark results, or folders to search for them"},
                 options.paths);
  command.flag("--keep-going", "Use the readable files and name the others", options.keep_going);
}

void add_selection_options(Command command, Selection& selection) {
  add_input_options(command, selection.inputs);
  command.option(
      {"--view", "VIEW",
       "regions, runs, ranks, calls, collectives, traffic or bench [regions; bench for benchmark results]"},
      selection.view);
  command.repeated({"--where", "'COL OP VALUE'", "Keep matching rows; OP is = != < <= > or >="},
                   selection.conditions);
  command.flag("--per-rank", "Split the regions view by rank", selection.per_rank);
}

Ensemble load(const InputOptions& options) {
  Inputs inputs = read_inputs(options);
  for (const std::string& warning : inputs.warnings) tell(warning);
  return std::move(inputs.ensemble);
}

SelectedTable load(const Selection& selection) {
  SelectedTable selected = select_table(selection);
  for (const std::string& warning : selected.warnings) tell(warning);
  return selected;
}

}  // namespace perfloom

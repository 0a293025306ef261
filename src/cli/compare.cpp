#include "commands/compare.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/shared_options.hpp"

namespace perfloom {
namespace {

struct CompareOptions {
  std::filesystem::path base;
  std::filesystem::path next;
  InputOptions inputs;
  CompareRequest request;
  DocumentOutput output;
};

void run(CompareOptions options) {
  options.inputs.paths = {options.base};
  Source base(options.inputs, true);
  options.inputs.paths = {options.next};
  Source next(options.inputs, true);
  const auto [document, has_regression] = make_comparison(base, next, options.request, tell);
  options.output.write(document);
  if (has_regression && !options.output.path.empty()) tell(document.answer.front());
  finish(has_regression ? 1 : 0);
}

}  // namespace

void add_compare(Command program) {
  const auto options = std::make_shared<CompareOptions>();
  Command command =
      program.subcommand("compare", "Show what changed between two runs, ensembles or benchmark results",
                         "  perfloom compare before/ after/ --fail-above 5");
  command.option({"BASE", "", "A file, or a folder of runs and their repeats"}, options->base);
  command.option({"NEW", "", "The same after the change"}, options->next);
  command.option({"--fail-above", "PERCENT", "Return 1 if anything clearly grew by more"},
                 options->request.limit_percent);
  add_output_options(command, options->output);
  add_study_options(command, options->request.study);
  add_reading_options(command, options->inputs);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

#include "commands/report.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/shared_options.hpp"

namespace perfloom {
namespace {

struct ReportOptions {
  InputOptions inputs;
  ReportRequest request;
  DocumentOutput output;
  std::vector<std::filesystem::path> machine;
  std::vector<std::filesystem::path> classes;
};

void run(ReportOptions options) {
  Source source(options.inputs, true);
  if (options.output.wants_ipm_log()) return write_as_ipm_log(source, options.output.path, tell);
  options.request.machine = source_like({}, options.machine);
  options.request.classes = source_like({{}, options.inputs.keep_going}, options.classes);
  options.output.write(make_report(source, options.request, options.output.format(), tell));
  finish(0);
}

}  // namespace

void add_report(Command program) {
  const auto options = std::make_shared<ReportOptions>();
  Command command = program.subcommand(
      "report", "Show where a run's time went, how an ensemble scales, or what benchmarks measured",
      "  perfloom report run.perfloom -o report.html\n"
      "  perfloom report runs --path-fields 'run_{ranks}_{size}' -o ensemble.html");
  add_input_options(command, options->inputs);
  command.option({"-o,--output", "FILE", "Write to a .txt, .html, .json or .xml file"}, options->output.path);
  command.option({"--format", "FORMAT", "text, html, json or ipm-xml [by the file's extension, else text]"},
                 options->output.format_name);
  command.option({"--detail", "LEVEL", "Of the text: terse, summary or full [summary]"},
                 options->request.detail);
  command.option(
      {"--machine", "FILE", "Results of `bench mpi` or OSU, on which messages are priced; may repeat"},
      options->machine);
  add_study_options(command, options->request.study);
  command.option(
      {"--classes", "PATH", "Runs with top-down metrics, whose classes group the regions; may repeat"},
      options->classes);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

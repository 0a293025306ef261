#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/document_output.hpp"
#include "cli/input_options.hpp"
#include "io/ipm.hpp"
#include "io/output.hpp"
#include "model/error.hpp"
#include "report/build.hpp"

namespace perfloom {
namespace {

struct ReportOptions {
  InputOptions inputs;
  DocumentOutput output;
  std::string detail = "summary";
  std::vector<std::filesystem::path> machine;
  std::vector<std::filesystem::path> classes;
  StudyOptions study;
};

void write_as_ipm_log(const ReportOptions& options) {
  const Ensemble ensemble = load(options.inputs);
  if (ensemble.regions->runs.size() != 1 || ensemble.runs.empty() || ensemble.runs.front().is_benchmark())
    throw Error("an IPM log holds one profiled run. Give a single profile.");
  const Run& run = ensemble.runs.front();
  if (std::error_code ignored; equivalent(options.output.path, run.path, ignored))
    throw Error("-o {} would overwrite its own input. Choose another name.", run.path);
  write_output(options.output.path, [&](std::ostream& out) { write_ipm_log(run, out); });
}

void run(const ReportOptions& options) {
  const DocumentOutput& output = options.output;
  const std::string format = output.format_name.empty() ? extension_of(output.path) : output.format_name;
  if (format == "ipm-xml" || format == "xml") return write_as_ipm_log(options);
  ReportSettings settings;
  settings.detail =
      output.format() == DocumentOutput::Format::kText ? detail_named(options.detail) : Detail::kFull;
  const Ensemble machine = load(InputOptions{options.machine});
  for (const RegionRun& run : machine.regions->runs) {
    if (!run.is_benchmark) throw Error("--machine {} holds no benchmark results", run.path);
  }
  for (const Run& run : machine.runs) settings.machine.push_back(&run);
  const Ensemble classes = load(InputOptions{options.classes, options.inputs.keep_going});
  if (!options.classes.empty()) settings.classes = classes.regions.get();
  settings.study = options.study;
  const Ensemble ensemble = load(options.inputs);
  output.write(build_report(ensemble, settings));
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
  command.option({"--detail", "LEVEL", "Of the text: terse, summary or full [summary]"}, options->detail,
                 {"terse", "summary", "full"});
  command.option(
      {"--machine", "FILE", "Results of `bench mpi` or OSU, on which messages are priced; may repeat"},
      options->machine);
  add_study_options(command, options->study);
  command.option(
      {"--classes", "PATH", "Runs with top-down metrics, whose classes group the regions; may repeat"},
      options->classes);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

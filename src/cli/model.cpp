#include "commands/model.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/shared_options.hpp"
#include "io/csv.hpp"
#include "io/output.hpp"
#include "model/error.hpp"
#include "report/surrogate_report.hpp"

namespace perfloom {
namespace {

struct ModelOptions {
  InputOptions inputs;
  ModelRequest request;
  std::filesystem::path output;
  DocumentOutput report;
  std::optional<std::int64_t> suggestions;
  std::vector<std::string> grid;
  std::string cores;
};

void run(ModelOptions options) {
  if (extension_of(options.output) == "html" && options.report.path.empty())
    std::swap(options.report.path, options.output);
  require_model_name(options.output);
  if (!options.output.empty() && options.output == options.report.path)
    throw Error("-o and --report both name {}", options.output.string());
  const bool is_page = options.report.format() == DocumentOutput::Format::kHtml;
  if (!options.suggestions && (!options.grid.empty() || !options.cores.empty()))
    throw Error("--grid and --cores belong to --suggest N");

  Source source(options.inputs);
  const surrogate::Fit fit = fit_model(source, options.request, tell);
  std::vector<surrogate::Suggestion> suggestions;
  if (options.suggestions)
    suggestions = suggest_runs(fit, {*options.suggestions, options.grid, options.cores});
  if (!options.output.empty()) save_model(fit.model, options.output);
  Document document = surrogate_report(fit, suggestions, is_page);
  if (!options.report.path.empty()) options.report.write(document);
  if (options.suggestions) {
    write_output({}, [&](std::ostream& out) { write_csv(suggestion_table(fit.model, suggestions), out); });
    return;
  }
  const DocumentOutput terminal{{}, options.report.path.empty() ? options.report.format_name : ""};
  if (terminal.format() == DocumentOutput::Format::kText) document.warnings.clear();  // they were told
  terminal.write(document);
}

}  // namespace

void add_model(Command program) {
  const auto options = std::make_shared<ModelOptions>();
  Command command = program.subcommand(
      "model", "Fit a model that predicts a metric from a few runs",
      "  perfloom model runs.csv --params ranks,size --metric time --by kernel -o model.json --report "
      "model.html\n"
      "  perfloom model runs.csv --params ranks,size --metric time --suggest 8 --grid ranks=4:256:4");
  add_input_options(command, options->inputs);
  add_selection_options(command, options->request.selection);
  surrogate::Columns& columns = options->request.columns;
  command.list({"--params", "A,B", "One to four numeric columns to predict from"}, columns.parameters);
  command.option({"--metric", "COL", "The column to predict"}, columns.metric);
  command.list({"--by", "A,B", "Fit each value of these columns apart [the region or benchmark case]"},
               columns.by);
  command.option({"--method", "NAME", "auto, gp, pmnf, poly, hyppo or knn [auto]"}, options->request.method);
  command.repeated({"--steps", "PARAM=N", "The metric jumps after every N, or 'none' [found in the data]"},
                   options->request.steps);
  command.option({"-o,--output", "FILE", "Write the model to a .json file, or its report to an .html file"},
                 options->output);
  command.option({"--report", "FILE", "Write the report to an .html, .txt or .json file"},
                 options->report.path);
  command.option({"--format", "FORMAT", "The report's: text, html or json"}, options->report.format_name);
  command.option({"--suggest", "N", "Print as CSV the N runs that teach most for their cost"},
                 options->suggestions);
  command.repeated({"--grid", "PARAM=VALUES",
                    "Candidates: 1,2,3 or FIRST:LAST:STEP, or FIRST:LAST to double [the sampled range]"},
                   options->grid);
  command.option({"--cores", "PARAM", "The parameter that multiplies a run's cost [ranks]"}, options->cores);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

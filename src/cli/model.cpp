#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/document_output.hpp"
#include "cli/input_options.hpp"
#include "io/csv.hpp"
#include "io/output.hpp"
#include "io/surrogate_file.hpp"
#include "model/error.hpp"
#include "report/surrogate_report.hpp"

namespace perfloom {
namespace {

struct ModelOptions {
  Selection selection;
  surrogate::FitOptions fit;
  std::string method = "auto";
  std::filesystem::path output;
  DocumentOutput report;
  std::optional<std::int64_t> suggestions;
  std::vector<std::string> grid;
  std::string cores;
};

void run(ModelOptions options) {
  const std::string extension = extension_of(options.output);
  if (extension == "html" && options.report.path.empty()) {
    std::swap(options.report.path, options.output);
  } else if (options.output.has_extension() && extension != "json") {
    throw Error("-o {}: the model's name must end in .json. --report FILE writes a report.",
                options.output.string());
  }
  if (!options.output.empty() && options.output == options.report.path)
    throw Error("-o and --report both name {}", options.output.string());
  const bool is_page = options.report.format() == DocumentOutput::Format::kHtml;
  if (!options.suggestions && (!options.grid.empty() || !options.cores.empty()))
    throw Error("--grid and --cores belong to --suggest N");

  options.fit.method = surrogate::method_named(options.method);
  const surrogate::Fit fit = surrogate::fit(load(options.selection).table, options.fit);
  for (const std::string& warning : fit.warnings) tell(warning);
  std::vector<surrogate::Suggestion> suggestions;
  if (options.suggestions) {
    suggestions = suggest(fit.model, {static_cast<std::size_t>(*options.suggestions),
                                      parse_grid(fit.model, options.grid), options.cores, fit.nested});
  }
  if (!options.output.empty())
    write_output(options.output, [&](std::ostream& out) { write_surrogate(fit.model, out); });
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
  add_selection_options(command, options->selection);
  surrogate::Columns& columns = options->fit.columns;
  command.list({"--params", "A,B", "One to four numeric columns to predict from"}, columns.parameters);
  command.option({"--metric", "COL", "The column to predict"}, columns.metric);
  command.list({"--by", "A,B", "Fit each value of these columns apart [the region or benchmark case]"},
               columns.by);
  std::vector<std::string> methods{"auto"};
  methods.insert(methods.end(), surrogate::kMethodNames.begin(), surrogate::kMethodNames.end());
  command.option({"--method", "NAME", "auto, gp, pmnf, poly, hyppo or knn [auto]"}, options->method, methods);
  command.repeated({"--steps", "PARAM=N", "The metric jumps after every N, or 'none' [found in the data]"},
                   options->fit.steps);
  command.option({"-o,--output", "FILE", "Write the model to a .json file, or its report to an .html file"},
                 options->output);
  command.option({"--report", "FILE", "Write the report to an .html, .txt or .json file"},
                 options->report.path);
  command.option({"--format", "FORMAT", "The report's: text, html or json"}, options->report.format_name);
  command.option({"--suggest", "N", "Print as CSV the N runs that teach most for their cost"},
                 options->suggestions, 1);
  command.repeated({"--grid", "PARAM=VALUES",
                    "Candidates: 1,2,3 or FIRST:LAST:STEP, or FIRST:LAST to double [the sampled range]"},
                   options->grid);
  command.option({"--cores", "PARAM", "The parameter that multiplies a run's cost [ranks]"}, options->cores);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

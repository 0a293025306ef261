#include "analysis/surrogate/predictor.hpp"
#include "analysis/surrogate/questions.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/document_output.hpp"
#include "io/csv.hpp"
#include "io/csv_table.hpp"
#include "io/output.hpp"
#include "io/surrogate_file.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace {

struct PredictOptions {
  std::vector<std::filesystem::path> files;
  std::filesystem::path output;
  std::vector<std::string> grid;
  std::string fastest;
  std::string largest;
  surrogate::Search search;
};

void check_usage(const PredictOptions& options) {
  if (options.files.size() > 2) throw Error("`predict` takes MODEL.json and at most one POINTS.csv");
  if (options.output.has_extension() && extension_of(options.output) != "csv")
    throw Error("-o {}: `predict` writes CSV, so the name must end in .csv", options.output.string());
  if (!options.fastest.empty() && !options.largest.empty()) throw Error("give either --fastest or --largest");
  if (options.largest.empty() == options.search.efficiency.has_value())
    throw Error("--largest and --efficiency go together, as in --largest ranks --efficiency 0.8");
}

// The searched parameter has no values in `grid`, and all others come either from there or from the file.
Table points_for(const surrogate::Model& model, const PredictOptions& options, const surrogate::Grid& grid,
                 const std::string& searched) {
  const bool has_file = options.files.size() == 2;
  std::vector<std::string> needed = model.by;
  for (std::size_t index = 0; index < grid.size(); ++index) {
    const std::string& name = model.parameters[index].name;
    if (name == searched) continue;
    if (has_file != grid[index].empty())
      throw Error("give the values of {0} either in POINTS.csv or as --grid {0}=VALUES", name);
    needed.push_back(name);
  }
  if (!has_file) return grid_table(model, grid);
  Table points = read_csv_table(options.files[1]);
  for (const std::string& name : needed) {
    if (std::none_of(points.fields().begin(), points.fields().end(),
                     [&](const auto& field) { return field.name == name; }))
      throw Error("{}: it has no column '{}', which the model needs", options.files[1].string(), name);
  }
  return points;
}

void run(PredictOptions options) {
  check_usage(options);
  const surrogate::Model model = read_surrogate(options.files[0], surrogate::check_model);
  surrogate::Grid grid = parse_grid(model, options.grid);
  const std::string searched = options.fastest + options.largest;
  if (!searched.empty()) {
    options.search.parameter =
        parameter_named(model, searched, options.fastest.empty() ? "--largest" : "--fastest");
    std::swap(options.search.candidates, grid[options.search.parameter]);
  }
  const Table points = points_for(model, options, grid, searched);
  const surrogate::Answers answers =
      searched.empty() ? predict_table(model, points) : search_table(model, points, options.search);
  for (const std::string& warning : answers.warnings) tell(warning);
  write_output(options.output, [&](std::ostream& out) { write_csv(answers.table, out); });
}

}  // namespace

void add_predict(Command program) {
  const auto options = std::make_shared<PredictOptions>();
  Command command =
      program.subcommand("predict", "Predict from a model, with 90% intervals",
                         "  perfloom predict model.json points.csv\n"
                         "  perfloom predict model.json --grid size=8M --fastest ranks\n"
                         "  perfloom predict model.json --grid size=1M:64M --largest ranks --efficiency 0.8");
  command.option({"FILE", "", "MODEL.json, then POINTS.csv with the parameters and the model's --by columns"},
                 options->files);
  command.option({"-o,--output", "FILE", "Write to a .csv file"}, options->output);
  command.repeated(
      {"--grid", "PARAM=VALUES",
       "Points for every group, or a search's candidates: 1,2,3 or FIRST:LAST:STEP, or FIRST:LAST to double"},
      options->grid);
  command.option({"--fastest", "PARAM", "Find this parameter's value with the lowest prediction"},
                 options->fastest);
  command.option({"--largest", "PARAM", "Find its largest value that keeps --efficiency"}, options->largest);
  command.option({"--efficiency", "SHARE", "Relative to the smallest candidate, such as 0.8"},
                 options->search.efficiency);
  command.flag("--weak", "Sizes are for each rank, so the ideal time is constant", options->search.weak);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

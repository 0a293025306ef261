#include "commands/predict.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/shared_options.hpp"
#include "commands/model.hpp"
#include "io/csv.hpp"
#include "io/output.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace {

struct PredictOptions {
  std::vector<std::filesystem::path> files;
  PredictRequest request;
  std::filesystem::path output;
};

void run(const PredictOptions& options) {
  if (options.files.size() > 2) throw Error("`predict` takes MODEL.json and at most one POINTS.csv");
  require_csv_name(options.output);
  const auto model = std::make_shared<const surrogate::Model>(load_model(options.files[0]));
  const auto points = source_like({}, {options.files.begin() + 1, options.files.end()});
  const Table answers = make_predictions(model, points.get(), options.request, tell);
  write_output(options.output, [&](std::ostream& out) { write_csv(answers, out); });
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
      options->request.grid);
  command.option({"--fastest", "PARAM", "Find this parameter's value with the lowest prediction"},
                 options->request.fastest);
  command.option({"--largest", "PARAM", "Find its largest value that keeps --efficiency"},
                 options->request.largest);
  command.option({"--efficiency", "SHARE", "Relative to the smallest candidate, such as 0.8"},
                 options->request.efficiency);
  command.flag("--weak", "Sizes are for each rank, so the ideal time is constant", options->request.weak);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

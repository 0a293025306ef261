#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/document_output.hpp"
#include "cli/input_options.hpp"
#include "model/error.hpp"
#include "report/comparison_report.hpp"

namespace perfloom {
namespace {

struct CompareOptions {
  std::filesystem::path base;
  std::filesystem::path next;
  InputOptions inputs;
  StudyOptions study;
  DocumentOutput output;
  std::optional<double> limit_percent;
};

void run(const CompareOptions& options) {
  if (options.limit_percent && !(*options.limit_percent >= 0))
    throw Error("--fail-above takes a percentage of 0 or more");
  std::deque<Ensemble> sides;
  std::string failures;
  for (const std::filesystem::path& path : {options.base, options.next}) {
    InputOptions inputs = options.inputs;
    inputs.paths = {path};
    try {
      sides.push_back(load(inputs));
    } catch (const Error& error) {
      failures.append(error.what()).push_back('\n');
    }
  }
  if (!failures.empty()) throw Error("{}", failures);
  const ComparedItems compared = match_items(sides[0], sides[1], options.study);
  std::vector<Change> changes = find_changes(compared);
  const auto limit = options.limit_percent ? std::optional(*options.limit_percent / 100) : std::nullopt;
  const bool has_regression = limit && std::any_of(changes.begin(), changes.end(), [&](const Change& change) {
                                return change.exceeds(*limit);
                              });
  Document document = comparison_report(compared, std::move(changes), limit);
  document.subtitle = fmt::format("{} → {}", options.base.string(), options.next.string());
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
                 options->limit_percent);
  options->output.add_options(command);
  add_study_options(command, options->study);
  add_reading_options(command, options->inputs);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

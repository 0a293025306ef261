#include "cli/commands.hpp"
#include "cli/document_output.hpp"
#include "cli/input_options.hpp"
#include "io/csv.hpp"
#include "io/output.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace {

struct Options {
  Selection selection;
  std::filesystem::path output;
  std::vector<std::string> columns;
  std::vector<std::string> sort;
};

void run(const Options& options) {
  if (options.output.has_extension() && extension_of(options.output) != "csv")
    throw Error("-o {}: `table` writes CSV, so the name must end in .csv", options.output.string());
  SelectedTable selected = load(options.selection);
  Table& table = selected.table;
  if (!options.columns.empty()) table.show_only(options.columns);
  table.sort_by(options.sort);
  write_output(options.output, [&](std::ostream& out) { write_csv(table, out); });
}

}  // namespace

void add_table(Command program) {
  const auto options = std::make_shared<Options>();
  Command command = program.subcommand(
      "table", "Print profiles or benchmark results as CSV",
      "  perfloom table run.perfloom --view calls --where 'bytes >= 1M' --sort seconds:desc");
  add_selection_options(command, options->selection);
  command.option({"-o,--output", "FILE", "Write to a .csv file"}, options->output);
  command.list({"--columns", "A,B", "Columns to show; any metadata key can be one"}, options->columns);
  command.list({"--sort", "A,B", "Sort by columns; A:desc for descending"}, options->sort);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

#include "commands/table.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/shared_options.hpp"
#include "io/csv.hpp"
#include "io/output.hpp"

namespace perfloom {
namespace {

struct TableOptions {
  InputOptions inputs;
  TableRequest request;
  std::filesystem::path output;
  bool lists_columns = false;
};

void run(const TableOptions& options) {
  require_csv_name(options.output);
  Source source(options.inputs);
  if (options.lists_columns) {
    const Table table = select_rows(source, options.request.selection, tell);
    return write_output(options.output, [&](std::ostream& out) { write_csv(list_columns(table), out); });
  }
  const Table table = make_table(source, options.request, tell);
  write_csv_files(table, options.output);
  finish(0);
}

}  // namespace

void add_table(Command program) {
  const auto options = std::make_shared<TableOptions>();
  Command command = program.subcommand(
      "table", "Print profiles or benchmark results as CSV",
      "  perfloom table run.perfloom --view calls --where 'bytes >= 1M' --sort seconds:desc\n"
      "  perfloom table runs --path-fields 'run_{ranks}_{size}' --leaves -o 'csv/{region}.csv'\n"
      "  perfloom table runs --group-by region,ranks --columns seconds --stats median,std");
  TableRequest& request = options->request;
  add_input_options(command, options->inputs);
  add_selection_options(command, request.selection);
  command.option({"-o,--output", "FILE", "Write to a .csv file; {COL} in its name makes one for each value"},
                 options->output);
  command.list({"--columns", "A,B", "Columns to show; any metadata key can be one"}, request.columns);
  command.list({"--sort", "A,B", "Sort by columns; A:desc for descending"}, request.sort);
  command.list({"--group-by", "A,B", "A row for each combination, with statistics of the other columns"},
               request.group_by);
  command.list({"--stats", "A,B", "Of count, mean, median, min, max and std [all]"}, request.statistics);
  command.flag("--list-columns", "Print the columns that there are", options->lists_columns);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

#include "analysis/grouping.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/document_output.hpp"
#include "cli/input_options.hpp"
#include "io/csv.hpp"
#include "io/output.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace {

struct TableOptions {
  Selection selection;
  std::filesystem::path output;
  std::vector<std::string> columns;
  std::vector<std::string> sort;
  std::vector<std::string> group_by;
  std::vector<std::string> statistics;
  bool lists_columns = false;
};

Table list_columns(const Table& table) {
  const auto& fields = table.fields();
  const auto kind = [&fields](Table::Row row) {
    const ColumnRole role = fields[row.index].role;
    return Cell(role == ColumnRole::kMetadata ? "metadata" : is_metric(role) ? "metric" : "view");
  };
  std::vector<Table::Row> rows(fields.size());
  for (std::uint32_t index = 0; index < rows.size(); ++index) rows[index].index = index;
  return {{{"column", [&fields](Table::Row row) { return Cell(fields[row.index].name); }},
           {"kind", kind},
           {"by_default",
            [&fields](Table::Row row) { return Cell(fields[row.index].by_default ? "true" : "false"); }}},
          std::move(rows)};
}

void run(const TableOptions& options) {
  if (options.output.has_extension() && extension_of(options.output) != "csv")
    throw Error("-o {}: `table` writes CSV, so the name must end in .csv", options.output.string());
  if (!options.statistics.empty() && options.group_by.empty()) throw Error("--stats needs --group-by");
  SelectedTable selected = load(options.selection);
  Table& table = selected.table;
  if (options.lists_columns)
    return write_output(options.output, [&](std::ostream& out) { write_csv(list_columns(table), out); });
  if (!options.columns.empty()) table.show_only(options.columns);
  std::optional<Table> grouped;
  if (!options.group_by.empty())
    grouped = group_rows(table, options.group_by, options.statistics, !options.columns.empty());
  Table& result = grouped ? *grouped : table;
  result.sort_by(options.sort);
  write_csv_files(result, options.output);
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
  add_selection_options(command, options->selection);
  command.option({"-o,--output", "FILE", "Write to a .csv file; {COL} in its name makes one for each value"},
                 options->output);
  command.list({"--columns", "A,B", "Columns to show; any metadata key can be one"}, options->columns);
  command.list({"--sort", "A,B", "Sort by columns; A:desc for descending"}, options->sort);
  command.list({"--group-by", "A,B", "A row for each combination, with statistics of the other columns"},
               options->group_by);
  command.list({"--stats", "A,B", "Of count, mean, median, min, max and std [all]"}, options->statistics);
  command.flag("--list-columns", "Print the columns that there are", options->lists_columns);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

#include "commands/table.hpp"

#include "analysis/grouping.hpp"
#include "analysis/run_totals.hpp"
#include "model/error.hpp"

namespace perfloom {

Table select_rows(Source& source, const Selection& selection, const Warn& warn) {
  const auto extend = [&](Table& table, const Ensemble& ensemble) {
    if (selection.view == "runs") add_run_totals(table, ensemble);
  };
  return select_table(source, selection, warn, extend).table;
}

Table make_table(Source& source, const TableRequest& request, const Warn& warn) {
  if (!request.statistics.empty() && request.group_by.empty()) throw Error("--stats needs --group-by");
  Table table = select_rows(source, request.selection, warn);
  if (!request.columns.empty()) table.show_only(request.columns);
  if (!request.group_by.empty()) {
    const auto rows = std::make_shared<const Table>(std::move(table));
    table = group_rows(*rows, request.group_by, request.statistics, !request.columns.empty());
    table.keep_alive(rows);
  }
  table.sort_by(request.sort);
  return table;
}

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

}  // namespace perfloom

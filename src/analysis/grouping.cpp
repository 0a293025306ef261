#include "analysis/grouping.hpp"

#include <array>
#include <cmath>
#include <memory>

#include "model/error.hpp"
#include "model/names.hpp"
#include "numerics/parallel.hpp"
#include "numerics/statistics.hpp"

namespace perfloom {
namespace {

const std::vector<std::string> kStatistics{"count", "mean", "median", "min", "max", "std"};

Cell statistic(std::string_view name, const std::vector<Cell>& cells, const std::vector<double>& numbers) {
  if (name == "count") return static_cast<std::int64_t>(cells.size());
  if (cells.size() < (name == "std" ? 2 : 1)) return {};
  if (name == "mean") return mean(numbers);
  if (name == "median") return median(numbers);
  if (name == "std") return standard_deviation(numbers);
  if (std::any_of(numbers.begin(), numbers.end(), [](double number) { return std::isnan(number); }))
    return double{NAN};
  // From the cells, in which large counts are exact.
  return *std::min_element(cells.begin(), cells.end(), [&](auto& left, auto& right) {
    return std::is_lt(sort_order(left, right, name == "max"));
  });
}

Table::Field field_of(std::string name, std::vector<Cell> cells, ColumnRole role) {
  return {std::move(name),
          [cells = std::make_shared<std::vector<Cell>>(std::move(cells))](Table::Row row) {
            return (*cells)[row.index];
          },
          true, role};
}

using Groups = std::vector<std::vector<Table::Row>>;

// Nothing, and the first row with text in `text_row`, if the column is not one of numbers.
std::vector<Table::Field> summarize(const Table::Field& field, const Groups& groups,
                                    const std::vector<std::string>& statistics,
                                    std::optional<Table::Row>& text_row) {
  std::vector<std::vector<Cell>> results(statistics.size());
  std::vector<Cell> cells;
  std::vector<double> numbers;
  for (const std::vector<Table::Row>& rows : groups) {
    cells.clear();
    numbers.clear();
    for (const Table::Row row : rows) {
      const Cell cell = field.cell(row);
      if (std::holds_alternative<std::monostate>(cell)) continue;
      if (std::holds_alternative<std::string_view>(cell)) {
        text_row = row;
        return {};
      }
      cells.push_back(cell);
      numbers.push_back(std::holds_alternative<double>(cell)
                            ? std::get<double>(cell)
                            : static_cast<double>(std::get<std::int64_t>(cell)));
    }
    for (std::size_t at = 0; at < statistics.size(); ++at)
      results[at].push_back(statistic(statistics[at], cells, numbers));
  }
  std::vector<Table::Field> fields;
  fields.reserve(statistics.size());
  for (std::size_t at = 0; at < statistics.size(); ++at)
    fields.push_back(
        field_of(fmt::format("{}({})", statistics[at], field.name), std::move(results[at]), field.role));
  return fields;
}

}  // namespace

Table group_rows(const Table& table, const std::vector<std::string>& keys,
                 std::vector<std::string> statistics, bool is_chosen) {
  if (statistics.empty()) statistics = kStatistics;
  for (const std::string& name : statistics) {
    if (std::count(kStatistics.begin(), kStatistics.end(), name) == 0)
      throw Error("--stats has no '{}'. {}", name, suggest_names(name, kStatistics));
  }
  std::vector<const Table::Field*> key_fields;
  key_fields.reserve(keys.size());
  for (const std::string& key : keys) key_fields.push_back(&table.field(key));
  const Groups groups = table.split([&](Table::Row row) {
    std::string identity;
    for (const Table::Field* field : key_fields) identity.append(text_of(field->cell(row))).push_back('\0');
    return identity;
  });

  std::vector<Table::Field> fields;
  for (const Table::Field* key : key_fields) {
    std::vector<Cell> cells;
    for (const auto& rows : groups) cells.push_back(key->cell(rows.front()));
    fields.push_back(field_of(key->name, std::move(cells), key->role));
  }
  const std::vector<Table::Field>& shown = table.shown();
  std::vector<std::vector<Table::Field>> summaries(shown.size());
  std::vector<std::optional<Table::Row>> text_rows(shown.size());
  parallel_for(shown.size(), [&](std::size_t at) {
    const bool is_key = std::any_of(key_fields.begin(), key_fields.end(),
                                    [&](auto* key) { return key->name == shown[at].name; });
    if (!is_key && (is_chosen || shown[at].role != ColumnRole::kMetadata))
      summaries[at] = summarize(shown[at], groups, statistics, text_rows[at]);
  });
  for (std::size_t at = 0; at < shown.size(); ++at) {
    if (is_chosen && text_rows[at])
      throw Error("{}: {} holds text, which has no statistics. Add it to --group-by, or leave it out.",
                  table.place(*text_rows[at]), shown[at].name);
    std::move(summaries[at].begin(), summaries[at].end(), std::back_inserter(fields));
  }
  std::vector<Table::Row> rows(groups.size());
  for (std::uint32_t index = 0; index < rows.size(); ++index) rows[index].index = index;
  return {std::move(fields), std::move(rows),
          [](Table::Row row) { return fmt::format("group {}", row.index + 1); }};
}

}  // namespace perfloom

#include "analysis/grouping.hpp"

#include <array>
#include <cmath>
#include <memory>
#include <numeric>

#include "model/error.hpp"
#include "model/names.hpp"
#include "numerics/parallel.hpp"
#include "numerics/statistics.hpp"

namespace perfloom {
namespace {

const std::vector<std::string> kStatistics{"count", "mean", "median", "min", "max", "std"};

Cell statistic(std::string_view name, std::span<const Cell> cells, const std::vector<double>& numbers) {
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

// Tables are read in their own order, since jumping from group to group would miss the cache at every cell.
struct RowGroups {
  std::vector<Table::Row> firsts;
  std::vector<std::uint32_t> of_row;
  std::vector<std::uint32_t> starts{0};  // where each begins once the rows are ordered by group, and the end
};

RowGroups find_groups(const Table& table, const std::vector<const Table::Field*>& keys) {
  RowGroups groups;
  groups.of_row.reserve(table.rows().size());
  Dictionary identities;
  std::string identity;
  for (const Table::Row row : table.rows()) {
    identity.clear();
    for (const Table::Field* key : keys) {
      const Cell cell = key->cell(row);
      const auto* text = std::get_if<std::string_view>(&cell);
      (text != nullptr ? identity.append(*text) : identity.append(text_of(cell))).push_back('\0');
    }
    const Dictionary::Id group = groups.of_row.emplace_back(identities.intern(identity));
    if (group == groups.firsts.size()) {
      groups.firsts.push_back(row);
      groups.starts.push_back(0);
    }
    ++groups.starts[group + 1];
  }
  std::partial_sum(groups.starts.begin(), groups.starts.end(), groups.starts.begin());
  return groups;
}

// Nothing, and the first row with text in `text_row`, if the column is not one of numbers.
std::vector<Table::Field> summarize(const Table& table, const Table::Field& field, const RowGroups& groups,
                                    const std::vector<std::string>& statistics,
                                    std::optional<Table::Row>& text_row) {
  std::vector<Cell> ordered;
  std::vector<std::uint32_t> ends = groups.starts;
  for (std::size_t at = 0; at < table.rows().size(); ++at) {
    const Cell cell = field.cell(table.rows()[at]);
    if (std::holds_alternative<std::monostate>(cell)) continue;
    if (std::holds_alternative<std::string_view>(cell)) {
      text_row = table.rows()[at];
      return {};
    }
    if (ordered.empty()) ordered.resize(table.rows().size());
    ordered[ends[groups.of_row[at]]++] = cell;
  }
  std::vector<std::vector<Cell>> results(statistics.size(), std::vector<Cell>(groups.firsts.size()));
  std::vector<double> numbers;
  for (std::size_t group = 0; group < groups.firsts.size(); ++group) {
    const std::size_t count = ends[group] - groups.starts[group];
    const std::span<const Cell> cells(count > 0 ? &ordered[groups.starts[group]] : nullptr, count);
    numbers.clear();
    for (const Cell& cell : cells)
      numbers.push_back(std::holds_alternative<double>(cell)
                            ? std::get<double>(cell)
                            : static_cast<double>(std::get<std::int64_t>(cell)));
    for (std::size_t at = 0; at < statistics.size(); ++at)
      results[at][group] = statistic(statistics[at], cells, numbers);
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
  const RowGroups groups = find_groups(table, key_fields);

  std::vector<Table::Field> fields;
  for (const Table::Field* key : key_fields) {
    std::vector<Cell> cells;
    cells.reserve(groups.firsts.size());
    for (const Table::Row first : groups.firsts) cells.push_back(key->cell(first));
    fields.push_back(field_of(key->name, std::move(cells), key->role));
  }
  const std::vector<Table::Field>& shown = table.shown();
  std::vector<std::vector<Table::Field>> summaries(shown.size());
  std::vector<std::optional<Table::Row>> text_rows(shown.size());
  parallel_for(shown.size(), [&](std::size_t at) {
    const bool is_key = std::any_of(key_fields.begin(), key_fields.end(),
                                    [&](auto* key) { return key->name == shown[at].name; });
    if (!is_key && (is_chosen || shown[at].role != ColumnRole::kMetadata))
      summaries[at] = summarize(table, shown[at], groups, statistics, text_rows[at]);
  });
  for (std::size_t at = 0; at < shown.size(); ++at) {
    if (is_chosen && text_rows[at])
      throw Error("{}: {} holds text, which has no statistics. Add it to --group-by, or leave it out.",
                  table.place(*text_rows[at]), shown[at].name);
    std::move(summaries[at].begin(), summaries[at].end(), std::back_inserter(fields));
  }
  std::vector<Table::Row> rows(groups.firsts.size());
  for (std::uint32_t index = 0; index < rows.size(); ++index) rows[index].index = index;
  return {std::move(fields), std::move(rows),
          [](Table::Row row) { return fmt::format("group {}", row.index + 1); }};
}

}  // namespace perfloom

#include "analysis/indices/metric_table.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <unordered_set>

#include "model/error.hpp"
#include "model/names.hpp"
#include "model/text.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

using Fields = std::vector<const Table::Field*>;

std::size_t distinct_cells(const Table& table, const Table::Field& field) {
  // Rows are mostly numbered in order, which needs no set.
  const auto is_not_rising = [&](Table::Row left, Table::Row right) {
    const Cell before = field.cell(left);
    const Cell after = field.cell(right);
    return !std::holds_alternative<std::int64_t>(before) || !(before < after);
  };
  if (std::ranges::adjacent_find(table.rows(), is_not_rising) == table.rows().end())
    return table.rows().size();
  std::unordered_set<Cell> cells;
  for (const Table::Row row : table.rows()) cells.insert(field.cell(row));
  return cells.size();
}

bool counts_the_rows(const Table& table, const Table::Field& field) {
  constexpr std::size_t kFewestRows = 5;
  const Cell first = field.cell(table.rows().front());
  std::int64_t next = first == Cell(std::int64_t{0}) ? 0 : 1;
  return table.rows().size() >= kFewestRows &&
         std::ranges::all_of(table.rows(), [&](Table::Row row) { return field.cell(row) == Cell(next++); });
}

Fields guess_id(const Table& table) {
  Fields varying;
  for (const std::string name : {"id", "row", "name", "run", "rank", "region", "path"}) {
    for (const Table::Field& field : table.shown()) {
      if (lower_case(field.name) != name) continue;
      const std::size_t distinct = distinct_cells(table, field);
      if (distinct == table.rows().size()) return {&field};
      if (distinct > 1) varying.push_back(&field);
    }
  }
  // A rank's number is no metric, even where it repeats.
  if (varying.size() > 1 ||
      (varying.size() == 1 && std::holds_alternative<std::int64_t>(varying[0]->cell(table.rows().front()))))
    return varying;
  for (const Table::Field& field : table.shown()) {
    const auto is_text = [&](Table::Row row) {
      return std::holds_alternative<std::string_view>(field.cell(row));
    };
    // A metric with "#DIV/0!" in its first row is still one.
    if (is_text(table.rows().front()) &&
        2 * std::ranges::count_if(table.rows(), is_text) > std::ssize(table.rows()) &&
        distinct_cells(table, field) == table.rows().size())
      return {&field};
  }
  const Table::Field& first = table.fields().front();
  if (first.by_default && counts_the_rows(table, first)) return {&first};
  // A data frame's own labels.
  const Table::Field& last = table.fields().back();
  return last.name == "row" && !last.by_default ? Fields{&last} : Fields();
}

Fields chosen_fields(const Table& table, const ColumnChoice& choice, const Fields& id) {
  const auto matches = [](const Table::Field& field, const std::string& pattern) {
    // Hidden columns, such as metadata, are taken only by name.
    return field.name == pattern || (field.by_default && matches_pattern(field.name, pattern));
  };
  for (const auto* patterns : {&choice.columns, &choice.without, &choice.categorical}) {
    for (const std::string& pattern : *patterns) {
      if (std::none_of(table.fields().begin(), table.fields().end(),
                       [&](auto& field) { return matches(field, pattern); }))
        (void)table.field(pattern);  // throws, with the nearest names
    }
  }
  Fields fields;
  for (const Table::Field& field : table.fields()) {
    const auto is_in = [&](const std::vector<std::string>& patterns) {
      return std::any_of(patterns.begin(), patterns.end(),
                         [&](auto& pattern) { return matches(field, pattern); });
    };
    const bool is_id =
        std::any_of(id.begin(), id.end(), [&](auto* other) { return other->name == field.name; });
    const bool is_wanted = choice.columns.empty() ? field.by_default : is_in(choice.columns);
    if ((is_wanted || is_in(choice.categorical)) && !is_id && !is_in(choice.without))
      fields.push_back(&field);
  }
  return fields;
}

Variable as_levels(const Table& table, const Table::Field& field) {
  Variable variable{field.name, {}};
  Dictionary levels;
  for (const Table::Row row : table.rows()) {
    const std::string text = text_of(field.cell(row));
    variable.values.push_back(text.empty() ? NAN : static_cast<double>(levels.intern(text)));
  }
  for (Dictionary::Id level = 0; level < levels.size(); ++level) variable.levels.push_back(levels[level]);
  return variable;
}

Variable read_variable(const Table& table, const Table::Field& field) {
  Variable variable{field.name, {}};
  variable.values.reserve(table.rows().size());
  std::vector<Table::Row> words;
  for (const Table::Row row : table.rows()) {
    const Cell cell = field.cell(row);
    double& value = variable.values.emplace_back(NAN);
    if (const auto* real = std::get_if<double>(&cell)) value = *real;
    if (const auto* whole = std::get_if<std::int64_t>(&cell)) value = static_cast<double>(*whole);
    if (std::holds_alternative<std::string_view>(cell)) words.push_back(row);
    if (std::isinf(value))
      throw Error("{}: column {} holds {}. Write a number, or NA if it is unknown.", table.place(row),
                  field.name, value);
  }
  if (words.empty()) return variable;
  std::erase_if(variable.values, [](double value) { return std::isnan(value); });
  const std::size_t distinct_numbers =
      std::unordered_set(variable.values.begin(), variable.values.end()).size();
  Variable levels = as_levels(table, field);
  if (variable.values.size() < words.size() && 2 * distinct_numbers <= levels.levels.size()) return levels;
  throw Error(
      "{}: column {} holds numbers, but here '{}'. Write a number or NA, or give --categorical '{}' if it "
      "holds "
      "categories.",
      table.place(words.front()), field.name, text_of(field.cell(words.front())), field.name);
}

bool is_named_categorical(const std::string& name, const ColumnChoice& choice) {
  return std::ranges::any_of(choice.categorical,
                             [&](auto& pattern) { return matches_pattern(name, pattern); });
}

// "12 ms" may be meant as a number, and "4x4" as a category.
void warn_of_units(MetricTable& metrics, const ColumnChoice& choice) {
  const auto starts_as_number = [](const std::string& level) { return level[0] >= '0' && level[0] <= '9'; };
  for (const Variable& variable : metrics.variables) {
    if (variable.levels.size() > 1 && std::ranges::all_of(variable.levels, starts_as_number) &&
        !is_named_categorical(variable.name, choice))
      metrics.warnings.push_back(
          fmt::format("Column {} is read as text, for cells like '{}'. Numbers take no unit.", variable.name,
                      variable.levels.front()));
  }
}

// Row `row` goes into `targets[row]`, unless that is past the end. Categories that disagree are missing.
void combine_rows(Variable& variable, const std::vector<std::size_t>& targets, std::size_t count) {
  std::vector<double> means(count, NAN);
  std::vector<double> seen(count);
  for (std::size_t row = 0; row < targets.size(); ++row) {
    const double value = variable.values[row];
    if (targets[row] >= count || std::isnan(value)) continue;
    double& mean = means[targets[row]];
    if (++seen[targets[row]] == 1) mean = value;
    if (value != mean) mean = variable.is_numeric() ? mean + (value - mean) / seen[targets[row]] : NAN;
  }
  variable.values = std::move(means);
}

void drop_empty_rows_and_average(MetricTable& metrics, bool averages) {
  std::vector<std::string> names;
  std::vector<std::string> empty;
  std::vector<std::size_t> targets;
  Dictionary known;
  for (std::size_t row = 0; row < metrics.names.size(); ++row) {
    const std::string& name = metrics.names[row];
    if (std::all_of(metrics.variables.begin(), metrics.variables.end(),
                    [&](auto& variable) { return std::isnan(variable.values[row]); })) {
      empty.push_back(name);
      targets.push_back(SIZE_MAX);
    } else if (targets.emplace_back(averages ? known.intern(name) : names.size()) == names.size()) {
      names.push_back(name);
    }
  }
  if (names.size() == metrics.names.size()) return;
  if (!empty.empty())
    metrics.warnings.push_back(fmt::format("Left out for having no values: {}{} {}.", metrics.noun,
                                           empty.size() > 1 ? "s" : "", listed(empty)));
  for (Variable& variable : metrics.variables) combine_rows(variable, targets, names.size());
  metrics.names = std::move(names);
}

}  // namespace

const Variable* MetricTable::find(const std::string& name) const {
  const auto found = std::ranges::find(variables, name, &Variable::name);
  return found != variables.end() ? &*found : nullptr;
}

MetricTable metric_table(const Table& table, const ColumnChoice& choice, std::string source) {
  MetricTable metrics;
  metrics.source = std::move(source);
  if (table.rows().empty()) throw Error("{}: there are no rows", metrics.source);
  Fields id = choice.id.empty() ? guess_id(table) : Fields();
  for (const std::string& name : choice.id) id.push_back(&table.field(name));
  if (id.size() == 1 && (id[0]->name == "rank" || id[0]->name == "region" || id[0]->name == "run"))
    metrics.noun = id[0]->name;
  for (const Table::Row row : table.rows()) {
    std::string& name = metrics.names.emplace_back();
    for (const Table::Field* field : id) name += (name.empty() ? "" : ":") + text_of(field->cell(row));
    if (name.empty()) name = fmt::format("{}{}", id.empty() ? "" : "#", metrics.names.size());
  }

  const Fields fields = chosen_fields(table, choice, id);
  if (fields.empty()) throw Error("{}: there are no metrics beside the rows' names", metrics.source);
  metrics.variables.resize(fields.size());
  std::vector<std::string> failures(fields.size());
  parallel_for(fields.size(), [&](std::size_t index) {
    const Table::Field& field = *fields[index];
    try {
      metrics.variables[index] =
          is_named_categorical(field.name, choice) ? as_levels(table, field) : read_variable(table, field);
    } catch (const Error& error) {
      failures[index] = error.what();
    }
  });
  constexpr std::size_t kMostFailures = 10;
  std::erase(failures, "");
  failures.resize(std::min(failures.size(), kMostFailures));
  if (!failures.empty()) throw Error("{}", fmt::join(failures, "\n"));
  warn_of_units(metrics, choice);
  drop_empty_rows_and_average(metrics, choice.averages);
  return metrics;
}

std::string listed(const std::vector<std::string>& names, std::size_t most) {
  if (names.size() < 2) return names.empty() ? "" : names.front();
  const bool is_cut = names.size() > most + 1;
  const auto end = is_cut ? names.begin() + static_cast<std::ptrdiff_t>(most) : names.end() - 1;
  return fmt::format("{} and {}", fmt::join(names.begin(), end, ", "),
                     is_cut ? fmt::format("{} more", names.size() - most) : names.back());
}

}  // namespace perfloom

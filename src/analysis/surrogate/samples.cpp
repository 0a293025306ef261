#include "analysis/surrogate/samples.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/surrogate/space.hpp"
#include "model/error.hpp"
#include "numerics/statistics.hpp"

namespace perfloom::surrogate {
namespace {

constexpr double kLargest = 1e30;  // so that powers of products stay finite

struct Measurement {
  Point at;
  double value;
  Table::Row row;
};

using Key = std::vector<std::string>;

// Many of a kind are cut short.
class Notes {
 public:
  void add(std::string_view kind, const Key& key, const std::string& text) {
    if (++counts_[kind] <= kMostOfAKind) notes_.push_back(key.empty() ? text : label_of(key) + ": " + text);
  }

  [[nodiscard]] std::vector<std::string> all() const {
    std::vector<std::string> notes = notes_;
    for (const auto& [kind, count] : counts_) {
      if (count > kMostOfAKind)
        notes.push_back(fmt::format("There are {} more {}.", count - kMostOfAKind, kind));
    }
    return notes;
  }

 private:
  static constexpr std::size_t kMostOfAKind = 10;
  std::map<std::string_view, std::size_t> counts_;
  std::vector<std::string> notes_;
};

constexpr std::string_view kRowsLeftOut = "rows that were left out";

bool has_field(const Table& table, const std::string& name) {
  return std::any_of(table.fields().begin(), table.fields().end(),
                     [&](const Table::Field& field) { return field.name == name; });
}

// A region's name serves unless two paths end in it.
std::vector<std::string> usual_groups(const Table& table, const Columns& columns) {
  const auto has = [&](const std::string& name) {
    return name != columns.metric &&
           std::count(columns.parameters.begin(), columns.parameters.end(), name) == 0 &&
           has_field(table, name);
  };
  if (!has("region")) return has("case") ? Key{"case"} : Key{};
  if (!has("path")) return {"region"};
  const Table::Field& region = table.field("region");
  const Table::Field& path = table.field("path");
  std::map<Cell, Cell> paths;
  for (const Table::Row row : table.rows()) {
    if (paths.emplace(region.cell(row), path.cell(row)).first->second != path.cell(row)) return {"path"};
  }
  return {"region"};
}

void check_columns(const Columns& columns) {
  if (columns.parameters.empty() || columns.parameters.size() > kMostParameters)
    throw Error("--params needs one to {} numeric columns, such as --params ranks,size", kMostParameters);
  if (columns.metric.empty()) throw Error("--metric must name the column to predict");
  std::set<std::string> names{columns.metric};
  for (const auto* list : {&columns.parameters, &columns.by}) {
    for (const std::string& name : *list) {
      if (!names.insert(name).second) throw Error("'{}' stands twice in --params, --metric and --by", name);
    }
  }
}

std::map<Key, std::vector<Measurement>> read_rows(const Table& table, const Model& model, Notes& notes) {
  std::vector<const Table::Field*> numbers;
  std::vector<const Table::Field*> by;
  numbers.reserve(model.parameters.size());
  for (const Parameter& parameter : model.parameters) numbers.push_back(&table.field(parameter.name));
  numbers.push_back(&table.field(model.metric));
  by.reserve(model.by.size());
  for (const std::string& name : model.by) by.push_back(&table.field(name));
  std::map<Key, std::vector<Measurement>> groups;
  Key key(by.size());
  for (const Table::Row row : table.rows()) {
    for (std::size_t at = 0; at < by.size(); ++at) key[at] = text_of(by[at]->cell(row));
    std::vector<Measurement>& group = groups[key];
    Measurement measurement{{}, 0, row};
    std::string fault;
    for (std::size_t at = 0; at < numbers.size() && fault.empty(); ++at)
      fault =
          read_number(*numbers[at], row, at + 1 < numbers.size() ? measurement.at[at] : measurement.value);
    if (fault.empty()) {
      group.push_back(measurement);
    } else {
      notes.add(kRowsLeftOut, key, fmt::format("{}: {}, so the row is left out.", table.place(row), fault));
    }
  }
  return groups;
}

Warp warp_for(const Vector& numbers) {
  Vector sizes;
  for (const double number : numbers) {
    if (number != 0) sizes.push_back(std::abs(number));
  }
  const double lowest = *std::min_element(numbers.begin(), numbers.end());
  if (lowest > 0) return {};
  if (sizes.empty()) return {1};
  // Among sizes or counts, 0 is the step below the least. Numbers of either sign have no relative errors.
  const bool has_one_sign = lowest == 0 || *std::max_element(numbers.begin(), numbers.end()) <= 0;
  return {has_one_sign ? *std::min_element(sizes.begin(), sizes.end())
                       : *std::max_element(sizes.begin(), sizes.end())};
}

// A rare 0 or negative number among times is a failed measurement. Several belong to the metric.
void drop_failures(std::vector<Measurement>& rows, const Table& table, const std::string& metric,
                   const Key& key, Notes& notes) {
  const auto failed = [](const Measurement& row) { return row.value <= 0; };
  const auto count = static_cast<std::size_t>(std::count_if(rows.begin(), rows.end(), failed));
  if (count == 0) return;
  if (count > std::max<std::size_t>(1, rows.size() / 10)) {
    const Measurement& first = *std::find_if(rows.begin(), rows.end(), failed);
    notes.add(
        "groups with values that are not positive", key,
        fmt::format(
            "{} is 0 or negative in {} of {} rows (first: {}), so small values have absolute errors, not "
            "relative ones.",
            metric, count, rows.size(), table.place(first.row)));
    return;
  }
  for (const Measurement& row : rows) {
    if (failed(row)) {
      notes.add(kRowsLeftOut, key,
                fmt::format("{}: {} is {} where nearly all are positive, so the row is left out.",
                            table.place(row.row), metric, row.value));
    }
  }
  std::erase_if(rows, failed);
}

// The sorted measurements at each point.
using Repeats = std::map<Point, Vector>;

// A repeat that lies farther than this from the others had an accident. Differences between two repeats say
// so, since an outlier spoils few of them, and every distance from a mean.
double accident_limit(const Repeats& points) {
  constexpr double kDeviations = 5;
  constexpr std::size_t kLeastDifferences = 4;
  Vector differences;
  for (const auto& [at, repeats] : points) {
    const Vector some = picked(repeats, some_of(repeats.size(), 16));
    for (std::size_t second = 1; second < some.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) differences.push_back(some[second] - some[first]);
    }
  }
  const double spread =
      differences.size() < kLeastDifferences ? 0 : robust_spread(differences) / std::sqrt(2.0);
  return spread > 0 ? kDeviations * spread : HUGE_VAL;
}

// The standard deviation that would hold 90% of the repeats. Accidents count only if they are common.
double spread_of(const Repeats& points, double accident) {
  constexpr double kRare = 0.15;
  Vector all;
  Vector ordinary;
  double accidents = 0;
  const auto add = [](Vector& deviations, const Vector& repeats) {
    if (repeats.size() < 2) return;
    const double middle = repeats.size() > 4 ? median(repeats) : mean(repeats);
    const double count = length_of(repeats);
    for (const double value : repeats)
      deviations.push_back(std::abs(value - middle) * std::sqrt(count / (count - 1)));
  };
  for (auto [at, repeats] : points) {
    add(all, repeats);
    const double middle = median(repeats);
    const auto far =
        std::erase_if(repeats, [&](double value) { return std::abs(value - middle) > accident; });
    accidents += static_cast<double>(repeats.empty() ? far / 2 : far);
    add(ordinary, repeats);
  }
  if (all.empty()) return 0;
  return quantile(accidents <= kRare * length_of(all) && !ordinary.empty() ? ordinary : all, 0.9) / kNormal90;
}

// Repeats give one sample, their mean with outliers drawn in, and together the noise.
Group group_of(const Key& key, const std::vector<Measurement>& rows) {
  Group group;
  group.key = key;
  Vector values;
  for (const Measurement& row : rows) values.push_back(row.value);
  group.warp = warp_for(values);
  Repeats points;
  for (const Measurement& row : rows) points[row.at].push_back(row.value);
  for (auto& [at, repeats] : points) {
    if (repeats.size() == 1) continue;
    std::sort(repeats.begin(), repeats.end());
    for (double& value : repeats) value = group.warp.forward(value);
  }
  const double accident = accident_limit(points);
  const double spread = spread_of(points, accident);
  group.repeat_variance = squared(spread);
  const double reach = std::min(2.5 * spread, accident);
  for (auto& [at, repeats] : points) {
    const double middle = median(repeats);
    for (double& value : repeats) value = std::clamp(value, middle - reach, middle + reach);
    const double value = repeats.size() == 1 ? middle : group.warp.back(mean(repeats));
    group.samples.push_back({at, value, static_cast<std::uint32_t>(repeats.size())});
  }
  return group;
}

// Says why the group cannot be fitted, or notes what limits its model and returns "".
std::string judge(const Group& group, const std::vector<Parameter>& parameters, Notes& notes) {
  constexpr double kWildRepeats = 0.3;
  std::vector<std::string> constants;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const double first = group.samples[0].at[index];
    if (std::all_of(group.samples.begin(), group.samples.end(),
                    [&](const Sample& s) { return s.at[index] == first; }))
      constants.push_back(fmt::format("{} is always {}", parameters[index].name, first));
  }
  const std::size_t needed = std::max<std::size_t>(parameters.size() - constants.size(), 1) + 2;
  if (group.samples.size() < needed) {
    return fmt::format("it has {} different {} and needs at least {}{}{}", group.samples.size(),
                       group.samples.size() == 1 ? "point" : "points", needed, constants.empty() ? "" : "; ",
                       fmt::join(constants, " and "));
  }
  if (!constants.empty()) {
    notes.add("groups with a constant parameter", group.key,
              fmt::format("{}, so the model knows nothing of other values.", fmt::join(constants, " and ")));
  }
  if (group.repeat_variance > squared(kWildRepeats)) {
    notes.add(
        "groups whose repeats differ widely", group.key,
        fmt::format(
            "rows at the same point differ by a factor of {:.2g}. If they are no repeats, tell them apart "
            "with --by, --params or --where.",
            std::exp(std::sqrt(2 * group.repeat_variance))));
  }
  return "";
}

// None is nested if the metric leaves out a region's children, which shows where they outweigh it.
std::vector<bool> nested_groups(const Table& table, const Model& model, const std::vector<Table::Row>& rows) {
  std::vector<bool> nested(rows.size());
  if (!has_field(table, "path") || model.metric == "exclusive_seconds") return nested;
  std::vector<std::string> paths;
  Vector means;
  std::map<std::string, double> largest;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    Vector values;
    for (const Sample& sample : model.groups[at].samples) values.push_back(sample.value);
    means.push_back(mean(values));
    double& most = largest[paths.emplace_back(text_of(table.field("path").cell(rows[at])))];
    most = std::max(most, means.back());
  }
  for (std::size_t at = 0; at < rows.size(); ++at) {
    for (auto end = paths[at].find('/'); end != std::string::npos; end = paths[at].find('/', end + 1)) {
      const auto outer = largest.find(paths[at].substr(0, end));
      if (outer == largest.end()) continue;
      if (means[at] > 2 * outer->second) return std::vector<bool>(rows.size());
      nested[at] = true;
    }
  }
  return nested;
}

void describe_parameters(Model& model) {
  for (std::size_t index = 0; index < model.parameters.size(); ++index) {
    Vector values;
    for (const Group& group : model.groups) {
      for (const Sample& sample : group.samples) values.push_back(sample.at[index]);
    }
    Parameter& parameter = model.parameters[index];
    parameter.warp = warp_for(values);
    parameter.lowest = *std::min_element(values.begin(), values.end());
    parameter.highest = *std::max_element(values.begin(), values.end());
  }
}

}  // namespace

std::string label_of(const Key& key) { return fmt::to_string(fmt::join(key, ", ")); }

std::string read_number(const Table::Field& field, Table::Row row, double& number) {
  const Cell cell = field.cell(row);
  if (std::holds_alternative<std::monostate>(cell)) return field.name + " is missing";
  const auto* whole = std::get_if<std::int64_t>(&cell);
  const auto* real = std::get_if<double>(&cell);
  number = whole != nullptr ? static_cast<double>(*whole) : real != nullptr ? *real : NAN;
  if (!std::isfinite(number))
    return fmt::format("{} is '{:.40}', which is no number", field.name, text_of(cell));
  if (std::abs(number) > kLargest || (number != 0 && std::abs(number) < 1 / kLargest))
    return fmt::format("{} is {}, beyond the limits of {} and {}", field.name, number, 1 / kLargest,
                       kLargest);
  return "";
}

Gathered gather(const Table& table, const Columns& columns) {
  check_columns(columns);
  Model model;
  model.metric = columns.metric;
  model.by = columns.by.empty() ? usual_groups(table, columns) : columns.by;
  for (const std::string& name : columns.parameters) model.parameters.push_back({name, {}});
  Notes notes;
  std::vector<Table::Row> first_rows;  // of the groups that are kept
  for (auto& [key, rows] : read_rows(table, model, notes)) {
    drop_failures(rows, table, model.metric, key, notes);
    std::string fault = "no row is usable";
    if (!rows.empty()) {
      Group group = group_of(key, rows);
      fault = judge(group, model.parameters, notes);
      if (fault.empty()) {
        model.groups.push_back(std::move(group));
        first_rows.push_back(rows[0].row);
      }
    }
    if (fault.empty()) continue;
    notes.add("groups without a model", key,
              fmt::format("no model, since {}{}.", fault,
                          rows.empty() ? "" : " (first row: " + table.place(rows[0].row) + ")"));
  }
  if (table.rows().empty()) throw Error("there are no rows to fit");
  if (model.groups.empty()) throw Error("{}\nNothing is left to fit.", fmt::join(notes.all(), "\n"));
  describe_parameters(model);
  std::vector<bool> nested = nested_groups(table, model, first_rows);
  return {std::move(model), notes.all(), std::move(nested)};
}

}  // namespace perfloom::surrogate

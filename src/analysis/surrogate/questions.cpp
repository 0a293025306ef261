#include "analysis/surrogate/questions.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "analysis/surrogate/predictor.hpp"
#include "analysis/surrogate/samples.hpp"
#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom::surrogate {
namespace {

constexpr std::size_t kNoParameter = kMostParameters;

struct Answer {
  double chosen = NAN;
  double predicted = NAN;
  double low = NAN;
  double high = NAN;
  double efficiency = NAN;
  std::string flag = "no model";
};

// The rows that ask about one group.
struct Asked {
  Indices rows;
  std::vector<Point> points;
};

// In the order of the model's groups.
std::vector<Asked> read_points(const Model& model, const Table& table, std::size_t searched,
                               std::vector<std::string>& warnings) {
  std::map<std::vector<std::string>, std::size_t> groups;
  for (const Group& group : model.groups) groups.emplace(group.key, groups.size());
  std::vector<const Table::Field*> by;
  std::vector<const Table::Field*> parameters(model.parameters.size());
  by.reserve(model.by.size());
  for (const std::string& name : model.by) by.push_back(&table.field(name));
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (index != searched) parameters[index] = &table.field(model.parameters[index].name);
  }
  std::vector<Asked> asked(model.groups.size());
  std::vector<std::string> key(by.size());
  std::size_t unknown = 0;
  std::string first_unknown;
  for (std::size_t at = 0; at < table.rows().size(); ++at) {
    const Table::Row row = table.rows()[at];
    Point point{};
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      if (index == searched) continue;
      std::string fault = read_number(*parameters[index], row, point[index]);
      if (fault.empty()) fault = fault_of(model.parameters[index], point[index]);
      if (!fault.empty()) throw Error("{}: {}", table.place(row), fault);
    }
    for (std::size_t part = 0; part < by.size(); ++part) key[part] = text_of(by[part]->cell(row));
    if (const auto group = groups.find(key); group != groups.end()) {
      asked[group->second].rows.push_back(at);
      asked[group->second].points.push_back(point);
    } else if (unknown++ == 0) {
      first_unknown = fmt::format("{}: the model has no group '{}'", table.place(row), label_of(key));
    }
  }
  if (unknown > 0 && unknown == table.rows().size())
    throw Error("{}. Its first is '{}'.", first_unknown, label_of(model.groups[0].key));
  if (unknown > 0)
    warnings.push_back(fmt::format("{}. Rows without a prediction: {}.", first_unknown, unknown));
  return asked;
}

void add_flag(std::string& flags, bool applies, const char* flag) {
  if (applies) flags += (flags.empty() ? "" : "; ") + std::string(flag);
}

Answer answer_of(const Prediction& prediction) {
  Answer answer{NAN, prediction.value, prediction.low, prediction.high, NAN, ""};
  add_flag(answer.flag, prediction.outside, "outside range");
  add_flag(answer.flag, prediction.unseen_regime, "unseen regime");
  add_flag(answer.flag, !std::isfinite(prediction.value), "no value");
  return answer;
}

// Efficiency is relative to the first candidate.
Answer best_of(std::span<const Prediction> predictions, const Vector& candidates, const Search& search) {
  const auto efficiency = [&](std::size_t at) {
    return predictions[0].value / predictions[at].value * (search.weak ? 1 : candidates[0] / candidates[at]);
  };
  std::size_t best = 0;
  for (std::size_t at = 1; at < candidates.size(); ++at) {
    if (search.efficiency
            ? efficiency(at) >= *search.efficiency - 1e-9
            : predictions[at].value < predictions[best].value || std::isnan(predictions[best].value))
      best = at;
  }
  Answer answer = answer_of(predictions[best]);
  answer.chosen = candidates[best];
  answer.efficiency = efficiency(best);
  add_flag(answer.flag, best + 1 == candidates.size(), "last candidate");
  return answer;
}

// Whole numbers print without an exponent.
Cell cell_of(double number) {
  if (!std::isfinite(number)) return {};
  return number == std::round(number) && std::abs(number) < 1e18 ? Cell(static_cast<std::int64_t>(number))
                                                                 : Cell(number);
}

using NumberColumns = std::vector<std::pair<std::string, double Answer::*>>;

// A column of the points that has an answer's name gives way to it.
Table joined(const Table& points, std::vector<Answer> list, const NumberColumns& columns) {
  const auto answers = std::make_shared<const std::vector<Answer>>(std::move(list));
  std::vector<Table::Field> added;
  for (const auto& [name, number] : columns)
    added.push_back(
        {name, [answers, number = number](Table::Row row) { return cell_of((*answers)[row.index].*number); },
         true, ColumnRole::kLabel, number == &Answer::chosen ? CellType::kAny : CellType::kReal});
  added.push_back({"flag", [answers](Table::Row row) { return Cell((*answers)[row.index].flag); }, true,
                   ColumnRole::kLabel, CellType::kText});
  std::vector<Table::Field> fields;
  for (const Table::Field& field : points.shown()) {
    if (std::none_of(added.begin(), added.end(),
                     [&](const Table::Field& own) { return own.name == field.name; }))
      fields.push_back(
          {field.name, [&field, &points](Table::Row row) { return field.cell(points.rows()[row.index]); }});
  }
  fields.insert(fields.end(), added.begin(), added.end());
  std::vector<Table::Row> rows(answers->size());
  for (std::uint32_t at = 0; at < rows.size(); ++at) rows[at].index = at;
  return {std::move(fields), std::move(rows)};
}

}  // namespace

Answers predict_table(const Model& model, const Table& points) {
  std::vector<std::string> warnings;
  const std::vector<Asked> asked = read_points(model, points, kNoParameter, warnings);
  std::vector<Answer> answers(points.rows().size());
  parallel_for(asked.size(), [&](std::size_t group) {
    if (asked[group].rows.empty()) return;
    const std::vector<Prediction> predictions = predict(model, model.groups[group], asked[group].points);
    for (std::size_t at = 0; at < predictions.size(); ++at)
      answers[asked[group].rows[at]] = answer_of(predictions[at]);
  });
  const NumberColumns columns{
      {"predicted", &Answer::predicted}, {"low", &Answer::low}, {"high", &Answer::high}};
  return {joined(points, std::move(answers), columns), std::move(warnings)};
}

Answers search_table(const Model& model, const Table& points, const Search& search) {
  constexpr std::size_t kCandidates = 256;
  constexpr std::size_t kBatchPoints = 1 << 16;
  if (search.efficiency && !(*search.efficiency > 0 && *search.efficiency <= 1))
    throw Error("--efficiency {}: it must be above 0 and at most 1, such as 0.8", *search.efficiency);
  std::vector<std::string> warnings;
  const std::vector<Asked> asked = read_points(model, points, search.parameter, warnings);
  const Vector usual = values_within(model, search.parameter, kCandidates);
  std::vector<Answer> answers(points.rows().size());
  parallel_for(asked.size(), [&](std::size_t index) {
    const Group& group = model.groups[index];
    Vector candidates = search.candidates;
    if (candidates.empty()) {
      const auto [first, last] = std::minmax_element(
          group.samples.begin(), group.samples.end(),
          [&](const Sample& a, const Sample& b) { return a.at[search.parameter] < b.at[search.parameter]; });
      candidates = {first->at[search.parameter]};
      for (const double value : usual) {
        if (value > candidates[0] && value < last->at[search.parameter]) candidates.push_back(value);
      }
      if (last->at[search.parameter] > candidates[0]) candidates.push_back(last->at[search.parameter]);
    }
    const auto& [rows, starts] = asked[index];
    for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
      std::vector<Point> tried;
      for (; end < rows.size() && tried.size() < kBatchPoints; ++end) {
        for (const double value : candidates) tried.emplace_back(starts[end])[search.parameter] = value;
      }
      const std::vector<Prediction> predictions = predict(model, group, tried);
      for (std::size_t at = first; at < end; ++at)
        answers[rows[at]] =
            best_of(std::span(predictions).subspan((at - first) * candidates.size()), candidates, search);
    }
  });
  const NumberColumns columns{{model.parameters[search.parameter].name, &Answer::chosen},
                              {"predicted", &Answer::predicted},
                              {"low", &Answer::low},
                              {"high", &Answer::high},
                              {"efficiency", &Answer::efficiency}};
  return {joined(points, std::move(answers), columns), std::move(warnings)};
}

Table grid_table(const Model& model, const Grid& grid) {
  constexpr std::size_t kMostRows = 10 * kMostGridPoints;
  const auto points = std::make_shared<const std::vector<Point>>(points_of(grid));
  if (points->size() * model.groups.size() > kMostRows)
    throw Error("--grid: {} points for each of {} groups are more than {} rows", points->size(),
                model.groups.size(), kMostRows);
  std::vector<Table::Field> fields;
  fields.reserve(model.by.size());
  for (std::size_t part = 0; part < model.by.size(); ++part)
    fields.push_back({model.by[part], [&model, part](Table::Row row) {
                        const std::string& key = model.groups[row.run].key[part];
                        const Value value = number_or_text(key);
                        return std::holds_alternative<std::string>(value) ? Cell(key)
                                                                          : perfloom::cell_of(value);
                      }});
  for (std::size_t index = 0; index < grid.size(); ++index) {
    if (grid[index].empty()) continue;
    fields.push_back({model.parameters[index].name,
                      [points, index](Table::Row row) { return cell_of((*points)[row.index][index]); }});
  }
  std::vector<Table::Row> rows;
  for (std::uint32_t group = 0; group < model.groups.size(); ++group) {
    for (std::uint32_t point = 0; point < points->size(); ++point) rows.push_back({group, point});
  }
  return {std::move(fields), std::move(rows), [](Table::Row) { return "--grid"; }};
}

}  // namespace perfloom::surrogate

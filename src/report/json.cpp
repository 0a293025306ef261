// All of the report's JSON, in one file because the library is slow to compile.
#include "report/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "report/render.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json value_json(const Value& value) {
  return std::visit(
      []<class T>(const T& held) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return Json();
        } else {
          return Json(held);
        }
      },
      value);
}

Json data_json(const Data& data) {
  if (const auto* value = std::get_if<Value>(&data.held)) return value_json(*value);
  if (const auto* flag = std::get_if<bool>(&data.held)) return *flag;
  if (const auto* numbers = std::get_if<Data::Numbers>(&data.held)) return *numbers;
  if (const auto* list = std::get_if<Data::List>(&data.held)) {
    Json items = Json::array();
    for (const Data& item : *list) items.push_back(data_json(item));
    return items;
  }
  Json object = Json::object();
  for (const auto& [key, item] : std::get<Data::Object>(data.held)) object[key] = data_json(item);
  return object;
}

Json table_json(const DataTable& table) {
  Json rows = Json::array();
  for (const std::vector<Value>& cells : table.rows) {
    Json& row = rows.emplace_back();
    for (std::size_t index = 0; index < cells.size(); ++index)
      row[table.columns[index].key] = value_json(cells[index]);
  }
  return {{"total_rows", table.total_rows}, {"rows", std::move(rows)}};
}

Json chart_json(const Chart& chart) {
  constexpr std::array kKinds{"bars", "columns", "steps", "heatmap", "curves"};
  double largest = 0;
  double largest_size = chart.sizes.empty() ? 0 : chart.sizes.back();
  for (const Chart::Series& series : chart.series) {
    if (!series.sizes.empty()) largest_size = std::max(largest_size, series.sizes.back());
    for (const double value : series.values) largest = std::fmax(largest, value);
  }
  // A logarithmic axis spans many multiples, so curves keep to one: µs or GB/s.
  if (chart.kind == Chart::Kind::kCurves) largest = chart.unit == Unit::kRate ? 1e9 : 1e-6;
  const Scale scale = scale_for(largest, chart.unit);
  Json all_series = Json::array();
  for (Chart::Series series : chart.series) {
    for (auto* values : {&series.values, &series.low, &series.high}) {
      for (double& value : *values) value /= scale.divisor;
    }
    all_series.push_back({{"name", series.name},
                          {"values", series.values},
                          {"sizes", series.sizes},
                          {"low", series.low},
                          {"high", series.high}});
  }
  Json size_ticks = Json::array();
  for (double size = 1; size <= 4 * largest_size; size *= 4) {
    const Scale multiple = scale_for(size, Unit::kBytes);
    size_ticks.push_back(
        {{"size", size},
         {"label", format_number(size / multiple.divisor, Unit::kCount) + std::string(multiple.suffix)}});
  }
  return {{"kind", kKinds.at(static_cast<std::size_t>(chart.kind))},
          {"xTitle", chart.x_title},
          {"yTitle", chart.y_title},
          {"valueTitle", chart.value_title},
          {"suffix", scale.suffix},
          {"labels", chart.labels},
          {"yLabels", chart.y_labels.empty() ? chart.labels : chart.y_labels},
          {"sizes", chart.sizes},
          {"sizeTicks", std::move(size_ticks)},
          {"series", std::move(all_series)}};
}

}  // namespace

std::string figure_json(const Figure& figure) {
  Json charts = Json::array();
  for (const Chart& chart : figure) charts.push_back(chart_json(chart));
  return dump(charts, -1);
}

std::string valid_utf8(std::string_view text) { return Json::parse(dump(text, -1)); }

std::string widget_json(const Widget& widget) { return dump(data_json(widget.data), -1); }

void render_json(const Document& document, std::ostream& out) {
  Json json{{"version", 1}};
  for (const auto& [key, value] : document.headline) json[key] = data_json(value);
  json["answer"] = document.answer;
  json["warnings"] = document.warnings;
  for (const Section& section : document.sections) {
    Json& entry = json["sections"][section.key] = {{"title", section.title}, {"note", section.lead}};
    for (const Fact& fact : section.facts) entry["facts"][fact.label] = fact.text;
    for (const DataTable& table : section.tables) entry["tables"][table.key] = table_json(table);
  }
  out << dump(json, 2) << '\n';
}

}  // namespace perfloom

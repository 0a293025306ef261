#include "report/json.hpp"

#include <fmt/compile.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "numerics/parallel.hpp"
#include "report/render.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

using Json = nlohmann::json;

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// Writes a tree as it stands. The library's own would be a copy of millions of numbers.
class JsonWriter {
 public:
  explicit JsonWriter(bool is_for_people) : is_for_people_(is_for_people) {}

  void write(const Data& data) {
    std::visit([&](const auto& held) { put(held); }, data.held);
  }
  // The parts as one object.
  void write(std::initializer_list<const Data::Object*> parts) {
    std::vector<const Data::Object::value_type*> members;
    for (const Data::Object* part : parts) {
      for (const auto& member : *part) members.push_back(&member);
    }
    put_items('{', '}', members.size(), [&](std::size_t at) {
      put(members[at]->first);
      text += is_for_people_ ? ": " : ":";
      write(members[at]->second);
    });
  }

  std::string text;

 private:
  void put(std::monostate /*missing*/) { text += "null"; }
  void put(bool flag) { text += flag ? "true" : "false"; }
  void put(std::int64_t number) { text += fmt::format_int(number).c_str(); }
  void put(double number) {
    if (!std::isfinite(number)) return put(std::monostate());
    std::array<char, 32> digits;  // NOLINT(*-member-init)
    const std::string_view printed(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number));
    text += printed;
    // Python and its like would take it for an integer.
    if (is_for_people_ && number == std::trunc(number) && printed.find('e') == std::string_view::npos)
      text += ".0";
  }
  void put(const std::string& words) {
    const bool is_plain =
        std::ranges::all_of(words, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
    if (is_plain) text.append(1, '"').append(words).push_back('"');
    if (!is_plain) text += dump(words, -1);
  }
  void put(const Value& value) {
    std::visit([&](const auto& held) { put(held); }, value);
  }
  void put(const Data::Numbers& numbers) {
    constexpr std::size_t kPartSize = 8192;
    const std::string between = is_for_people_ ? "," + line_start_ + "  " : ",";
    std::vector<std::string> parts((numbers.size() + kPartSize - 1) / kPartSize);
    parallel_for(parts.size(), [&](std::size_t index) {
      JsonWriter part(is_for_people_);
      for (std::size_t at = index * kPartSize; at < std::min(numbers.size(), (index + 1) * kPartSize); ++at) {
        if (!part.text.empty()) part.text += between;
        part.put(numbers[at]);
      }
      parts[index] = std::move(part.text);
    });
    put_items('[', ']', parts.size(), [&](std::size_t at) { text += parts[at]; });
  }
  void put(const Data::List& list) {
    put_items('[', ']', list.size(), [&](std::size_t at) { write(list[at]); });
  }
  void put(const Data::Object& object) { write({&object}); }

  void put_items(char opening, char closing, std::size_t count, const auto& put_item) {
    text += opening;
    const std::size_t outer = line_start_.size();
    if (is_for_people_) line_start_ += "  ";
    for (std::size_t at = 0; at < count; ++at) {
      if (at > 0) text += ',';
      if (is_for_people_) text += line_start_;
      put_item(at);
    }
    line_start_.resize(outer);
    if (is_for_people_ && count > 0) text += line_start_;
    text += closing;
  }

  bool is_for_people_;
  std::string line_start_ = "\n";
};

std::string compact_json(const Data& data) {
  JsonWriter writer(false);
  writer.write(data);
  return std::move(writer.text);
}

// A key may stand only once, and users name some of them.
void set_member(Data::Object& object, const std::string& key, Data value) {
  const auto found = std::ranges::find(object, key, &Data::Object::value_type::first);
  if (found == object.end()) {
    object.emplace_back(key, std::move(value));
  } else {
    found->second = std::move(value);
  }
}

Data table_json(const DataTable& table) {
  Data::List rows;
  for (const std::vector<Value>& cells : table.rows) {
    Data::Object row;
    for (std::size_t index = 0; index < cells.size(); ++index)
      set_member(row, table.columns[index].key, cells[index]);
    rows.emplace_back(std::move(row));
  }
  Data::Object object{{"total_rows", table.total_rows}};
  object.emplace_back("rows", std::move(rows));
  return object;
}

Data section_json(const Section& section) {
  Data::Object facts;
  Data::Object tables;
  for (const Fact& fact : section.facts) set_member(facts, fact.label, fact.text);
  for (const DataTable& table : section.tables) set_member(tables, table.key, table_json(table));
  Data::Object object{{"title", section.title}, {"note", section.lead}};
  if (!facts.empty()) object.emplace_back("facts", std::move(facts));
  if (!tables.empty()) object.emplace_back("tables", std::move(tables));
  return object;
}

Data chart_json(const Chart& chart) {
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
  Data::List all_series;
  for (Chart::Series series : chart.series) {
    for (auto* values : {&series.values, &series.low, &series.high}) {
      for (double& value : *values) value /= scale.divisor;
    }
    all_series.emplace_back(Data::Object{{"name", series.name},
                                         {"values", series.values},
                                         {"sizes", series.sizes},
                                         {"low", series.low},
                                         {"high", series.high}});
  }
  Data::List size_ticks;
  for (double size = 1; size <= 4 * largest_size; size *= 4) {
    const Scale multiple = scale_for(size, Unit::kBytes);
    size_ticks.emplace_back(Data::Object{
        {"size", size},
        {"label", format_number(size / multiple.divisor, Unit::kCount) + std::string(multiple.suffix)}});
  }
  return Data::Object{{"kind", kKinds.at(static_cast<std::size_t>(chart.kind))},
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
  Data::List charts;
  for (const Chart& chart : figure) charts.push_back(chart_json(chart));
  return compact_json(std::move(charts));
}

std::string valid_utf8(std::string_view text) { return Json::parse(dump(text, -1)); }

std::string widget_json(const Widget& widget) { return compact_json(widget.data); }

void render_json(const Document& document, std::ostream& out) {
  Data::Object sections;
  for (const Section& section : document.sections) set_member(sections, section.key, section_json(section));
  Data::Object rest{{"answer", document.answer}, {"warnings", document.warnings}};
  if (!sections.empty()) rest.emplace_back("sections", std::move(sections));
  const Data::Object version{{"version", 1}};
  JsonWriter writer(true);
  writer.write({&version, &document.headline, &rest});
  out << writer.text << '\n';
}

}  // namespace perfloom

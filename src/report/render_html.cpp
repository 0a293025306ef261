// Text and tables are plain HTML; the scripts in web/ add sorting and draw the charts.
#include <fmt/format.h>

#include "model/text.hpp"
#include "report/assets.hpp"
#include "report/json.hpp"
#include "report/render.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

// Inside <script>, "</script>" or "<!--" in a name would end or derail the element.
std::string script_safe(std::string_view json) {
  std::string safe;
  for (std::size_t at = 0; (at = json.find('<')) != std::string_view::npos; json.remove_prefix(at + 1))
    safe.append(json.substr(0, at)).append("\\u003c");
  safe += json;
  return safe;
}

const char* class_of(Unit unit) {
  if (is_numeric(unit)) return "number";
  return unit == Unit::kCode ? "code" : "text";
}

void write_cell(const Value& value, Unit unit, std::ostream& out) {
  out << "<td class=" << class_of(unit);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) out << fmt::format(" data-value={}", *whole);
  if (const auto* real = std::get_if<double>(&value)) {
    out << fmt::format(" data-value={}", *real);
    if (unit == Unit::kShare) out << fmt::format(" style=--share:{:.1f}%", 100 * *real);
  }
  out << '>' << markup_safe(format_value(value, unit)) << "</td>";
}

void write_table(const DataTable& table, std::ostream& out) {
  out << "<div class=table><div class=scroll><table><thead><tr>";
  for (const DataTable::Column& column : table.columns) {
    out << fmt::format("<th scope=col class={}><button>{}</button></th>", class_of(column.unit),
                       markup_safe(column.title));
  }
  out << "</tr></thead><tbody>\n";
  for (const std::vector<Value>& row : table.rows) {
    out << "<tr>";
    for (std::size_t index = 0; index < row.size(); ++index)
      write_cell(row[index], table.columns[index].unit, out);
    out << "</tr>\n";
  }
  out << "</tbody></table></div></div>\n";
  if (table.total_rows > table.rows.size()) {
    out << fmt::format("<p class=lead>These are the first {} of {}. </p>\n",
                       format_number(static_cast<double>(table.rows.size()), Unit::kCount),
                       counted(static_cast<std::int64_t>(table.total_rows), "row"));
  }
}

void write_figure(const Figure& figure, std::ostream& out) {
  out << "<figure><div class=tabs>";
  constexpr std::size_t kMostTabLetters = 450;
  std::size_t letters = 0;
  for (const Chart& chart : figure) letters += chart.tab.size();
  const bool is_list = figure.size() > 1 && letters > kMostTabLetters;
  if (is_list) out << "<select aria-label=Chart>";
  for (const Chart& chart : figure) {
    if (figure.size() > 1)
      out << fmt::format("<{0}>{1}</{0}>", is_list ? "option" : "button", markup_safe(chart.tab));
  }
  if (is_list) out << "</select>";
  out << "</div><div class=chart></div><script type=application/json>" << script_safe(figure_json(figure))
      << "</script></figure>\n";
}

void write_section(const Section& section, std::ostream& out) {
  const bool has_data = !section.widgets.empty() || !section.figures.empty() || !section.facts.empty() ||
                        !section.tables.empty();
  out << fmt::format("<section id={}{}><h2>{}</h2>", section.key, has_data ? "" : " class=empty",
                     markup_safe(section.title));
  if (!section.lead.empty()) out << "<p class=lead>" << markup_safe(section.lead) << "</p>\n";
  for (const Widget& widget : section.widgets) {
    out << "<div class=widget data-kind=" << widget.kind << "><script type=application/json>"
        << script_safe(widget_json(widget)) << "</script></div>\n";
  }
  for (const Figure& figure : section.figures) write_figure(figure, out);
  if (!section.facts.empty()) {
    out << "<dl>";
    for (const Fact& fact : section.facts)
      out << fmt::format("<dt>{}</dt><dd>{}</dd>", markup_safe(fact.label), markup_safe(fact.text));
    out << "</dl>";
  }
  for (const DataTable& table : section.tables) write_table(table, out);
  out << "</section>\n";
}

const char* grade(double share) {
  if (share >= 0.9) return "good";
  return share >= 0.7 ? "fair" : "poor";
}

void write_opening(const Document& document, std::ostream& out) {
  out << fmt::format("<header id=summary><h1>{}</h1><p class=subtitle>{}</p><div class=answer>",
                     markup_safe(document.title), markup_safe(document.subtitle));
  for (const std::string& sentence : document.answer) out << "<p>" << markup_safe(sentence) << "</p>";
  out << "</div>";
  for (const std::string& warning : document.warnings)
    out << "<p class=warning>" << markup_safe(warning) << "</p>";
  out << "<div class=gauges>";
  for (const Gauge& gauge : document.gauges) {
    out << fmt::format(
        "<div class=\"gauge {}\" "
        "style=--share:{:.1f}%><span>{}</span><strong>{}</strong><i></i><small>{}</small></div>",
        grade(gauge.share), 100 * gauge.share, markup_safe(gauge.label),
        markup_safe(format_number(gauge.share, Unit::kShare)), markup_safe(gauge.meaning));
  }
  out << "</div><p class=lead>" << markup_safe(document.footer) << "</p></header>\n";
}

}  // namespace

void render_html(const Document& document, std::ostream& out) {
  out << "<!doctype html>\n<html lang=en><head><meta charset=utf-8>"
         "<meta name=viewport content=\"width=device-width, initial-scale=1\">"
         "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; script-src 'unsafe-inline'; "
         "style-src 'unsafe-inline'; img-src data: blob:\"><link rel=icon href=data:,>"
      << "<title>" << markup_safe(document.title) << " · Perfloom</title><style>" << perfloom_report_css
      << "</style><noscript><style>tr{display:table-row!important}</style></noscript></"
         "head><body>\n<nav><b>Perfloom</b><a href=#summary>Summary</a>";
  bool has_charts = false;
  for (const Section& section : document.sections) {
    out << fmt::format("<a href=#{}>{}</a>", section.key, markup_safe(section.title));
    has_charts |= !section.figures.empty() || !section.widgets.empty();
  }
  out << "</nav>\n<main>";
  write_opening(document, out);
  for (const Section& section : document.sections) write_section(section, out);
  out << "</main>\n";
  if (has_charts) out << "<script>" << perfloom_plotly_js << "</script>\n";
  out << "<script>" << perfloom_report_js << "</script>\n</body></html>\n";
}

}  // namespace perfloom

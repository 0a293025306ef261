#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "report/render.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

constexpr std::size_t kLineWidth = 88;

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; }));
}

void write_wrapped(const std::string& text, std::string_view first_prefix, std::ostream& out) {
  std::istringstream words(terminal_safe(text));
  std::string line(first_prefix);
  for (std::string word; words >> word;) {
    const bool is_first = line.size() == first_prefix.size();
    if (!is_first && width_of(line) + 1 + width_of(word) > kLineWidth) {
      out << line << '\n';
      line = std::string(first_prefix.size(), ' ') + word;
    } else {
      line += (is_first ? "" : " ") + word;
    }
  }
  out << line << '\n';
}

void write_text_table(const DataTable& table, std::ostream& out) {
  const std::size_t rows = std::min(table.rows.size(), table.summary_rows);
  std::vector<std::string> lines(rows + 1);
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const DataTable::Column& column = table.columns[index];
    if (!column.in_summary) continue;
    std::vector<std::string> cells{column.title};
    for (std::size_t row = 0; row < rows; ++row)
      cells.push_back(terminal_safe(format_value(table.rows[row][index], column.unit)));
    std::size_t width = 0;
    for (const std::string& cell : cells) width = std::max(width, width_of(cell));
    for (std::size_t line = 0; line <= rows; ++line) {
      const std::string padding(width - width_of(cells[line]), ' ');
      lines[line] += "  " + (is_numeric(column.unit) ? padding + cells[line] : cells[line] + padding);
    }
  }
  for (const std::string& line : lines) out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  if (table.total_rows > rows) out << fmt::format("  ... and {} more\n", table.total_rows - rows);
}

}  // namespace

std::string terminal_safe(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return text;
}

void render_text(const Document& document, std::ostream& out) {
  for (const std::string& sentence : document.answer) write_wrapped(sentence, "", out);
  if (!document.warnings.empty()) out << '\n';
  for (const std::string& warning : document.warnings) write_wrapped(warning, "! ", out);
  if (!document.gauges.empty()) out << '\n';
  for (const Gauge& gauge : document.gauges) {
    out << fmt::format("  {:<25} {:>6}   {}\n", gauge.label, format_number(gauge.share, Unit::kShare),
                       gauge.meaning);
  }
  for (const Section& section : document.sections) {
    bool has_title = false;
    for (const DataTable& table : section.tables) {
      if (table.summary_rows == 0) continue;
      if (!std::exchange(has_title, true))
        out << '\n' << section.title << '\n';
      else
        out << '\n';
      write_text_table(table, out);
    }
  }
  if (!document.footer.empty()) write_wrapped(document.footer, "", out << '\n');
}

}  // namespace perfloom

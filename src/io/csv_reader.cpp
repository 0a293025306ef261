#include "io/csv_reader.hpp"

#include <algorithm>
#include <charconv>

#include "model/error.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace {

constexpr std::size_t kMostTitleLines = 50;

class Scanner {
 public:
  Scanner(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] bool is_in_quotes() const { return is_in_quotes_; }

  // A title may hold a stray quote, so there quotes end with the line.
  CsvRow next(bool may_span_lines) {
    CsvRow row{line_, {""}};
    for (is_in_quotes_ = false; !rest_.empty();) {
      const char c = take();
      const bool ends_line = c == '\n' || (c == '\r' && !rest_.starts_with('\n'));
      line_ += ends_line ? 1 : 0;
      if (ends_line && !(is_in_quotes_ && may_span_lines)) break;
      if (c == '"' && is_in_quotes_ && rest_.starts_with('"')) {
        row.cells.back() += take();
      } else if (c == '"' && (is_in_quotes_ || trimmed(row.cells.back()).empty())) {
        is_in_quotes_ = !is_in_quotes_;
      } else if (c == separator_ && !is_in_quotes_) {
        row.cells.emplace_back();
      } else if (c != '\r') {
        row.cells.back() += c;
      }
    }
    for (std::string& cell : row.cells) cell = std::string(trimmed(cell));
    return row;
  }

 private:
  char take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  std::string_view rest_;
  char separator_;
  std::size_t line_ = 1;
  bool is_in_quotes_ = false;
};

std::vector<std::string> as_names(std::vector<std::string> cells) {
  for (std::string& cell : cells) {
    cell = lower_case(cell);
    std::replace(cell.begin(), cell.end(), ' ', '_');
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<std::pair<CsvTable, Scanner>> find_header(std::string_view text, const IsHeader& is_header) {
  for (const char separator : {',', ';', '\t', '|'}) {
    for (Scanner scanner(text, separator); !scanner.is_done() && scanner.line() <= kMostTitleLines;) {
      std::vector<std::string> names = as_names(scanner.next(false).cells);
      if (is_header(names)) return std::pair(CsvTable{separator, std::move(names), {}}, scanner);
    }
  }
  return std::nullopt;
}

}  // namespace

bool has_csv_header(std::string_view text, const IsHeader& is_header) {
  return find_header(text, is_header).has_value();
}

CsvTable read_csv(std::string_view text, const IsHeader& is_header) {
  auto found = find_header(text, is_header);
  if (!found) throw Error("none of its first {} lines is a header with the columns needed", kMostTitleLines);
  auto& [table, scanner] = *found;
  for (const std::string& name : table.header) {
    if (!name.empty() && std::count(table.header.begin(), table.header.end(), name) > 1)
      throw Error("it has two columns named {}", name);
  }
  while (!scanner.is_done()) {
    CsvRow row = scanner.next(true);
    if (scanner.is_in_quotes())
      throw Error("line {}: a quote is never closed; the file may be cut short", row.line);
    const std::vector<std::string> filled = as_names(row.cells);
    if (filled.empty() || filled == table.header) continue;
    if (filled.size() > table.header.size() || row.cells.size() < table.header.size())
      throw Error("line {} has {} cells, but the header has {}", row.line, row.cells.size(),
                  table.header.size());
    row.cells.resize(table.header.size());
    table.rows.push_back(std::move(row));
  }
  return std::move(table);
}

std::optional<double> parse_number(std::string text, char separator) {
  if (separator != ',' && text.find('.') == std::string::npos)
    std::replace(text.begin(), text.end(), ',', '.');
  double number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, number);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(number) : std::nullopt;
}

}  // namespace perfloom

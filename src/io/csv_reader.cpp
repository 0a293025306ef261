#include "io/csv_reader.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "io/limits.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
// The comma is last, because it also stands within numbers and sentences.
constexpr std::array kSeparators{';', '\t', '|', ','};

bool is_padding(char c, char separator) { return (c == ' ' || c == '\t' || c == '\r') && c != separator; }

std::size_t end_of_line(std::string_view text, std::size_t from) {
  return std::min(text.find('\n', from), text.size());
}

// Two quotes in a row stand for one.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != kNowhere && text.substr(at + 1).starts_with('"')) at = text.find('"', at + 2);
  return at;
}

// Of the row that `rest` starts with; nowhere if a quote is never closed.
std::size_t end_of_row(std::string_view rest, char separator) {
  std::size_t end = end_of_line(rest, 0);
  for (std::size_t at = 0; (at = rest.substr(0, end).find('"', at)) != kNowhere; ++at) {
    std::size_t before = at;
    while (before > 0 && is_padding(rest[before - 1], separator)) --before;
    if (before > 0 && rest[before - 1] != separator) continue;  // within a cell it is a letter
    at = closing_quote(rest, at);
    if (at == kNowhere) return kNowhere;
    if (at > end) end = end_of_line(rest, at);
  }
  return end;
}

std::size_t lines_of(std::string_view row) {
  std::size_t lines = 1;
  for (std::size_t at = 0; (at = row.find('\n', at)) != kNowhere; ++at) ++lines;
  return lines;
}

// The first rows, among which the header must be. Few tell the shape of a wide table.
std::vector<CsvRow> opening(std::string_view text, char separator) {
  constexpr std::size_t kMostRows = 100;
  constexpr std::size_t kFewestRows = 20;
  constexpr std::size_t kMostBytes = 1 << 16;
  std::vector<CsvRow> rows;
  for (std::size_t at = 0, line = 1;
       at < text.size() && rows.size() < (at < kMostBytes ? kMostRows : kFewestRows);) {
    const std::string_view rest = text.substr(at);
    const std::size_t end = end_of_row(rest, separator);
    // A title may hold a stray quote.
    rows.push_back({line, rest.substr(0, end <= limits::kCsvRow.bytes ? end : end_of_line(rest, 0))});
    limits::kCsvRow.require(rows.back().text.size(), line);
    line += lines_of(rows.back().text);
    at += rows.back().text.size() + 1;
  }
  return rows;
}

std::vector<std::string> filled_cells(std::string_view row, char separator) {
  CsvCells splitter;
  const auto& cells = splitter.split(row, separator);
  const auto last = std::find_if(cells.rbegin(), cells.rend(), [](auto cell) { return !cell.empty(); });
  return {cells.begin(), last.base()};
}

void require_few_cells(std::size_t cells, const CsvRow& row) {
  if (cells > limits::kCsvColumns)
    throw Error("line {}: a table may have at most {} columns", row.line, limits::kCsvColumns);
}

// A line of the opening, as one separator would split it.
struct Shape {
  CsvHeader header;
  std::size_t cells;
  std::size_t filled;
  std::size_t numbers;
};

std::vector<Shape> shapes_of(std::string_view text, char separator) {
  std::vector<Shape> shapes;
  CsvCells splitter;
  for (const CsvRow& row : opening(text, separator)) {
    Shape shape{{separator, row, filled_cells(row.text, separator)},
                splitter.split(row.text, separator).size(),
                0,
                0};
    for (const std::string& cell : shape.header.names) {
      shape.filled += cell.empty() ? 0 : 1;
      shape.numbers += parse_number(cell, ';') ? 1 : 0;
    }
    if (shape.filled > 0) shapes.push_back(std::move(shape));
  }
  return shapes;
}

// Over the later lines, since titles come first.
std::size_t typical(const std::vector<Shape>& shapes, std::size_t (*measure)(const Shape&)) {
  std::vector<std::size_t> values;
  std::transform(shapes.begin() + std::ssize(shapes) / 2, shapes.end(), std::back_inserter(values), measure);
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

std::size_t typical_cells(const std::vector<Shape>& shapes) {
  return typical(shapes, [](const Shape& shape) { return shape.cells; });
}

// The separator that lays bare the most numbers, and then that gives the most lines one width.
std::vector<Shape> best_shapes(std::string_view text) {
  std::vector<Shape> best = shapes_of(text, ',');
  std::pair<std::size_t, std::size_t> best_score;
  for (const char separator : kSeparators) {
    std::vector<Shape> shapes = shapes_of(text, separator);
    const std::size_t width = shapes.empty() ? 0 : typical_cells(shapes);
    if (width < 2) continue;
    std::pair<std::size_t, std::size_t> score;
    for (const Shape& shape : shapes) {
      score.first += shape.numbers;
      score.second += shape.cells == width ? 1 : 0;
    }
    if (score <= best_score) continue;
    best_score = score;
    best = std::move(shapes);
  }
  return best;
}

// Names may be numbers, as in "size,1,2,4,8", but then they are whole and rise.
bool looks_like_data(const Shape& shape, std::size_t typical_numbers) {
  if (shape.numbers == 0 || 2 * shape.numbers <= typical_numbers) return false;
  const auto& names = shape.header.names;
  if (shape.numbers < 3 || parse_number(names.front(), ';')) return true;
  double last = -1;
  for (const std::string& name : names) {
    const auto number = parse_number(name, ';');
    if (number && (*number <= last || name.find_first_not_of("0123456789") != kNowhere)) return true;
    last = number.value_or(last);
  }
  return false;
}

}  // namespace

const std::vector<std::string_view>& CsvCells::split(std::string_view row, char separator) {
  cells_.clear();
  unquoted_.clear();
  unquoted_.reserve(row.size());  // so that it never moves
  for (std::size_t at = 0; at <= row.size() && cells_.size() <= limits::kCsvColumns; ++at) {
    while (at < row.size() && is_padding(row[at], separator)) ++at;
    const bool is_quoted = at < row.size() && row[at] == '"';
    const std::size_t start = unquoted_.size();
    if (is_quoted) {
      const std::size_t closing = std::min(closing_quote(row, at), row.size());
      for (++at; at < closing; at += row[at] == '"' ? 2 : 1) {
        if (row[at] != '\r') unquoted_ += row[at];
      }
      at = std::min(closing + 1, row.size());
    }
    const std::size_t end = std::min(row.find(separator, at), row.size());
    std::string_view cell = row.substr(at, end - at);
    while (!cell.empty() && is_padding(cell.back(), separator)) cell.remove_suffix(1);
    cells_.push_back(is_quoted ? trimmed(std::string_view(unquoted_.append(cell)).substr(start)) : cell);
    at = end;
  }
  return cells_;
}

std::string csv_text(std::string text) {
  for (std::size_t at = 0; (at = text.find('\r', at)) != kNowhere; ++at) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

std::optional<CsvHeader> find_csv_header(
    std::string_view text, const std::function<bool(const std::vector<std::string>&)>& is_header) {
  for (const char separator : kSeparators) {
    for (const CsvRow& row : opening(text, separator)) {
      std::vector<std::string> names = filled_cells(row.text, separator);
      if (is_header(csv_keys(names))) return CsvHeader{separator, row, std::move(names)};
    }
  }
  return std::nullopt;
}

CsvHeader guess_csv_header(std::string_view text) {
  const std::vector<Shape> shapes = best_shapes(text);
  if (shapes.empty()) throw Error("it holds no table");
  for (const Shape& shape : shapes) require_few_cells(shape.cells, shape.header.row);
  const std::size_t most = typical_cells(shapes);
  const std::size_t fewest = typical(shapes, [](const Shape& shape) { return shape.header.names.size(); });
  const std::size_t numbers = typical(shapes, [](const Shape& shape) { return shape.numbers; });
  const auto fits = [&](const Shape& shape) {
    const std::size_t width = shape.header.names.size();
    const bool lacks_only_first = shape.filled + 1 == width && shape.header.names.front().empty();
    return width >= fewest && width <= most && (2 * shape.filled > width || lacks_only_first);
  };
  for (auto shape = shapes.begin(); shape != shapes.end(); ++shape) {
    if (!fits(*shape)) continue;
    const auto next = shape + 1;
    const bool is_title = numbers > 0 && next != shapes.end() &&
                          next->header.row.line > shape->header.row.line + 1 && next->numbers == 0 &&
                          fits(*next);
    if (is_title) continue;
    if (!looks_like_data(*shape, numbers)) return shape->header;
    if (shape == shapes.begin())
      throw Error("line {} holds numbers, not the columns' names. Add a header.", shape->header.row.line);
    throw Error("line {} has {} cells, but the header in line {} has {}", shape->header.row.line,
                shape->cells, (shape - 1)->header.row.line, (shape - 1)->filled);
  }
  throw Error("none of its first lines is a header for rows of {} cells", most);
}

std::vector<std::string> csv_keys(std::vector<std::string> names) {
  for (std::string& name : names) {
    name = lower_case(name);
    std::replace(name.begin(), name.end(), ' ', '_');
  }
  return names;
}

std::vector<CsvRow> csv_rows(std::string_view text, const CsvHeader& header) {
  std::set<std::string_view> names;
  for (const std::string& name : header.names) {
    if (!name.empty() && !names.insert(name).second) throw Error("it has two columns named {:.200}", name);
  }
  // A single column writes a missing value as "".
  const std::string fillers = std::string(header.names.size() > 1 ? "\" \t\r" : " \t\r") + header.separator;
  const std::string_view header_text = header.row.text;
  text.remove_prefix(static_cast<std::size_t>(header_text.end() - text.begin()));
  std::vector<CsvRow> rows;
  for (std::size_t line = header.row.line + lines_of(header_text); text.size() > 1;) {
    stop_if_cancelled();
    text.remove_prefix(1);
    const std::size_t end = end_of_row(text, header.separator);
    if (end == kNowhere) throw Error("line {}: a quote is never closed; the file may be cut short", line);
    const std::string_view row = text.substr(0, end);
    limits::kCsvRow.require(end, line);
    if (row.find_first_not_of(fillers) != kNowhere && trimmed(row) != trimmed(header_text)) {
      rows.push_back({line, row});
      // It cannot have enough cells, and is refused before anyone makes room for them.
      if (CsvCells cells; end + 1 < header.names.size()) csv_cells(rows.back(), header, cells);
    }
    line += lines_of(row);
    text.remove_prefix(end);
  }
  return rows;
}

const std::vector<std::string_view>& csv_cells(const CsvRow& row, const CsvHeader& header, CsvCells& cells) {
  const auto& found = cells.split(row.text, header.separator);
  require_few_cells(found.size(), row);
  if (found.size() < header.names.size() || std::any_of(found.begin() + std::ssize(header.names), found.end(),
                                                        [](auto cell) { return !cell.empty(); }))
    throw Error("line {} has {} cells, but the header has {}", row.line, found.size(), header.names.size());
  return found;
}

bool is_summary_label(std::string_view cell) {
  static const std::set<std::string> kLabels{"total", "totals", "grand total", "sum", "average", "mean"};
  return kLabels.contains(lower_case(std::string(cell)));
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

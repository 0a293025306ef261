#include "io/csv_table.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <memory>

#include "io/csv_numbers.hpp"
#include "io/csv_reader.hpp"
#include "io/file_text.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

constexpr std::size_t kBlockRows = 504;  // with 512, all of a row's cells would share one set of the cache

// What a column's cells show of the decimal mark. "1,234" and "1.234" show nothing, as either may be a
// thousand.
struct Marks {
  bool point = false;
  bool comma = false;
  bool open_point = false;
  bool open_comma = false;

  void add(const Marks& other) {
    point |= other.point;
    comma |= other.comma;
    open_point |= other.open_point;
    open_comma |= other.open_comma;
  }
};

bool is_missing_word(std::string_view text) {
  constexpr std::size_t kLongest = 4;
  if (text.size() > kLongest) return false;
  const std::string word = lower_case(std::string(text));
  return word.empty() || word == "na" || word == "n/a" || word == "#n/a" || word == "null";
}

bool is_number(const Cell& cell) { return cell.index() == 1 || cell.index() == 2; }

double as_double(const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*whole);
  const auto* real = std::get_if<double>(&cell);
  return real != nullptr ? *real : NAN;
}

// Some rows, by column, in nine bytes a cell.
class Block {
 public:
  Block(std::size_t rows, std::size_t columns) : rows_(rows), kinds_(rows * columns), bits_(rows * columns) {}

  [[gnu::always_inline]] void set(std::size_t row, std::size_t column, const Cell& cell) {
    const std::size_t at = column * rows_ + row;
    kinds_[at] = static_cast<std::uint8_t>(cell.index());
    if (const auto* whole = std::get_if<std::int64_t>(&cell)) bits_[at] = *whole;
    if (const auto* real = std::get_if<double>(&cell)) bits_[at] = std::bit_cast<std::int64_t>(*real);
    if (const auto* text = std::get_if<std::string_view>(&cell)) bits_[at] = texts_.intern(*text);
  }

  [[nodiscard]] Cell get(std::size_t row, std::size_t column) const {
    const std::size_t at = column * rows_ + row;
    switch (kinds_[at]) {
      case 1: return bits_[at];
      case 2: return std::bit_cast<double>(bits_[at]);
      case 3: return std::string_view(texts_[static_cast<Dictionary::Id>(bits_[at])]);
      default: return {};
    }
  }

 private:
  std::size_t rows_;
  std::vector<std::uint8_t> kinds_;  // the index in Cell
  std::vector<std::int64_t> bits_;
  Dictionary texts_;
};

struct Sheet {
  std::vector<std::optional<Block>> blocks;
  std::vector<std::size_t> lines;

  [[nodiscard]] Cell get(std::size_t row, std::size_t column) const {
    return blocks[row / kBlockRows]->get(row % kBlockRows,
                                         column);  // NOLINT(bugprone-unchecked-optional-access)
  }
};

// Most cells are a few digits, with a point or without. False for any other, and for one like 1.234.
[[gnu::always_inline]] inline bool read_short_decimal(std::string_view text, Marks& seen, const auto& take) {
  // With up to 15 digits both numbers are exact, so their quotient is rounded correctly.
  static constexpr std::array kPowers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  if (text.empty() || text.size() > kPowers.size()) return false;
  const int minus = static_cast<int>(text.front() == '-');  // as a number, since no branch could be foreseen
  const char* const first = text.data() + minus;
  const char* const end = text.data() + text.size();
  const char* at = first;
  std::int64_t digits = 0;
  const auto read_digits = [&] {
    for (; at < end && *at >= '0' && *at <= '9'; ++at) digits = 10 * digits + (*at - '0');
    return at == end;
  };
  if (read_digits()) {
    if (at > first) take((1 - 2 * minus) * digits);
    return at > first;
  }
  const auto decimals = static_cast<std::size_t>(end - at - 1);
  if (*at++ != '.' || decimals == 0 || decimals == 3 || !read_digits()) return false;
  seen.point = true;
  take(static_cast<double>(digits) / kPowers[decimals] * (1 - 2 * minus));
  return true;
}

// Reads by `mark`, and notes what the cell shows of the file's own.
Cell read_cell(std::string_view text, char mark, Marks& seen) {
  const Cell plain = plain_number(text);
  if (std::holds_alternative<std::int64_t>(plain)) return plain;
  if (is_number(plain)) {
    const std::size_t point = text.find('.');
    if (point == std::string_view::npos) return plain;
    const bool may_be_thousands = point + 4 == text.size() && point <= 4 && point > 0 &&
                                  std::abs(as_double(plain)) >= 1 && std::abs(as_double(plain)) < 1000 &&
                                  text.find_first_of("eE") == std::string_view::npos;
    (may_be_thousands ? seen.open_point : seen.point) = true;
    if (mark == '.') return plain;
  }
  if (is_missing_word(text)) return {};
  // The apostrophe kept a spreadsheet from running it.
  if (text.starts_with('\'') && text.find_first_of("=+-@\t") == 1) return text.substr(1);
  if (std::isalpha(static_cast<unsigned char>(text.front())) != 0) return text;
  const Cell by_point = spelled_number(text, '.');
  const Cell by_comma = spelled_number(text, ',');
  const bool has_comma = text.find(',') != std::string_view::npos;
  if (!is_number(by_point) || !is_number(by_comma)) {
    seen.point |= is_number(by_point);
    seen.comma |= is_number(by_comma) && has_comma;
  } else if (by_point != by_comma) {
    (has_comma ? seen.open_comma : seen.open_point) = true;
  }
  const Cell& number = mark == '.' ? by_point : by_comma;
  return is_number(number) ? number : text;
}

class SheetReader {
 public:
  explicit SheetReader(std::string_view text)
      : header_(guess_csv_header(text)), rows_(csv_rows(text, header_)), marks_(header_.names.size(), '.') {}

  [[nodiscard]] const std::vector<std::string>& names() const { return header_.names; }

  Sheet read() {
    for (const CsvRow& row : rows_) sheet_.lines.push_back(row.line);
    sheet_.blocks.resize((rows_.size() + kBlockRows - 1) / kBlockRows);
    const std::vector<Marks> seen = read_blocks();
    Marks in_file;
    for (const Marks& marks : seen) in_file.add(marks);
    for (std::size_t column = 0; column < seen.size(); ++column)
      marks_[column] = decimal_mark(column, seen[column], in_file);
    if (marks_.find(',') != std::string::npos) read_blocks();
    // A sheet may end in several, such as the total and the standard deviation.
    constexpr std::size_t kMostSummaries = 6;
    for (std::size_t row = std::max(rows_.size(), kMostSummaries + 2) - kMostSummaries; row < rows_.size();
         ++row)
      refuse_summary_row(row);
    return std::move(sheet_);
  }

 private:
  std::vector<Marks> read_blocks() {
    const std::size_t columns = names().size();
    std::vector<std::vector<Marks>> seen(sheet_.blocks.size(), std::vector<Marks>(columns));
    std::vector<std::string> failures(sheet_.blocks.size());
    parallel_for(sheet_.blocks.size(), [&](std::size_t index) {
      const std::size_t first = index * kBlockRows;
      const std::size_t count = std::min(kBlockRows, rows_.size() - first);
      CsvCells splitter;
      try {
        Block& block = sheet_.blocks[index].emplace(count, columns);
        for (std::size_t row = 0; row < count; ++row) {
          const auto& cells = csv_cells(rows_[first + row], header_, splitter);
          for (std::size_t column = 0; column < columns; ++column) {
            const auto take = [&](const auto& cell) { block.set(row, column, cell); };
            Marks& marks = seen[index][column];
            if (marks_[column] != '.' || !read_short_decimal(cells[column], marks, take))
              take(read_cell(cells[column], marks_[column], marks));
          }
        }
      } catch (const Error& error) {
        failures[index] = error.what();  // so that the first is told, whichever thread is quicker
      }
    });
    std::vector<Marks> all(columns);
    for (std::size_t index = 0; index < seen.size(); ++index) {
      if (!failures[index].empty()) throw Error("{}", failures[index]);
      for (std::size_t column = 0; column < columns; ++column) all[column].add(seen[index][column]);
    }
    return all;
  }

  [[nodiscard]] char decimal_mark(std::size_t column, const Marks& own, const Marks& in_file) const {
    const char separator = header_.separator;
    // Beside decimal points, a quoted "0,2" is a list.
    if (separator == ',' && in_file.point) return '.';
    if (own.point && own.comma) refuse(column, "stands among numbers with a decimal point", &Marks::comma);
    if (own.point || own.comma) return own.point ? '.' : ',';
    if (in_file.point != in_file.comma) return in_file.point ? '.' : ',';
    if (own.open_comma && (separator != ';' || own.open_point))
      refuse(column, "may have a decimal comma or a thousands separator", &Marks::open_comma);
    if (own.open_point && (separator == ';' || in_file.comma))
      refuse(column, "may have a decimal point or a thousands separator", &Marks::open_point);
    return own.open_comma ? ',' : '.';
  }

  void refuse(std::size_t column, const char* cause, bool Marks::*shown) const {
    CsvCells splitter;
    for (const CsvRow& row : rows_) {
      const std::string_view text = csv_cells(row, header_, splitter)[column];
      Marks seen;
      read_cell(text, '.', seen);
      if (!(seen.*shown)) continue;
      throw Error(
          "line {}: '{}' in column {} {}. Save the file with commas between cells, decimal points and no "
          "thousands separators.",
          row.line, text, names()[column], cause);
    }
  }

  // A region may well be named "total", so the numbers must bear the label out.
  void refuse_summary_row(std::size_t last) const {
    const Cell label = sheet_.get(last, 0);
    const auto* text = std::get_if<std::string_view>(&label);
    if (text != nullptr ? !is_summary_label(*text) : is_number(label)) return;
    int votes = 0;
    for (std::size_t column = 1; column < names().size(); ++column) {
      const double stated = as_double(sheet_.get(last, column));
      if (std::isnan(stated)) continue;
      double sum = 0;
      double count = 0;
      bool is_constant = true;
      for (std::size_t row = 0; row < last; ++row) {
        const double value = as_double(sheet_.get(row, column));
        sum += std::isnan(value) ? 0 : value;
        count += std::isnan(value) ? 0 : 1;
        is_constant &= value == stated;
      }
      if (is_constant) continue;  // it equals its mean in every row
      const double miss = std::min(std::abs(stated - sum), std::abs(stated - sum / count));
      const bool is_sum = stated != 0 && count > 1 && std::abs(stated - sum) <= 1e-4 * std::abs(stated);
      votes += (text != nullptr ? miss <= 0.01 * std::abs(stated) : is_sum) ? 1 : -1;
    }
    // Without a label, or with rows below it, the numbers must say more.
    if (votes >= (text == nullptr ? 2 : last + 1 < rows_.size() ? 1 : 0))
      throw Error("line {}: {} sums up other rows, and is no result. Delete that row.", rows_[last].line,
                  text != nullptr ? fmt::format("'{}'", *text) : "it");
  }

  CsvHeader header_;
  std::vector<CsvRow> rows_;
  std::string marks_;  // each column's decimal mark
  Sheet sheet_;
};

}  // namespace

bool is_csv_table(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  std::error_code ignored;
  return (extension == ".csv" || extension == ".tsv") && !is_directory(path, ignored);
}

Table read_csv_table(const std::filesystem::path& path) try {
  const std::string text = csv_text(read_text(path, limits::kCsvFile));
  if (text.find('\0') != std::string::npos) throw Error("it is not UTF-8 text. Save it as \"CSV UTF-8\".");
  SheetReader reader(text);
  const auto sheet = std::make_shared<const Sheet>(reader.read());
  std::vector<Table::Row> rows;
  rows.reserve(sheet->lines.size());
  for (std::uint32_t index = 0; index < sheet->lines.size(); ++index) rows.push_back({0, index});
  std::vector<Table::Field> fields;
  for (std::size_t column = 0; column < reader.names().size(); ++column) {
    const std::string& name = reader.names()[column];
    const auto cell = [sheet, column](Table::Row row) { return sheet->get(row.index, column); };
    if (name.empty() &&
        std::all_of(rows.begin(), rows.end(), [&](auto row) { return cell(row).index() == 0; }))
      continue;
    // R and pandas leave the column of row names without a name.
    fields.push_back({!name.empty() ? name
                      : column == 0 ? "row"
                                    : fmt::format("column {}", column + 1),
                      cell});
  }
  return {std::move(fields), std::move(rows), [sheet, path](Table::Row row) {
            return fmt::format("{}, line {}", path.string(), sheet->lines[row.index]);
          }};
} catch (...) {
  rethrow_naming(path);
}

}  // namespace perfloom

// CSV as people save it: with another separator, a title above the header, or empty rows.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace perfloom {

struct CsvRow {
  std::size_t line;
  std::string_view text;
};

// A row's cells, without quotes and the spaces around them. They last until the next split, which
// stops one cell past the limit on columns.
class CsvCells {
 public:
  const std::vector<std::string_view>& split(std::string_view row, char separator);

 private:
  std::vector<std::string_view> cells_;
  std::string unquoted_;
};

struct CsvHeader {
  char separator;
  CsvRow row;
  std::vector<std::string> names;  // as spelled, up to the last that is not empty
};

// Makes every line end in '\n', as the functions below expect.
std::string csv_text(std::string text);

// Of a table whose names are known; `is_header` gets them as keys.
std::optional<CsvHeader> find_csv_header(
    std::string_view text, const std::function<bool(const std::vector<std::string>&)>& is_header);

// Of any table, by the shape of its first lines. Throws an Error that names the line.
CsvHeader guess_csv_header(std::string_view text);

// In lower case, with '_' for spaces.
std::vector<std::string> csv_keys(std::vector<std::string> names);

// The rows below a header that was found in `text`, without empty ones and repeats of the header.
std::vector<CsvRow> csv_rows(std::string_view text, const CsvHeader& header);

// At least a cell for each name, or an Error that names the line.
const std::vector<std::string_view>& csv_cells(const CsvRow& row, const CsvHeader& header, CsvCells& cells);

// "Total", "Average" and their like.
bool is_summary_label(std::string_view cell);

// A decimal comma counts where the comma is not the separator. Empty if the text is no number.
std::optional<double> parse_number(std::string text, char separator = ',');

}  // namespace perfloom

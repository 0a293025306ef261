// CSV as people save it: with another separator, a title above the header, or empty rows.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace perfloom {

struct CsvRow {
  std::size_t line;
  std::vector<std::string> cells;  // as many as the header has, without spaces around them
};

struct CsvTable {
  char separator;
  std::vector<std::string> header;  // in lower case, with '_' for spaces
  std::vector<CsvRow> rows;
};

using IsHeader = std::function<bool(const std::vector<std::string>&)>;

// Looks at the first lines only.
bool has_csv_header(std::string_view text, const IsHeader& is_header);

// Throws an Error that names the line.
CsvTable read_csv(std::string_view text, const IsHeader& is_header);

// A decimal comma counts where the comma is not the separator. Empty if the text is no number.
std::optional<double> parse_number(std::string text, char separator = ',');

}  // namespace perfloom

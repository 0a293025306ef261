#include "io/csv_table.hpp"

#include <fstream>
#include <memory>

#include "io/csv_reader.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace perfloom {

bool is_csv_table(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".csv" || extension == ".tsv";
}

Table read_csv_table(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error("{}: it cannot be opened", path.string());
  const std::string text(std::istreambuf_iterator<char>(file), {});
  const auto csv =
      std::make_shared<CsvTable>(read_csv(text, [](const auto& names) { return names.size() > 1; }));
  std::vector<Table::Field> fields;
  for (std::size_t column = 0; column < csv->header.size(); ++column) {
    fields.push_back({csv->header[column], [csv, column](Table::Row row) {
                        const std::string& cell = csv->rows[row.index].cells[column];
                        const auto number = parse_number(cell, csv->separator);
                        return number ? Cell(*number) : cell.empty() ? Cell() : Cell(std::string_view(cell));
                      }});
  }
  std::vector<Table::Row> rows;
  for (std::uint32_t index = 0; index < csv->rows.size(); ++index) rows.push_back({0, index});
  return {std::move(fields), std::move(rows), [csv, path](Table::Row row) {
            return fmt::format("{}, line {}", path.string(), csv->rows[row.index].line);
          }};
}

}  // namespace perfloom

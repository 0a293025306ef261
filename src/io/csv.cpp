#include "io/csv.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "io/output.hpp"
#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

void append(fmt::memory_buffer& /*out*/, std::monostate /*missing*/) {}
void append(fmt::memory_buffer& out, std::int64_t number) {
  fmt::format_to(fmt::appender(out), FMT_COMPILE("{}"), number);
}
void append(fmt::memory_buffer& out, double number) {
  // Most metrics are whole, and those print faster.
  if (number == std::trunc(number) && std::abs(number) < 1e15 && !std::signbit(number))
    return append(out, static_cast<std::int64_t>(number));
  fmt::format_to(fmt::appender(out), FMT_COMPILE("{}"), number);
}

void append(fmt::memory_buffer& out, std::string_view text) {
  const bool quoted = std::any_of(text.begin(), text.end(),
                                  [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; });
  if (quoted) out.push_back('"');
  if (!text.empty() && std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos)
    out.push_back('\'');
  if (!quoted) return out.append(text);
  for (const char c : text) {
    if (c == '"') out.push_back('"');
    out.push_back(c);
  }
  out.push_back('"');
}

void append_line(fmt::memory_buffer& out, std::span<const Cell> cells) {
  const std::size_t start = out.size();
  for (const Cell& cell : cells) {
    if (&cell != cells.data()) out.push_back(',');
    std::visit([&](auto value) { append(out, value); }, cell);
  }
  // Readers skip a blank line, which would lose the row.
  if (out.size() == start) out.append(std::string_view("\"\""));
  out.push_back('\n');
}

// A column of several rows is fetched at once. Sorted rows lie anywhere, and their cache misses then overlap.
void append_lines(fmt::memory_buffer& out, const std::vector<Table::Field>& fields,
                  std::span<const Table::Row> rows) {
  constexpr std::size_t kRowsAtOnce = 32;
  std::vector<Cell> cells(std::min(rows.size(), kRowsAtOnce) * fields.size());
  for (std::size_t count = 0; (count = std::min(rows.size(), kRowsAtOnce)) > 0; rows = rows.subspan(count)) {
    for (std::size_t column = 0; column < fields.size(); ++column) {
      // In place, since a copy would wait for the cell.
      for (std::size_t row = 0; row < count; ++row)
        new (&cells[row * fields.size() + column]) Cell(fields[column].cell(rows[row]));
    }
    for (std::size_t row = 0; row < count; ++row)
      append_line(out, std::span(cells).subspan(row * fields.size(), fields.size()));
  }
}

void write_rows(const Table& table, std::span<const Table::Row> rows, std::ostream& out) {
  constexpr std::size_t kBlockCells = 16384;
  constexpr std::size_t kBlocksAtOnce = 32;
  const std::size_t block_rows = std::clamp<std::size_t>(kBlockCells / (table.shown().size() + 1), 8, 1024);
  std::vector<fmt::memory_buffer> blocks(kBlocksAtOnce);
  std::vector<Cell> names;
  for (const Table::Field& field : table.shown()) names.emplace_back(field.name);
  append_line(blocks.front(), names);
  do {
    const auto batch = rows.first(std::min(rows.size(), block_rows * kBlocksAtOnce));
    parallel_for((batch.size() + block_rows - 1) / block_rows, [&](std::size_t block) {
      append_lines(
          blocks[block], table.shown(),
          batch.subspan(block * block_rows, std::min(block_rows, batch.size() - block * block_rows)));
    });
    for (fmt::memory_buffer& block : blocks) {
      out.write(block.data(), static_cast<std::streamsize>(block.size()));
      block.clear();
    }
    rows = rows.subspan(batch.size());
  } while (!rows.empty() && out);
}

// As in a URL, so that different values stay different.
std::string as_file_name(const std::string& value) {
  std::string name = value.empty() ? "%" : "";
  for (const char c : value) {
    const bool is_unsafe = c == '/' || c == '\\' || c == '%' || static_cast<unsigned char>(c) < ' ' ||
                           (c == '.' && name.empty());
    name += is_unsafe ? fmt::format("%{:02X}", static_cast<unsigned char>(c)) : std::string(1, c);
  }
  return name;
}

}  // namespace

void write_csv(const Table& table, std::ostream& out) { write_rows(table, table.rows(), out); }

void write_csv_files(const Table& table, const std::string& name) {
  constexpr std::size_t kMostNameBytes = 255;
  std::vector<std::pair<std::string, const Table::Field*>> parts;
  std::string rest = name;
  for (std::size_t open = 0, close = 0; (close = rest.find('}', open = rest.find('{'))) != std::string::npos;
       rest.erase(0, close + 1))
    parts.emplace_back(rest.substr(0, open), &table.field(rest.substr(open + 1, close - open - 1)));
  if (parts.empty()) return write_output(name, [&](std::ostream& out) { write_csv(table, out); });

  const auto name_of = [&](Table::Row row) {
    std::string filled;
    for (const auto& [text, field] : parts)
      filled.append(text).append(as_file_name(text_of(field->cell(row))));
    return filled + rest;
  };
  const auto files = table.split(name_of);
  if (files.empty()) throw Error("no row is left, so -o {} names no file", name);
  std::vector<std::filesystem::path> paths;
  for (const auto& rows : files) {
    for (const std::filesystem::path& part : paths.emplace_back(name_of(rows.front()))) {
      if (part.native().size() > kMostNameBytes)
        throw Error("{}: -o {} gives a name of over {} bytes", table.place(rows.front()), name,
                    kMostNameBytes);
    }
  }
  std::error_code reported_by_writing;
  for (const std::filesystem::path& path : paths) create_directories(path.parent_path(), reported_by_writing);
  write_outputs(paths, [&](std::size_t index, std::ostream& out) { write_rows(table, files[index], out); });
}

}  // namespace perfloom

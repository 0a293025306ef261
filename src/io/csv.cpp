#include "io/csv.hpp"

#include <fmt/compile.h>

#include <algorithm>

namespace perfloom {
namespace {

void append(fmt::memory_buffer& /*out*/, std::monostate /*missing*/) {}
void append(fmt::memory_buffer& out, std::int64_t number) {
  fmt::format_to(fmt::appender(out), FMT_COMPILE("{}"), number);
}
void append(fmt::memory_buffer& out, double number) {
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

}  // namespace

void write_csv(const Table& table, std::ostream& out) {
  constexpr std::size_t kFlushBytes = 1 << 16;
  fmt::memory_buffer buffer;
  const auto flush = [&] {
    out.write(buffer.data(), static_cast<std::streamsize>(buffer.size()));
    buffer.clear();
  };
  const auto write_line = [&](auto cell_of) {
    const std::size_t start = buffer.size();
    for (const Table::Field& field : table.shown()) {
      if (&field != table.shown().data()) buffer.push_back(',');
      std::visit([&](auto value) { append(buffer, value); }, cell_of(field));
    }
    // Readers skip a blank line, which would lose the row.
    if (buffer.size() == start) buffer.append(std::string_view("\"\""));
    buffer.push_back('\n');
    if (buffer.size() >= kFlushBytes) flush();
  };
  write_line([](const Table::Field& field) { return Cell(field.name); });
  for (const Table::Row row : table.rows())
    write_line([&](const Table::Field& field) { return field.cell(row); });
  flush();
}

}  // namespace perfloom

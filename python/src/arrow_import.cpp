#include "arrow_import.hpp"

#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <set>
#include <utility>

#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom::arrow {
namespace {

// Gives the value at an index that already includes the array's offset.
using Decoder = std::function<Cell(const Array&, std::int64_t)>;

template <class Item>
Item item(const Array& array, std::int64_t buffer, std::int64_t index) {
  Item value;  // buffers need not be aligned
  std::memcpy(&value, static_cast<const char*>(array.buffers[buffer]) + index * std::int64_t{sizeof(Item)},
              sizeof(Item));
  return value;
}

bool bit(const Array& array, std::int64_t buffer, std::int64_t index) {
  return (item<std::uint8_t>(array, buffer, index / 8) >> (index % 8) & 1) != 0;
}

Cell decode(const Decoder& decoder, const Array& array, std::int64_t row) {
  const std::int64_t index = array.offset + row;
  const bool is_null = array.n_buffers > 0 && array.buffers[0] != nullptr && !bit(array, 0, index);
  return is_null ? Cell() : decoder(array, index);
}

template <class Number>
Cell number(const Array& array, std::int64_t index) {
  const auto value = item<Number>(array, 1, index);
  if constexpr (std::is_integral_v<Number>) {
    if (std::in_range<std::int64_t>(value)) return static_cast<std::int64_t>(value);
  }
  return static_cast<double>(value);
}

template <std::int64_t kTicksInSecond>
Cell seconds(const Array& array, std::int64_t index) {
  return static_cast<double>(item<std::int64_t>(array, 1, index)) / kTicksInSecond;
}

Cell text_at(const Array& array, std::int64_t buffer, std::int64_t begin, std::int64_t size) {
  if (size == 0) return {};
  return std::string_view(static_cast<const char*>(array.buffers[buffer]) + begin,
                          static_cast<std::size_t>(size));
}

template <class Offset>
Cell text(const Array& array, std::int64_t index) {
  const auto begin = item<Offset>(array, 1, index);
  return text_at(array, 2, begin, item<Offset>(array, 1, index + 1) - begin);
}

// Four 32-bit words: the size, then the text itself or its prefix, buffer and offset.
Cell text_view(const Array& array, std::int64_t index) {
  const auto view = item<std::array<std::int32_t, 4>>(array, 1, index);
  return view[0] <= 12 ? text_at(array, 1, 16 * index + 4, view[0])
                       : text_at(array, 2 + view[2], view[3], view[0]);
}

template <class Digits>
Decoder decimal(int scale) {
  return [unit = std::pow(10.0L, scale)](const Array& array, std::int64_t index) {
    const long double value = static_cast<long double>(item<Digits>(array, 1, index)) / unit;
    return unit == 1 && std::abs(value) < 0x1p63L ? Cell(static_cast<std::int64_t>(value))
                                                  : Cell(static_cast<double>(value));
  };
}

// Empty for a type that no Cell holds.
Decoder plain_decoder(const char* format) {
  static const std::map<std::string_view, Decoder> kDecoders{
      {"n", [](const Array&, std::int64_t) { return Cell(); }},
      {"b", [](const Array& array, std::int64_t at) { return Cell(bit(array, 1, at) ? "true" : "false"); }},
      {"c", number<std::int8_t>},
      {"C", number<std::uint8_t>},
      {"s", number<std::int16_t>},
      {"S", number<std::uint16_t>},
      {"i", number<std::int32_t>},
      {"I", number<std::uint32_t>},
      {"l", number<std::int64_t>},
      {"L", number<std::uint64_t>},
      {"f", number<float>},
      {"g", number<double>},
      {"tDs", seconds<1>},
      {"tDm", seconds<1'000>},
      {"tDu", seconds<1'000'000>},
      {"tDn", seconds<1'000'000'000>},
      {"u", text<std::int32_t>},
      {"U", text<std::int64_t>},
      {"vu", text_view}};
  if (const auto known = kDecoders.find(format); known != kDecoders.end()) return known->second;
  int scale = 0;
  int bits = 128;
  if (std::sscanf(format, "d:%*d,%d,%d", &scale, &bits) < 1) return {};
  return bits == 32    ? decimal<std::int32_t>(scale)
         : bits == 64  ? decimal<std::int64_t>(scale)
         : bits == 128 ? decimal<__int128>(scale)
                       : Decoder();
}

Decoder decoder_of(const Schema& schema) {
  Decoder own = plain_decoder(schema.format);
  if (schema.dictionary == nullptr) return own;
  const Decoder values = decoder_of(*schema.dictionary);
  if (!own || !values) return {};
  return [own, values](const Array& array, std::int64_t index) {
    return decode(values, *array.dictionary, std::get<std::int64_t>(own(array, index)));
  };
}

// Nine bytes a cell.
class Cells {
 public:
  void push_back(const Cell& cell) {
    kinds_.push_back(static_cast<std::uint8_t>(cell.index()));
    std::int64_t& word = words_.emplace_back();
    if (const auto* whole = std::get_if<std::int64_t>(&cell)) word = *whole;
    if (const auto* real = std::get_if<double>(&cell)) word = std::bit_cast<std::int64_t>(*real);
    if (const auto* characters = std::get_if<std::string_view>(&cell)) word = texts_.intern(*characters);
  }

  Cell operator[](std::size_t row) const {
    const std::size_t kind = kinds_[row];
    if (kind == Cell(0.0).index()) return std::bit_cast<double>(words_[row]);
    if (kind == Cell(std::int64_t{}).index()) return words_[row];
    if (kind == Cell().index()) return {};
    return std::string_view(texts_[static_cast<Dictionary::Id>(words_[row])]);
  }

  [[nodiscard]] bool has_text() const { return texts_.size() > 0; }

 private:
  std::vector<std::uint8_t> kinds_;
  std::vector<std::int64_t> words_;
  Dictionary texts_;
};

struct FrameColumn {
  std::string name;
  std::int64_t child;
  Decoder decoder;
  std::shared_ptr<Cells> cells = std::make_shared<Cells>();
};

std::vector<FrameColumn> usable_columns(const Schema& schema, const std::string& frame, const Warn& warn) {
  if (std::string_view(schema.format) != "+s")
    throw Error("{} is a single column. Give a whole table.", frame);
  std::vector<FrameColumn> columns;
  std::set<std::string> names;
  for (std::int64_t child = 0; child < schema.n_children; ++child) {
    const Schema& column = *schema.children[child];
    const std::string name = column.name != nullptr ? column.name : "";
    if (!names.insert(name).second) throw Error("{} has two columns named '{}'", frame, name);
    if (Decoder decoder = decoder_of(column))
      columns.push_back({name, child, std::move(decoder)});
    else if (!name.starts_with("__index_level_"))
      warn(fmt::format("{}: column '{}' is left out. Convert it to float64 or text to use it.", frame, name));
  }
  return columns;
}

}  // namespace

Table read_stream(Stream& stream, const std::string& name, const Warn& warn) {
  const auto check = [&](int status) {
    if (status == 0) return;
    const char* cause = stream.get_last_error(&stream);
    throw Error("{} cannot be read: {}", name, cause != nullptr ? cause : std::strerror(status));
  };
  Owned<Schema> schema;
  check(stream.get_schema(&stream, &schema));
  const std::vector<FrameColumn> columns = usable_columns(schema, name, warn);
  std::int64_t row_count = 0;
  while (true) {
    Owned<Array> batch;
    check(stream.get_next(&stream, &batch));
    if (batch.release == nullptr) break;
    row_count += batch.length;
    if (!std::in_range<std::uint32_t>(row_count)) throw Error("{} has over four billion rows", name);
    parallel_for(columns.size(), [&](std::size_t index) {
      const FrameColumn& column = columns[index];
      for (std::int64_t row = batch.offset; row < batch.offset + batch.length; ++row)
        column.cells->push_back(decode(column.decoder, *batch.children[column.child], row));
    });
  }
  if (row_count == 0) throw Error("{} is empty", name);

  std::vector<Table::Row> rows(static_cast<std::size_t>(row_count));
  for (std::uint32_t index = 0; index < rows.size(); ++index) rows[index].index = index;
  // pandas passes an index without a name as a column. It labels the rows, but is no metric.
  Table::Field label{"row", [](Table::Row row) { return Cell(std::int64_t{row.index}); }, false};
  std::vector<Table::Field> fields;
  for (const FrameColumn& column : columns) {
    const auto cell = [cells = column.cells](Table::Row row) { return (*cells)[row.index]; };
    if (column.name == "__index_level_0__") label = {"row", cell, column.cells->has_text()};
    if (!column.name.starts_with("__index_level_")) fields.push_back({column.name, cell});
  }
  if (fields.empty()) throw Error("{} is empty", name);
  Table table(std::move(fields), std::move(rows), [name, cell = label.cell](Table::Row row) {
    return fmt::format("{}, row {}", name, text_of(cell(row)));
  });
  table.add(std::move(label));
  return table;
}

}  // namespace perfloom::arrow

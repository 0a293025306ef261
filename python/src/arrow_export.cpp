#include "arrow_export.hpp"

#include <bit>
#include <cerrno>
#include <cmath>
#include <numeric>
#include <span>

#include "numerics/parallel.hpp"
#include "report/json.hpp"

namespace perfloom::arrow {

constexpr std::size_t kBatchRows = 16'384;

// What a column's cells were.
struct Seen {
  bool whole = false;
  bool past_doubles = false;  // a whole number that a double would round
  bool real = false;
  bool fraction = false;  // or NaN, or too large for a whole number
  bool text = false;
  bool word = false;  // other than true and false

  void add(const Cell& cell) {
    constexpr std::int64_t kExact = std::int64_t{1} << 53;
    if (const auto* number = std::get_if<double>(&cell)) {
      real = true;
      fraction = fraction || !(std::abs(*number) <= kExact) ||
                 *number != static_cast<double>(static_cast<std::int64_t>(*number));
    } else if (const auto* count = std::get_if<std::int64_t>(&cell)) {
      whole = true;
      past_doubles = past_doubles || *count > kExact || *count < -kExact;
    } else if (const auto* characters = std::get_if<std::string_view>(&cell)) {
      text = true;
      word = word || (*characters != "true" && *characters != "false");
    }
  }

  Seen operator|(const Seen& other) const {
    return {whole || other.whole, past_doubles || other.past_doubles,
            real || other.real,   fraction || other.fraction,
            text || other.text,   word || other.word};
  }

  [[nodiscard]] CellType type(const Table::Field& field) const {
    if (field.type != CellType::kAny) return field.type;
    if (text) return word || whole || real ? CellType::kText : CellType::kTruth;
    const bool counts = past_doubles || (whole && !real) || field.role == ColumnRole::kCount;
    return counts && !fraction ? CellType::kWhole : CellType::kReal;
  }
};

// One column of one batch.
struct Chunk {
  Seen seen;
  CellType type = CellType::kReal;
  std::int64_t nulls = 0;
  std::vector<std::uint8_t> present;
  std::vector<std::int64_t> words;  // the values, the offsets of texts, or bits
  std::string text;
};

struct Columns {
  std::size_t rows = 0;
  std::vector<std::string> names;
  std::vector<CellType> types;
  std::vector<std::vector<Chunk>> batches;

  [[nodiscard]] std::size_t rows_in(std::size_t batch) const {
    return std::min(kBatchRows, rows - batch * kBatchRows);
  }
};

namespace {

void set_bit(void* bits, std::size_t index) {
  static_cast<std::uint8_t*>(bits)[index / 8] |= static_cast<std::uint8_t>(1U << (index % 8));
}

template <class Number>
Number number_in(const Cell& cell) {
  if (const auto* real = std::get_if<double>(&cell)) return static_cast<Number>(*real);
  const auto* whole = std::get_if<std::int64_t>(&cell);
  return whole != nullptr ? static_cast<Number>(*whole) : 0;
}

bool is_ascii(std::string_view text) {
  return (std::reduce(text.begin(), text.end(), char{}, std::bit_or<char>()) & 0x80) == 0;
}

// Names and paths may hold any bytes, and Arrow's readers rely on UTF-8. So `repairs` is for a second try.
void encode_texts(std::span<const Cell> cells, Chunk& chunk, bool repairs = false) {
  std::size_t bytes = 0;
  for (const Cell& cell : cells) {
    if (const auto* text = std::get_if<std::string_view>(&cell)) bytes += text->size();
  }
  chunk.text.clear();
  chunk.text.reserve(bytes);
  chunk.words.assign(cells.size() + 1, 0);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const auto* text = std::get_if<std::string_view>(&cells[row]);
    if (text == nullptr)
      chunk.text += text_of(cells[row]);
    else if (repairs && !is_ascii(*text))
      chunk.text += valid_utf8(*text);
    else
      chunk.text += *text;
    chunk.words[row + 1] = std::ssize(chunk.text);
  }
  if (!repairs && !is_ascii(chunk.text)) encode_texts(cells, chunk, true);
}

Chunk encode(std::span<const Cell> cells, Seen seen, CellType type) {
  Chunk chunk{seen, type, 0, std::vector<std::uint8_t>(cells.size() / 8 + 1), {}, {}};
  if (type == CellType::kText)
    encode_texts(cells, chunk);
  else
    chunk.words.resize(type == CellType::kTruth ? cells.size() / 64 + 1 : cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const Cell& cell = cells[row];
    if (std::holds_alternative<std::monostate>(cell)) {
      ++chunk.nulls;
      continue;
    }
    set_bit(chunk.present.data(), row);
    if (type == CellType::kReal) chunk.words[row] = std::bit_cast<std::int64_t>(number_in<double>(cell));
    if (type == CellType::kWhole) chunk.words[row] = number_in<std::int64_t>(cell);
    if (type == CellType::kTruth && cell == Cell("true")) set_bit(chunk.words.data(), row);
  }
  return chunk;
}

// The private data of a schema or an array. Each child has its own, since a consumer may move it out.
template <class Structure>
struct Holder {
  std::shared_ptr<const Columns> columns;
  std::deque<Owned<Structure>> children{};
  std::vector<Structure*> pointers{};
  std::array<const void*, 3> buffers{};

  static Holder& attach(Structure& structure, const std::shared_ptr<const Columns>& columns,
                        std::size_t count) {
    auto holder = std::make_unique<Holder>(Holder{columns});
    holder->pointers.reserve(count);
    while (holder->pointers.size() < count) holder->pointers.push_back(&holder->children.emplace_back());
    structure = {};
    structure.n_children = static_cast<std::int64_t>(count);
    structure.children = holder->pointers.data();
    structure.private_data = holder.get();
    structure.release = [](Structure* own) {
      delete static_cast<Holder*>(own->private_data);
      own->release = nullptr;
    };
    return *holder.release();
  }
};

struct Cursor {
  std::shared_ptr<const Columns> columns;
  std::size_t batch = 0;
};

void describe(Cursor& cursor, Schema& schema) {
  constexpr std::array kFormats{"n", "l", "g", "U", "b"};
  constexpr std::int64_t kNullable = 2;
  const Columns& columns = *cursor.columns;
  Holder<Schema>::attach(schema, cursor.columns, columns.names.size());
  schema.format = "+s";
  schema.name = "";
  for (std::size_t column = 0; column < columns.names.size(); ++column) {
    Schema& child = *schema.children[column];
    Holder<Schema>::attach(child, cursor.columns, 0);
    child.format = kFormats[static_cast<std::size_t>(columns.types[column])];
    child.name = columns.names[column].c_str();
    child.flags = kNullable;
  }
}

void next_batch(Cursor& cursor, Array& array) {
  array = {};
  if (cursor.batch == cursor.columns->batches.size()) return;
  const std::vector<Chunk>& chunks = cursor.columns->batches[cursor.batch];
  auto& root = Holder<Array>::attach(array, cursor.columns, chunks.size());
  array.length = static_cast<std::int64_t>(cursor.columns->rows_in(cursor.batch++));
  array.n_buffers = 1;
  array.buffers = root.buffers.data();
  for (std::size_t column = 0; column < chunks.size(); ++column) {
    const Chunk& chunk = chunks[column];
    Array& child = *array.children[column];
    auto& holder = Holder<Array>::attach(child, cursor.columns, 0);
    holder.buffers = {chunk.nulls > 0 ? chunk.present.data() : nullptr, chunk.words.data(),
                      chunk.text.data()};
    child.length = array.length;
    child.null_count = chunk.nulls;
    child.n_buffers = chunk.type == CellType::kText ? 3 : 2;
    child.buffers = holder.buffers.data();
  }
}

// No exception may reach the consumer.
template <class Structure, void (*fill)(Cursor&, Structure&)>
int callback(Stream* stream, Structure* out) try {
  fill(*static_cast<Cursor*>(stream->private_data), *out);
  return 0;
} catch (const std::bad_alloc&) {
  return ENOMEM;
}

}  // namespace

std::shared_ptr<const Columns> columns_of(const Table& table) {
  const std::vector<Table::Field>& fields = table.shown();
  const auto columns = std::make_shared<Columns>();
  columns->rows = table.rows().size();
  auto& batches = columns->batches;
  batches.assign((columns->rows + kBatchRows - 1) / kBatchRows, std::vector<Chunk>(fields.size()));
  const auto cells_of = [&](std::size_t batch, const Table::Field& field) {
    std::vector<Cell> cells(columns->rows_in(batch));
    Cell* next = cells.data();
    for (const Table::Row row :
         std::span(table.rows()).subspan(batch * kBatchRows, columns->rows_in(batch))) {
      // In place, since a copy would wait for the cell.
      Cell& cell = *new (next++) Cell(field.cell(row));
      if (const auto* text = std::get_if<std::string_view>(&cell); text != nullptr && text->empty())
        cell = {};
    }
    return cells;
  };

  // Each chunk takes the type that its own cells need, and the few that differ from their column start over.
  parallel_for(batches.size() * fields.size(), [&](std::size_t index) {
    const std::size_t batch = index / fields.size();
    const std::size_t column = index % fields.size();
    const std::vector<Cell> cells = cells_of(batch, fields[column]);
    Seen seen;
    for (const Cell& cell : cells) seen.add(cell);
    batches[batch][column] = encode(cells, seen, seen.type(fields[column]));
  });
  for (std::size_t column = 0; column < fields.size(); ++column) {
    Seen seen;
    for (const auto& chunks : batches) seen = seen | chunks[column].seen;
    columns->names.push_back(valid_utf8(fields[column].name));
    columns->types.push_back(seen.type(fields[column]));
  }
  parallel_for(batches.size(), [&](std::size_t batch) {
    for (std::size_t column = 0; column < fields.size(); ++column) {
      Chunk& chunk = batches[batch][column];
      if (chunk.type != columns->types[column])
        chunk = encode(cells_of(batch, fields[column]), chunk.seen, columns->types[column]);
    }
  });
  return columns;
}

void open_stream(std::shared_ptr<const Columns> columns, Stream& stream) {
  stream = {callback<Schema, describe>, callback<Array, next_batch>, [](Stream*) { return "out of memory"; },
            [](Stream* own) {
              delete static_cast<Cursor*>(own->private_data);
              own->release = nullptr;
            },
            new Cursor{std::move(columns)}};
}

}  // namespace perfloom::arrow

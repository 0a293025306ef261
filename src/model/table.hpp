// A view of an Ensemble as rows and columns. It copies no data, so the Ensemble must outlive it or be
// given to `keep_alive`.
#pragma once

#include <functional>

#include "model/cell.hpp"

namespace perfloom {

class Table {
 public:
  struct Row {
    std::uint32_t run;
    std::uint32_t index;
  };
  struct Field {
    std::string name;
    std::function<Cell(Row)> cell;  // may be called from several threads at once
    bool by_default = true;
    ColumnRole role = ColumnRole::kLabel;
    CellType type = CellType::kAny;
  };

  using Place = std::function<std::string(Row)>;

  Table(std::vector<Field> fields, std::vector<Row> rows, Place place = {});

  // `condition` is "COLUMN OP VALUE", with OP one of = == != < <= > >=.
  void keep_where(std::string_view condition);
  void keep_if(const std::function<bool(Row)>& is_wanted);
  // Stable, missing values last. A key is a column's name, followed by ":desc" for descending order.
  void sort_by(const std::vector<std::string>& keys);
  void show_only(const std::vector<std::string>& names);
  // Does nothing if a column has that name.
  void add(Field field);
  // Makes the table and its copies owners of data that the columns refer to.
  void keep_alive(std::shared_ptr<const void> data) { owned_.push_back(std::move(data)); }

  [[nodiscard]] const std::vector<Field>& shown() const { return shown_; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

  // The rows with each key, keys in order of first appearance.
  [[nodiscard]] std::vector<std::vector<Row>> split(const std::function<std::string(Row)>& key_of) const;
  // Shown or not.
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
  // Null if there is none.
  [[nodiscard]] const Field* find(std::string_view name) const;
  // Throws an Error with the nearest names.
  [[nodiscard]] const Field& field(std::string_view name) const;
  // Where a row comes from, for messages: "runs.csv, line 7".
  [[nodiscard]] std::string place(Row row) const { return place_(row); }

 private:
  std::vector<Field> fields_;
  std::vector<Field> shown_;
  std::vector<Row> rows_;
  Place place_;
  std::vector<std::shared_ptr<const void>> owned_;
};

}  // namespace perfloom

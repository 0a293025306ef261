// The rows and metrics whose indices are wanted.
#pragma once

#include <cmath>

#include "model/table.hpp"

namespace perfloom {

struct Variable {
  std::string name;
  std::vector<double> values;         // NaN where missing; of a qualitative one, the index of the level
  std::vector<std::string> levels{};  // empty for a numeric one
  // It counts as constant if its range is below this share of its size, or below `least_range`.
  double resolution = 1e-13;
  double least_range = 0;

  [[nodiscard]] bool is_numeric() const { return levels.empty(); }
  [[nodiscard]] double least_difference(double size) const {
    return std::max(least_range, resolution * std::abs(size));
  }
};

struct MetricTable {
  std::string source;        // for messages
  std::string noun = "row";  // what a row is
  std::vector<std::string> names;
  std::vector<Variable> variables;
  std::vector<std::string> warnings;

  [[nodiscard]] const Variable* find(const std::string& name) const;
};

struct ColumnChoice {
  std::vector<std::string> id;           // name the rows; guessed if empty
  std::vector<std::string> columns;      // patterns; all that the table shows if empty
  std::vector<std::string> without;      // patterns
  std::vector<std::string> categorical;  // qualitative, even if they hold numbers
  bool averages = false;                 // rows of one name
};

// Throws an Error that names the place of a word among numbers.
MetricTable metric_table(const Table& table, const ColumnChoice& choice, std::string source);

// "a, b and c", cut after `most`.
std::string listed(const std::vector<std::string>& names, std::size_t most = 6);

}  // namespace perfloom

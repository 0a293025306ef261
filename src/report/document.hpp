// A report before it has a format. Sections build it; the text, HTML and JSON renderers all serve it.
#pragma once

#include <cmath>

#include "report/data.hpp"

namespace perfloom {

enum class Unit : std::uint8_t {
  kText,
  kCode,
  kIndex,
  kCount,
  kSeconds,
  kBytes,
  kExactBytes,
  kShare,
  kRate,
  kRatio,
  kDecimal,
  kChange
};

template <class T>
Value value_of(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

// Missing in place of NaN.
inline Value known(double number) { return std::isnan(number) ? Value() : Value(number); }

struct DataTable {
  struct Column {
    std::string key;  // in JSON
    std::string title;
    Unit unit;
    bool in_summary = true;
  };
  // A page stays quick with this many; `perfloom table` has all.
  static constexpr std::size_t kMaxRows = 1000;

  std::string key;
  std::vector<Column> columns;
  std::vector<std::vector<Value>> rows{};
  std::size_t total_rows = 0;    // before the cut to kMaxRows
  std::size_t summary_rows = 0;  // shown in the terminal

  // `make_row` gives the cells for an index.
  void fill(std::size_t count, const auto& make_row) {
    total_rows = count;
    for (std::size_t index = 0; index < std::min(count, kMaxRows); ++index) rows.push_back(make_row(index));
  }
};

struct Chart {
  enum class Kind : std::uint8_t { kBars, kStackedColumns, kSteps, kHeatMap, kCurves };
  struct Series {
    std::string name;
    std::vector<double> values;  // NaN where unknown
    // kCurves: each series has its own sizes, and an interval around each value.
    std::vector<double> sizes{};
    std::vector<double> low{};
    std::vector<double> high{};
  };

  Kind kind;
  std::string tab;
  std::string x_title;
  std::string value_title;
  Unit unit;
  std::vector<std::string> labels{};    // one a value; a heat map has them on both axes
  std::vector<double> sizes{};          // kSteps: the bytes at each value, on a logarithmic axis
  std::vector<Series> series{};         // a heat map's rows
  std::string y_title{};                // of a heat map
  std::vector<std::string> y_labels{};  // of a heat map whose rows differ from its columns
};

// Charts that share a place, one shown at a time.
using Figure = std::vector<Chart>;

// A picture that a script in web/ draws, through its entry in WIDGETS. Only the page shows it.
struct Widget {
  std::string kind;
  Data data;
};

struct Fact {
  std::string label;
  std::string text;
};

struct Section {
  std::string key;
  std::string title;
  std::string lead;  // how to read it or, in a section without data, why there is none
  std::vector<Figure> figures{};
  std::vector<Fact> facts{};
  std::vector<DataTable> tables{};
  std::vector<Widget> widgets{};  // stand before the figures
};

struct Gauge {
  std::string label;
  double share;
  std::string meaning;
};

struct Document {
  std::string title;
  std::string subtitle;
  std::vector<std::string> answer;    // sentences, the first the most important
  std::vector<std::string> warnings;  // what limits trust in the figures
  std::vector<Gauge> gauges;
  std::vector<Section> sections;
  std::string footer;
  Data::Object headline;  // the top of the JSON
};

}  // namespace perfloom

// Every run's metadata and its metrics by region, whatever wrote it, compact enough for a million runs.
#pragma once

#include <bit>
#include <cmath>
#include <list>
#include <span>

#include "model/cell.hpp"
#include "model/region_tree.hpp"

namespace perfloom {

// Eight bytes that hold a number, nothing, or the index of a Value that no double can hold exactly.
class Slot {
 public:
  Slot() = default;
  explicit Slot(double number) : bits_(std::isnan(number) ? kNan : std::bit_cast<std::uint64_t>(number)) {}
  static Slot boxed(std::size_t index) {
    Slot slot;
    slot.bits_ += index + 1;
    return slot;
  }

  [[nodiscard]] bool is_missing() const { return bits_ == kMissing; }
  [[nodiscard]] bool is_boxed() const { return bits_ > kMissing; }
  [[nodiscard]] std::size_t box() const { return bits_ - kMissing - 1; }
  [[nodiscard]] double number() const { return std::bit_cast<double>(bits_); }

 private:
  static constexpr std::uint64_t kNan = 0x7FF8'0000'0000'0000;
  static constexpr std::uint64_t kMissing = 0xFFFC'0000'0000'0000;  // this and all above are NaNs too
  std::uint64_t bits_ = kMissing;
};

// What a row of a run stands for.
enum class Grain : std::uint8_t { kRegion, kRegionAndRank, kRecord };

using MetricId = std::uint32_t;

struct Metric {
  std::string title;  // its alias, or else its name
  std::string name;
  std::string unit;
  ColumnRole role = ColumnRole::kOther;
  std::string meaning{};  // times that differ in it share no column, whatever their titles

  [[nodiscard]] bool is_seconds() const {
    return role == ColumnRole::kTime && (unit == "s" || unit == "sec");
  }
};

// Of every run that has a time, as the mean over the ranks that entered the region.
constexpr const char* kInclusiveSeconds = "seconds";
constexpr const char* kExclusiveSeconds = "exclusive_seconds";
constexpr const char* kEnteredRanks = "entered_ranks";  // their number, where it is known

struct Setting {
  Dictionary::Id key;
  Value value;
};

struct RowKey {
  NodeId region;
  Rank rank;  // kAnyRank unless the row is of one
};

// A dense table.
struct Measurements {
  std::size_t width = 0;
  std::vector<RowKey> rows;
  std::vector<Slot> slots;
  std::vector<Value> boxed;

  Slot& at(std::size_t row, std::size_t column) { return slots[row * width + column]; }
  [[nodiscard]] Slot at(std::size_t row, std::size_t column) const { return slots[row * width + column]; }
  // Wide enough for any 64-bit count. NaN for what is no number.
  [[nodiscard]] long double exact(Slot slot) const;
  [[nodiscard]] double number(Slot slot) const {
    return slot.is_boxed() ? static_cast<double>(exact(slot)) : slot.number();
  }
  Slot box(Value value);
  Slot whole(long double count);
};

struct RegionRun {
  std::string path;
  std::vector<const Setting*> settings;  // of two with one key, the later holds
  std::uint32_t layout = 0;
  Measurements data;
  bool is_complete = true;
  bool is_benchmark = false;
  bool is_caliper = false;
  std::uint32_t sorted_settings = 0;  // this many at the start are in the order of their keys

  // Null if the run has no such key.
  [[nodiscard]] const Value* setting(Dictionary::Id key) const;
};

// Where a metric stands in each layout.
class MetricColumn {
 public:
  MetricColumn() = default;
  explicit MetricColumn(std::vector<int> by_layout) : by_layout_(std::move(by_layout)) {}

  explicit operator bool() const { return !by_layout_.empty(); }
  [[nodiscard]] Slot slot(const RegionRun& run, std::size_t row) const {
    const int column = by_layout_.empty() ? -1 : by_layout_[run.layout];
    return column < 0 ? Slot() : run.data.at(row, static_cast<std::size_t>(column));
  }
  // NaN where it is missing.
  double operator()(const RegionRun& run, std::size_t row) const { return run.data.number(slot(run, row)); }

 private:
  std::vector<int> by_layout_;
};

class RegionEnsemble {
 public:
  std::vector<RegionRun> runs;
  RegionTree tree;
  Dictionary keys;
  std::vector<std::string> path_fields;  // the keys that come from the runs' paths

  const Setting* add_setting(std::string_view key, Value value);
  // The id of the layout with these columns.
  std::uint32_t add_layout(std::span<const Metric> metrics);
  // Ids follow the order of the runs, so an ensemble is the same however it was cut into parts.
  void append(RegionEnsemble part);

  [[nodiscard]] const std::vector<Metric>& metrics() const { return metrics_; }
  [[nodiscard]] const std::vector<MetricId>& layout(std::uint32_t id) const { return layouts_[id]; }
  // Those that some run has, in order of first appearance.
  [[nodiscard]] std::vector<MetricId> used_metrics() const;
  [[nodiscard]] MetricColumn column(MetricId metric) const;
  // By title or name; false if there is none.
  [[nodiscard]] MetricColumn column(std::string_view title) const;
  // Those that some run has, sorted by name.
  [[nodiscard]] std::vector<Dictionary::Id> used_keys() const;
  // For each node of the tree, whether any run has a region below it.
  [[nodiscard]] std::vector<bool> parents() const;

 private:
  std::vector<Metric> metrics_;
  std::map<std::pair<std::string, std::string>, MetricId> metric_ids_;  // by title and meaning
  std::vector<std::vector<MetricId>> layouts_;
  std::map<std::vector<MetricId>, std::uint32_t> layout_ids_;
  std::list<std::deque<Setting>> settings_{1};
};

// Names a person, so it is shown only when asked for by name.
bool is_personal(std::string_view key);

}  // namespace perfloom

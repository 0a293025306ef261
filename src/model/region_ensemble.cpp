#include "model/region_ensemble.hpp"

#include <cstdlib>

#include "model/text.hpp"

namespace perfloom {

long double Measurements::exact(Slot slot) const {
  if (!slot.is_boxed()) return slot.number();
  const Value& value = boxed[slot.box()];
  if (const auto* count = std::get_if<std::int64_t>(&value)) return static_cast<long double>(*count);
  const auto& text = std::get<std::string>(value);
  return text.find_first_not_of("0123456789") == std::string::npos ? std::strtold(text.c_str(), nullptr)
                                                                   : NAN;
}

Slot Measurements::box(Value value) {
  boxed.push_back(std::move(value));
  return Slot::boxed(boxed.size() - 1);
}

Slot Measurements::whole(long double count) {
  const bool fits_a_count = count >= -0x1p63L && count < 0x1p64L && count == std::trunc(count);
  if (!fits_a_count || std::abs(count) <= 0x1p53L) return Slot(static_cast<double>(count));
  if (count < 0x1p63L) return box(static_cast<std::int64_t>(count));
  return box(std::to_string(static_cast<std::uint64_t>(count)));
}

const Value* RegionRun::setting(Dictionary::Id key) const {
  const auto unsorted = settings.begin() + sorted_settings;
  for (auto after = settings.end(); after != unsorted; --after) {
    if (after[-1]->key == key) return &after[-1]->value;
  }
  const auto after = std::ranges::upper_bound(settings.begin(), unsorted, key, {}, &Setting::key);
  return after != settings.begin() && after[-1]->key == key ? &after[-1]->value : nullptr;
}

const Setting* RegionEnsemble::add_setting(std::string_view key, Value value) {
  return &settings_.back().emplace_back(Setting{keys.intern(key), std::move(value)});
}

std::uint32_t RegionEnsemble::add_layout(std::span<const Metric> metrics) {
  std::vector<MetricId> layout;
  for (const Metric& metric : metrics) {
    const auto [found, is_new] = metric_ids_.try_emplace({metric.title, metric.meaning}, metrics_.size());
    if (is_new) metrics_.push_back(metric);
    layout.push_back(found->second);
  }
  const auto [found, is_new] = layout_ids_.try_emplace(layout, layouts_.size());
  if (is_new) layouts_.push_back(std::move(layout));
  return found->second;
}

void RegionEnsemble::append(RegionEnsemble part) {
  std::vector<NodeId> nodes(part.tree.size(), RegionTree::kTop);
  for (NodeId id = 1; id < nodes.size(); ++id)
    nodes[id] = tree.child(nodes[part.tree[id].parent], part.tree[id].name);
  std::vector<std::uint32_t> layouts;
  for (const std::vector<MetricId>& layout : part.layouts_) {
    std::vector<Metric> metrics;
    metrics.reserve(layout.size());
    for (const MetricId id : layout) metrics.push_back(part.metrics_[id]);
    layouts.push_back(add_layout(metrics));
  }
  std::vector<Dictionary::Id> key_ids(part.keys.size());
  for (Dictionary::Id id = 0; id < key_ids.size(); ++id) key_ids[id] = keys.intern(part.keys[id]);
  for (std::deque<Setting>& settings : part.settings_) {
    for (Setting& setting : settings) setting.key = key_ids[setting.key];
  }
  settings_.splice(settings_.begin(), part.settings_);
  for (RegionRun& run : part.runs) {
    run.layout = layouts[run.layout];
    for (RowKey& row : run.data.rows) row.region = nodes[row.region];
    if (constexpr std::size_t kMostToScan = 100; run.settings.size() > kMostToScan) {
      std::ranges::stable_sort(run.settings, {}, &Setting::key);
      run.sorted_settings = static_cast<std::uint32_t>(run.settings.size());
    }
    runs.push_back(std::move(run));
  }
}

std::vector<MetricId> RegionEnsemble::used_metrics() const {
  std::vector<bool> has_layout(layouts_.size());
  std::vector<bool> has_metric(metrics_.size());
  std::vector<MetricId> used;
  for (const RegionRun& run : runs) {
    if (has_layout[run.layout]) continue;
    has_layout[run.layout] = true;
    for (const MetricId id : layouts_[run.layout]) {
      if (!has_metric[id]) used.push_back(id);
      has_metric[id] = true;
    }
  }
  return used;
}

MetricColumn RegionEnsemble::column(MetricId metric) const {
  std::vector<int> columns;
  for (const std::vector<MetricId>& layout : layouts_) {
    const auto found = std::find(layout.begin(), layout.end(), metric);
    columns.push_back(found == layout.end() ? -1 : static_cast<int>(found - layout.begin()));
  }
  return MetricColumn(std::move(columns));
}

MetricColumn RegionEnsemble::column(std::string_view title) const {
  for (const MetricId id : used_metrics()) {
    if (metrics_[id].title == title || metrics_[id].name == title) return column(id);
  }
  return {};
}

std::vector<Dictionary::Id> RegionEnsemble::used_keys() const {
  std::vector<char> is_used(keys.size());
  for (const RegionRun& run : runs) {
    for (const Setting* setting : run.settings) is_used[setting->key] = 1;
  }
  std::vector<Dictionary::Id> used;
  for (Dictionary::Id id = 0; id < keys.size(); ++id) {
    if (is_used[id] != 0) used.push_back(id);
  }
  std::sort(used.begin(), used.end(), [&](auto left, auto right) { return keys[left] < keys[right]; });
  return used;
}

std::vector<bool> RegionEnsemble::parents() const {
  std::vector<bool> is_parent(tree.size());
  for (const RegionRun& run : runs) {
    for (const RowKey& row : run.data.rows) is_parent[tree[row.region].parent] = true;
  }
  for (NodeId id = tree.size() - 1; id > RegionTree::kTop; --id) {
    if (is_parent[id]) is_parent[tree[id].parent] = true;
  }
  return is_parent;
}

bool is_personal(std::string_view key) {
  const std::string name = lower_case(std::string(key.substr(key.find_last_of('.') + 1)));
  return name == "uid" || name == "user" || name == "username" || name == "logname" || name == "built by";
}

}  // namespace perfloom

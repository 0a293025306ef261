#include "io/caliper/combine.hpp"

#include <unordered_set>

#include "io/limits.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace perfloom::caliper {
namespace {

std::uint64_t packed(RowKey key) {
  return std::uint64_t{key.region} << 32 | static_cast<std::uint32_t>(key.rank);
}

// The rows of each key that has a path, keys in order of first appearance.
struct Groups {
  std::vector<std::uint32_t> rows;
  std::vector<std::span<const std::uint32_t>> members;

  explicit Groups(const std::vector<RowKey>& keys) {
    rows.reserve(keys.size());
    members.reserve(keys.size());
    for (std::uint32_t row = 0; row < keys.size(); ++row) {
      if (keys[row].region != RegionTree::kTop) rows.push_back(row);
    }
    std::sort(rows.begin(), rows.end(), [&](auto left, auto right) {
      return std::pair(packed(keys[left]), left) < std::pair(packed(keys[right]), right);
    });
    for (auto first = rows.begin(), last = first; first != rows.end(); first = last) {
      last = std::find_if(first, rows.end(),
                          [&](auto row) { return packed(keys[row]) != packed(keys[*first]); });
      members.emplace_back(first, last);
    }
    std::sort(members.begin(), members.end(),
              [](auto left, auto right) { return left.front() < right.front(); });
  }
};

// Each row with the nearest row above it of the same rank, the deepest first.
std::vector<std::pair<std::size_t, std::size_t>> children_and_parents(const std::vector<RowKey>& keys,
                                                                      const RegionTree& tree) {
  std::unordered_map<std::uint64_t, std::size_t> rows;
  for (std::size_t row = 0; row < keys.size(); ++row) rows[packed(keys[row])] = row;
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    for (NodeId above = tree[keys[row].region].parent; above != RegionTree::kTop;
         above = tree[above].parent) {
      const auto found = rows.find(packed({above, keys[row].rank}));
      if (found == rows.end()) continue;
      pairs.emplace_back(row, found->second);
      break;
    }
  }
  std::stable_sort(pairs.begin(), pairs.end(), [&](auto left, auto right) {
    return tree[keys[left.first].region].depth > tree[keys[right.first].region].depth;
  });
  return pairs;
}

std::string meaning_of(const std::optional<TimeMeaning>& time) {
  if (!time) return "";
  const double unit = time->seconds_per_unit.value_or(1);
  return fmt::format("{}{}", time->is_inclusive.value_or(false) ? "inclusive" : "exclusive",
                     unit == 1 ? "" : fmt::format(", in {} s", unit));
}

}  // namespace

Combiner::Combiner(const std::vector<Attribute>& attributes, Grain grain, RegionEnsemble& ensemble)
    : grain_(grain), ensemble_(ensemble) {
  std::vector<Metric> metrics;
  std::set<std::string> titles;
  if (grain != Grain::kRecord) titles = {kInclusiveSeconds, kExclusiveSeconds, kEnteredRanks};
  for (const Attribute& attribute : attributes) {
    if (attribute.name == "count") count_ = rules_.size();
    const MetricRules& rules = rules_.emplace_back(rules_of(attribute));
    is_whole_.push_back(attribute.is_whole);
    std::string title(
        trimmed(grain == Grain::kRecord || attribute.alias.empty() ? attribute.name : attribute.alias));
    if (titles.contains(title)) title = attribute.name;
    if (titles.contains(title)) title += fmt::format(" ({})", metrics.size() + 1);
    titles.insert(title);
    metrics.push_back({title, attribute.name, attribute.unit, rules.role,
                       grain == Grain::kRecord ? "" : meaning_of(rules.time)});
  }
  if (grain != Grain::kRecord) {
    inclusive_ = find_time(true);
    exclusive_ = find_time(false);
    either_ = find_time(std::nullopt);
    // A plain title beside an exclusive one is inclusive. Alone, "time" is the exclusive time of Caliper's
    // recipes.
    if (either_ && exclusive_ && !inclusive_) inclusive_ = either_;
    if (either_ && !exclusive_ && attributes[either_->column].name == "time") exclusive_ = either_;
    for (const char* name : {kInclusiveSeconds, kExclusiveSeconds}) {
      metrics.push_back({name, name, "s", ColumnRole::kTime});
      rules_.push_back({Rule::kSum, Rule::kMean, ColumnRole::kTime, {}});
      is_whole_.push_back(false);
    }
    metrics.push_back({kEnteredRanks, kEnteredRanks, "", ColumnRole::kLabel});
    rules_.push_back({Rule::kSum, Rule::kSum, ColumnRole::kLabel, {}});
    is_whole_.push_back(true);
  }
  layout_ = ensemble.add_layout(metrics);
}

void Combiner::require_dense(std::size_t records, std::size_t columns, std::size_t file_bytes) {
  if (records * columns > 8 * file_bytes + (std::size_t{1} << 20))
    throw Error(
        "its {} records have {} attributes among them and hardly any in common, which is past the limit",
        records, columns);
}

std::optional<Combiner::TimeSource> Combiner::find_time(std::optional<bool> is_inclusive) const {
  const auto find = [&](TimeMeaning::Over over) -> std::optional<std::size_t> {
    for (std::size_t column = 0; column < rules_.size(); ++column) {
      const auto& time = rules_[column].time;
      if (time && !time->is_on_device && time->over == over && time->is_inclusive == is_inclusive)
        return column;
    }
    return std::nullopt;
  };
  const auto sum = find(TimeMeaning::Over::kSum);
  if (const auto mean = find(TimeMeaning::Over::kMeanOfRanks)) return TimeSource{*mean, sum};
  return sum ? std::optional(TimeSource{*sum, {}}) : std::nullopt;
}

Slot Combiner::combined(Measurements& data, std::span<const std::uint32_t> rows, std::size_t column,
                        Rule rule) const {
  std::size_t weights = rule == Rule::kMeanByCount ? count_.value_or(data.width) : data.width;
  if (const auto& time = exclusive_   ? exclusive_
                         : inclusive_ ? inclusive_
                                      : either_;
      time && rule == Rule::kMeanByTime)
    weights = time->column;
  Slot chosen;
  long double sum = 0;
  long double weighted = 0;
  long double weight = 0;
  std::size_t present = 0;
  for (const std::uint32_t row : rows) {
    const Slot slot = data.at(row, column);
    if (slot.is_missing()) continue;
    const long double value = data.exact(slot);
    const long double best = data.exact(chosen);
    if (rule == Rule::kAgreed && present > 0 && value != best) return {};
    const bool is_better = rule == Rule::kMinimum ? value < best : rule == Rule::kMaximum && value > best;
    if (present++ == 0 || is_better || std::isnan(best)) chosen = slot;
    sum += value;
    if (const long double share = weights < data.width ? data.exact(data.at(row, weights)) : 0; share > 0) {
      weight += share;
      weighted += value * share;
    }
  }
  if (present < 2) return chosen;
  if (rule == Rule::kSum) return is_whole_[column] ? data.whole(sum) : Slot(static_cast<double>(sum));
  if (rule != Rule::kMean && rule != Rule::kMeanByTime && rule != Rule::kMeanByCount) return chosen;
  return Slot(static_cast<double>(weight > 0 ? weighted / weight : sum / static_cast<long double>(present)));
}

void Combiner::merge(Measurements& data, bool across_ranks) const {
  const Groups groups(data.rows);
  std::vector<RowKey> keys;
  std::vector<Slot> slots;
  keys.reserve(groups.members.size());
  slots.reserve(groups.members.size() * data.width);
  for (const std::span<const std::uint32_t> rows : groups.members) {
    keys.push_back(data.rows[rows.front()]);
    const Slot* first = &data.at(rows.front(), 0);
    if (rows.size() == 1) slots.insert(slots.end(), first, first + data.width);
    for (std::size_t column = 0; rows.size() > 1 && column < data.width; ++column)
      slots.push_back(combined(data, rows, column,
                               across_ranks ? rules_[column].across_ranks : rules_[column].within_rank));
  }
  data.rows = std::move(keys);
  data.slots = std::move(slots);
}

void Combiner::copy_as_seconds(Measurements& data, std::size_t from, std::size_t to) const {
  std::optional<double> unit = rules_[from].time->seconds_per_unit;
  // Early Calipers did not name the unit. Their clock counted whole microseconds, which an option made
  // seconds. A mean has a fraction in either, so it is no evidence.
  bool is_microseconds = false;
  for (std::size_t column = 0; !unit && column < rules_.size(); ++column) {
    if (!rules_[column].time || rules_[column].time->seconds_per_unit ||
        rules_[column].across_ranks == Rule::kMean)
      continue;
    is_microseconds = true;
    for (std::size_t row = 0; row < data.rows.size(); ++row) {
      const double value = data.number(data.at(row, column));
      if (std::isfinite(value) && value != std::trunc(value)) unit = 1;
    }
  }
  // Dividing by the exact power of ten rounds only once.
  const double per_second = std::round(1 / unit.value_or(is_microseconds ? 1e-6 : 1));
  for (std::size_t row = 0; row < data.rows.size(); ++row) {
    if (!data.at(row, from).is_missing())
      data.at(row, to) = Slot(data.number(data.at(row, from)) / per_second);
  }
}

// A rank with a sample below a region has entered it, even with none in the region itself.
void Combiner::add_rows_above(Measurements& data) const {
  std::unordered_set<std::uint64_t> seen;
  std::unordered_set<NodeId> has_record;
  for (const RowKey& key : data.rows) {
    seen.insert(packed(key));
    has_record.insert(key.region);
  }
  for (std::size_t row = 0, records = data.rows.size(); row < records; ++row) {
    for (RowKey key = data.rows[row]; (key.region = ensemble_.tree[key.region].parent) != RegionTree::kTop &&
                                      seen.insert(packed(key)).second;) {
      if (!has_record.contains(key.region)) continue;
      data.rows.push_back(key);
      data.slots.resize(data.slots.size() + data.width - 3);
      data.slots.insert(data.slots.end(), {Slot(0), Slot(0), Slot(1)});
    }
  }
}

void Combiner::add_seconds(Measurements& data) const {
  const std::size_t inclusive = data.width - 3;
  const std::size_t exclusive = data.width - 2;
  const std::size_t entered = data.width - 1;
  const auto& source = inclusive_ ? inclusive_ : exclusive_ ? exclusive_ : either_;
  if (!source) return;
  copy_as_seconds(data, source->column, inclusive);
  copy_as_seconds(data, exclusive_ ? exclusive_->column : source->column, exclusive);
  for (std::size_t row = 0; row < data.rows.size(); ++row) {
    const double mean = data.number(data.at(row, source->column));
    const double ranks = source->total ? std::round(data.number(data.at(row, *source->total)) / mean) : NAN;
    // The mean may have only six decimals.
    if (mean > 2e-6 * ranks) data.at(row, entered) = Slot(ranks);
    if (data.rows[row].rank != kAnyRank) data.at(row, entered) = Slot(1);
  }
  if (inclusive_ && exclusive_) return;
  if (exclusive_) add_rows_above(data);

  // A mean is over the ranks that entered the region, so a child's counts only for its share of the parent's.
  const auto part = [&](std::size_t child, std::size_t parent) {
    const double share = data.at(child, entered).number() / data.at(parent, entered).number();
    return data.at(child, inclusive).number() * (share > 0 && share < 1 ? share : 1);
  };
  auto pairs = children_and_parents(data.rows, ensemble_.tree);
  bool is_inclusive = !exclusive_;
  if (!inclusive_ && !exclusive_) {
    // The name does not tell, but an inclusive time is never less than a child's.
    is_inclusive = std::none_of(pairs.begin(), pairs.end(), [&](auto pair) {
      return part(pair.first, pair.second) > 1.001 * data.at(pair.second, inclusive).number();
    });
  }
  for (const auto& [child, parent] : pairs) {
    if (data.at(child, inclusive).is_missing()) continue;
    Slot& slot = data.at(parent, is_inclusive ? exclusive : inclusive);
    if (!is_inclusive) slot = Slot((slot.is_missing() ? 0 : slot.number()) + part(child, parent));
    if (is_inclusive && !slot.is_missing()) slot = Slot(std::max(slot.number() - part(child, parent), 0.0));
  }
}

void Combiner::add_run(std::string path, std::vector<const Setting*> settings, Measurements records) const {
  limits::require_count(settings.size(), limits::kNames, "metadata keys");
  Rank last_rank = kAnyRank;
  for (const RowKey& row : records.rows) last_rank = std::max(last_rank, row.rank);
  if (grain_ != Grain::kRecord) {
    merge(records, false);
    add_seconds(records);
  }
  if (grain_ == Grain::kRegion && last_rank != kAnyRank) {
    for (RowKey& row : records.rows) row.rank = kAnyRank;
    merge(records, true);
  }
  RegionRun run{std::move(path), std::move(settings), layout_, std::move(records), true, false, true};
  Value ranks;
  for (const char* name : {"jobsize", "mpi.world.size"}) {
    const auto key = ensemble_.keys.find(name);
    const Value* value = key ? run.setting(*key) : nullptr;
    if (value != nullptr && std::holds_alternative<std::int64_t>(*value)) ranks = *value;
  }
  if (ranks == Value() && last_rank != kAnyRank) ranks = std::int64_t{last_rank} + 1;
  if (ranks != Value())
    run.settings.insert(run.settings.begin(), ensemble_.add_setting(metadata::kRanks, ranks));
  ensemble_.runs.push_back(std::move(run));
}

}  // namespace perfloom::caliper

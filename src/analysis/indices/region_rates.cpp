#include "analysis/indices/rates.hpp"
#include "model/text.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

bool holds(const std::string& text, std::string_view part) {
  return lower_case(text).find(part) != std::string::npos;
}

struct Derived {
  enum class Kind : std::uint8_t {
    kAsItIs,
    kCount,          // over the time that it was counted in
    kPerRepetition,  // RAJAPerf's, which mean something only for a kernel
    kExcess,         // a longest time over the mean one
  };
  std::string name;
  Kind kind;
  MetricColumn column;
  bool is_inclusive = false;
};

std::optional<Derived> derive(const Metric& metric, MetricColumn column) {
  using Kind = Derived::Kind;
  const std::string& title = metric.title;
  const bool is_inclusive =
      holds(metric.name, "inclusive") || holds(metric.name, "iscale") || holds(title, "(inc)");
  const auto as = [&](std::string name, Kind kind) {
    return Derived{std::move(name), kind, std::move(column), is_inclusive};
  };
  if (title.ends_with("/Rep")) return as(title.substr(0, title.size() - 3) + "s", Kind::kPerRepetition);
  if (metric.role == ColumnRole::kTime) {
    if (title == "max_seconds" || title == "Max time/rank") return as("imbalance", Kind::kExcess);
    if (title == "mpi_seconds") return as("mpi_share", Kind::kCount);
    const bool is_device = holds(metric.name, "activity.duration") || holds(metric.name, "gpu");
    return is_device ? std::optional(as(title + "/s", Kind::kCount)) : std::nullopt;
  }
  // Settings and bookkeeping.
  if (!is_metric(metric.role) || is_personal(title) || title.starts_with("Feature") || title == "Reps" ||
      title == "ProblemSize" || title == "BlockSize" || title == "Node order" ||
      holds(metric.name, "aggregate.slot"))
    return std::nullopt;
  return metric.role == ColumnRole::kCount ? as(title + "/s", Kind::kCount) : as(title, Kind::kAsItIs);
}

class RegionRates {
 public:
  explicit RegionRates(const RegionEnsemble& ensemble)
      : ensemble_(ensemble),
        is_parent_(ensemble.parents()),
        inclusive_(ensemble.column(kInclusiveSeconds)),
        exclusive_(ensemble.column(kExclusiveSeconds)),
        repetitions_(ensemble.column("Reps")) {}

  // Each set of rows gives one, in which they count by their time.
  [[nodiscard]] RateColumns over(const std::vector<std::span<const Table::Row>>& sets) const {
    RateColumns rates;
    for (const auto& set : sets) rates.rows.push_back(set.front());
    std::map<std::vector<double>*, std::vector<Derived>> sources;  // runs of two kinds may fill one column
    for (const MetricId id : ensemble_.used_metrics()) {
      if (auto derived = derive(ensemble_.metrics()[id], ensemble_.column(id)))
        sources[&rates.column(derived->name)].push_back(std::move(*derived));
    }
    parallel_for(sources.size(), [&](std::size_t index) {
      const auto& [column, all] = *std::next(sources.begin(), static_cast<std::ptrdiff_t>(index));
      for (const Derived& derived : all) {
        const std::vector<bool> is_in_run = runs_with(derived.column);
        for (std::size_t row = 0; row < sets.size(); ++row) {
          if (is_in_run[sets[row].front().run]) (*column)[row] = mean_over(derived, sets[row]);
        }
      }
    });
    return rates;
  }

  [[nodiscard]] double seconds(Table::Row row, bool is_inclusive) const {
    return (is_inclusive ? inclusive_ : exclusive_)(ensemble_.runs[row.run], row.index);
  }

  [[nodiscard]] NodeId region(Table::Row row) const {
    return ensemble_.runs[row.run].data.rows[row.index].region;
  }

 private:
  [[nodiscard]] std::vector<bool> runs_with(const MetricColumn& column) const {
    std::vector<bool> has;
    for (const RegionRun& run : ensemble_.runs) {
      std::size_t row = 0;
      while (row < run.data.rows.size() && column.slot(run, row).is_missing()) ++row;
      has.push_back(row < run.data.rows.size());
    }
    return has;
  }

  [[nodiscard]] double value(const Derived& derived, Table::Row row, bool is_inclusive) const {
    const RegionRun& run = ensemble_.runs[row.run];
    const double raw = derived.column(run, row.index);
    switch (derived.kind) {
      case Derived::Kind::kExcess: return raw / seconds(row, true) - 1;
      case Derived::Kind::kPerRepetition:
        return is_parent_[region(row)] ? NAN : raw * repetitions_(run, row.index) / seconds(row, true);
      // Caliper writes no count where nothing happened.
      case Derived::Kind::kCount:
        return (run.is_caliper && derived.column.slot(run, row.index).is_missing() ? 0 : raw) /
               seconds(row, is_inclusive);
      default: return raw;
    }
  }

  [[nodiscard]] double mean_over(const Derived& derived, std::span<const Table::Row> set) const {
    const bool is_inclusive = derived.kind == Derived::Kind::kCount &&
                              (derived.is_inclusive || !ensemble_.runs[set.front().run].is_caliper);
    std::set<NodeId> present;
    for (std::size_t at = 0; is_inclusive && set.size() > 1 && at < set.size(); ++at)
      present.insert(region(set[at]));
    double sum = 0;
    double weights = 0;
    for (const Table::Row row : set) {
      const double own = value(derived, row, is_inclusive);
      const double weight = set.size() > 1 ? seconds(row, is_inclusive) : 1;
      if (!std::isfinite(own * weight) || present.contains(ensemble_.tree[region(row)].parent)) continue;
      sum += own * weight;
      weights += weight;
    }
    return sum / weights;
  }

  const RegionEnsemble& ensemble_;
  std::vector<bool> is_parent_;
  MetricColumn inclusive_;
  MetricColumn exclusive_;
  MetricColumn repetitions_;
};

double or_zero(double value) { return std::isnan(value) ? 0 : value; }

}  // namespace

RateColumns region_rates(const RegionEnsemble& ensemble, const Table& regions) {
  const RegionRates source(ensemble);
  std::vector<std::span<const Table::Row>> sets;
  for (const Table::Row& row : regions.rows()) sets.emplace_back(&row, 1);
  RateColumns rates = source.over(sets);
  std::map<std::pair<std::uint32_t, Rank>, double> totals;
  const auto total_of = [&](Table::Row row) -> double& {
    return totals[{row.run, ensemble.runs[row.run].data.rows[row.index].rank}];
  };
  for (const Table::Row row : rates.rows) total_of(row) += or_zero(source.seconds(row, false));
  std::vector<double>& shares = rates.column("time_share");
  for (std::size_t at = 0; at < shares.size(); ++at)
    shares[at] = source.seconds(rates.rows[at], false) / total_of(rates.rows[at]);
  return rates;
}

RateColumns folded_region_rates(const RegionEnsemble& ensemble, const Table& regions) {
  const RegionRates source(ensemble);
  std::map<std::pair<std::uint32_t, Rank>, std::vector<Table::Row>> groups;
  for (const Table::Row row : regions.rows())
    groups[{row.run, ensemble.runs[row.run].data.rows[row.index].rank}].push_back(row);
  std::vector<std::span<const Table::Row>> sets;
  sets.reserve(groups.size());
  for (const auto& group : groups) sets.emplace_back(group.second);
  RateColumns rates = source.over(sets);
  std::vector<std::vector<double>*> shares(ensemble.tree.size());
  for (std::size_t at = 0; at < sets.size(); ++at) {
    double total = 0;
    for (const Table::Row row : sets[at]) total += or_zero(source.seconds(row, false));
    for (const Table::Row row : sets[at]) {
      std::vector<double>*& column = shares[source.region(row)];
      if (column == nullptr) {
        // Regions of one name, such as an MPI call, add up.
        column = &rates.column(ensemble.tree[source.region(row)].name + " share");
        std::transform(column->begin(), column->end(), column->begin(), or_zero);
      }
      (*column)[at] += or_zero(source.seconds(row, false)) / total;
    }
  }
  return rates;
}

}  // namespace perfloom

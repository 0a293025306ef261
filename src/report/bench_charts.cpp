#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/bench_report.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

constexpr std::size_t kMostCurves = 16;
constexpr std::size_t kMostBars = 48;
constexpr std::size_t kMostMatrixSide = 2048;

// "mpi/latency" of "mpi/latency/host"; other tools' names have no group.
std::string pattern_of(const std::string& name) {
  const bool has_group = !name.empty() && std::islower(static_cast<unsigned char>(name.front())) != 0;
  const std::size_t slash = name.find('/');
  return name.substr(0, has_group && slash != std::string::npos ? name.find('/', slash + 1) : slash);
}

std::string series_name(const BenchContext& context, const Curve& curve) {
  const std::string rest =
      curve.name().substr(std::min(pattern_of(curve.name()).size() + 1, curve.name().size()));
  const std::string run = context.label(*curve.run);
  if (rest.empty()) return run.empty() ? curve.name() : run;
  return run.empty() ? rest : rest + " · " + run;
}

struct Group {
  std::string name;
  std::vector<const Curve*> curves;
};

// `key` is empty for curves to leave out. A group that is full goes on in another.
std::vector<Group> grouped(const BenchContext& context, std::size_t most, const auto& key) {
  std::vector<Group> groups;
  std::map<std::string, std::pair<std::size_t, int>> open;
  for (const Curve& curve : context.curves) {
    const std::string name = key(curve);
    if (name.empty()) continue;
    auto& [index, parts] = open[name];
    if (parts == 0 || groups[index].curves.size() == most) {
      index = groups.size();
      groups.push_back({++parts == 1 ? name : fmt::format("{} ({})", name, parts), {}});
    }
    groups[index].curves.push_back(&curve);
  }
  return groups;
}

double value_in(const BenchResult& point, Unit unit) {
  return (unit == Unit::kRate ? point.bytes_per_second : point.seconds).value_or(NAN);
}

Chart::Series curve_series(std::string name, const Curve& curve, Unit unit) {
  Chart::Series series{std::move(name), {}};
  for (const BenchResult* point : curve.points) {
    const double value = value_in(*point, unit);
    const double shorter = point->low_seconds.value_or(NAN) / point->seconds.value_or(NAN);
    const double longer = point->high_seconds.value_or(NAN) / point->seconds.value_or(NAN);
    series.sizes.push_back(static_cast<double>(point->bytes.value_or(0)));
    series.values.push_back(value);
    series.low.push_back(unit == Unit::kRate ? value / longer : value * shorter);
    series.high.push_back(unit == Unit::kRate ? value / shorter : value * longer);
  }
  return series;
}

const char* title_of(Unit unit) { return unit == Unit::kRate ? "Bandwidth" : "Time"; }

Chart bars_of(const BenchContext& context, const Group& group) {
  const auto all_have = [&](const auto& test) {
    return std::all_of(group.curves.begin(), group.curves.end(),
                       [&](const Curve* curve) { return test(*curve->points.front()); });
  };
  const bool is_halo =
      all_have([](const BenchResult& point) { return point.extra("transfer_seconds").has_value(); });
  const Unit unit =
      !is_halo && all_have([](const BenchResult& point) { return point.bytes_per_second.has_value(); })
          ? Unit::kRate
          : Unit::kSeconds;
  Chart chart{Chart::Kind::kBars, group.name, "", title_of(unit), unit};
  for (const Curve* curve : group.curves) chart.labels.push_back(series_name(context, *curve));
  for (const std::string& part :
       is_halo ? std::vector<std::string>{"pack", "transfer", "unpack"} : std::vector<std::string>{""}) {
    Chart::Series& series = chart.series.emplace_back(Chart::Series{part, {}});
    for (const Curve* curve : group.curves) {
      const BenchResult& point = *curve->points.front();
      const auto seconds = [&](const std::string& name) {
        return point.extra(name + "_seconds").value_or(0);
      };
      // Medians of parts do not quite add up to the median of the whole.
      const double share =
          is_halo ? seconds(part) / (seconds("pack") + seconds("transfer") + seconds("unpack")) : 1;
      series.values.push_back(share * value_in(point, unit));
    }
  }
  return chart;
}

// Bandwidth at the largest size that all cells have, and for latencies the time. Empty if it is too large
// to draw.
std::optional<Chart> matrix_of(const Group& group) {
  const bool is_latency = group.curves.front()->fastest() == nullptr || group.name.starts_with("mpi/latency");
  const Unit unit = is_latency ? Unit::kSeconds : Unit::kRate;
  std::optional<std::int64_t> size = group.curves.front()->points.back()->bytes;
  for (const Curve* curve : group.curves) size = std::min(size, curve->points.back()->bytes);
  if (group.name.starts_with("mpi/latency")) size = group.curves.front()->points.front()->bytes;

  Chart chart{Chart::Kind::kHeatMap, group.name, "To", title_of(unit), unit};
  chart.y_title = "From";
  if (size) chart.x_title += fmt::format(" (at {})", format_value(*size, Unit::kBytes));
  Dictionary senders;
  Dictionary receivers;
  for (const Curve* curve : group.curves) senders.intern(curve->points.front()->from);
  const auto is_row = [&](const Curve* curve) { return senders.find(curve->points.front()->to).has_value(); };
  const bool is_square = std::all_of(group.curves.begin(), group.curves.end(), is_row);
  for (const Curve* curve : group.curves)
    receivers.intern(is_square ? curve->points.front()->from : curve->points.front()->to);
  if (std::max(senders.size(), receivers.size()) > kMostMatrixSide) return std::nullopt;
  for (Dictionary::Id id = 0; id < senders.size(); ++id) chart.y_labels.push_back(senders[id]);
  for (Dictionary::Id id = 0; id < receivers.size(); ++id) chart.labels.push_back(receivers[id]);
  chart.series.assign(senders.size(), {"", std::vector<double>(receivers.size(), NAN)});
  for (const Curve* curve : group.curves) {
    const BenchResult& ends = *curve->points.front();
    for (const BenchResult* point : curve->points) {
      if (point->bytes == size && point->from == ends.from && point->to == ends.to)
        chart.series[senders.intern(ends.from)].values[receivers.intern(ends.to)] = value_in(*point, unit);
    }
  }
  return chart;
}

Section with_figure(Section section, Figure figure) {
  if (!figure.empty()) section.figures.push_back(std::move(figure));
  return section;
}

// Seconds by phase, without their parts.
using Phases = std::map<std::string, double>;

Phases phases_of(const Run& run, bool as_recorded) {
  Phases phases;
  for (const BenchResult& row : run.bench.rows) {
    const std::optional<double> seconds = as_recorded ? row.extra("recorded_seconds") : row.seconds;
    if (seconds && is_replay(row.name) && pattern_of(row.name) == row.name) phases[row.name] = *seconds;
  }
  return phases;
}

}  // namespace

Figure replay_figure(const BenchContext& context) {
  constexpr std::size_t kMostPhases = 6;
  const std::string total(kReplayTotal);
  Chart chart{Chart::Kind::kBars, "Replay", "", "Time", Unit::kSeconds};
  std::vector<Phases> bars;
  Phases longest;
  for (const Run* run : context.runs) {
    for (const bool as_recorded : {true, false}) {
      Phases phases = phases_of(*run, as_recorded);
      const bool is_drawn = as_recorded && std::find(bars.begin(), bars.end(), phases) != bars.end();
      if (!phases.contains(total) || is_drawn) continue;
      for (const auto& [name, seconds] : phases) longest[name] = std::max(longest[name], seconds);
      const std::string label = context.label(*run);
      chart.labels.push_back((as_recorded ? "Recorded" : "Replayed") + (label.empty() ? "" : " · " + label));
      bars.push_back(std::move(phases));
    }
  }
  if (bars.empty() || bars.size() > kMostBars) return {};
  longest.erase(total);
  std::vector<std::pair<std::string, double>> shown(longest.begin(), longest.end());
  std::sort(shown.begin(), shown.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  shown.resize(std::min(shown.size(), kMostPhases));
  for (const auto& phase : shown) {
    Chart::Series& series =
        chart.series.emplace_back(Chart::Series{phase.first.substr(total.find('/') + 1), {}});
    for (Phases& bar : bars) bar[total] -= series.values.emplace_back(bar[phase.first]);
  }
  Chart::Series rest{"other", {}};
  for (Phases& bar : bars) rest.values.push_back(bar[total] > 1e-9 ? bar[total] : 0);
  if (*std::max_element(rest.values.begin(), rest.values.end()) > 0) chart.series.push_back(std::move(rest));
  return {chart};
}

Section curves_section(const BenchContext& context, Unit unit) {
  Figure figure;
  const auto key = [&](const Curve& curve) {
    return curve.points.size() > 1 && (unit != Unit::kRate || curve.fastest() != nullptr)
               ? pattern_of(curve.name())
               : "";
  };
  for (const Group& group : grouped(context, kMostCurves, key)) {
    Chart& chart = figure.emplace_back(Chart{Chart::Kind::kCurves, group.name, "Size", title_of(unit), unit});
    for (const Curve* curve : group.curves)
      chart.series.push_back(curve_series(series_name(context, *curve), *curve, unit));
  }
  const auto suits = [&](const Chart& chart) {
    return chart.tab.ends_with("latency") != (unit == Unit::kRate);
  };
  std::stable_partition(figure.begin(), figure.end(), suits);
  if (unit == Unit::kRate)
    return with_figure({"bandwidth", "Bandwidth by size", "1 GB/s is 10⁹ bytes a second."},
                       std::move(figure));
  return with_figure(
      {"time", "Time by size",
       "The median time of one operation. Bars show its 95% interval, where the results have one."},
      std::move(figure));
}

Section single_sizes_section(const BenchContext& context) {
  Figure figure;
  const auto key = [](const Curve& curve) {
    const bool is_variant = curve.points.size() == 1 && curve.points.front()->family.empty();
    return is_variant && !is_replay(curve.name()) ? pattern_of(curve.name()) : "";
  };
  for (const Group& group : grouped(context, kMostBars, key)) {
    if (group.curves.size() > 1) figure.push_back(bars_of(context, group));
  }
  return with_figure({"variants", "Variants", "Cases that were measured at one size."}, std::move(figure));
}

Section matrices_section(const BenchContext& context) {
  Figure figure;
  const auto key = [&](const Curve& curve) {
    const std::string& family = curve.points.front()->family;
    return family.empty() || context.runs.size() == 1 ? family : family + " · " + context.label(*curve.run);
  };
  Section section{"matrices", "Matrices",
                  "From each node, NUMA node or GPU to each. An odd row or column is a weak link."};
  for (const Group& group : grouped(context, SIZE_MAX, key)) {
    if (group.curves.size() < 2) continue;
    if (std::optional<Chart> chart = matrix_of(group)) {
      figure.push_back(std::move(*chart));
    } else {
      section.facts.push_back(
          {group.name, fmt::format("Not drawn: it has over {} rows or columns", kMostMatrixSide)});
    }
  }
  return with_figure(std::move(section), std::move(figure));
}

}  // namespace perfloom

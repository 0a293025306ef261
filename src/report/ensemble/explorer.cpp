// The data from which web/explorer.js draws any region.
#include <fmt/format.h>

#include "numerics/parallel.hpp"
#include "report/ensemble/sections.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

// Shorter numbers make a smaller page.
double rounded(double value, int digits) {
  if (value == 0) return 0;
  const int decimals = digits - 1 - static_cast<int>(std::floor(std::log10(std::abs(value))));
  const double scale = std::pow(10.0, std::abs(decimals));
  return decimals > 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
}

Data axis_data(const Parameter* axis) {
  if (axis == nullptr) return {};
  Data::Numbers values;
  for (std::uint32_t level = 0; level < axis->values.size(); ++level) values.push_back(axis->number(level));
  return Data::Object{{"name", axis->name}, {"values", std::move(values)}};
}

// The first configuration of each variant, and then their number.
using Starts = std::vector<std::uint32_t>;

// For each variant that has the region, a value for each of its configurations.
Data curves_data(const Study& study, const Starts& starts, const Rates& rates, const Study::Region& region) {
  std::map<std::uint32_t, std::map<std::string, Data::Numbers>> curves;
  const auto add = [&](const char* key, const std::vector<Study::Summary>& summaries,
                       double Study::Summary::*figure, double unit, int digits) {
    Data::Numbers* values = nullptr;
    std::uint32_t current = UINT32_MAX;
    for (const Study::Summary& summary : summaries) {
      const std::uint32_t variant = study.configurations[summary.configuration].variant;
      if (variant != current)
        (values = &curves[current = variant][key])->resize(starts[variant + 1] - starts[variant], NAN);
      (*values)[summary.configuration - starts[variant]] = rounded(summary.*figure / unit, digits);
    }
  };
  add("values", region.summaries, &Study::Summary::median, 1, 4);
  if (study.has_repeats()) {
    add("low", region.summaries, &Study::Summary::low, 1, 4);
    add("high", region.summaries, &Study::Summary::high, 1, 4);
  }
  add("bytes", rates.bytes(region), &Study::Summary::median, 1e9, 3);
  add("flops", rates.flops(region), &Study::Summary::median, 1e9, 3);
  if (study.x == nullptr) {
    for (const Study::Sample& sample : region.samples)
      curves[study.configurations[sample.configuration].variant]["runs"].push_back(
          study.column(*study.runs[sample.run], sample.row));
  }
  Data::List list;
  for (auto& [variant, arrays] : curves) {
    if (!arrays.contains("values")) continue;
    Data::Object curve{{"variant", variant}};
    for (auto& [key, values] : arrays) curve.emplace_back(key, std::move(values));
    list.emplace_back(std::move(curve));
  }
  return list;
}

std::string group_of(const Study& study, const Study::Region& region, const RegionClasses& classes) {
  const RegionTree& tree = study.ensemble.tree;
  if (!region.is_leaf) return "Regions with children";
  if (classes.empty()) return tree[region.id].depth > 1 ? tree[tree[region.id].parent].name : "Regions";
  auto found = classes.find(tree.path(region.id));
  if (found == classes.end()) found = classes.find(tree[region.id].name);
  return found != classes.end() ? name_of(found->second) : "No class";
}

}  // namespace

void add_explorer(const Study& study, const Rates& rates, const RegionClasses& classes, Document& document) {
  constexpr std::size_t kMostValues = 1'000'000;
  Starts starts;
  std::vector<std::array<Data::Numbers, 2>> places(study.variants.size());
  for (std::uint32_t index = 0; index < study.configurations.size(); ++index) {
    const Study::Configuration& at = study.configurations[index];
    if (at.variant == starts.size()) starts.push_back(index);
    places[at.variant][0].push_back(at.x);
    places[at.variant][1].push_back(at.y);
  }
  starts.push_back(static_cast<std::uint32_t>(study.configurations.size()));
  Data::List variants;
  for (std::size_t at = 0; at < places.size(); ++at)
    variants.emplace_back(Data::Object{
        {"name", study.variants[at]}, {"x", std::move(places[at][0])}, {"y", std::move(places[at][1])}});

  std::vector<const Study::Region*> regions = by_total(study, false);
  const std::size_t all = regions.size();
  std::size_t kept = 0;
  for (std::size_t values = 0; kept < std::min(all, DataTable::kMaxRows) && values < kMostValues; ++kept) {
    std::uint32_t last = UINT32_MAX;
    for (const Study::Summary& summary : regions[kept]->summaries) {
      const std::uint32_t variant = study.configurations[summary.configuration].variant;
      if (variant != last) values += starts[variant + 1] - starts[variant];
      last = variant;
    }
  }
  regions.resize(kept);
  if (regions.empty()) return;
  Data::List entries(kept);
  parallel_for(kept, [&](std::size_t index) {
    const Study::Region& region = *regions[index];
    Data::Object entry{{"name", study.label(region)},
                       {"path", study.ensemble.tree.path(region.id)},
                       {"group", group_of(study, region, classes)},
                       {"isLeaf", region.is_leaf},
                       {"best", region.contest ? Data(region.contest->best) : Data()}};
    entry.emplace_back("curves", curves_data(study, starts, rates, region));
    entries[index] = std::move(entry);
  });
  Data::Object data{{"metric", study.metric.title},
                    {"suffix", unit_of(study.metric) == Unit::kSeconds ? " s" : ""},
                    {"scales", study.x_counts_processors && study.metric.role == ColumnRole::kTime},
                    {"yIsSize", study.y_is_size},
                    {"sizeIsPerRank", size_is_per_rank(study)},
                    {"x", axis_data(study.x)},
                    {"y", axis_data(study.y)},
                    {"variantTitle", study.variant_title}};
  data.emplace_back("variants", std::move(variants));
  data.emplace_back("regions", std::move(entries));
  Section& section = document.sections.emplace_back(Section{
      "explorer", "Regions",
      fmt::format(
          "Grouped by {}, the costliest first.{}{}", classes.empty() ? "parent" : "bottleneck",
          study.has_repeats() ? " A point is the median of its repeats, and its bar their range." : "",
          kept < all ? fmt::format(" These are the {} costliest of {}.", kept, all) : "")});
  section.widgets.emplace_back(Widget{"explorer", std::move(data)});
}

}  // namespace perfloom

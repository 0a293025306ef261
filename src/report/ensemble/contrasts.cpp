// How runs at one point differ: between variants, and between repeats.
#include <fmt/format.h>

#include "numerics/statistics.hpp"
#include "report/ensemble/sections.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

// Each repeat's distance from their mean, pooled over the configurations.
double relative_deviation(const Study& study, const Study::Region& region) {
  double squares = 0;
  double freedom = 0;
  for (auto first = region.samples.begin(), last = first; first != region.samples.end(); first = last) {
    last = std::find_if(first, region.samples.end(), [&](const Study::Sample& sample) {
      return sample.configuration != first->configuration;
    });
    const std::vector<double> values = study.values({first, last}, study.column);
    const double variation = standard_deviation(values) / mean(values);
    if (!std::isfinite(variation)) continue;
    squares += variation * variation * static_cast<double>(values.size() - 1);
    freedom += static_cast<double>(values.size() - 1);
  }
  return std::sqrt(squares / freedom);
}

}  // namespace

void add_variants(const Study& study, Document& document) {
  constexpr double kClearMargin = 0.05;
  std::vector<std::pair<const Study::Region*, const Contest*>> contests;
  for (const Study::Region* region : by_total(study, true)) {
    if (region->contest && !region->contest->rivals.empty()) contests.emplace_back(region, &*region->contest);
  }
  if (contests.empty()) return;
  std::vector<std::int64_t> wins(study.variants.size());
  std::int64_t clear = 0;
  for (const auto& [region, contest] : contests) {
    ++wins[contest->best];
    clear += contest->rivals.front().margin > kClearMargin ? 1 : 0;
  }
  DataTable table{"variants",
                  {{"region", "Region", Unit::kCode},
                   {"best", "Fastest", Unit::kText},
                   {"second", "Next", Unit::kText},
                   {"margin", "Takes longer", Unit::kChange},
                   {"points", "Over points", Unit::kCount, false},
                   {"slowest", "Slowest", Unit::kText, false},
                   {"slowest_margin", "Takes longer", Unit::kChange, false}}};
  if (study.has_repeats()) table.columns.push_back({"spread", "Spread of repeats", Unit::kShare});
  table.summary_rows = kSummaryRows;
  table.fill(contests.size(), [&](std::size_t index) {
    const auto [region, contest] = contests[index];
    const Rival& second = contest->rivals.front();
    const Rival& last = contest->rivals.back();
    std::vector<Value> cells{study.label(*region),
                             study.variants[contest->best],
                             study.variants[second.variant],
                             finite(second.margin),
                             static_cast<std::int64_t>(second.shared_points),
                             study.variants[last.variant],
                             finite(last.margin)};
    if (study.has_repeats()) cells.push_back(finite(relative_deviation(study, *region)));
    return cells;
  });
  const auto winner = std::max_element(wins.begin(), wins.end());
  document.answer.push_back(fmt::format(
      "'{}' is the fastest in {} of the {} that have a choice. In {}, the fastest leads by over 5%.",
      study.variants[static_cast<std::size_t>(winner - wins.begin())], *winner,
      counted(std::ssize(contests), "region"), clear));
  document.sections.push_back(
      {"variants",
       "Fastest variant",
       fmt::format(
           "By {}. Times are summed over the points that two variants share, so the longest runs count most.",
           study.variant_title),
       {},
       {},
       {std::move(table)}});
}

void add_spread(const Study& study, Document& document) {
  if (!study.has_repeats()) return;
  struct Row {
    const Study::Region* region;
    double deviation;
    const Study::Summary* widest;
  };
  const auto width = [](const Study::Summary& summary) {
    return summary.median != 0 ? (summary.high - summary.low) / std::abs(summary.median) : 0;
  };
  std::vector<Row> rows;
  std::vector<double> deviations;
  for (const Study::Region* region : by_total(study, true)) {
    const double deviation = relative_deviation(study, *region);
    if (!std::isfinite(deviation)) continue;
    rows.push_back({region, deviations.emplace_back(deviation),
                    &*std::max_element(region->summaries.begin(), region->summaries.end(),
                                       [&](auto& left, auto& right) { return width(left) < width(right); })});
  }
  if (rows.empty()) return;
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Row& left, const Row& right) { return left.deviation > right.deviation; });
  const Unit unit = unit_of(study.metric);
  DataTable table{"spread",
                  {{"region", "Region", Unit::kCode},
                   {"deviation", "Standard deviation", Unit::kShare},
                   {"low", "Minimum", unit},
                   {"median", "Median", unit},
                   {"high", "Maximum", unit},
                   {"runs", "Repeats", Unit::kCount},
                   {"where", "Widest at", Unit::kText, false}}};
  table.summary_rows = kSummaryRows / 2;
  table.fill(rows.size(), [&](std::size_t index) -> std::vector<Value> {
    const auto& [region, deviation, widest] = rows[index];
    return {study.label(*region),
            deviation,
            widest->low,
            widest->median,
            widest->high,
            std::int64_t{widest->count},
            study.describe(widest->configuration)};
  });
  document.answer.push_back(fmt::format("Repeats differ by {} in the median region, and most in {} ({}).",
                                        format_number(median(deviations), Unit::kShare),
                                        study.label(*rows.front().region),
                                        format_number(rows.front().deviation, Unit::kShare)));
  document.sections.push_back({"spread",
                               "Spread over repeats",
                               "The standard deviation is a share of the mean, pooled over all combinations. "
                               "The other figures are of the combination with the widest range.",
                               {},
                               {},
                               {std::move(table)}});
}

}  // namespace perfloom

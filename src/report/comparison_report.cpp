#include "report/comparison_report.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "numerics/statistics.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

using Verdict = Change::Verdict;

constexpr std::size_t kSummaryChanges = 20;

std::string label_of(const ComparedItem& item) {
  return item.where.empty() ? item.name : fmt::format("{} ({})", item.name, item.where);
}

const char* word_for(Verdict verdict, bool is_seconds) {
  if (verdict == Verdict::kHigher) return is_seconds ? "slower" : "higher";
  if (verdict == Verdict::kLower) return is_seconds ? "faster" : "lower";
  return verdict == Verdict::kUnclear    ? "within noise"
         : verdict == Verdict::kUntested ? "untested"
                                         : "too small";
}

DataTable changes_table(const char* key, const ComparedItems& compared, const std::vector<Change>& changes) {
  const Unit unit = compared.is_seconds ? Unit::kSeconds : Unit::kDecimal;
  const auto any = [&](auto has) { return std::any_of(changes.begin(), changes.end(), has); };
  const bool has_where = any([](auto& change) { return !change.item->where.empty(); });
  const bool has_interval = any([](auto& change) { return !std::isnan(change.low); });
  const bool has_p = any([](auto& change) { return !std::isnan(change.p); });
  DataTable table{key,
                  {{"name", "Name", Unit::kCode},
                   {"where", "At", Unit::kText, has_where},
                   {"base", "Base", unit},
                   {"new", "New", unit},
                   {"change", "Change", Unit::kChange},
                   {"low", "From", Unit::kChange, has_interval},
                   {"high", "To", Unit::kChange, has_interval},
                   {"p", "p", Unit::kDecimal, has_p},
                   {"verdict", "Verdict", Unit::kText},
                   {"base_runs", "Base runs", Unit::kCount, false},
                   {"new_runs", "New runs", Unit::kCount, false},
                   {"kind", "Kind", Unit::kText, false}}};
  table.summary_rows = kSummaryChanges;
  table.fill(changes.size(), [&](std::size_t index) -> std::vector<Value> {
    const Change& change = changes[index];
    const ComparedItem& item = *change.item;
    return {item.name,
            item.where,
            change.base,
            change.next,
            change.change,
            known(change.low),
            known(change.high),
            known(change.p),
            word_for(change.verdict, compared.is_seconds),
            std::ssize(item.base.values),
            std::ssize(item.next.values),
            item.kind};
  });
  return table;
}

Widget changes_widget(const std::vector<Change>& changes) {
  constexpr std::size_t kMostBars = 80;
  Data::List bars;
  for (std::size_t at = 0; at < std::min(changes.size(), kMostBars); ++at) {
    const Change& change = changes[at];
    const int sign = change.verdict == Verdict::kHigher ? 1 : change.verdict == Verdict::kLower ? -1 : 0;
    bars.emplace_back(Data::Object{{"name", label_of(*change.item)},
                                   {"ratio", 1 + change.change},
                                   {"low", 1 + change.low},
                                   {"high", 1 + change.high},
                                   {"sign", sign}});
  }
  return {"changes", std::move(bars)};
}

void add_one_sided(const ComparedItems& compared, bool has_appeared, Document& document) {
  std::vector<const ComparedItem*> items;
  for (const ComparedItem& item : compared.items) {
    if ((has_appeared ? item.base : item.next).values.empty()) items.push_back(&item);
  }
  const char* key = has_appeared ? "appeared" : "vanished";
  document.headline.emplace_back(key, items.size());
  if (items.empty()) return;
  DataTable table{key,
                  {{"name", "Name", Unit::kCode},
                   {"where", "At", Unit::kText, !items.front()->where.empty()},
                   {"value", "Median", compared.is_seconds ? Unit::kSeconds : Unit::kDecimal}}};
  table.summary_rows = kSummaryChanges / 2;
  table.fill(items.size(), [&](std::size_t index) -> std::vector<Value> {
    return {items[index]->name, items[index]->where,
            median((has_appeared ? items[index]->next : items[index]->base).values)};
  });
  document.answer.push_back(fmt::format("{} {}.", counted(std::ssize(items), "item"), key));
  document.sections.push_back({key,
                               has_appeared ? "Appeared" : "Vanished",
                               has_appeared ? "Only the new runs have these." : "Only the base has these.",
                               {},
                               {},
                               {std::move(table)}});
}

void add_overall(const ComparedItems& compared, const std::vector<Change>& changes, Document& document) {
  std::array<std::int64_t, 5> counts{};
  std::vector<double> logarithms;
  for (const Change& change : changes) {
    ++counts.at(static_cast<std::size_t>(change.verdict));
    const double logarithm = std::log1p(change.change);
    if (!change.item->has_children && change.verdict != Verdict::kTooSmall && std::isfinite(logarithm))
      logarithms.push_back(logarithm);
  }
  std::string verdicts;
  for (std::size_t at = 0; at < counts.size(); ++at) {
    if (counts[at] > 0)
      verdicts += fmt::format("{}{} {}", verdicts.empty() ? "" : ", ",
                              format_number(static_cast<double>(counts[at]), Unit::kCount),
                              word_for(static_cast<Verdict>(at), compared.is_seconds));
  }
  document.answer.push_back(fmt::format("{}: {}.", counted(std::ssize(changes), "comparison"), verdicts));
  const double typical = std::expm1(mean(logarithms));
  if (logarithms.size() > 1)
    document.answer.push_back(fmt::format("The geometric mean of the changes in {} is {}.", compared.metric,
                                          format_number(typical, Unit::kChange)));
  if (counts[static_cast<std::size_t>(Verdict::kUntested)] > 0)
    document.warnings.emplace_back(
        "One run on each side cannot tell a change from noise. Give folders of repeats for intervals and "
        "tests.");
  document.headline.insert(document.headline.end(), {{"metric", compared.metric},
                                                     {"compared", changes.size()},
                                                     {"higher", counts[0]},
                                                     {"lower", counts[1]},
                                                     {"mean_change", typical}});
}

}  // namespace

Document comparison_report(const ComparedItems& compared, std::vector<Change> changes,
                           std::optional<double> limit) {
  // Clear changes come first. Benchmarks' times span many decades, so they go by ratio, and profiles' by
  // difference.
  const auto weight = [&](const Change& change) {
    const double size =
        compared.are_benchmarks ? std::abs(std::log1p(change.change)) : std::abs(change.next - change.base);
    return std::pair(change.verdict != Verdict::kUnclear && change.verdict != Verdict::kTooSmall, size);
  };
  std::stable_sort(changes.begin(), changes.end(),
                   [&](const Change& left, const Change& right) { return weight(left) > weight(right); });
  Document document;
  document.title = "Comparison";
  document.warnings = compared.warnings;
  if (limit) {
    std::vector<Change> regressions;
    std::copy_if(changes.begin(), changes.end(), std::back_inserter(regressions),
                 [&](const Change& change) { return change.exceeds(*limit); });
    document.headline.emplace_back("regressions", regressions.size());
    const auto noisy = std::count_if(changes.begin(), changes.end(), [&](auto& change) {
      return change.verdict == Verdict::kUnclear && change.change > *limit;
    });
    if (regressions.empty()) {
      document.answer.push_back(fmt::format(
          "No regression above {:g}%.{}", 100 * *limit,
          noisy > 0
              ? fmt::format(" {} above it could be noise; more repeats would tell.", counted(noisy, "change"))
              : ""));
    } else {
      document.answer.push_back(fmt::format("{} above {:g}%, first of all {}: {}.",
                                            counted(std::ssize(regressions), "regression"), 100 * *limit,
                                            label_of(*regressions.front().item),
                                            format_number(regressions.front().change, Unit::kChange)));
      document.sections.push_back(
          {"regressions", "Regressions", "", {}, {}, {changes_table("regressions", compared, regressions)}});
    }
  }
  add_overall(compared, changes, document);
  document.sections.push_back({"changes",
                               "Changes",
                               "Base and New are medians. A change is the median ratio of all pairs of runs, "
                               "with its 95% interval. p is corrected for the number of comparisons.",
                               {},
                               {},
                               {changes_table("changes", compared, changes)},
                               {changes_widget(changes)}});
  add_one_sided(compared, true, document);
  add_one_sided(compared, false, document);
  return document;
}

}  // namespace perfloom

#include "commands/compare.hpp"

#include <fmt/ranges.h>

#include "analysis/indices/metric_table.hpp"
#include "model/error.hpp"
#include "report/comparison_report.hpp"

namespace perfloom {

ComparisonResult make_comparison(Source& base, Source& next, const CompareRequest& request,
                                 const Warn& warn) {
  if (request.limit_percent && !(*request.limit_percent >= 0))
    throw Error("--fail-above takes a percentage of 0 or more");
  std::vector<std::shared_ptr<const Ensemble>> sides;
  std::vector<std::string> failures;
  for (Source* side : {&base, &next}) {
    try {
      sides.push_back(side->runs(warn));
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    }
  }
  if (!failures.empty()) throw Error("{}", fmt::join(failures, "\n"));
  const ComparedItems compared = match_items(*sides[0], *sides[1], request.study);
  std::vector<Change> changes = find_changes(compared);
  const auto limit = request.limit_percent ? std::optional(*request.limit_percent / 100) : std::nullopt;
  const bool has_regression = limit && std::any_of(changes.begin(), changes.end(), [&](const Change& change) {
                                return change.exceeds(*limit);
                              });
  Document document = comparison_report(compared, std::move(changes), limit);
  document.subtitle = fmt::format("{} → {}", listed(base.names(), 3), listed(next.names(), 3));
  return {std::move(document), has_regression};
}

}  // namespace perfloom

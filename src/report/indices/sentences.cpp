#include "report/indices/sentences.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "report/units.hpp"

namespace perfloom {
namespace {

constexpr std::size_t kFewRows = 10;
constexpr double kCloseDistance = 0.5;
constexpr double kLooseDistance = 1;
constexpr std::size_t kMostSentences = 3;  // on one subject

std::string capitalised(std::string text) {
  text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text;
}

std::string whole_percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string short_number(double number, int digits) {
  for (const auto& [size, prefix] : {std::pair(1e12, 'T'), {1e9, 'G'}, {1e6, 'M'}, {1e3, 'k'}}) {
    if (std::abs(number) >= 0.9995 * size && std::abs(number) < 1e15)
      return fmt::format("{:.{}g}{}", number / size, digits, prefix);
  }
  return fmt::format("{:.{}g}", number, digits);
}

std::string numbers_told(const std::string& name, double own, double others) {
  // Enough to show the difference.
  const double hidden = std::log10(std::max(std::abs(own), std::abs(others)) / std::abs(own - others));
  const int digits = static_cast<int>(std::clamp(hidden + 2.5, 3.0, 16.0));
  return fmt::format("{} ({} against {})", name, short_number(own, digits), short_number(others, digits));
}

std::string difference_told(const IndexModel& model, const Difference& difference) {
  const auto& [term, own, others] = difference;
  const std::string& name = model.terms[term].name;
  if (model.terms[term].level)
    return fmt::format("{} ({} against {})", name, whole_percent(own), whole_percent(others));
  return numbers_told(name, own, others);
}

const Stability* stability_of(const IndexModel& model) {
  const std::size_t at = model.indices.size() - 2;
  return model.indices.size() >= 2 && at < model.stability.size() ? &model.stability[at] : nullptr;
}

// Those that their representative would not bring back.
std::vector<std::string> unrepresented(const IndexModel& model) {
  constexpr double kLeastCorrelation = 0.5;
  std::vector<std::string> names;
  for (const Index& index : model.indices) {
    for (const std::size_t variable : index.variables) {
      if (std::abs(model.standard.associations.correlation(index.variables.front(), variable)) <
          kLeastCorrelation)
        names.push_back(model.table.variables[variable].name);
    }
  }
  return names;
}

void tell_of_indices(const IndexModel& model, std::vector<std::string>& answer) {
  const std::string subject = fmt::format("The {} of {}", counted(std::ssize(model.partition), "metric"),
                                          counted(std::ssize(model.table.names), model.table.noun));
  const bool is_noise = model.table.names.size() >= kFewRows && !has_correlations(model);
  if (is_noise || model.indices.size() == model.partition.size()) {
    answer.push_back(subject +
                     (is_noise ? " correlate no more than by chance." : " are each an index of their own."));
    answer.emplace_back("None stands for another, so collect them all next time.");
    return;
  }
  double kept = 0;
  std::vector<std::string> leaders;
  for (const Index& index : model.indices) {
    kept += index.component.variance;
    leaders.push_back(model.table.variables[index.variables.front()].name);
  }
  const bool is_one = leaders.size() == 1;
  answer.push_back(fmt::format("{} come down to {} {} {} of their variance.", subject, leaders.size(),
                               is_one ? "index, which keeps" : "indices, which keep",
                               whole_percent(kept / static_cast<double>(model.partition.size()))));
  answer.push_back(
      fmt::format("To follow {} next time, collect {}.", is_one ? "it" : "them", listed(leaders, 10)));
  if (const std::vector<std::string> lost = unrepresented(model); !lost.empty())
    answer.back() += fmt::format(" That says little of {}.", listed(lost));
}

void tell_of_rows(const IndexAnalysis& analysis, std::vector<std::string>& answer) {
  const IndexModel& model = analysis.model;
  const auto sentence = [&](const RowSet& set, const char* from) {
    const bool is_one = set.rows.size() == 1;
    const char* of_group = !set.is_against_own_group ? "" : is_one ? " of its group" : " of their group";
    return fmt::format("{} differ{} from {}{} in {}.", capitalised(rows_named(model.table, set.rows)),
                       is_one ? "s" : "", from, of_group, differences_told(model, set));
  };
  std::size_t untold = 0;
  for (std::size_t at = 0; at < analysis.outliers.size(); ++at) {
    if (at < kMostSentences) answer.push_back(sentence(analysis.outliers[at], "the rest"));
    untold += at < kMostSentences ? 0 : analysis.outliers[at].rows.size();
  }
  if (untold > 0)
    answer.back() +=
        fmt::format(" {} out too.", untold == 1 ? "One more stands" : fmt::format("{} more stand", untold));
  const std::string rows =
      fmt::format("The {}{}s", analysis.outliers.empty() ? "" : "other ", model.table.noun);
  const std::vector<RowSet>& groups = analysis.groups;
  if (groups.size() == 1) {
    if (model.table.names.size() < kFewRows) return;  // too few to tell
    answer.push_back(fmt::format("{} form no distinct groups{}.", rows,
                                 analysis.outliers.empty() ? ", and none stands out" : ""));
    return;
  }
  std::vector<std::string> sizes;
  sizes.reserve(groups.size());
  for (const RowSet& group : groups)
    sizes.push_back(format_number(static_cast<double>(group.rows.size()), Unit::kCount));
  answer.push_back(
      fmt::format("{} fall into {} groups, of {}. {}", rows, groups.size(), listed(sizes, 8),
                  sentence(groups[1], groups.size() == 2 ? "the first group" : "the other groups")));
}

bool is_close(const BaselineMatch& placement) {
  return placement.distance <= kCloseDistance && !placement.exception;
}

void tell_of_applications(const IndexModel& model, const Applications& applications,
                          std::vector<std::string>& answer) {
  const std::vector<BaselineMatch>& placements = applications.placements;
  if (placements.size() > kMostSentences) {
    Indices far;
    for (std::size_t row = 0; row < placements.size(); ++row) {
      if (placements[row].distance > kLooseDistance) far.push_back(row);
    }
    const auto close = std::count_if(placements.begin(), placements.end(), is_close);
    answer.push_back(fmt::format("The baseline represents {} of {} closely and {} loosely.", close,
                                 counted(std::ssize(placements), applications.table.noun),
                                 std::ssize(placements) - close - std::ssize(far)));
    if (!far.empty())
      answer.back() += fmt::format(" Nothing in it is like {}.", rows_named(applications.table, far));
  }
  for (std::size_t row = 0; row < std::min(placements.size(), kMostSentences); ++row) {
    const BaselineMatch& placement = placements[row];
    const std::string own = rows_named(applications.table, {row});
    const std::string nearest = rows_named(model.table, {placement.nearest});
    answer.push_back(
        placement.distance > kLooseDistance
            ? fmt::format("Nothing in the baseline represents {}: the nearest, {}, is {:.2f} standard "
                          "deviations away.",
                          own, nearest, placement.distance)
            : fmt::format("{} is {}ly represented by the baseline's {}, {:.2f} standard deviations away.",
                          capitalised(own), closeness(placement), nearest, placement.distance));
    if (placement.exception) answer.back() += fmt::format(" They differ in {}.", exception_told(placement));
  }
}

}  // namespace

std::vector<std::string> index_answer(const IndexAnalysis& analysis) {
  std::vector<std::string> answer;
  tell_of_indices(analysis.model, answer);
  if (analysis.applications) {
    tell_of_applications(analysis.model, *analysis.applications, answer);
  } else {
    tell_of_rows(analysis, answer);
  }
  return answer;
}

std::vector<std::string> index_warnings(const IndexAnalysis& analysis) {
  constexpr double kLeastStability = 0.6;

  const IndexModel& model = analysis.model;
  std::vector<std::string> warnings = model.table.warnings;
  if (analysis.applications) {
    for (const std::string& warning : analysis.applications->table.warnings) {
      if (std::find(warnings.begin(), warnings.end(), warning) == warnings.end()) warnings.push_back(warning);
    }
  }
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const auto& [name, reason] : model.set_aside) by_reason[reason].push_back(name);
  std::string aside;
  for (const auto& [reason, names] : by_reason)
    aside += fmt::format("{} {} ({})", aside.empty() ? "Set aside:" : ";", listed(names, 12), reason);
  if (!aside.empty()) warnings.push_back(aside + ".");
  if (model.table.names.size() < kFewRows)
    warnings.push_back(fmt::format("With only {}, metrics often correlate by chance.",
                                   counted(std::ssize(model.table.names), model.table.noun)));
  if (const Stability* stability = stability_of(model);
      stability != nullptr && stability->mean < kLeastStability)
    warnings.push_back(
        fmt::format("These clusters change much when the {}s are resampled: their stability is {:.2f} of 1.",
                    model.table.noun, stability->mean));
  return warnings;
}

std::string formula_of(const IndexModel& model, std::size_t index) {
  constexpr std::size_t kMostTerms = 30;
  constexpr double kRounding = 1e-12;
  const Index& own = model.indices[index];
  double largest = 1;
  for (const auto& [term, coefficient] : own.coefficients)
    largest = std::max(largest, std::abs(coefficient * model.terms[term].mean));
  // Terms far larger than the index cancel.
  const int digits = std::min(4 + static_cast<int>(std::log10(largest)), 17);
  std::string formula = fmt::format("{} = {:.{}g}", index_name(index),
                                    std::abs(own.constant) < kRounding ? 0 : own.constant, digits);
  for (std::size_t at = 0; at < own.coefficients.size(); ++at) {
    if (at == kMostTerms)
      return fmt::format("{} + … (the JSON has all {} terms)", formula, own.coefficients.size());
    const auto [term, coefficient] = own.coefficients[at];
    if (std::abs(own.component.weights[term]) < kRounding) continue;
    const IndexTerm& factor = model.terms[term];
    formula += fmt::format(" {} {:.{}g} × {}", coefficient < 0 ? '-' : '+', std::abs(coefficient), digits,
                           factor.level ? "[" + factor.name + "]" : factor.name);
  }
  return formula;
}

std::string rows_named(const MetricTable& table, const Indices& rows) {
  const auto number_of = [&](std::size_t at) {
    const std::string& name = table.names[rows[at]];
    std::int64_t number = 0;
    const auto parsed = std::from_chars(name.data(), name.data() + name.size(), number);
    return parsed.ec == std::errc() && parsed.ptr == name.data() + name.size() ? std::optional(number)
                                                                               : std::nullopt;
  };
  constexpr std::size_t kMostLetters = 56;
  std::vector<std::string> names;
  std::size_t at = 0;
  for (std::size_t end = 1, letters = 0; at < rows.size() && letters < kMostLetters; at = end++) {
    const auto first = number_of(at);
    while (first && *first >= 0 && end < rows.size() &&
           number_of(end).value_or(0) - *first == static_cast<std::int64_t>(end - at))
      ++end;
    if (end - at < 3) end = at + 1;
    names.push_back(table.names[rows[at]] + (end - at > 1 ? "-" + table.names[rows[end - 1]] : ""));
    letters += names.back().size() + 2;
  }
  if (at < rows.size())
    names.push_back(at + 1 == rows.size()
                        ? table.names[rows[at]]
                        : format_number(static_cast<double>(rows.size() - at), Unit::kCount) + " more");
  return fmt::format("{}{} {}", table.noun, rows.size() == 1 ? "" : "s", listed(names, names.size()));
}

std::string differences_told(const IndexModel& model, const RowSet& set) {
  std::vector<std::string> parts;
  parts.reserve(set.differences.size());
  for (const Difference& difference : set.differences) parts.push_back(difference_told(model, difference));
  return parts.empty() ? "no single metric" : listed(parts);
}

std::string exception_told(const BaselineMatch& placement) {
  const auto& exception = placement.exception;
  return exception ? numbers_told(exception->metric, exception->own, exception->nearest) : "";
}

const char* closeness(const BaselineMatch& placement) {
  if (is_close(placement)) return "close";
  return placement.distance <= kLooseDistance ? "loose" : "none";
}

}  // namespace perfloom

#include "analysis/ensemble/quality.hpp"

#include <fmt/ranges.h>

#include "report/ensemble/sections.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

DataTable gaps_table(const Study& study, const Quality& quality) {
  DataTable table{"gaps", {{"where", "Never run", Unit::kText}}};
  table.fill(quality.gaps.size(), [&](std::size_t index) -> std::vector<Value> {
    const Quality::Gap& gap = quality.gaps[index];
    std::string text = fmt::format("{} {}", study.x->name, study.x->text(gap.x));
    if (study.y != nullptr) text += fmt::format(", {} {}", study.y->name, study.y->text(gap.y));
    return {study.variants.size() > 1 ? text + ", " + study.variants[gap.variant] : text};
  });
  return table;
}

DataTable duplicates_table(const Study& study, const Quality& quality) {
  DataTable table{"duplicates",
                  {{"run", "Duplicate", Unit::kCode},
                   {"shares", "Has the same", Unit::kText},
                   {"other_run", "As", Unit::kCode}}};
  table.fill(quality.duplicates.size(), [&](std::size_t index) -> std::vector<Value> {
    const Quality::Duplicate& duplicate = quality.duplicates[index];
    return {study.runs[duplicate.run]->path, duplicate.is_copy ? "values" : "parameters",
            study.runs[duplicate.earlier_run]->path};
  });
  return table;
}

DataTable spikes_table(const Study& study, const Quality& quality) {
  const Unit unit = unit_of(study.metric);
  DataTable table{"spikes",
                  {{"region", "Spike in", Unit::kCode},
                   {"factor", "Factor", Unit::kRatio},
                   {"value", "Value", unit},
                   {"expected", "Beside", unit},
                   {"where", "At", Unit::kText}}};
  table.fill(quality.spikes.size(), [&](std::size_t index) -> std::vector<Value> {
    const Quality::Spike& spike = quality.spikes[index];
    return {study.label(*spike.region), spike.value / spike.expected, spike.value, spike.expected,
            study.describe(spike.configuration)};
  });
  return table;
}

DataTable absences_table(const Study& study, const Quality& quality) {
  DataTable table{"missing_regions",
                  {{"region", "Missing region", Unit::kCode},
                   {"runs", "From runs", Unit::kCount},
                   {"example", "Such as", Unit::kCode}}};
  table.fill(quality.absences.size(), [&](std::size_t index) -> std::vector<Value> {
    const Quality::Absence& absence = quality.absences[index];
    return {study.label(*absence.region), static_cast<std::int64_t>(absence.runs),
            study.runs[absence.example_run]->path};
  });
  return table;
}

}  // namespace

void add_quality(const Study& study, Document& document) {
  const Quality quality = check_quality(study);
  Section section{"quality", "Data quality",
                  "A spike is over twice both of its neighbours along the last axis, or over twice the "
                  "median of its repeats."};
  std::vector<std::string> flaws;
  const auto add = [&](DataTable table, const char* label, const char* noun, const char* rest,
                       const char* if_none) {
    const auto count = static_cast<std::int64_t>(table.total_rows);
    section.facts.push_back(
        {label, count > 0 ? format_number(static_cast<double>(count), Unit::kCount) : if_none});
    if (count == 0) return;
    flaws.push_back(counted(count, noun) + rest);
    table.summary_rows = kSummaryRows / 2;
    section.tables.push_back(std::move(table));
  };
  add(gaps_table(study, quality), "Gaps in the grid", "gap", " in the grid",
      quality.is_grid ? "none" : "the runs form no grid");
  add(duplicates_table(study, quality), "Duplicates", "duplicate run", "", "none");
  add(spikes_table(study, quality), "Spikes", "spike", "", "none");
  add(absences_table(study, quality), "Regions missing from some runs", "region", " missing from some runs",
      "none");
  if (quality.regions_of_some_variants > 0)
    section.facts.push_back(
        {"Regions that only some variants have", std::to_string(quality.regions_of_some_variants)});
  if (!flaws.empty()) document.answer.push_back(fmt::format("The data has {}.", fmt::join(flaws, ", ")));
  document.sections.push_back(std::move(section));
}

}  // namespace perfloom

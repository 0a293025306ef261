#include "model/error.hpp"
#include "report/ensemble/sections.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

std::string shared_text(const Study& study, const char* name) {
  const auto key = study.ensemble.keys.find(name);
  const Value* first = key ? study.runs.front()->setting(*key) : nullptr;
  const auto is_same = [&](const RegionRun* run) {
    return run->setting(*key) != nullptr && *run->setting(*key) == *first;
  };
  return first != nullptr && std::all_of(study.runs.begin(), study.runs.end(), is_same)
             ? text_of(cell_of(*first))
             : "";
}

void add_heading(const Study& study, Document& document) {
  const bool is_single = study.runs.size() == 1;
  const std::string& path = study.runs.front()->path;
  const std::string runs =
      is_single ? path.substr(path.rfind('/') + 1) : counted(std::ssize(study.runs), "run");
  const std::string program = shared_text(study, "executable") + shared_text(study, metadata::kProgram);
  document.title = program.empty() ? runs : program + ": " + runs;
  document.subtitle = counted(std::ssize(study.regions), "region");
  for (const char* key : {metadata::kRanks, "cluster", "compiler", "variant", "tuning", metadata::kMpi}) {
    if (const std::string text = shared_text(study, key); !text.empty())
      document.subtitle += fmt::format(" · {} {}", key, text);
  }
  document.headline = {{"runs", study.runs.size()}, {"metric", study.metric.title}};
}

}  // namespace

Unit unit_of(const Metric& metric) { return metric.is_seconds() ? Unit::kSeconds : Unit::kDecimal; }

std::vector<const Study::Region*> by_total(const Study& study, bool leaves_only) {
  std::vector<const Study::Region*> regions;
  for (const Study::Region& region : study.regions) {
    if (!region.summaries.empty() && (region.is_leaf || !leaves_only)) regions.push_back(&region);
  }
  std::stable_sort(regions.begin(), regions.end(),
                   [](auto* left, auto* right) { return left->total > right->total; });
  return regions;
}

Document ensemble_report(const RegionEnsemble& ensemble, const ReportSettings& settings) {
  const Study study(ensemble, complete_profiles(ensemble), settings.study);
  if (study.regions.empty())
    throw Error("{} has no record with a region. `perfloom table --view records` shows what it has.",
                study.runs.front()->path);
  const RegionClasses classes = classify_regions(settings.classes != nullptr ? *settings.classes : ensemble);
  if (settings.classes != nullptr && classes.empty())
    throw Error("--classes: {} has no top-down metrics", settings.classes->runs.front().path);
  const Rates rates(study);
  const bool is_single = study.runs.size() == 1;
  Document document;
  add_heading(study, document);
  if (!is_single) add_parameters(study, document);
  if (!is_single) add_explorer(study, rates, classes, document);
  add_call_tree(study, is_single || settings.detail == Detail::kFull ? DataTable::kMaxRows : 2 * kSummaryRows,
                document);
  add_variants(study, document);
  add_top_down(study, document);
  add_rates(study, rates, document);
  add_spread(study, document);
  if (!is_single) add_quality(study, document);
  if (by_total(study, false).empty())
    document.warnings.push_back(
        fmt::format("No region has a value of {}. Choose another with --metric.", study.metric.title));
  if (settings.detail == Detail::kTerse) document.sections.clear();
  for (Section& section : document.sections) {
    for (DataTable& table : section.tables) {
      if (settings.detail == Detail::kFull) table.summary_rows = DataTable::kMaxRows;
      if (settings.detail == Detail::kSummary && is_single && section.key != "call_tree")
        table.summary_rows = 0;
    }
  }
  return document;
}

}  // namespace perfloom

#include <utility>

#include "analysis/indices/profile_metrics.hpp"
#include "cli/commands.hpp"
#include "cli/document_output.hpp"
#include "cli/input_options.hpp"
#include "model/error.hpp"
#include "report/indices/report.hpp"

namespace perfloom {
namespace {

struct ClusterOptions {
  Selection selection;
  std::vector<std::filesystem::path> baseline;
  std::vector<std::string> baseline_conditions;
  std::vector<std::string> baseline_regions;
  ColumnChoice columns;
  DocumentOutput output;
  std::optional<std::int64_t> clusters;
  std::optional<std::int64_t> resamples;
  std::optional<std::int64_t> seed;
  std::optional<std::int64_t> groups;
  bool refines = false;
};

// Sets the selection's view if it has none, so that the baseline gets the same.
MetricTable load_metrics(Selection& selection, const ClusterOptions& options) {
  std::vector<std::string> paths;
  paths.reserve(selection.inputs.paths.size());
  for (const auto& path : selection.inputs.paths) paths.push_back(path.string());
  const std::string source = listed(paths, 3);
  const std::string& view = selection.view;
  if (!view.empty() && view != "ranks" && view != "regions" && view != "runs")
    return metric_table(load(selection).table, options.columns, source);

  // Rates come from the regions view, and --where waits until the rows are known, unless --best needs it.
  Selection regions = selection;
  regions.view = "regions";
  regions.per_rank = view == "ranks" || (selection.per_rank && view != "runs");
  ProfileChoice profile{
      view, selection.best.empty() ? std::exchange(regions.conditions, {}) : std::vector<std::string>(),
      regions.per_rank, selection.leaves || !selection.regions.empty() || !selection.best.empty(),
      !options.baseline.empty()};
  SelectedTable selected = load(regions);
  if (!selected.ensemble) {
    for (const std::string& condition : profile.conditions) selected.table.keep_where(condition);
    return metric_table(selected.table, options.columns, source);
  }
  if (view.empty())
    selection.view = profile.rows = profile.per_rank || profile.is_of_some_regions
                                        ? "regions"
                                        : suitable_rows(*selected.ensemble, !options.baseline.empty());
  return profile_metrics(*selected.ensemble, std::move(selected.table), profile, options.columns, source);
}

IndexSettings settings_of(const ClusterOptions& options, bool draws_stability) {
  constexpr std::int64_t kMostResamples = 10'000;
  constexpr std::int64_t kMostGroups = 100;
  if (options.resamples > kMostResamples) throw Error("--resamples may be at most {}", kMostResamples);
  if (options.groups > kMostGroups) throw Error("--groups may be at most {}", kMostGroups);
  IndexSettings settings;
  settings.clusters = static_cast<std::size_t>(options.clusters.value_or(0));
  if (options.clusters && !draws_stability) settings.resamples = 0;
  if (options.resamples) settings.resamples = static_cast<std::size_t>(*options.resamples);
  settings.seed = static_cast<unsigned>(options.seed.value_or(settings.seed));
  settings.groups = static_cast<std::size_t>(options.groups.value_or(0));
  settings.refines = options.refines;
  return settings;
}

IndexAnalysis analyse(const ClusterOptions& options, const IndexSettings& settings) {
  Selection selection = options.selection;
  MetricTable table = load_metrics(selection, options);
  if (options.baseline.empty()) return analyse_indices(std::move(table), settings);
  // Benchmarks have other regions and metadata than applications do.
  selection.inputs.paths = options.baseline;
  selection.conditions = options.baseline_conditions;
  selection.regions = options.baseline_regions;
  return analyse_indices(load_metrics(selection, options), std::move(table), settings);
}

void run(const ClusterOptions& options) {
  if (options.baseline.empty() && options.baseline_conditions.size() + options.baseline_regions.size() > 0)
    throw Error("--baseline-where and --baseline-region need --baseline");
  const DocumentOutput::Format format = options.output.format();
  const IndexReportParts parts{format == DocumentOutput::Format::kHtml,
                               format == DocumentOutput::Format::kJson};
  options.output.write(index_report(analyse(options, settings_of(options, parts.figures)), parts));
}

}  // namespace

void add_cluster(Command program) {
  const auto options = std::make_shared<ClusterOptions>();
  Command command =
      program.subcommand("cluster", "Reduce many metrics to a few indices, and find the rows that differ",
                         "  perfloom cluster run.perfloom -o indices.html\n"
                         "  perfloom cluster metrics.csv --id kernel -k 4\n"
                         "  perfloom cluster apps/ --baseline benchmarks/");
  add_selection_options(command, options->selection);
  options->output.add_options(command);
  ColumnChoice& columns = options->columns;
  command.list({"--id", "COL", "Columns that name the rows [guessed]"}, columns.id);
  command.flag("--average", "Average the rows that share a name, such as repeated runs' regions",
               columns.averages);
  command.list({"--columns", "A,B", "Use only these metrics, with * and ?; any metadata key can be one"},
               columns.columns);
  command.list({"--without", "A,B", "Leave these metrics out"}, columns.without);
  command.list({"--categorical", "A,B", "Take these columns as categories, even if they hold numbers"},
               columns.categorical);
  command.option({"-k", "N", "The number of indices [by bootstrap stability]"}, options->clusters, 1);
  command.flag("--refine", "Improve the clusters by k-means", options->refines);
  command.option({"--resamples", "N", "Of the bootstrap [100, or 20 of a large table]"}, options->resamples,
                 2);
  command.option({"--seed", "N", "Of the bootstrap [1]"}, options->seed, 0);
  command.option({"--groups", "N", "Split the rows into this many groups [as many as stand apart]"},
                 options->groups, 1);
  command.option(
      {"--baseline", "PATH", "Fit the indices on these benchmarks, and place PATH among them; may repeat"},
      options->baseline);
  command.repeated({"--baseline-where", "'COL OP VALUE'", "As --where, for the baseline"},
                   options->baseline_conditions);
  command.repeated({"--baseline-region", "PATTERN", "As --region, for the baseline"},
                   options->baseline_regions);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

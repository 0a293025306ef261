#include "commands/cluster.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/shared_options.hpp"

namespace perfloom {
namespace {

struct ClusterOptions {
  InputOptions inputs;
  ClusterRequest request;
  std::vector<std::filesystem::path> baseline;
  DocumentOutput output;
};

void run(ClusterOptions options) {
  const DocumentOutput::Format format = options.output.format();
  Source source(options.inputs);
  options.request.baseline = source_like(options.inputs, options.baseline);
  const IndexAnalysis analysis =
      find_clusters(source, options.request, format == DocumentOutput::Format::kHtml, tell);
  options.output.write(cluster_report(analysis, format));
}

}  // namespace

void add_cluster(Command program) {
  const auto options = std::make_shared<ClusterOptions>();
  Command command =
      program.subcommand("cluster", "Reduce many metrics to a few indices, and find the rows that differ",
                         "  perfloom cluster run.perfloom -o indices.html\n"
                         "  perfloom cluster metrics.csv --id kernel -k 4\n"
                         "  perfloom cluster apps/ --baseline benchmarks/");
  ClusterRequest& request = options->request;
  add_input_options(command, options->inputs);
  add_selection_options(command, request.selection);
  add_output_options(command, options->output);
  ColumnChoice& columns = request.columns;
  command.list({"--id", "COL", "Columns that name the rows [guessed]"}, columns.id);
  command.flag("--average", "Average the rows that share a name, such as repeated runs' regions",
               columns.averages);
  command.list({"--columns", "A,B", "Use only these metrics, with * and ?; any metadata key can be one"},
               columns.columns);
  command.list({"--without", "A,B", "Leave these metrics out"}, columns.without);
  command.list({"--categorical", "A,B", "Take these columns as categories, even if they hold numbers"},
               columns.categorical);
  command.option({"-k", "N", "The number of indices [by bootstrap stability]"}, request.clusters);
  command.flag("--refine", "Improve the clusters by k-means", request.refines);
  command.option({"--resamples", "N", "Of the bootstrap [100, or 20 of a large table]"}, request.resamples);
  command.option({"--seed", "N", "Of the bootstrap [1]"}, request.seed);
  command.option({"--groups", "N", "Split the rows into this many groups [as many as stand apart]"},
                 request.groups);
  command.option(
      {"--baseline", "PATH", "Fit the indices on these benchmarks, and place PATH among them; may repeat"},
      options->baseline);
  command.repeated({"--baseline-where", "'COL OP VALUE'", "As --where, for the baseline"},
                   request.baseline_conditions);
  command.repeated({"--baseline-region", "PATTERN", "As --region, for the baseline"},
                   request.baseline_regions);
  command.action([options] { run(*options); });
}

}  // namespace perfloom

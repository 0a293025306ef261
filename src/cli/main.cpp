#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace {

void add_inputs(CLI::App& command, InputOptions& options) {
  command
      .add_option("PATH", options.paths,
                  "Profiles, IPM logs, benchmark results, or folders to search for them")
      ->required()
      ->type_name("");
  command.add_flag("--keep-going", options.keep_going, "Use the readable files and name the others");
}

void add_record(CLI::App& app, RecordOptions& options) {
  CLI::App& command = *app.add_subcommand("record", "Profile an unmodified, dynamically linked MPI program");
  command
      .add_option("-o,--output", options.output,
                  "The profile, or a folder for it [PROGRAM-DATE-TIME.perfloom]")
      ->type_name("FILE");
  command.add_option("--mpi", options.mpi, "The probe for an MPI that is not recognised: openmpi or mpich")
      ->type_name("NAME");
  command.add_option("--counters", options.counters, "PAPI events, or none [cycles,instructions]")
      ->type_name("A,B");
  command.add_flag("--ipm-regions", options.ipm_regions,
                   "Take MPI_Pcontrol(1, NAME) and (-1, NAME) as regions, as IPM does");
  command.add_flag("-q,--quiet", options.quiet, "Print no summary");
  command.prefix_command();
  command.footer(
      "Examples:\n  perfloom record -o run.perfloom -- mpirun -n 4 ./app ARGS\n  srun -n 4 perfloom record "
      "-- ./app ARGS");
  command.callback([&] {
    // The words after "--" never reach the parser, which would split "[a,b]" and read "++".
    std::vector<std::string> words = command.remaining();
    if (!words.empty() && words.front().starts_with('-')) throw CLI::ExtrasError({words.front()});
    if (!words.empty() && !options.command.empty()) words.emplace_back("--");
    options.command.insert(options.command.begin(), words.begin(), words.end());
    if (options.command.empty()) throw CLI::RequiredError("A command after --");
    run_record(options);
  });
}

void add_report(CLI::App& app, ReportOptions& options) {
  CLI::App& command =
      *app.add_subcommand("report", "Show where a run's time went, or what benchmarks measured");
  add_inputs(command, options.inputs);
  command.add_option("-o,--output", options.output, "Write to a .txt, .html, .json or .xml file")
      ->type_name("FILE");
  command
      .add_option("--format", options.format,
                  "text, html, json or ipm-xml [by the file's extension, else text]")
      ->type_name("FORMAT");
  command.add_option("--detail", options.detail, "Of the text: terse, summary or full [summary]")
      ->check(CLI::IsMember({"terse", "summary", "full"}).description(""))
      ->type_name("LEVEL");
  command.footer("Example:\n  perfloom report run.perfloom -o report.html");
  command.callback([&] { run_report(options); });
}

void add_table(CLI::App& app, TableOptions& options) {
  CLI::App& command = *app.add_subcommand("table", "Print profiles or benchmark results as CSV");
  add_inputs(command, options.inputs);
  const auto add_list = [&](const char* name, std::vector<std::string>& values, const char* type,
                            const char* help) {
    return command.add_option(name, values, help)->allow_extra_args(false)->type_name(type);
  };
  command.add_option("-o,--output", options.output, "Write to a .csv file")->type_name("FILE");
  command
      .add_option(
          "--view", options.view,
          "regions, runs, ranks, calls, collectives, traffic or bench [regions; bench for benchmark results]")
      ->type_name("VIEW");
  add_list("--columns", options.columns, "A,B", "Columns to show; any metadata key can be one")
      ->delimiter(',');
  add_list("--where", options.conditions, "'COL OP VALUE'", "Keep matching rows; OP is = != < <= > or >=");
  add_list("--sort", options.sort, "A,B", "Sort by columns; A:desc for descending")->delimiter(',');
  command.add_flag("--per-rank", options.per_rank, "Split the regions view by rank");
  command.footer(
      "Example:\n  perfloom table run.perfloom --view calls --where 'bytes >= 1M' --sort seconds:desc");
  command.callback([&] { run_table(options); });
}

int run(std::vector<std::string> words) {
  if (!words.empty() && words.front() == "bench") run_bench({words.begin() + 1, words.end()});
  CLI::App app("Perfloom shows where an MPI program's time goes.", "perfloom");
  app.set_version_flag("--version", "perfloom " PERFLOOM_VERSION);
  app.require_subcommand(0, 1);
  RecordOptions record;
  ReportOptions report;
  TableOptions table;
  add_record(app, record);
  add_report(app, report);
  add_table(app, table);
  app.add_subcommand("bench", "Measure and verify MPI, host and GPU transfers");

  const auto separator = std::find(words.begin(), words.end(), "--");
  if (separator != words.end() && words.front() == "record") {
    record.command.assign(separator + 1, words.end());
    words.erase(separator, words.end());
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (!app.get_subcommands().empty()) return 0;
  std::cerr << app.help();
  return kBadInput;
}

}  // namespace
}  // namespace perfloom

int main(int argc, char** argv) {
  try {
    return perfloom::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    perfloom::tell(error.what());
    return perfloom::kBadInput;
  }
}

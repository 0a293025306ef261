#include "cli/shared_options.hpp"

#include <unistd.h>

#include <chrono>
#include <iostream>

#include "commands/option_checks.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {

namespace {

// Shows a count on a terminal once reading has taken a while, and wipes it at the end.
void show_progress(InputOptions& options) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  if (isatty(STDERR_FILENO) == 0) return;
  options.progress = [next = Clock::now() + 300ms, is_shown = false](std::size_t done,
                                                                     std::size_t total) mutable {
    if (done == total && is_shown) std::cerr << "\r\033[K";
    if (done == total || Clock::now() < next) return;
    std::cerr << "\rperfloom: read " + std::to_string(done) + " of " + std::to_string(total) + " files";
    next = Clock::now() + 100ms;
    is_shown = true;
  };
}

}  // namespace

void add_reading_options(Command command, InputOptions& options) {
  show_progress(options);
  command.flag("--keep-going", "Use the readable files and name the others", options.keep_going);
  command.option(
      {"--path-fields", "PATTERN", "Take metadata from each file's path, as in 'run_{ranks}_{size}'"},
      options.path_fields);
  command.on_option({"--threads", "N", "Use at most this many threads [all cores]"},
                    [](std::int64_t threads) {
                      require_range("--threads", threads, 1);
                      limit_threads(static_cast<std::size_t>(threads));
                    });
}

void add_input_options(Command command, InputOptions& options) {
  command.option({"PATH", "", "Profiles, Caliper files, IPM logs, benchmark results, or folders of them"},
                 options.paths);
  add_reading_options(command, options);
}

void add_selection_options(Command command, Selection& selection) {
  command.option({"--view", "VIEW",
                  "regions, records, runs, ranks, calls, collectives, traffic or bench [regions or bench]"},
                 selection.view);
  command.repeated({"--where", "'COL OP VALUE'", "Keep matching rows; OP is = != < <= > or >="},
                   selection.conditions);
  command.flag("--per-rank", "Split the regions view by rank", selection.per_rank);
  command.flag("--leaves", "Keep regions without children", selection.leaves);
  command.repeated(
      {"--region", "PATTERN", "Keep regions whose name or path matches, with * and ?; may repeat"},
      selection.regions);
  command.option({"--best", "COL", "Keep for each region the value of COL with the lowest total time"},
                 selection.best);
}

void add_study_options(Command command, StudyOptions& options) {
  command.list(
      {"--params", "A,B", "The metadata that varies on purpose; the first two numbers are the axes [found]"},
      options.parameters);
  command.list({"--repeats", "A,B", "Metadata that only tells repeats apart"}, options.repeats);
  command.option({"--metric", "NAME", "A column of the regions view [seconds]"}, options.metric);
}

void add_output_options(Command command, DocumentOutput& output) {
  command.option({"-o,--output", "FILE", "Write to a .txt, .html or .json file"}, output.path);
  command.option({"--format", "FORMAT", "text, html or json [by the file's extension, else text]"},
                 output.format_name);
}

std::shared_ptr<Source> source_like(InputOptions options, std::vector<std::filesystem::path> paths) {
  if (paths.empty()) return nullptr;
  options.paths = std::move(paths);
  return std::make_shared<Source>(std::move(options));
}

}  // namespace perfloom

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <random>
#include <sstream>
#include <thread>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "format/environment.hpp"
#include "io/inputs.hpp"
#include "io/output.hpp"
#include "io/spools.hpp"
#include "launch/executable.hpp"
#include "launch/preload.hpp"
#include "launch/process.hpp"
#include "launch/site_probes.hpp"
#include "model/error.hpp"
#include "model/shell.hpp"
#include "model/text.hpp"
#include "report/build.hpp"
#include "report/render.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

struct RecordOptions {
  std::vector<std::string> command;
  std::filesystem::path output;
  std::string mpi;
  std::string counters;
  bool ipm_regions = false;
  bool quiet = false;
};

// A file, or a folder ending in '/'.
fs::path absolute_output(const fs::path& given) {
  std::error_code ignored;
  const fs::path site_wide = format::read_setting(format::setting::kOutput);
  const fs::path ipm_folder = format::read_setting("IPM_LOGDIR");
  const fs::path unasked = !site_wide.empty()                      ? site_wide
                           : fs::is_directory(ipm_folder, ignored) ? ipm_folder
                                                                   : "";
  const fs::path output = fs::weakly_canonical(fs::current_path() / (given.empty() ? unasked : given));
  return fs::is_directory(output, ignored) ? output / "" : output;
}

std::string shown(const fs::path& path) {
  const fs::path relative = path.lexically_relative(fs::current_path());
  return (relative.empty() || *relative.begin() == ".." ? path : relative).string();
}

void explain_missing_profile(const RecordOptions& options, const fs::path& output) {
  if (const auto program = find_static_program(options.command)) {
    tell(
        fmt::format("no profile was written: {} is statically linked, so the probe cannot be loaded into it. "
                    "Link it dynamically (without -static).",
                    *program));
  } else {
    tell(
        "no profile was written, because no rank was recorded. Unless a message above gives the cause, the "
        "command did not reach MPI_Init, or something cleared LD_PRELOAD on the way. In that case put "
        "`perfloom record` right before the program: mpirun -n 4 perfloom record -- ./app");
  }
  if (fs::is_regular_file(output)) tell(fmt::format("{} is from an earlier run.", shown(output)));
}

// After MPI_Abort, MPICH's launcher returns while its ranks are still being killed. Inside a launcher,
// waiting would only delay that.
bool ranks_have_ended(const fs::path& spool, bool inside_launcher) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 3s;
  while (spool_in_use(spool, !inside_launcher)) {
    if (inside_launcher || std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(20ms);
  }
  return true;
}

void finish_job(const fs::path& spool, const ProbeSettings& settings, bool is_first, bool quiet) {
  if (!ranks_have_ended(spool, settings.inside_launcher)) {
    tell(fmt::format("some ranks have not finished. For what they have counted: perfloom report {}",
                     shell_quoted(shown(spool))));
    return;
  }
  Ensemble ensemble;
  const std::string path =
      shown(ensemble.runs.emplace_back(pack_spool(spool, settings.output, is_first)).path);
  const std::string detail = lower_case(format::read_setting("IPM_REPORT"));
  if (quiet || detail == "none") return;
  std::ostringstream summary;
  render_text(build_report(ensemble, {detail_named(detail)}), summary);
  std::cerr << "\n" + summary.str() + "\n";
  tell(fmt::format("wrote {}. For the full report: perfloom report {} -o report.html", path,
                   shell_quoted(path)));
}

void tell_errors(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    tell(error.what());
  }
}

[[noreturn]] void record(const RecordOptions& options) {
  const long rank = format::launcher_rank();
  ProbeSettings settings{
      absolute_output(options.output), options.mpi, "", rank >= 0, options.counters, options.ipm_regions};
  // Inside a launcher one supervisor is enough, and a host that cannot write must not stop the job.
  if (rank > 0) become(preload_probe(settings, options.command));

  require_profilable(options.command);
  require_profile_destination(settings.output);
  std::random_device random;
  settings.supervisor = fmt::format("{:08x}{:08x}", random(), random());
  const int status = supervise(preload_probe(settings, options.command));

  // The application has run, so trouble from here on is told but never changes the exit status.
  tell_errors([&] {
    const std::vector<fs::path> spools = supervised_spools(settings.output, settings.supervisor);
    if (spools.empty()) explain_missing_profile(options, settings.output);
    for (const fs::path& spool : spools) {
      tell_errors([&] { finish_job(spool, settings, spool == spools.front(), options.quiet); });
    }
  });
  exit_like(status);
}

[[noreturn]] void run_record(const RecordOptions& options) {
  tell_errors([&] { record(options); });
  abort_launcher_job(kBadInput);
  _exit(kBadInput);
}

}  // namespace

void add_record(Command program, const std::vector<std::string>& after_separator) {
  const auto options = std::make_shared<RecordOptions>();
  Command command = program.subcommand("record", "Profile an unmodified, dynamically linked MPI program",
                                       "  perfloom record -o run.perfloom -- mpirun -n 4 ./app ARGS\n"
                                       "  srun -n 4 perfloom record -- ./app ARGS");
  command.option({"-o,--output", "FILE", "The profile, or a folder for it [PROGRAM-DATE-TIME.perfloom]"},
                 options->output);
  command.option({"--mpi", "NAME", "The probe for an MPI that is not recognised: openmpi or mpich"},
                 options->mpi);
  command.option({"--counters", "A,B", "PAPI events, or none [cycles,instructions]"}, options->counters);
  command.flag("--ipm-regions", "Take MPI_Pcontrol(1, NAME) and (-1, NAME) as regions, as IPM does",
               options->ipm_regions);
  command.flag("-q,--quiet", "Print no summary", options->quiet);
  command.action_on_rest([options, after_separator](std::vector<std::string> words) {
    if (!words.empty() && !after_separator.empty()) words.emplace_back("--");
    words.insert(words.end(), after_separator.begin(), after_separator.end());
    if (words.empty()) throw Error("A command after -- is required");
    use_user_probes();
    options->command = std::move(words);
    run_record(*options);
  });
}

}  // namespace perfloom

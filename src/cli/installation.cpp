// `doctor` and `build-probes`.
#include <fmt/format.h>

#include <memory>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "io/output.hpp"
#include "launch/checkup.hpp"
#include "launch/site_probes.hpp"
#include "model/error.hpp"

namespace perfloom {

void add_doctor(Command program) {
  program
      .subcommand("doctor", "Show which MPIs, probes, counters and GPUs were found, and how to get the rest",
                  "  srun -n 1 perfloom doctor")
      .action([] {
        use_user_probes();
        std::string text;
        for (const Checkup& checkup : check_installation()) {
          text += fmt::format("{} {:<14} {}\n", checkup.remedy.empty() ? ' ' : '!', checkup.subject,
                              checkup.state);
          if (!checkup.remedy.empty()) text += fmt::format("{:17}{}\n", "", checkup.remedy);
        }
        write_output({}, [&](std::ostream& out) { out << text; });
      });
}

void add_build_probes(Command program) {
  struct Options {
    std::string mpicc = "mpicc";
    std::filesystem::path folder = user_probe_folder();
    bool skips_benchmarks = false;
  };
  const auto options = std::make_shared<Options>();
  Command command = program.subcommand(
      "build-probes", "Build and register the probe and the benchmarks for another MPI",
      "  module load mvapich && perfloom build-probes\n  perfloom build-probes --mpicc cc");
  command.option({"--mpicc", "COMMAND", "That MPI's C compiler [mpicc]"}, options->mpicc);
  command.option(
      {"--into", "FOLDER", "Such as the installation's lib/perfloom, for all users [in your home]"},
      options->folder);
  command.flag("--no-benchmarks", "Build only what `record` needs", options->skips_benchmarks);
  command.action([options] {
    if (options->folder.empty()) throw Error("HOME is not set. Name a folder with --into.");
    tell("building for " + options->mpicc + "; this takes a minute or two");
    for (const auto& file : build_probes(options->mpicc, !options->skips_benchmarks, options->folder))
      tell("wrote " + file.string());
    if (options->folder != user_probe_folder())
      tell("outside the installation's lib/perfloom, PERFLOOM_PROBE_PATH must name the folder");
  });
}

}  // namespace perfloom

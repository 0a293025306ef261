#include <memory>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "format/environment.hpp"
#include "io/output.hpp"
#include "io/replay_plan.hpp"
#include "io/source.hpp"
#include "launch/bench_program.hpp"
#include "launch/memory_file.hpp"
#include "launch/process.hpp"
#include "launch/site_probes.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace {

// The benchmark program checks their values.
constexpr std::array kPassedOn{
    OptionHelp{"-o,--output", "FILE", "Write .json (Google Benchmark's), .csv or .txt"},
    OptionHelp{"--budget", "SECONDS", "Scale the replay down to about this long [3]"},
    OptionHelp{"--iterations", "N", "Take exactly N samples [12, if the budget allows]"},
    OptionHelp{"--timeout", "SECONDS", "End the run when a transfer is stuck this long [30]"},
    OptionHelp{"--buffers", "KIND", "host, pinned, device, managed, pool, virtual or staged [host]"},
    OptionHelp{"--gpu-aware", "yes|no", "Whether the MPI takes device pointers [ask it]"},
    OptionHelp{"--cuda", "N,...", "Use these GPUs"},
    OptionHelp{"--numa", "N,...", "Use these NUMA nodes"}};

struct Arguments {
  std::filesystem::path profile;
  std::filesystem::path saved_plan;
  std::string mpi;
  bool leaves_unbound = false;
  std::array<std::string, kPassedOn.size()> passed_on;
};

std::string plan_text(const std::filesystem::path& profile) {
  const auto read = Source(InputOptions{{profile}}).runs(tell);
  const Ensemble& ensemble = *read;
  if (ensemble.runs.empty())
    throw Error("{}: a Caliper profile has no messages to replay. Use `perfloom record`.", profile.string());
  if (ensemble.runs.size() > 1)
    throw Error("{}: it holds {} runs. Name one of them.", profile.string(), ensemble.runs.size());
  return text_of(replay_plan_of(ensemble.runs.front()));
}

void save_plan(const Arguments& arguments) {
  const std::filesystem::path& path = arguments.saved_plan;
  if (is_replay_plan(arguments.profile)) throw Error("{} is a plan already", arguments.profile.string());
  if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > 0 && !is_replay_plan(path))
    throw Error("--save-plan {} would overwrite a file that is no plan. Choose another name.", path.string());
  const std::string text = plan_text(arguments.profile);
  write_output(path, [&](std::ostream& out) { out << text; });
}

// Only the first rank opens the profile; the benchmark program gives the others their parts over MPI.
void replay(const Arguments& arguments) {
  const long rank = format::launcher_rank();
  if (!arguments.saved_plan.empty()) return rank <= 0 ? save_plan(arguments) : void();
  use_user_probes();
  std::vector<std::string> command{find_bench_program(true, arguments.mpi).string(), "replay"};
  for (std::size_t at = 0; at < kPassedOn.size(); ++at) {
    const std::string_view names = kPassedOn[at].names;
    if (!arguments.passed_on[at].empty())
      command.push_back(fmt::format("{}={}", names.substr(names.find("--")), arguments.passed_on[at]));
  }
  if (arguments.leaves_unbound) command.emplace_back("--no-bind");
  try {
    if (rank <= 0 && !is_replay_plan(arguments.profile))
      command.push_back("--plan-from=" + memory_file(plan_text(arguments.profile)));
  } catch (const std::exception& error) {
    if (rank < 0) throw;
    // The others are on their way into MPI_Init, where some launchers would let them wait for ever.
    command.push_back(fmt::format("--refuse={}", error.what()));
  }
  command.insert(command.end(), {"--", arguments.profile.string()});
  become(command);
}

}  // namespace

void add_replay(Command program) {
  const auto arguments = std::make_shared<Arguments>();
  Command command = program.subcommand("replay", "Run a profile's communication as a benchmark",
                                       "  mpirun -n 64 perfloom replay app.perfloom -o replay.json\n"
                                       "  perfloom replay app.perfloom --save-plan app.plan\n"
                                       "  mpirun -n 64 perfloom replay app.plan --buffers device");
  command.option({"PROFILE", "", "A profile, an IPM log with message detail, or a saved plan"},
                 arguments->profile);
  for (std::size_t at = 0; at < kPassedOn.size(); ++at)
    command.option(kPassedOn[at], arguments->passed_on[at]);
  command.option({"--mpi", "NAME", "The MPI, where the launcher does not tell"}, arguments->mpi);
  command.flag("--no-bind", "Leave unbound ranks unbound", arguments->leaves_unbound);
  command.option({"--save-plan", "FILE", "Run nothing; write a plan without names, commands or call sites"},
                 arguments->saved_plan);
  command.action([arguments] { replay(*arguments); });
}

}  // namespace perfloom

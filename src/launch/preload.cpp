#include "launch/preload.hpp"

#include "format/environment.hpp"
#include "launch/bench_program.hpp"
#include "model/error.hpp"
#include "model/shell.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string find_shim() {
  const fs::path shim = own_probe_folder() / "libperfloom-shim.so";
  if (!fs::exists(shim))
    throw Error("the probe {} is missing. Build or install Perfloom again.", shim.string());
  if (shim.string().find_first_of(" :") != std::string::npos) {
    throw Error(
        "LD_PRELOAD cannot name {}, because the path holds a space or colon. Move Perfloom elsewhere.",
        shim.string());
  }
  return shim.string();
}

std::string before(const std::string& shim, const std::string& others) {
  return others.empty() ? shim : shim + ":" + others;
}

void set_setting(const char* name, const std::string& value) {
  for (const std::string& spelling :
       {std::string(name), format::setting::kForwardedPrefix + std::string(name)}) {
    if (value.empty()) {
      unsetenv(spelling.c_str());
    } else {
      setenv(spelling.c_str(), value.c_str(), 1);
    }
  }
}

// Open MPI does not forward LD_PRELOAD, and its ways of asking for that (-x, mca_base_env_list) abort a
// job that uses the other. So its remote daemons are started with the variable, and ranks inherit it.
void preload_in_open_mpi_daemons(const std::string& shim) {
  // A batch system would have passed on the user's own preloads; ssh would not.
  const bool in_batch_job =
      !(variable("SLURM_JOB_ID") + variable("PBS_JOBID") + variable("LSB_JOBID")).empty();
  const std::string preload = in_batch_job ? variable("LD_PRELOAD") : shim;
  if (!is_plain_shell_word(preload)) return;  // it passes through a remote shell unquoted
  for (const auto& [name, daemon] :
       {std::pair("OMPI_MCA_orte_launch_agent", "orted"), std::pair("PRTE_MCA_prte_launch_agent", "prted")}) {
    const std::string agent = variable(name).empty() ? daemon : variable(name);
    setenv(name, fmt::format("/usr/bin/env LD_PRELOAD={} {}", preload, agent).c_str(), 1);
  }
}

// `mpirun -x LD_PRELOAD=...` and its like would replace the probe.
void keep_shim_in_options(const std::string& shim, std::vector<std::string>& command) {
  const std::string assignment = "LD_PRELOAD=";
  for (std::size_t at = 1; at < command.size(); ++at) {
    const std::string& option = command[at - 1];
    const bool is_hydra_option = option == "-genv" || option == "-env";
    if (command[at].starts_with(assignment) && (is_hydra_option || option == "-x" || option == "env")) {
      command[at] = assignment + before(shim, command[at].substr(assignment.size()));
    } else if (is_hydra_option && command[at] == "LD_PRELOAD" && at + 1 < command.size()) {
      command[at + 1] = before(shim, command[at + 1]);
    }
  }
}

}  // namespace

std::vector<std::string> preload_probe(const ProbeSettings& settings, std::vector<std::string> command) {
  const std::string shim = find_shim();
  setenv("LD_PRELOAD", before(shim, variable("LD_PRELOAD")).c_str(), 1);
  set_setting(format::setting::kOutput, settings.output.string());
  set_setting(format::setting::kMpi,
              settings.mpi.empty() ? format::read_setting(format::setting::kMpi) : settings.mpi);
  set_setting(format::setting::kProbePath, format::read_setting(format::setting::kProbePath));
  set_setting(format::setting::kCounters, settings.counters.empty()
                                              ? format::read_setting(format::setting::kCounters, "IPM_HPM")
                                              : settings.counters);
  set_setting(format::setting::kIpmRegions,
              settings.ipm_regions ? "1" : format::read_setting(format::setting::kIpmRegions));
  set_setting(format::setting::kSupervisor, settings.supervisor);
  set_setting(format::setting::kRun, settings.inside_launcher ? "" : settings.supervisor);
  preload_in_open_mpi_daemons(shim);
  keep_shim_in_options(shim, command);
  return command;
}

}  // namespace perfloom

#include "profiler/recorder/job_identity.hpp"

#include "format/container.hpp"
#include "format/environment.hpp"
#include "profiler/recorder/clock.hpp"
#include "profiler/recorder/proc_file.hpp"

namespace perfloom::probe {
namespace {

using namespace std::string_view_literals;

// MPICH's Hydra names its job nowhere but on its proxy's command line.
bool mix_hydra_job(std::uint64_t& identity) {
  if (std::getenv("MPI_LOCALNRANKS") == nullptr) return false;
  for (long process = getppid(); process > 1;) {
    const ProcFile command(format::Path("/proc/%ld/cmdline", process).c_str());
    const std::string_view port = command.after("\0--control-port\0"sv);
    if (!port.empty()) {
      identity = format::hash(command.after("\0--pgid\0"sv), format::hash(port, identity));
      return true;
    }
    process = std::strtol(ProcFile(format::Path("/proc/%ld/status", process).c_str()).after("\nPPid:"),
                          nullptr, 10);
  }
  return false;
}

// Inner launchers come first: under `mpirun` in a Slurm job, only some hosts are in a Slurm step.
void mix_launcher_job(std::uint64_t& identity) {
  constexpr std::array<std::array<const char*, 2>, 7> kJobVariables{{
      {"OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"},
      {"I_MPI_HYDRA_UUID"},
      {"PMIX_NAMESPACE"},
      {"PALS_APID"},
      {"FLUX_JOB_ID"},
      {"ALPS_APP_ID"},
      {"SLURM_STEP_ID", "SLURM_JOB_ID"},
  }};
  for (const auto& [first, second] : kJobVariables) {
    const char* value = std::getenv(first);
    if (value == nullptr) continue;
    const char* more = second != nullptr ? std::getenv(second) : nullptr;
    identity = format::hash(more != nullptr ? more : "", format::hash("/", format::hash(value, identity)));
    return;
  }
}

}  // namespace

std::uint64_t job_identity(int ranks) {
  std::uint64_t identity = format::hash(format::read_setting(format::setting::kRun));
  if (ranks == 1) {
    identity = format::hash(format::bytes_of(getpid()), format::hash(format::bytes_of(now()), identity));
  } else if (!mix_hydra_job(identity)) {
    mix_launcher_job(identity);
  }
  return format::hash(format::bytes_of(ranks), identity);
}

}  // namespace perfloom::probe

// The variables through which `record` and launchers speak to the probe.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace perfloom::format {

namespace setting {
constexpr const char* kOutput = "PERFLOOM_OUTPUT";  // a file, or a folder ending in '/'
constexpr const char* kMpi = "PERFLOOM_MPI";
constexpr const char* kProbePath = "PERFLOOM_PROBE_PATH";
constexpr const char* kCounters = "PERFLOOM_COUNTERS";  // names with commas between, or "none"
constexpr const char* kIpmRegions = "PERFLOOM_IPM_REGIONS";
constexpr const char* kSupervisor = "PERFLOOM_SUPERVISOR";  // token of the `record` that will pack the spool
constexpr const char* kRun = "PERFLOOM_RUN";                // the same, set only if all ranks share it
// Open MPI forwards only variables with this prefix to other hosts.
constexpr const char* kForwardedPrefix = "OMPI_";
}  // namespace setting

// Never null; empty if unset.
inline const char* read_setting(const char* name) {
  if (const char* value = std::getenv(name)) return value;
  std::array<char, 64> forwarded{};
  std::snprintf(forwarded.data(), forwarded.size(), "%s%s", setting::kForwardedPrefix, name);
  const char* value = std::getenv(forwarded.data());
  return value != nullptr ? value : "";
}

// Perfloom's own setting, else IPM's.
inline const char* read_setting(const char* name, const char* ipm_name) {
  return *read_setting(name) != '\0' ? read_setting(name) : read_setting(ipm_name);
}

inline long first_number(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    if (const char* value = std::getenv(variable)) return std::strtol(value, nullptr, 10);
  }
  return -1;
}

// The rank that a launcher gave this process, or -1 outside any launcher.
inline long launcher_rank() {
  const long rank = first_number({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMI_ID", "PMIX_RANK", "FLUX_TASK_RANK",
                                  "PALS_RANKID", "ALPS_APP_PE"});
  // A Slurm batch script has a process id too, but no step.
  return rank < 0 && std::getenv("SLURM_STEP_ID") != nullptr ? first_number({"SLURM_PROCID"}) : rank;
}

inline long launcher_local_rank() {
  return first_number({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "FLUX_TASK_LOCAL_ID",
                       "PALS_LOCAL_RANKID", "SLURM_LOCALID"});
}

inline bool first_rank_on_host() { return launcher_local_rank() <= 0; }

}  // namespace perfloom::format

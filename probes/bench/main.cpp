// The benchmarks that need no MPI.
#include "bench/cases.hpp"
#include "bench/harness/sweep.hpp"
#include "bench/text.hpp"
#include "format/environment.hpp"

int main(int argc, char** argv) {
  using namespace perfloom::bench;
  // Copies of one measurement would only disturb each other.
  if (perfloom::format::launcher_rank() > 0) return 0;
  return run_program(argc, argv, [](Machine& machine) {
    const std::string& group = machine.options.group;
    if (machine.topology.is_described && !machine.options.list)
      throw Refusal(
          "hwloc describes another machine, so cases can only be listed. Unset HWLOC_SYNTHETIC and "
          "HWLOC_XMLFILE.");
    Team alone;
    machine.join(alone);
    Cases cases;
    if (group == "host") {
      add_host_cases(machine, cases);
    } else if (group == "gpu") {
      add_gpu_cases(machine, cases);
      add_gpu_runtime_cases(machine, cases);
    } else if (group == "verify") {
      add_self_tests(machine, cases);
    } else {
      throw Refusal("this build has no MPI, which `", group == "replay" ? "" : "bench ", group,
                    "` needs. Build it with an mpicc on PATH.");
    }
    return sweep(cases, machine, alone);
  });
}

#include "launch/checkup.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "format/papi_files.hpp"
#include "format/probe_path.hpp"
#include "launch/bench_program.hpp"
#include "launch/helper_program.hpp"
#include "launch/site_probes.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

fs::path find_probe(const std::string& file) { return format::find_probe(file, own_probe_folder()); }

void check_probes(std::vector<Checkup>& checkups) {
  for (const fs::path& folder : format::probe_folders(own_probe_folder())) {
    std::error_code ignored;
    std::vector<std::string> files;
    for (const fs::directory_entry& item : fs::directory_iterator(folder, ignored))
      files.push_back(item.path().stem());
    std::sort(files.begin(), files.end());
    std::string names;
    for (const std::string& file : files) {
      if (file.starts_with("libperfloom-") && file != "libperfloom-shim")
        names += (names.empty() ? "" : ", ") + file.substr(file.find('-') + 1);
    }
    checkups.push_back({"Probes", fmt::format("{} in {}", names.empty() ? "none" : names, folder.string())});
  }
  if (!fs::exists(own_probe_folder() / "libperfloom-shim.so"))
    checkups.push_back({"Profiler", "libperfloom-shim.so is missing", "Install Perfloom again."});
}

// By the same program with which the build names a probe.
Checkup check_mpi(const std::string& mpicc) {
  const ScratchFolder scratch;
  const std::string program = scratch.path / "identify";
  HelperResult result =
      run_helper({mpicc, "-fPIC", probe_sources() / "profiler/shim/identify.c", "-o", program, "-ldl"});
  if (result.has_succeeded) result = run_helper({program});
  const std::size_t split = result.output.rfind(';');
  if (!result.has_succeeded || split == std::string::npos)
    return {mpicc,
            "cannot build and run an MPI-3 program: " + result.output.substr(0, result.output.find('\n')),
            "Load the MPI's module and its compiler's."};
  const std::size_t start = result.output.rfind('\n', split) + 1;
  const std::string name = result.output.substr(start, split - start);
  const bool can_record = !find_probe("libperfloom-" + name + ".so").empty();
  const bool can_bench = !find_probe("perfloom-bench-" + name).empty();
  return {mpicc,
          fmt::format("{} ({}), with {}", name, trimmed(result.output.substr(split + 1)),
                      !can_record ? "no probe"
                      : can_bench ? "a probe and benchmarks"
                                  : "a probe but no benchmarks"),
          can_record && can_bench ? "" : "perfloom build-probes --mpicc " + mpicc};
}

Checkup check_counters() {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_HARDWARE;
  attributes.config = PERF_COUNT_HW_CPU_CYCLES;
  attributes.exclude_kernel = attributes.exclude_hv = 1;
  const auto descriptor = static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0));
  if (descriptor >= 0 && close(descriptor) == 0) return {"Counters", "the kernel counts cycles"};
  if (errno == EACCES || errno == EPERM)
    return {"Counters", "the system does not allow them",
            "Ask for kernel.perf_event_paranoid of 2 or less; batch jobs often have it."};
  return {"Counters", "this machine has none", "Try on a compute node; most virtual machines hide them."};
}

Checkup check_papi() {
  for (const char* file : format::kPapiFiles) {
    if (dlopen(file, RTLD_LAZY | RTLD_LOCAL) != nullptr) return {"PAPI", file};
  }
  return {"PAPI", "not found; only `record --counters` needs it",
          "Load PAPI's module, or set LD_LIBRARY_PATH."};
}

Checkup check_gpus() {
  if (find_probe("libperfloom-gpu-cuda.so").empty() && find_probe("libperfloom-gpu-hip.so").empty())
    return {"GPUs", "the benchmarks were built without CUDA and HIP",
            "Run `perfloom build-probes` with nvcc or hipcc on PATH."};
  const HelperResult list = run_helper({find_probe("perfloom-bench"), "gpu", "--list"});
  constexpr std::string_view kRefusal = "cannot run: ";
  std::istringstream lines(list.output);
  std::string reason;
  int usable = 0;
  for (std::string line; list.has_succeeded && std::getline(lines, line);) {
    const std::size_t refusal = line.find(kRefusal);
    usable += refusal == std::string::npos ? 1 : 0;
    if (refusal != std::string::npos && reason.empty()) reason = line.substr(refusal + kRefusal.size());
  }
  if (usable > 0) return {"GPUs", fmt::format("{} cases of `perfloom bench gpu` can run", usable)};
  return {"GPUs", list.has_succeeded ? reason : std::string(trimmed(list.output)),
          "Try on a node with a GPU, with the module of CUDA or ROCm loaded."};
}

}  // namespace

std::vector<Checkup> check_installation() {
  std::vector<Checkup> checkups;
  check_probes(checkups);
  // Each waits for a compiler.
  std::vector<std::future<Checkup>> mpis;
  for (const char* mpicc : {"mpicc", "mpicc.openmpi", "mpicc.mpich", "mpiicx", "mpiicc"}) {
    if (run_helper({"command", "-v", mpicc}).has_succeeded)
      mpis.push_back(std::async(std::launch::async, check_mpi, mpicc));
  }
  for (std::future<Checkup>& mpi : mpis) checkups.push_back(mpi.get());
  if (mpis.empty())
    checkups.push_back(
        {"MPI", "no mpicc is on PATH",
         "Load an MPI's module. If its compiler has another name: perfloom build-probes --mpicc NAME"});
  checkups.insert(checkups.end(), {check_counters(), check_papi(), check_gpus()});
  return checkups;
}

}  // namespace perfloom

#include "profiler/recorder/process_facts.hpp"

#include <dlfcn.h>
#include <sched.h>

#include "profiler/recorder/image.hpp"
#include "profiler/recorder/proc_file.hpp"

namespace perfloom::probe {
namespace {

// Whole names, never prefixes: launchers keep keys and addresses under the same ones.
constexpr std::array kPerformanceSettings{
    "OMP_NUM_THREADS",      "OMP_PROC_BIND",   "OMP_PLACES",           "OMP_SCHEDULE",
    "OMP_WAIT_POLICY",      "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "CUDA_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES", "OMPI_MCA_pml",    "OMPI_MCA_btl",         "UCX_TLS",
    "FI_PROVIDER",          "I_MPI_FABRICS",   "MPICH_ASYNC_PROGRESS", "MPICH_GPU_SUPPORT_ENABLED"};

// Summed over the stretches between pauses; the start of each is taken off beforehand.
std::int64_t user_microseconds = 0;
std::int64_t system_microseconds = 0;

std::int64_t microseconds(const timeval& time) { return time.tv_sec * 1'000'000 + time.tv_usec; }

// The CPUs that any thread may use, as in "0-3,8": OpenMP pins the main thread to just one of them.
void record_binding() {
  constexpr std::size_t kMaxCpus = 8192;
  using CpuSets = std::array<cpu_set_t, kMaxCpus / CPU_SETSIZE>;
  CpuSets allowed{};
  DIR* threads = opendir("/proc/self/task");
  if (threads == nullptr) return;
  while (const dirent* thread = readdir(threads)) {
    CpuSets own{};
    const auto id = static_cast<pid_t>(std::strtol(thread->d_name, nullptr, 10));
    if (sched_getaffinity(id, sizeof own, own.data()) == 0) {
      CPU_OR_S(sizeof allowed, allowed.data(), allowed.data(), own.data());
    }
  }
  closedir(threads);

  const auto is_allowed = [&](std::size_t cpu) {
    return CPU_ISSET_S(cpu, sizeof allowed, allowed.data()) != 0;
  };
  format::Path list;
  for (std::size_t cpu = 0; cpu < kMaxCpus; ++cpu) {
    if (!is_allowed(cpu)) continue;
    const std::size_t first = cpu;
    while (is_allowed(cpu + 1)) ++cpu;
    list = format::Path(first == cpu ? "%s%s%zu" : "%s%s%zu-%zu", list.c_str(),
                        *list.c_str() != '\0' ? "," : "", first, cpu);
  }
  image.add_fact(format::fact::kBinding, list.c_str());
}

}  // namespace

void record_process_start() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  image.add_fact(format::fact::kHost, host.data());
  image.add_fact(format::fact::kCommand, ProcFile("/proc/self/cmdline").text());
  record_binding();
  for (const char* name : kPerformanceSettings) {
    const char* value = std::getenv(name);
    if (value != nullptr)
      image.add(format::Fact{}, {format::fact::kSettingPrefix, name, Image::kSeparator, value});
  }
}

void count_cpu_time(bool counts) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  user_microseconds += (counts ? -1 : 1) * microseconds(usage.ru_utime);
  system_microseconds += (counts ? -1 : 1) * microseconds(usage.ru_stime);
}

void record_process_end() {
  format::RankHeader& header = image.header();
  header.user_microseconds = user_microseconds;
  header.system_microseconds = system_microseconds;
  // getrusage's peak would include that of the launcher which forked this process.
  const std::int64_t kibibytes = std::strtoll(ProcFile("/proc/self/status").after("\nVmHWM:"), nullptr, 10);
  if (kibibytes > 0) header.max_rss_bytes = kibibytes * 1024;
  record_binding();
  // Asked only now, because the question starts the OpenMP runtime, which may pin threads.
  if (void* max_threads = dlsym(RTLD_DEFAULT, "omp_get_max_threads")) {
    header.openmp_threads = reinterpret_cast<int (*)()>(max_threads)();
  }
}

}  // namespace perfloom::probe

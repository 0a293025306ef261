#include "profiler/recorder/session.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cinttypes>
#include <utility>

#include "format/environment.hpp"
#include "format/pack.hpp"
#include "profiler/recorder/clock.hpp"
#include "profiler/recorder/communicators.hpp"
#include "profiler/recorder/control.hpp"
#include "profiler/recorder/image.hpp"
#include "profiler/recorder/job_identity.hpp"
#include "profiler/recorder/network.hpp"
#include "profiler/recorder/process_facts.hpp"
#include "profiler/recorder/thread_recorder.hpp"
#include "profiler/warn.hpp"

namespace perfloom::probe {
namespace {

using format::Path;

Path output;
Path spool;
bool is_open = false;
bool made_spool = false;
std::time_t start_time = 0;

// Absolute, because the program may change its directory.
Path output_setting() {
  const char* given = format::read_setting(format::setting::kOutput);
  const Path ipm_folder("%s/", format::read_setting("IPM_LOGDIR"));
  if (*given == '\0' && std::strlen(ipm_folder.c_str()) > 1 && access(ipm_folder.c_str(), F_OK) == 0)
    given = ipm_folder.c_str();
  if (*given == '/') return Path("%s", given);
  std::array<char, PATH_MAX> folder{};
  return Path("%s/%s", getcwd(folder.data(), folder.size()) != nullptr ? folder.data() : ".", given);
}

Path supervisor_file() { return Path("%s/%s", spool.c_str(), format::kSupervisorFile); }

bool join_spool() {
  output = output_setting();
  const bool is_folder = std::string_view(output.c_str()).ends_with('/');
  spool = Path("%s%s.%012" PRIx64 "%s", output.c_str(), is_folder ? format::kUnnamedOutput : "",
               job_identity(world.size) >> 16, format::kSpoolExtension);
  made_spool = mkdir(spool.c_str(), 0777) == 0;
  if (!made_spool && errno != EEXIST) return false;
  const char* supervisor = format::read_setting(format::setting::kSupervisor);
  if (*supervisor == '\0' || (!made_spool && world.rank != 0)) return true;
  const format::File file(supervisor_file().c_str(), O_WRONLY | O_CREAT | O_EXCL);
  return file.is_open() ? file.write(supervisor) : errno == EEXIST;
}

format::RankHeader first_header() {
  format::RankHeader header{};
  header.magic = format::kRankMagic;
  header.version = format::kVersion;
  if (mpi.concurrent) header.flags = format::kConcurrentThreads;
  header.rank = world.rank;
  header.ranks = world.size;
  header.ticks_per_second = ticks_per_second();
  header.start_tick = now();
  header.start_unix_seconds = start_time = std::time(nullptr);
  header.process_id = getpid();
  header.user_microseconds = header.system_microseconds = format::kUnknown;
  header.max_rss_bytes = header.openmp_threads = format::kUnknown;
  return header;
}

// The probe cannot write a report, but the program that it was installed with can.
void report_if_asked(const Path& profile) {
  const char* detail = format::read_setting("IPM_REPORT");
  Dl_info shim{};
  if (*detail == '\0' || strcasecmp(detail, "none") == 0 ||
      dladdr(dlsym(RTLD_DEFAULT, "MPI_Pcontrol"), &shim) == 0)
    return;
  const Path program("%.*s/../../bin/perfloom", static_cast<int>(std::string_view(shim.dli_fname).rfind('/')),
                     shim.dli_fname);
  const std::array<const char*, 6> words{program.c_str(), "report", "--detail",
                                         strcasecmp(detail, "full") == 0 ? "full" : "terse", profile.c_str()};
  posix_spawn_file_actions_t to_stderr;
  posix_spawn_file_actions_init(&to_stderr);
  posix_spawn_file_actions_adddup2(&to_stderr, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  if (posix_spawn(&child, words[0], &to_stderr, nullptr, const_cast<char**>(words.data()), environ) == 0)
    waitpid(child, nullptr, 0);
  posix_spawn_file_actions_destroy(&to_stderr);
}

void leave_to_parent() {
  made_spool = false;
  if (std::exchange(is_open, false)) image.disown();
}

}  // namespace

bool open_session(std::string_view mpi_version, std::string_view call_names) {
  start_communicators();
  is_open = join_spool() && image.create(format::rank_file(spool.c_str(), world.rank), first_header());
  if (!is_open) {
    warn("cannot write in %s: %s. The program runs unprofiled; choose an output that every host can write.",
         spool.c_str(), std::strerror(errno));
    if (made_spool) {
      unlink(supervisor_file().c_str());
      rmdir(spool.c_str());
    }
    return false;
  }
  pthread_atfork(nullptr, nullptr, leave_to_parent);
  image.add_fact(format::fact::kCalls, call_names);
  image.add_fact(format::fact::kMpi, mpi_version);
  record_process_start();
  start_counters();
  note_network(false);
  return true;
}

void start_wall_clock(double overhead_ticks_per_call) {
  image.header().overhead_ticks_per_call = overhead_ticks_per_call;
  image.header().start_tick = now();
  start_measuring();
}

void close_session() {
  if (!std::exchange(is_open, false)) return;
  if (image.recording()) {
    if (perfloom_thread.recorder != nullptr) perfloom_thread.recorder->regions.end_all();
    image.header().end_tick = now();
    stop_measuring();
    stop_counters();
    note_network(true);
    image.header().ticks_per_second = ticks_per_second();
    record_process_end();
    image.set_flag(format::kFinalized);
  }
  if (!image.close()) warn("cannot finish this rank's part of %s: %s", spool.c_str(), std::strerror(errno));
}

void pack_if_unsupervised(bool others_may_lag) {
  if (!std::exchange(made_spool, false) || access(supervisor_file().c_str(), F_OK) == 0) return;
  // Unlike MPI_Finalize, the end of a session need not wait for the other ranks.
  for (int tries = others_may_lag ? 100 : 0; !format::all_ranks_done(spool.c_str()); usleep(50'000)) {
    if (tries-- == 0) return;
  }
  void* zstd = dlopen("libzstd.so.1", RTLD_NOW | RTLD_LOCAL);
  const auto compress =
      reinterpret_cast<format::Compress>(zstd != nullptr ? dlsym(zstd, "ZSTD_compress") : nullptr);
  format::Destination to = format::destination(output.c_str(), program_invocation_short_name, start_time);
  if (!format::pack(spool.c_str(), to, {}, compress)) {
    warn("cannot write %s: %s. Nothing is lost: perfloom reads %s as it is.", to.path.c_str(),
         std::strerror(errno), spool.c_str());
  } else {
    report_if_asked(to.path);
  }
}

}  // namespace perfloom::probe

#include "profiler/recorder/session.hpp"

#include <dlfcn.h>

#include <cinttypes>
#include <utility>

#include "format/environment.hpp"
#include "format/pack.hpp"
#include "profiler/recorder/clock.hpp"
#include "profiler/recorder/communicators.hpp"
#include "profiler/recorder/image.hpp"
#include "profiler/recorder/job_identity.hpp"
#include "profiler/recorder/process_facts.hpp"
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

}  // namespace

bool open_session(std::string_view mpi_version, std::string_view call_names) {
  inspect_running_mpi();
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
  image.add_fact(format::fact::kCalls, call_names);
  image.add_fact(format::fact::kMpi, mpi_version);
  record_process_start();
  return true;
}

void start_wall_clock(double overhead_ticks_per_call) {
  image.header().overhead_ticks_per_call = overhead_ticks_per_call;
  image.header().start_tick = now();
}

void close_session() {
  if (!std::exchange(is_open, false)) return;
  if (image.recording()) {
    image.header().end_tick = now();
    image.header().ticks_per_second = ticks_per_second();
    record_process_end();
    image.set_flag(format::kFinalized);
  }
  if (!image.close()) warn("cannot finish this rank's part of %s: %s", spool.c_str(), std::strerror(errno));
}

void pack_if_unsupervised() {
  if (!std::exchange(made_spool, false) || access(supervisor_file().c_str(), F_OK) == 0) return;
  if (!format::all_ranks_done(spool.c_str())) return;
  void* zstd = dlopen("libzstd.so.1", RTLD_NOW | RTLD_LOCAL);
  const auto compress =
      reinterpret_cast<format::Compress>(zstd != nullptr ? dlsym(zstd, "ZSTD_compress") : nullptr);
  format::Destination to = format::destination(output.c_str(), program_invocation_short_name, start_time);
  if (!format::pack(spool.c_str(), to, {}, compress)) {
    warn("cannot write %s: %s. Nothing is lost: perfloom reads %s as it is.", to.path.c_str(),
         std::strerror(errno), spool.c_str());
  }
}

}  // namespace perfloom::probe

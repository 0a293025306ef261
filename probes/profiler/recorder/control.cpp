#include "profiler/recorder/control.hpp"

#include <sys/uio.h>

#include "format/environment.hpp"
#include "include/perfloom.h"
#include "profiler/recorder/clock.hpp"
#include "profiler/recorder/image.hpp"
#include "profiler/recorder/process_facts.hpp"
#include "profiler/recorder/thread_recorder.hpp"

namespace perfloom::probe {
namespace {

using Name = std::array<char, 257>;

Lock lock;
bool takes_ipm_regions = false;

struct Pause {
  std::uint64_t start;
  std::uint64_t end;
};
std::array<Pause, 4096> recent_pauses;
std::size_t pause_count = 0;

void set_paused(bool pauses) {
  const Guard guard(lock);
  format::RankHeader& header = image.header();
  if (pauses == (header.paused_since != 0)) return;
  paused_bits = pauses ? std::uint64_t{kPausedRegion} << format::kRegionShift : 0;
  const std::uint64_t tick = now();
  if (!pauses) {
    header.paused_ticks += tick - header.paused_since;
    recent_pauses[pause_count++ % recent_pauses.size()] = {header.paused_since, tick};
  }
  header.paused_since = pauses ? tick : 0;
  measured_since = pauses ? UINT64_MAX : tick;
  count_cpu_time(!pauses);
  count_events(!pauses);
}

// The kernel does the reading, so that an argument which is not there cannot crash the program. Empty unless
// it looks like a name.
Name read_name(const char* text, std::size_t length) {
  constexpr std::uintptr_t kSmallestPage = 4096;
  Name name{};
  const bool has_length = length > 0 && length < name.size();  // Fortran's strings need no NUL
  const std::size_t bytes = has_length ? length : name.size() - 1;
  const std::size_t in_first_page =
      std::min(bytes, kSmallestPage - reinterpret_cast<std::uintptr_t>(text) % kSmallestPage);
  const iovec to{name.data(), bytes};
  const std::array<iovec, 2> from{{{const_cast<char*>(text), in_first_page},
                                   {const_cast<char*>(text) + in_first_page, bytes - in_first_page}}};
  const int saved = errno;
  process_vm_readv(getpid(), &to, 1, from.data(), from.size(), 0);
  errno = saved;
  std::string_view found = name.data();
  if (std::any_of(found.begin(), found.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }))
    return {};
  name[found.find_last_not_of(' ') + 1] = '\0';
  return name;
}

void mark_ipm_region(Regions& regions, int level, const Name& name) {
  const bool has_name = name[0] != '\0';
  if (level == 1 && has_name) regions.begin(name.data());
  if (level == -1 && (!has_name || regions.may_be_in(name.data()))) regions.end();
}

}  // namespace

std::uint64_t ticks_outside_pauses(std::uint64_t start, std::uint64_t end) {
  if (paused_bits != 0 || end <= start) return 0;
  const Guard guard(lock);
  std::uint64_t ticks = end - start;
  for (std::size_t age = 1; age <= std::min(pause_count, recent_pauses.size()); ++age) {
    const Pause& pause = recent_pauses[(pause_count - age) % recent_pauses.size()];
    if (pause.end <= start) break;
    if (pause.start < end) ticks -= std::min(ticks, std::min(pause.end, end) - std::max(pause.start, start));
  }
  return ticks;
}

void start_measuring() {
  const std::string_view setting = format::read_setting(format::setting::kIpmRegions);
  takes_ipm_regions = !setting.empty() && setting != "0";
  count_cpu_time(true);
  count_events(true);
}

void stop_measuring() {
  const Guard guard(lock);
  if (image.header().paused_since != 0) return;
  count_cpu_time(false);
  count_events(false);
}

bool obey_pcontrol(int level, const char* second) {
  const bool is_own = level == PERFLOOM_LEVEL_REGION_BEGIN || level == PERFLOOM_LEVEL_REGION_END;
  ThreadRecorder* thread =
      perfloom_thread.recorder != nullptr ? perfloom_thread.recorder : ThreadRecorder::adopt();
  if (thread == nullptr || !image.recording()) return !is_own;
  const bool is_fortran = perfloom_thread.fortran_site != nullptr;
  const char* name = is_fortran ? reinterpret_cast<const char*>(perfloom_thread.fortran_name) : second;

  if (is_own) {
    level == PERFLOOM_LEVEL_REGION_BEGIN ? thread->regions.begin(name) : thread->regions.end();
  } else if (takes_ipm_regions) {
    mark_ipm_region(thread->regions, level,
                    read_name(name, is_fortran ? perfloom_thread.fortran_name_length : 0));
  } else if (level == -1) {
    image.set_flag(format::kSawIpmRegions);
  } else if (level == 0 || level == 1) {
    set_paused(level == 0);
  }
  return !is_own;
}

}  // namespace perfloom::probe

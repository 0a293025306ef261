#include "profiler/recorder/counters.hpp"

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "format/environment.hpp"
#include "profiler/recorder/image.hpp"
#include "profiler/recorder/papi.hpp"

namespace perfloom::probe {
namespace {

// These come straight from the kernel, so that the default costs no library: PAPI adds 3.4 MiB to a rank.
struct KernelEvent {
  std::string_view name;
  std::uint32_t type;
  std::uint64_t config;
};
constexpr std::array kKernelEvents{
    KernelEvent{"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    KernelEvent{"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    KernelEvent{"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}};
constexpr const char* kDefaultEvents = "cycles,instructions";

struct Event {
  const char* name;
  int descriptor;  // -1 for PAPI's
  PapiEvent papi;
  bool has_failed;
  std::uint64_t kernel_id = 0;
};

std::array<char, 2048> names;
std::array<Event, kMaxCounters> events;
std::size_t event_count = 0;
pthread_t owner;
Lock lock;
bool is_counting = false;
CounterValues counted{};  // outside pauses; while counting, less the readings at the last start

void note_missing(const char* name, const char* reason) {
  image.add(format::Fact{}, {format::fact::kMissingCounterPrefix, name, Image::kSeparator, reason});
}

// The program may have closed the descriptor, and been given its number for a file of its own.
bool owns_descriptor(const Event& event) {
  std::uint64_t id = 0;
  return event.descriptor >= 0 && ioctl(event.descriptor, PERF_EVENT_IOC_ID, &id) == 0 &&
         id == event.kernel_id;
}

// Returns why not, or null. Threads that start later are counted too.
const char* open_kernel_event(const KernelEvent& wanted, Event& event) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = wanted.type;
  attributes.config = wanted.config;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attributes.inherit = attributes.exclude_kernel = attributes.exclude_hv = 1;
  event.descriptor =
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (event.descriptor >= 0 && ioctl(event.descriptor, PERF_EVENT_IOC_ID, &event.kernel_id) == 0)
    return nullptr;
  return errno == EACCES || errno == EPERM ? "the system does not allow it (perf_event_paranoid)"
                                           : "this machine does not have it";
}

const char* open_event(Event& event) {
  // There are few hardware counters, and the program's own measurement must not lose any.
  if (dlsym(RTLD_DEFAULT, "PAPI_library_init") != nullptr ||
      dlsym(RTLD_DEFAULT, "likwid_markerInit") != nullptr)
    return "the program uses counters itself";
  for (const KernelEvent& known : kKernelEvents) {
    if (known.name == event.name) return open_kernel_event(known, event);
  }
  return add_papi_event(event.name, event.papi);
}

// A kernel event that had to take turns on the hardware has no true count.
bool read_event(const Event& event, std::int64_t& value) {
  if (event.descriptor < 0) return read_papi_event(event.papi, value);
  struct {
    std::int64_t value, enabled, running;
  } reading{};
  const bool is_read =
      owns_descriptor(event) && read(event.descriptor, &reading, sizeof reading) == sizeof reading;
  value = reading.value;
  return is_read && reading.running >= reading.enabled - reading.enabled / 100;
}

// Adds `sign` times the present readings.
CounterValues with_readings(CounterValues values, int sign) {
  const int saved = errno;
  refresh_papi();
  for (std::size_t index = 0; index < event_count; ++index) {
    std::int64_t value = 0;
    if (!read_event(events[index], value) && !events[index].has_failed) {
      events[index].has_failed = true;
      note_missing(events[index].name, "it could not be counted for the whole run");
    }
    values[index] += sign * value;
  }
  errno = saved;
  return values;
}

CounterValues counted_so_far() {
  const Guard guard(lock);
  return is_counting ? with_readings(counted, 1) : counted;
}

}  // namespace

void start_counters() {
  const char* asked = format::read_setting(format::setting::kCounters, "IPM_HPM");
  if (std::string_view(asked) == "none") return;
  std::snprintf(names.data(), names.size(), "%s", *asked != '\0' ? asked : kDefaultEvents);
  char* rest = names.data();
  while (const char* name = strtok_r(rest, ", ", &rest)) {
    const auto is_same = [&](const Event& other) { return std::string_view(other.name) == name; };
    if (std::any_of(events.begin(), events.begin() + event_count, is_same)) continue;
    Event event{name, -1, {}, false};
    const char* obstacle = event_count < kMaxCounters ? open_event(event) : "at most 16 counters are read";
    obstacle != nullptr ? note_missing(name, obstacle) : void(events[event_count++] = event);
  }
  start_papi();
  owner = pthread_self();
}

void count_events(bool counts) {
  const Guard guard(lock);
  counted = with_readings(counted, counts ? -1 : 1);
  is_counting = counts;
}

void stop_counters() {
  for (std::size_t index = 0; index < event_count; ++index) {
    image.add(format::Counter{{}, 0, counted[index]}, {events[index].name});
    if (owns_descriptor(events[index])) ::close(events[index].descriptor);
  }
  stop_papi();
  event_count = 0;
}

CounterTotals* CounterTotals::make(std::uint32_t region) {
  if (event_count == 0 || pthread_equal(owner, pthread_self()) == 0) return nullptr;
  auto* totals = static_cast<CounterTotals*>(std::calloc(1, sizeof(CounterTotals)));
  for (std::size_t index = 0; totals != nullptr && index < event_count; ++index)
    totals->records_[index] = image.add(format::Counter{{}, region, 0}, {events[index].name});
  return totals;
}

void CounterTotals::open() { at_open_ = counted_so_far(); }

void CounterTotals::close() {
  const CounterValues at_close = counted_so_far();
  for (std::size_t index = 0; index < event_count; ++index) {
    if (records_[index] != nullptr) records_[index]->value += at_close[index] - at_open_[index];
  }
}

}  // namespace perfloom::probe

#include "profiler/recorder/papi.hpp"

#include <dlfcn.h>

#include <span>

#include "format/papi_files.hpp"
#include "profiler/recorder/counters.hpp"
#include "profiler/recorder/image.hpp"

namespace perfloom::probe {
namespace {

constexpr int kOk = 0;
constexpr int kCpuComponent = 0;
constexpr int kNoSet = -1;
constexpr int kInheritOption = 28;

// A set holds events of one component.
struct Set {
  int component;
  int handle;
  std::size_t events;
  bool is_read;
  std::array<long long, kMaxCounters> values;
};

void* library = nullptr;
std::array<Set, kMaxCounters> sets;
std::size_t set_count = 0;

template <class Result = int, class... Arguments>
Result papi(const char* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, function))(arguments...);
}

// Its users must name its own major and minor version.
bool initialise() {
  for (int major = 9; major >= 5; --major) {
    for (int minor = 0; minor < 10; ++minor) {
      const int version = major << 24 | minor << 16;
      if (papi("PAPI_library_init", version) == version) return true;
    }
  }
  return false;
}

const char* load() {
  for (const char* file : format::kPapiFiles) {
    if (library == nullptr) library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  }
  if (library == nullptr) return "libpapi.so was not found; load PAPI's module, or set LD_LIBRARY_PATH";
  return initialise() ? nullptr : "PAPI does not start on this machine";
}

Set& set_for(int component) {
  for (Set& set : std::span(sets.data(), set_count)) {
    if (set.component == component) return set;
  }
  Set& set = sets[set_count++] = {component, kNoSet, 0, false, {}};
  papi("PAPI_create_eventset", &set.handle);
  papi("PAPI_assign_eventset_component", set.handle, component);
  std::array<int, 128> inherit{set.handle, 1};  // so that threads which start later count too
  if (papi("PAPI_set_opt", kInheritOption, inherit.data()) != kOk && component == kCpuComponent)
    image.set_flag(format::kPapiSeesOneThread);
  return set;
}

}  // namespace

const char* add_papi_event(const char* name, PapiEvent& event) {
  static const char* const kObstacle = load();
  if (kObstacle != nullptr) return kObstacle;
  int code = 0;
  int status = papi("PAPI_event_name_to_code", name, &code);
  if (status == kOk && set_count < sets.size()) {
    Set& set = set_for(papi("PAPI_get_event_component", code));
    event = {static_cast<std::size_t>(&set - sets.data()), set.events};
    status = papi("PAPI_add_event", set.handle, code);
    if (status == kOk) return ++set.events, nullptr;
  }
  const char* reason = papi<const char*>("PAPI_strerror", status);
  return reason != nullptr ? reason : "PAPI refuses it";
}

void start_papi() {
  for (Set& set : std::span(sets.data(), set_count)) {
    if (set.events > 0 && papi("PAPI_start", set.handle) != kOk) set.events = 0;
  }
}

void stop_papi() {
  for (Set& set : std::span(sets.data(), set_count)) papi("PAPI_stop", set.handle, set.values.data());
  set_count = 0;
}

void refresh_papi() {
  for (Set& set : std::span(sets.data(), set_count))
    set.is_read = set.events > 0 && papi("PAPI_read", set.handle, set.values.data()) == kOk;
}

bool read_papi_event(PapiEvent event, std::int64_t& value) {
  value = sets[event.set].values[event.position];
  return sets[event.set].is_read;
}

}  // namespace perfloom::probe

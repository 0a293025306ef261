// Makes a wrapper from each row of the call table, with the signature that mpi.h gives the call.
#include "include/perfloom.h"
#include "profiler/recorder/rules_collective.hpp"
#include "profiler/recorder/rules_completion.hpp"
#include "profiler/recorder/rules_persistent.hpp"
#include "profiler/recorder/rules_point_to_point.hpp"
#include "profiler/recorder/session.hpp"

namespace perfloom::probe {
namespace {

struct Init;
struct Finalize;
struct Pcontrol;

const char* mpi_version = "";

constexpr std::string_view kCallNames =
#define PERFLOOM_CALL(name, arguments, kind, rule) "MPI_" #name " " #kind "\n"
#include "profiler/calls.def"
#undef PERFLOOM_CALL
    ;

Function next_function() { return perfloom_thread.slot->next.load(std::memory_order_relaxed); }

// For calls that are not counted, but whose inner MPI calls must not be either.
template <class... Arguments>
[[gnu::noinline]] int call_uncounted(Function next, Arguments... arguments) {
  mark_wrapper_frame();
  const int result = reinterpret_cast<int (*)(Arguments...)>(next)(arguments...);
  perfloom_thread.wrapper_frame = 0;
  return result;
}

template <CallId id, class Rule, class Signature>
struct Wrapper;

template <CallId id, class Rule, class... Arguments>
struct Wrapper<id, Rule, int(Arguments...)> {
  static constexpr int kArguments = sizeof...(Arguments);

  static int run(Arguments... arguments) {
    ThreadRecorder* thread = perfloom_thread.recorder;
    if (thread == nullptr || !image.recording()) [[unlikely]]
      return run_without_recorder(arguments...);
    Call call(id, next_function(), *thread);
    return Rule::run(call, arguments...);
  }

  [[gnu::cold, gnu::noinline]] static int run_without_recorder(Arguments... arguments) {
    if (ThreadRecorder::adopt() != nullptr) return run(arguments...);
    return reinterpret_cast<int (*)(Arguments...)>(next_function())(arguments...);
  }
};

using SendWrapper = Wrapper<CallId::Send, Described<Send>, decltype(PMPI_Send)>;

int send_nothing(const void* /*buffer*/, int /*count*/, MPI_Datatype /*type*/, int /*dest*/, int /*tag*/,
                 MPI_Comm /*comm*/) {
  return MPI_SUCCESS;
}

// What a typical wrapper costs here: MPI_Send's, around a function that does nothing.
double measure_overhead_ticks() {
  constexpr int kCalls = 200;
  ThreadRecorder* thread = ThreadRecorder::adopt();
  if (thread == nullptr) return 0;
  static Slot slot;
  slot.next = reinterpret_cast<Function>(send_nothing);
  perfloom_thread.slot = &slot;
  auto* volatile send = &SendWrapper::run;
  std::uint64_t fastest = UINT64_MAX;
  for (int batch = 0; batch < 5; ++batch) {
    const std::uint64_t start = now();
    for (int i = 0; i < kCalls; ++i) send(nullptr, 1, mpi.byte, 0, 0, mpi.world);
    fastest = std::min(fastest, now() - start);
  }
  format::Entry& used =
      thread->find(CallId::Send, Call(CallId::Send, nullptr, *thread).where(), Payload::sent(1, 0));
  used = {used.key, 0, 0, 0, UINT64_MAX, 0};
  thread->activity->mpi_ticks = 0;
  return static_cast<double>(fastest) / kCalls;
}

template <CallId id, class... Arguments>
struct Wrapper<id, Init, int(Arguments...)> {
  static constexpr int kArguments = sizeof...(Arguments);
  static int run(Arguments... arguments) {
    const int result = call_uncounted(next_function(), arguments...);
    const int saved = errno;
    if (result == MPI_SUCCESS && open_session(mpi_version, kCallNames))
      start_wall_clock(measure_overhead_ticks());
    errno = saved;
    return result;
  }
};

template <>
struct Wrapper<CallId::Finalize, Finalize, int()> {
  static constexpr int kArguments = 0;
  static int run() {
    const Function next = next_function();
    close_session();
    const int result = call_uncounted(next);
    pack_if_unsupervised();
    return result;
  }
};

// Variadic: it passes on as many words as travel in registers, for other tools' sake.
template <>
struct Wrapper<CallId::Pcontrol, Pcontrol, int(int, ...)> {
  static constexpr int kArguments = 6;
  static int run(int level, const char* name, void* third, void* fourth, void* fifth, void* sixth) {
    if (level != PERFLOOM_LEVEL_REGION_BEGIN && level != PERFLOOM_LEVEL_REGION_END) {
      return reinterpret_cast<int (*)(int, ...)>(next_function())(level, name, third, fourth, fifth, sixth);
    }
    ThreadRecorder* thread =
        perfloom_thread.recorder != nullptr ? perfloom_thread.recorder : ThreadRecorder::adopt();
    if (thread == nullptr || !image.recording()) return MPI_SUCCESS;
    if (level == PERFLOOM_LEVEL_REGION_BEGIN) {
      thread->regions.begin(name);
    } else {
      thread->regions.end();
    }
    return MPI_SUCCESS;
  }
};

template <class Wrapped, int arguments>
Function checked() {
  static_assert(Wrapped::kArguments == arguments,
                "calls.def disagrees with mpi.h on the number of arguments");
  return reinterpret_cast<Function>(&Wrapped::run);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Function* perfloom_attach(std::uint64_t table_hash,
                                                                          Lookup lookup,
                                                                          const char* version) {
  if (table_hash != PERFLOOM_TABLE_HASH || !bind_mpi(lookup)) return nullptr;
  mpi_version = version;
  start_clock();
  static const std::array<Function, static_cast<std::size_t>(CallId::kEnd)> wrappers{
      nullptr,
#define PERFLOOM_CALL(name, arguments, kind, rule) \
  checked<Wrapper<CallId::name, rule, decltype(PMPI_##name)>, arguments>(),
#include "profiler/calls.def"
#undef PERFLOOM_CALL
  };
  return wrappers.data();
}

}  // namespace perfloom::probe

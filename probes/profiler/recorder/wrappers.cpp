// Makes a wrapper from each row of the call table, with the signature that mpi.h gives the call.
#include "profiler/recorder/lifetime.hpp"
#include "profiler/recorder/rules_collective.hpp"
#include "profiler/recorder/rules_completion.hpp"
#include "profiler/recorder/rules_io.hpp"
#include "profiler/recorder/rules_one_sided.hpp"
#include "profiler/recorder/rules_persistent.hpp"
#include "profiler/recorder/rules_point_to_point.hpp"
#include "profiler/recorder/session.hpp"

namespace perfloom::probe {
namespace {

struct Init;
struct Finalize;
struct SessionInit;
struct SessionFinalize;
struct Pcontrol;

const char* mpi_version = "";

constexpr std::string_view kCallNames =
#define PERFLOOM_ROW(name, arguments, kind, ...) "MPI_" #name " " #kind "\n"
#include "profiler/calls.def"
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

using SendWrapper = Wrapper<CallId::Send, Send, decltype(PMPI_Send)>;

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

constinit Lifetime lifetime;

void start_recording() {
  if (open_session(mpi_version, kCallNames)) start_wall_clock(measure_overhead_ticks());
}

int finalize(std::uintptr_t session, auto... arguments) {
  const Function next = next_function();
  const bool is_last = lifetime.end(session);
  const int result = call_uncounted(next, arguments...);
  if (is_last) pack_if_unsupervised(session != Lifetime::kWorld);
  return result;
}

template <CallId id, class... Arguments>
struct Wrapper<id, Init, int(Arguments...)> {
  static constexpr int kArguments = sizeof...(Arguments);
  static int run(Arguments... arguments) {
    const int result = call_uncounted(next_function(), arguments...);
    if (result == MPI_SUCCESS) lifetime.begin(Lifetime::kWorld, start_recording);
    return result;
  }
};

template <>
struct Wrapper<CallId::Finalize, Finalize, int()> {
  static constexpr int kArguments = 0;
  static int run() { return finalize(Lifetime::kWorld); }
};

// A session's handle is as wide as a communicator's.
template <>
struct Wrapper<CallId::Session_init, SessionInit, Words<3>> {
  static constexpr int kArguments = 3;
  static int run(Word info, Word handler, MPI_Comm* session) {
    const int result = call_uncounted(next_function(), info, handler, session);
    if (result == MPI_SUCCESS) lifetime.begin(handle_bits(*session), start_recording);
    return result;
  }
};

template <>
struct Wrapper<CallId::Session_finalize, SessionFinalize, Words<1>> {
  static constexpr int kArguments = 1;
  static int run(MPI_Comm* session) {
    return finalize(session != nullptr ? handle_bits(*session) : UINTPTR_MAX, session);
  }
};

// Variadic: it passes on as many words as travel in registers, for other tools' sake.
template <>
struct Wrapper<CallId::Pcontrol, Pcontrol, int(int, ...)> {
  static constexpr int kArguments = 6;
  static int run(int level, const char* name, void* third, void* fourth, void* fifth, void* sixth) {
    const Function next = next_function();
    if (!obey_pcontrol(level, name)) return MPI_SUCCESS;
    return reinterpret_cast<int (*)(int, ...)>(next)(level, name, third, fourth, fifth, sixth);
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
#define PERFLOOM_ROW(name, arguments, kind, rule, signature) \
  checked<Wrapper<CallId::name, rule, signature>, arguments>(),
#include "profiler/calls.def"
  };
  return wrappers.data();
}

}  // namespace perfloom::probe

// The exported MPI symbols. Every MPI argument is an integer or a pointer, so they forward words and
// need no mpi.h: the shim is safe in any process, with any MPI or none.
#include <array>
#include <cerrno>
#include <cstddef>

#include "profiler/interface.hpp"
#include "profiler/shim/loader.hpp"
#include "profiler/shim/symbols.hpp"
#include "profiler/shim/weak_references.hpp"
#include "profiler/warn.hpp"

[[gnu::tls_model("initial-exec")]] __thread perfloom::probe::ThreadContext perfloom_thread;

// AddressSanitizer otherwise stops a program in which another library is preloaded.
extern "C" [[gnu::visibility("default")]] const char*
__asan_default_options() {  // NOLINT(*reserved*,*naming)
  return "verify_asan_link_order=0";
}

namespace perfloom::probe {
namespace {

using Word = std::uintptr_t;

std::atomic<const Function*> wrappers{nullptr};
std::atomic<bool> load_tried{false};

template <class... Words>
[[gnu::always_inline]] inline int jump(const std::atomic<Function>& to, Words... words) {
  return reinterpret_cast<int (*)(Words...)>(to.load(std::memory_order_acquire))(words...);
}

[[gnu::always_inline]] inline bool inside_mpi() {
  const std::uintptr_t frame = perfloom_thread.wrapper_frame;
  if (reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa()) >= frame) [[likely]]
    return false;
#ifdef __x86_64__
  // After a throw or jump out of MPI, the program's next calls overwrite the frame's return address.
  return reinterpret_cast<const void* const*>(frame)[-1] == perfloom_thread.wrapper_return;
#else
  return true;
#endif
}

// Only a program that looks an MPI function up by name, and has no such function, can get here.
int not_linked() { return -1; }

Function find_next(const char* symbol, const void* caller) {
  const int saved = errno;
  void* found = find_hidden(symbol, caller);
  errno = saved;
  return found != nullptr ? reinterpret_cast<Function>(found) : nullptr;
}

// Returns where this call goes. The target is settled only once MPI_Init has chosen a recorder or none.
Function bind(Slot& slot, bool nested) {
  const Function next = find_next(slot.symbol, perfloom_thread.site);
  if (next == nullptr) return reinterpret_cast<Function>(not_linked);
  slot.next = next;
  if (nested) return next;
  const bool starts_mpi =
      slot.call == CallId::Init || slot.call == CallId::Init_thread || slot.call == CallId::Session_init;
  if (starts_mpi) clear_false_weak_references();
  if (starts_mpi && !load_tried.exchange(true)) wrappers = load_recorder();
  const Function* table = wrappers;
  const Function target = table != nullptr ? table[static_cast<std::size_t>(slot.call)] : next;
  if (load_tried) slot.target = target;
  return target;
}

template <class... Words>
int first_call(Words... words) {
  return reinterpret_cast<int (*)(Words...)>(bind(*perfloom_thread.slot, inside_mpi()))(words...);
}

template <class... Words>
[[gnu::always_inline]] inline int enter(Slot& slot, const void* site, Words... words) {
  ThreadContext& thread = perfloom_thread;
  thread.slot = &slot;
  if (inside_mpi()) [[unlikely]]
    return jump(slot.next, words...);
  thread.site = thread.fortran_site != nullptr ? thread.fortran_site : site;
  return jump(slot.target, words...);
}

// A Fortran entry only notes the user's line. The library's binding then converts the arguments and
// calls MPI_X or PMPI_X, where the call is counted.
template <class... Words>
[[gnu::noinline]] Word call_fortran(std::atomic<Function>& next, const char* symbol, const void* site,
                                    Words... words) {
  Function function = next.load(std::memory_order_acquire);
  if (function == nullptr) [[unlikely]] {
    next = function = find_next(symbol, site);
    if (function == nullptr) return 0;
  }
  const void* outer = perfloom_thread.fortran_site;
  if (outer == nullptr) perfloom_thread.fortran_site = site;
  const Word result = reinterpret_cast<Word (*)(Words...)>(function)(words...);
  perfloom_thread.fortran_site = outer;
  return result;
}

template <CallId call>
void note_fortran_arguments(Word /*first*/, Word second, Word third, auto... /*rest*/) {
  if constexpr (call == CallId::Pcontrol) {
    perfloom_thread.fortran_name = second;
    perfloom_thread.fortran_name_length = third;
  }
}

[[gnu::constructor]] void on_load() { clear_false_weak_references(); }

}  // namespace

// What a library that is loaded late asks first.
extern "C" [[gnu::visibility("default")]] int MPI_Initialized(int* flag) {
  static std::atomic<Function> next;
  if (next == nullptr) next = find_next("MPI_Initialized", __builtin_return_address(0));
  clear_false_weak_references();
  return next != nullptr ? jump(next, flag) : *flag = 0;
}

#define PERFLOOM_LIST(...) __VA_ARGS__
#define PERFLOOM_AFTER(...) __VA_OPT__(, ) __VA_ARGS__

// NOLINTBEGIN(bugprone-macro-parentheses)
#ifdef __x86_64__
// The common path of enter(), by hand: the compiler copies every stack argument out and back again.
static_assert(offsetof(ThreadContext, wrapper_frame) == 0 && offsetof(ThreadContext, slot) == 16 &&
              offsetof(ThreadContext, site) == 24 && offsetof(ThreadContext, fortran_site) == 32 &&
              offsetof(Slot, target) == 0);
asm(R"(
.macro perfloom_entry name
  .pushsection .text
  .globl \name
  .type \name, @function
  .p2align 6
\name:
  .cfi_startproc
  endbr64
  movq perfloom_thread@gottpoff(%rip), %r11
  leaq 8(%rsp), %rax
  cmpq %fs:(%r11), %rax
  jb general_\name
  leaq slot_\name(%rip), %r10
  movq %r10, %fs:16(%r11)
  movq %fs:32(%r11), %rax
  testq %rax, %rax
  cmovzq (%rsp), %rax
  movq %rax, %fs:24(%r11)
  jmp *(%r10)
  .cfi_endproc
  .size \name, . - \name
  .popsection
.endm
)");
#define PERFLOOM_EXPORT(symbol)   \
  asm("perfloom_entry " #symbol); \
  extern "C" [[gnu::used]] int general_##symbol
#else
#define PERFLOOM_EXPORT(symbol) extern "C" [[gnu::visibility("default")]] int symbol
#endif

#define PERFLOOM_C_ENTRY(symbol, call, types, parameters, arguments)                                     \
  extern "C" {                                                                                           \
  [[gnu::used]] Slot slot_##symbol{reinterpret_cast<Function>(first_call<PERFLOOM_LIST types>),          \
                                   reinterpret_cast<Function>(first_call<PERFLOOM_LIST types>), #symbol, \
                                   CallId::call};                                                        \
  }                                                                                                      \
  PERFLOOM_EXPORT(symbol) parameters {                                                                   \
    return enter(slot_##symbol, __builtin_return_address(0) PERFLOOM_AFTER arguments);                   \
  }

#define PERFLOOM_FORTRAN_ENTRY(symbol, call, parameters, arguments)                           \
  extern "C" [[gnu::visibility("default")]] Word symbol parameters {                          \
    static std::atomic<Function> next;                                                        \
    note_fortran_arguments<CallId::call> arguments;                                           \
    return call_fortran(next, #symbol, __builtin_return_address(0) PERFLOOM_AFTER arguments); \
  }
// NOLINTEND(bugprone-macro-parentheses)

#include "entries.inc"

}  // namespace perfloom::probe

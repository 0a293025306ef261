// How the shim, which is preloaded and knows no MPI, hands calls to the recorder built for one MPI.
#pragma once

#include <atomic>
#include <cstdint>

namespace perfloom::probe {

// 0 is "no call" in a profile.
enum class CallId : std::uint16_t {
  kNone,
#define PERFLOOM_ROW(name, ...) name,
#include "profiler/calls.def"
  kEnd
};

using Function = void (*)();

// One exported symbol of the shim.
struct Slot {
  std::atomic<Function> target;  // the recorder's wrapper, or `next` when there is no recorder
  std::atomic<Function> next;    // the definition that the shim hides: MPI's, or another tool's
  const char* symbol;
  CallId call;
};

class ThreadRecorder;

struct ThreadContext {
  // The stack frame of the wrapper that is inside MPI, else 0. Calls from below it are MPI's own. Unlike
  // a flag it can be seen to be stale when an error handler has thrown or jumped out.
  std::uintptr_t wrapper_frame;
  const void* wrapper_return;  // that frame's return address
  Slot* slot;
  const void* site;
  const void* fortran_site;
  ThreadRecorder* recorder;
  // What may have followed the level of MPI_Pcontrol in Fortran, whose bindings do not pass it on.
  std::uintptr_t fortran_name;
  std::uintptr_t fortran_name_length;
};

// Finds a symbol of the application's MPI; null if there is none.
using Lookup = void* (*)(const char*);

// The recorder's one export. Returns its wrappers, indexed by CallId, or null if it cannot serve.
// `table_hash` keeps apart builds whose tables or interfaces differ.
using Attach = const Function* (*)(std::uint64_t table_hash, Lookup lookup, const char* mpi_version);
constexpr const char* kAttachSymbol = "perfloom_attach";

}  // namespace perfloom::probe

extern "C" [[gnu::visibility("default"),
             gnu::tls_model("initial-exec")]] __thread perfloom::probe::ThreadContext perfloom_thread;

namespace perfloom::probe {

// Inlined, so that the frame is the caller's.
[[gnu::always_inline]] inline void mark_wrapper_frame() {
  perfloom_thread.wrapper_frame = reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa());
  perfloom_thread.wrapper_return = __builtin_return_address(0);
}

}  // namespace perfloom::probe

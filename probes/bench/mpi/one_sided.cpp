// Put and get under a passive lock, completed by MPI_Win_flush, as OSU does by default.
#include "bench/harness/system.hpp"
#include "bench/mpi/cases.hpp"
#include "bench/mpi/window.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

void access(Transfer& t, const Memory& memory, bool puts, bool flushes_each) {
  const std::size_t slots =
      flushes_each ? std::min(t.window(), std::max<std::size_t>(64 * kKiB / t.size, 1)) : t.window();
  const Window window =
      open_window(t, memory, Transfer::allocation_bytes(t.size, t.options.reuse_buffers ? 1 : slots));
  const Buffer exposed = t.adopt(memory.space(), window.base, t.size, slots);
  const bool is_origin = t.team.rank == 0;
  const Buffer own = is_origin ? t.allocate(memory.space(), t.size, slots) : exposed;
  is_origin == puts ? t.sends(own) : t.receives(own, {1 - t.team.rank});
  t.operations = slots;
  t.moved_bytes = static_cast<double>(t.size);
  t.before.emplace_back([=] { MPI_Win_sync(window.handle); });
  t.after.emplace_back([=, &t] { t.team.barrier(), MPI_Win_sync(window.handle); });
  t.run = [=, count = as_count(t.size)] {
    if (!is_origin) return Sample{};
    const double start = now();
    for (std::size_t slot = 0; slot < slots; ++slot) {
      const MPI_Aint place = exposed.slot(slot) - window.base;
      if (puts) {
        MPI_Put(own.slot(slot), count, MPI_BYTE, 1, place, count, MPI_BYTE, window.handle);
      } else {
        MPI_Get(own.slot(slot), count, MPI_BYTE, 1, place, count, MPI_BYTE, window.handle);
      }
      if (flushes_each || slot + 1 == slots) MPI_Win_flush(1, window.handle);
    }
    return Sample{now() - start};
  };
}

}  // namespace

// Host memory comes from MPI, which can then share it; any other is the rank's own.
Window open_window(Transfer& t, const Memory& memory, std::size_t bytes, bool is_fenced) {
  const bool mpi_allocates = t.team.largest(memory.kind == BufferKind::kHost ? 0 : 1) == 0;
  Window window{.is_fenced = is_fenced};
  if (!mpi_allocates) {
    window.base = memory.space().allocate(bytes);
    t.at_end([&space = memory.space(), base = window.base, bytes] { space.release(base, bytes); });
  }
  MPI_Comm comm = comm_of(t);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  const int error = mpi_allocates ? MPI_Win_allocate(static_cast<MPI_Aint>(bytes), 1, MPI_INFO_NULL, comm,
                                                     &window.base, &window.handle)
                                  : MPI_Win_create(window.base, static_cast<MPI_Aint>(bytes), 1,
                                                   MPI_INFO_NULL, comm, &window.handle);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
  if (error != MPI_SUCCESS) throw Refusal("this MPI cannot make a window of this memory between these ranks");
  if (!is_fenced) MPI_Win_lock_all(0, window.handle);
  t.at_end([handle = window.handle, is_fenced]() mutable {
    if (!is_fenced) MPI_Win_unlock_all(handle);
    MPI_Win_free(&handle);
  });
  return window;
}

void add_one_sided(Machine& machine, Ends ends, Cases& cases) {
  if (ends.has(BufferKind::kStaged)) return;  // the target takes no part, so it cannot copy
  for (const bool puts : {true, false}) {
    for (const bool flushes_each : {true, false}) {
      const std::string family = cat("mpi/", puts ? "put" : "get", flushes_each ? "-latency" : "-bandwidth");
      Case added = mpi_case(
          machine, family, ends,
          [=](Transfer& t, const Memory& memory) { access(t, memory, puts, flushes_each); }, two_windows);
      added.smallest = 1;
      skip_on_gpu_under_open_mpi(machine, ends, added);
      add_for_pairs(machine, std::move(added), cases);
    }
  }
}

}  // namespace perfloom::bench

// A rank's buffers as MPI sees them. For staged memory that is a pinned copy; otherwise the calls here do
// nothing, and MPI gets the buffer itself.
#pragma once

#include "bench/harness/machine.hpp"
#include "bench/mpi/team.hpp"

namespace perfloom::bench {

struct Port {
  Buffer own;
  Buffer seen;

  // Where MPI takes a slot from.
  [[nodiscard]] std::byte* out(std::size_t slot = 0) const {
    if (seen.data != own.data) own.space->copy(seen.slot(slot), own.slot(slot), own.bytes);
    return seen.slot(slot);
  }
  // Where MPI puts it.
  [[nodiscard]] std::byte* in(std::size_t slot = 0) const { return seen.slot(slot); }
  void arrived(std::size_t slot = 0) const {
    if (seen.data != own.data) own.space->copy(own.slot(slot), seen.slot(slot), own.bytes);
  }
  void all_arrived() const {
    for (std::size_t slot = 0; seen.data != own.data && slot < own.slots; ++slot) arrived(slot);
  }
};

// The memory that one rank uses in one case.
struct Memory {
  Machine& machine;
  BufferKind kind;
  // These stand in for the machine's, if given.
  Space* own_space = nullptr;
  Space* staging_space = nullptr;

  [[nodiscard]] Space& space() const { return own_space != nullptr ? *own_space : machine.space(kind); }
  [[nodiscard]] Space& staging() const {
    return staging_space != nullptr ? *staging_space : machine.space(BufferKind::kPinned);
  }

  Port port(Transfer& t, std::size_t bytes, std::size_t slots = 1) const {
    const Buffer own = t.allocate(space(), bytes, slots);
    return {own, kind == BufferKind::kStaged ? t.allocate(staging(), bytes, slots) : own};
  }
  Port sender(Transfer& t, std::size_t bytes, std::size_t slots = 1, int stream = 0) const {
    const Port made = port(t, bytes, slots);
    t.sends(made.own, stream);
    return made;
  }
  Port receiver(Transfer& t, Origin origin, std::size_t bytes, std::size_t slots = 1) const {
    const Port made = port(t, bytes, slots);
    t.receives(made.own, origin);
    return made;
  }
};

}  // namespace perfloom::bench

#pragma once

#include "bench/mpi/port.hpp"

namespace perfloom::bench {

struct Window {
  MPI_Win handle = MPI_WIN_NULL;
  std::byte* base = nullptr;
  bool is_fenced = false;
};

// Locked by all for as long as the transfer lasts, unless it is for fences. Throws a Refusal if MPI cannot
// make it.
Window open_window(Transfer& t, const Memory& memory, std::size_t bytes, bool is_fenced = false);

}  // namespace perfloom::bench

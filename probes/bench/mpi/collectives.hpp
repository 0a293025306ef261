#pragma once

#include "bench/mpi/port.hpp"
#include "format/replay_plan.hpp"

namespace perfloom::bench {

// A collective on its buffers. Given a request, it starts the non-blocking form instead.
struct Collective {
  Port out;
  Port in;
  std::function<void(const void* from, void* to, MPI_Request* request)> call;

  void start(MPI_Request* request = nullptr) const { call(out.out(), in.in(), request); }
};

// On the transfer's ranks and at its size. `stream` tells apart the buffers of several collectives.
Collective collective_of(format::Call call, Transfer& t, const Memory& memory, int stream = 0, int root = 0);

}  // namespace perfloom::bench

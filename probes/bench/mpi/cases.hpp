// The groups of cases that need MPI, and what they share.
#pragma once

#include "bench/mpi/port.hpp"

namespace perfloom::bench {

using Pattern = std::function<void(Transfer&, const Memory&)>;
// The bytes that a rank needs at a size.
using Footprint = std::function<std::size_t(std::size_t)>;

// A case named FAMILY/BUFFERS on all ranks, at the usual sizes.
Case mpi_case(Machine& machine, const std::string& family, Ends ends, Pattern pattern, Footprint footprint);

// Why MPI cannot be given such buffers here; empty if it can.
std::string buffer_obstacle(Machine& machine, Ends ends);

// For calls that a GPU-aware Open MPI does not support on GPU memory, and may crash in.
bool is_risky_under_open_mpi(const Machine& machine, Ends ends);
void skip_on_gpu_under_open_mpi(Machine& machine, Ends ends, Case& risky);

// Adds the case for the first rank and its nearest neighbour and, as NAME/across, for a pair on two nodes if
// the first is on one.
void add_for_pairs(const Machine& machine, Case pair_case, Cases& cases);

// Two windows of messages.
std::size_t two_windows(std::size_t size);

// A committed type, for as long as the transfer lasts. `element` is MPI_BYTE or MPI_DOUBLE. The region's
// offset is left out.
MPI_Datatype datatype_of(Transfer& t, const Region& region, MPI_Datatype element);

void add_point_to_point(Machine& machine, Ends ends, Cases& cases);
void add_one_sided(Machine& machine, Ends ends, Cases& cases);
void add_datatypes(Machine& machine, Ends ends, Cases& cases);
void add_collectives(Machine& machine, Ends ends, Cases& cases);
void add_halos(Machine& machine, Ends ends, Cases& cases);
void add_life_cycles(Machine& machine, Ends ends, Cases& cases);

// Replays the plan that the options name, and returns the exit status.
int replay(Machine& machine, MpiTeam& world);

// For the life cycle that sends from memory older than MPI_Init.
void allocate_before_init(Machine& machine, BufferKind kind);

// Sends every other block of a buffer to and fro, by datatype or by packing.
void strided_ping_pong(Transfer& t, const Memory& memory, std::size_t block, bool packs);

// The first of a pair starts its clock only when the second is listening.
inline void wait_until_ready(const Transfer& t) {
  constexpr int kReadyTag = 100;
  if (t.team.rank % 2 == 0) {
    MPI_Recv(nullptr, 0, MPI_BYTE, t.team.rank + 1, kReadyTag, comm_of(t), MPI_STATUS_IGNORE);
  } else {
    MPI_Send(nullptr, 0, MPI_BYTE, t.team.rank - 1, kReadyTag, comm_of(t));
  }
}

}  // namespace perfloom::bench

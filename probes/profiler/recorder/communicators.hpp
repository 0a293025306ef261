// What is known of each communicator, above all how its ranks map to those of MPI_COMM_WORLD.
#pragma once

#include <array>
#include <atomic>

#include "format/rank_image.hpp"
#include "profiler/recorder/handle.hpp"
#include "profiler/recorder/mpi_library.hpp"

namespace perfloom::probe {

struct Communicator {
  int rank;
  int size;
  int peer_count;  // the remote group's size in an intercommunicator, else `size`
  int out_degree;  // neighbours in its topology
  bool inter;
  MPI_Group peers;
  std::atomic<int> references;
  // World rank + kBias, filled on first use. From calloc, so only the pages of peers in use are resident.
  std::atomic<std::int32_t>* translated;

  static constexpr std::int32_t kBias = 2;

  // kNoPeer for wildcards, MPI_PROC_NULL and processes outside MPI_COMM_WORLD.
  std::int32_t world_rank(int peer) {
    if (static_cast<unsigned>(peer) >= static_cast<unsigned>(peer_count)) return format::kNoPeer;
    const std::int32_t known = translated[peer].load(std::memory_order_relaxed);
    return known != 0 ? known - kBias : translate(peer);
  }
  std::int32_t translate(int peer);

  // A receive from any source keeps this alive past MPI_Comm_free.
  void retain() { ++references; }
  void release();
};

// Serves MPI_COMM_WORLD, whose ranks need no translation, and has no group.
inline Communicator world;

// Counts freed communicators. MPI reuses their handles, so each one outdates every thread's cache.
inline std::atomic<std::uint32_t> communicator_epoch{1};

void start_communicators();

// One thread's cache. Takes only handles that an MPI call has just accepted.
class Communicators {
 public:
  [[gnu::always_inline]] Communicator& operator[](MPI_Comm comm) {
    if (comm == mpi.world) return world;
    Known& known = known_[handle_index<kBits>(handle_bits(comm))];
    const std::uint32_t epoch = communicator_epoch.load(std::memory_order_acquire);
    if (known.comm != comm || known.epoch != epoch) [[unlikely]]
      known = {comm, epoch, find_or_describe(comm)};
    return *known.communicator;
  }

  [[gnu::always_inline]] std::int32_t world_rank(MPI_Comm comm, int peer) {
    if (comm == mpi.world) [[likely]]
      return peer >= 0 ? peer : format::kNoPeer;
    return (*this)[comm].world_rank(peer);
  }

 private:
  static constexpr int kBits = 6;
  struct Known {
    MPI_Comm comm;
    std::uint32_t epoch;
    Communicator* communicator;
  };
  static Communicator* find_or_describe(MPI_Comm comm);

  std::array<Known, 1 << kBits> known_{};
};

}  // namespace perfloom::probe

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
  std::uint16_t group;  // its format::Group, once a collective has needed one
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

// Counts freed communicators and windows. MPI reuses their handles, so each one outdates every thread's
// cache.
inline std::atomic<std::uint32_t> communicator_epoch{1};

// `everyone` is MPI_COMM_WORLD's group or its equal in a session, and stays valid until the next call.
void set_world_group(MPI_Group everyone);
void start_communicators();

// 0 past the cap.
std::uint16_t store_group(Communicator& communicator, MPI_Comm comm);

Communicator* describe_communicator(MPI_Comm comm);
Communicator* describe_window(MPI_Win window);

// One thread's cache of what `describe` says of communicators or windows.
template <class Handle, Communicator* (*describe)(Handle)>
class Descriptions {
 public:
  [[gnu::always_inline]] Communicator& operator[](Handle handle) {
    Known& known = known_[handle_index<kBits>(handle_bits(handle))];
    const std::uint32_t epoch = communicator_epoch.load(std::memory_order_acquire);
    if (known.handle != handle || known.epoch != epoch) [[unlikely]]
      known = {handle, epoch, describe(handle)};
    return *known.communicator;
  }

 private:
  static constexpr int kBits = 6;
  struct Known {
    Handle handle;
    std::uint32_t epoch;
    Communicator* communicator;
  };

  std::array<Known, 1 << kBits> known_{};
};

// Takes only handles that an MPI call has just accepted.
using Windows = Descriptions<MPI_Win, describe_window>;

class Communicators {
 public:
  [[gnu::always_inline]] Communicator& operator[](MPI_Comm comm) {
    return comm == mpi.world ? world : others_[comm];
  }

  [[gnu::always_inline]] std::int32_t world_rank(MPI_Comm comm, int peer) {
    if (comm == mpi.world) [[likely]]
      return peer >= 0 ? peer : format::kNoPeer;
    return others_[comm].world_rank(peer);
  }

  [[gnu::always_inline]] std::uint16_t group(MPI_Comm comm) {
    Communicator& communicator = (*this)[comm];
    const std::uint16_t stored = std::atomic_ref(communicator.group).load(std::memory_order_relaxed);
    return stored != 0 ? stored : store_group(communicator, comm);
  }

 private:
  Descriptions<MPI_Comm, describe_communicator> others_;
};

}  // namespace perfloom::probe

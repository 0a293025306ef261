#include "profiler/recorder/communicators.hpp"

#include <cerrno>
#include <cstdlib>

#include "format/container.hpp"
#include "profiler/recorder/image.hpp"
#include "profiler/recorder/lock.hpp"

namespace perfloom::probe {
namespace {

MPI_Group world_group;
int attribute_key;
int window_key = MPI_KEYVAL_INVALID;
Lock lock;
Communicator unknown;  // has no peers; stands in when memory runs out, and for invalid handles

template <class Handle>
int never_copy(Handle /*handle*/, int /*key*/, void* /*state*/, void* /*value*/, void* /*copy*/,
               int* copied) {
  *copied = 0;
  return MPI_SUCCESS;
}

// As an attribute's callback this sees every way in which a communicator can end.
template <class Handle>
int forget(Handle /*handle*/, int /*key*/, void* communicator, void* /*state*/) {
  ++communicator_epoch;
  static_cast<Communicator*>(communicator)->release();
  return MPI_SUCCESS;
}

int out_degree(MPI_Comm comm, int rank) {
  int topology = MPI_UNDEFINED;
  int degree = 0;
  int unused = 0;
  mpi.Topo_test(comm, &topology);
  if (topology == MPI_GRAPH) mpi.Graph_neighbors_count(comm, rank, &degree);
  if (topology == MPI_DIST_GRAPH) mpi.Dist_graph_neighbors_count(comm, &unused, &degree, &unused);
  if (topology != MPI_CART) return degree;
  mpi.Cartdim_get(comm, &degree);
  return 2 * degree;
}

// Takes the group over.
Communicator* with_peers(MPI_Group peers) {
  int count = 0;
  mpi.Group_size(peers, &count);
  auto* described = static_cast<Communicator*>(std::calloc(1, sizeof(Communicator)));
  auto* translated = static_cast<std::atomic<std::int32_t>*>(
      std::calloc(static_cast<std::size_t>(count), sizeof(std::int32_t)));
  if (described == nullptr || translated == nullptr) {
    std::free(described);
    std::free(translated);
    image.give_up(ENOMEM);
    return &unknown;
  }
  described->peers = peers;
  described->peer_count = count;
  described->translated = translated;
  described->references = 1;
  return described;
}

// From a sample of its members: Open MPI takes quadratic time to translate them all.
std::uint64_t identity_of(MPI_Group group, int size, std::uint64_t seed) {
  constexpr int kSamples = 32;
  const int count = std::min(size, kSamples);
  std::array<int, kSamples> sampled{};
  std::array<int, kSamples> in_world{};
  for (int at = 1; at < count; ++at)
    sampled[static_cast<std::size_t>(at)] = static_cast<int>(std::int64_t{size - 1} * at / (count - 1));
  if (size == world.size && group == world_group) {
    in_world = sampled;
  } else {
    mpi.Group_translate_ranks(group, count, sampled.data(), world_group, in_world.data());
  }
  return format::hash(format::bytes_of(in_world), format::hash(format::bytes_of(size), seed));
}

}  // namespace

void set_world_group(MPI_Group everyone) {
  world_group = everyone;
  mpi.Group_rank(everyone, &world.rank);
  mpi.Group_size(everyone, &world.size);
  world.peer_count = world.size;
}

void start_communicators() {
  mpi.Comm_create_keyval(never_copy, forget, &attribute_key, nullptr);
  unknown.references = 1;
}

std::uint16_t store_group(Communicator& communicator, MPI_Comm comm) {
  constexpr std::size_t kMaxGroups = 4096;
  static std::array<std::uint64_t, kMaxGroups> identities;
  static std::size_t stored = 0;
  const Guard guard(lock);
  if (&communicator == &unknown || stored == kMaxGroups) return 0;
  std::uint64_t identity =
      identity_of(&communicator == &world ? world_group : communicator.peers, communicator.peer_count, 1);
  if (communicator.inter) {
    MPI_Group own{};
    mpi.Comm_group(comm, &own);
    identity = identity_of(own, communicator.size, identity);
    mpi.Group_free(&own);
  }
  const auto index = static_cast<std::size_t>(
      std::find(identities.begin(), identities.begin() + stored, identity) - identities.begin());
  const auto id = static_cast<std::uint16_t>(index + 1);
  if (index == stored) {
    identities[stored++] = identity;
    image.add(format::Group{{},
                            identity,
                            id,
                            communicator.rank,
                            communicator.size,
                            communicator.inter ? communicator.peer_count : 0});
  }
  std::atomic_ref(communicator.group).store(id, std::memory_order_relaxed);
  return id;
}

std::int32_t Communicator::translate(int peer) {
  int in_world = MPI_UNDEFINED;
  mpi.Group_translate_ranks(peers, 1, &peer, world_group, &in_world);
  if (in_world == MPI_UNDEFINED) in_world = format::kNoPeer;
  translated[peer].store(in_world + kBias, std::memory_order_relaxed);
  return in_world;
}

void Communicator::release() {
  if (--references > 0) return;
  mpi.Group_free(&peers);
  std::free(translated);
  std::free(this);
}

Communicator* describe_communicator(MPI_Comm comm) {
  Communicator* described = nullptr;
  int found = 0;
  // The call itself may still be to come, and must be the one to raise the error.
  if (comm == mpi.null_comm || comm == MPI_Comm{}) return &unknown;
  // First without the lock, since an error handler may throw.
  if (mpi.Comm_get_attr(comm, attribute_key, static_cast<void*>(&described), &found) != MPI_SUCCESS) {
    ++communicator_epoch;  // the handle may become valid
    return &unknown;
  }
  const Guard guard(lock);
  if (found == 0) mpi.Comm_get_attr(comm, attribute_key, static_cast<void*>(&described), &found);
  if (found != 0) return described;
  int inter = 0;
  MPI_Group peers{};
  mpi.Comm_test_inter(comm, &inter);
  (inter != 0 ? mpi.Comm_remote_group : mpi.Comm_group)(comm, &peers);
  described = with_peers(peers);
  if (described == &unknown) return described;
  described->inter = inter != 0;
  mpi.Comm_rank(comm, &described->rank);
  mpi.Comm_size(comm, &described->size);
  described->out_degree = described->inter ? 0 : out_degree(comm, described->rank);
  mpi.Comm_set_attr(comm, attribute_key, described);
  return described;
}

Communicator* describe_window(MPI_Win window) {
  const Guard guard(lock);
  Communicator* described = nullptr;
  int found = 0;
  if (window_key == MPI_KEYVAL_INVALID) mpi.Win_create_keyval(never_copy, forget, &window_key, nullptr);
  mpi.Win_get_attr(window, window_key, static_cast<void*>(&described), &found);
  if (found != 0) return described;
  MPI_Group peers{};
  mpi.Win_get_group(window, &peers);
  described = with_peers(peers);
  if (described != &unknown) mpi.Win_set_attr(window, window_key, described);
  return described;
}

}  // namespace perfloom::probe

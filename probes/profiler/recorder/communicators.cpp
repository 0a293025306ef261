#include "profiler/recorder/communicators.hpp"

#include <cerrno>
#include <cstdlib>

#include "profiler/recorder/image.hpp"
#include "profiler/recorder/lock.hpp"

namespace perfloom::probe {
namespace {

MPI_Group world_group;
int attribute_key;
Lock lock;
Communicator unknown;  // has no peers; stands in when memory runs out

int never_copy(MPI_Comm /*comm*/, int /*key*/, void* /*state*/, void* /*value*/, void* /*copy*/,
               int* copied) {
  *copied = 0;
  return MPI_SUCCESS;
}

// As an attribute's callback this sees every way in which a communicator can end.
int forget(MPI_Comm /*comm*/, int /*key*/, void* communicator, void* /*state*/) {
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

Communicator* describe(MPI_Comm comm) {
  auto* described = static_cast<Communicator*>(std::calloc(1, sizeof(Communicator)));
  if (described == nullptr) return nullptr;
  int inter = 0;
  mpi.Comm_test_inter(comm, &inter);
  described->inter = inter != 0;
  mpi.Comm_rank(comm, &described->rank);
  mpi.Comm_size(comm, &described->size);
  (described->inter ? mpi.Comm_remote_group : mpi.Comm_group)(comm, &described->peers);
  mpi.Group_size(described->peers, &described->peer_count);
  described->out_degree = described->inter ? 0 : out_degree(comm, described->rank);
  described->references = 1;
  described->translated = static_cast<std::atomic<std::int32_t>*>(
      std::calloc(static_cast<std::size_t>(described->peer_count), sizeof(std::int32_t)));
  if (described->translated != nullptr) return described;
  described->release();
  return nullptr;
}

}  // namespace

void start_communicators() {
  mpi.Comm_rank(mpi.world, &world.rank);
  mpi.Comm_size(mpi.world, &world.size);
  mpi.Comm_group(mpi.world, &world_group);
  mpi.Comm_create_keyval(never_copy, forget, &attribute_key, nullptr);
  world.peer_count = world.size;
  unknown.references = 1;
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

Communicator* Communicators::find_or_describe(MPI_Comm comm) {
  const Guard guard(lock);
  Communicator* communicator = nullptr;
  int found = 0;
  mpi.Comm_get_attr(comm, attribute_key, static_cast<void*>(&communicator), &found);
  if (found != 0) return communicator;
  communicator = describe(comm);
  if (communicator == nullptr) {
    image.give_up(ENOMEM);
    return &unknown;
  }
  mpi.Comm_set_attr(comm, attribute_key, communicator);
  return communicator;
}

}  // namespace perfloom::probe

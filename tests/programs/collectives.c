/* Every collective, blocking and not, on 3 ranks. Arguments that MPI ignores are null. */
#include "expect.h"

#define NO_TYPE MPI_DATATYPE_NULL
#define BOTH(peer, bytes, blocking, immediate, ...)                                                   \
  (EXPECT(peer, bytes, blocking, __VA_ARGS__), EXPECT(peer, bytes, immediate, __VA_ARGS__, &request), \
   PLAIN(Wait, &request, MPI_STATUS_IGNORE))

static int out[256], in[256];
static MPI_Request request;
static const int counts[4] = {1, 2, 3, 4};
static const int offsets[4] = {0, 16, 32, 48};

/* The root is rank 0 of `comm`, which is the world reversed. */
static void rooted(MPI_Comm comm) {
  const int mine = 3 - me;
  BOTH(2, 20, Bcast, Ibcast, in, 5, MPI_INT, 0, comm);
  BOTH(2, 24, Reduce, Ireduce, out, in, 6, MPI_INT, MPI_SUM, 0, comm);
  if (me == 2) {
    BOTH(2, 28, Gather, Igather, MPI_IN_PLACE, 0, NO_TYPE, in, 7, MPI_INT, 0, comm);
    BOTH(2, 4, Gatherv, Igatherv, MPI_IN_PLACE, 0, NO_TYPE, in, counts, offsets, MPI_INT, 0, comm);
    BOTH(2, 60, Scatter, Iscatter, out, 5, MPI_INT, MPI_IN_PLACE, 0, NO_TYPE, 0, comm);
    BOTH(2, 24, Scatterv, Iscatterv, out, counts, offsets, MPI_INT, in, 1, MPI_INT, 0, comm);
  } else {
    BOTH(2, 28, Gather, Igather, out, 7, MPI_INT, NULL, 9, NO_TYPE, 0, comm);
    BOTH(2, 4L * mine, Gatherv, Igatherv, out, mine, MPI_INT, NULL, NULL, NULL, NO_TYPE, 0, comm);
    BOTH(2, 20, Scatter, Iscatter, NULL, 9, NO_TYPE, in, 5, MPI_INT, 0, comm);
    BOTH(2, 4L * mine, Scatterv, Iscatterv, NULL, NULL, NULL, NO_TYPE, in, mine, MPI_INT, 0, comm);
  }
}

/* `from` is MPI_IN_PLACE or a buffer; the bytes are the same. */
static void unrooted(const void* from) {
  const int n = from == MPI_IN_PLACE ? 0 : 1;
  MPI_Datatype type = n ? MPI_INT : NO_TYPE;
  const int pairs[3] = {me + 1, me + 2, me + 3};
  const int places[3] = {0, 64, 128};
  MPI_Datatype types[3];
  long mixed = 0;
  for (int r = 0; r < 3; ++r) {
    const int narrow = n && (me + r) % 2; /* MPICH 4.0 cannot mix sizes in place */
    types[r] = narrow ? MPI_SHORT : MPI_INT;
    mixed += pairs[r] * (narrow ? 2L : 4L);
  }
  const int* own = n ? pairs : NULL;
  BOTH(NONE, 0, Barrier, Ibarrier, WORLD);
  BOTH(NONE, 12, Allreduce, Iallreduce, from, in, 3, MPI_INT, MPI_MAX, WORLD);
  BOTH(NONE, 16, Scan, Iscan, from, in, 4, MPI_INT, MPI_MAX, WORLD);
  BOTH(NONE, 20, Exscan, Iexscan, from, in, 5, MPI_INT, MPI_MAX, WORLD);
  BOTH(NONE, 24, Reduce_scatter, Ireduce_scatter, from, in, counts, MPI_INT, MPI_MAX, WORLD);
  BOTH(NONE, 60, Reduce_scatter_block, Ireduce_scatter_block, from, in, 5, MPI_INT, MPI_MAX, WORLD);
  BOTH(NONE, 8, Allgather, Iallgather, from, 2 * n, type, in, 2, MPI_INT, WORLD);
  BOTH(NONE, 4L * (me + 1), Allgatherv, Iallgatherv, from, n * (me + 1), type, in, counts, offsets, MPI_INT,
       WORLD);
  BOTH(NONE, 24, Alltoall, Ialltoall, from, 2 * n, type, in, 2, MPI_INT, WORLD);
  BOTH(NONE, 12L * me + 24, Alltoallv, Ialltoallv, from, own, offsets, type, in, pairs, offsets, MPI_INT,
       WORLD);
  BOTH(NONE, mixed, Alltoallw, Ialltoallw, from, own, places, n ? types : NULL, in, pairs, places, types,
       WORLD);
}

/* Every rank sends to `degree` neighbours. */
static void neighbourhood(MPI_Comm comm, long degree) {
  const int twos[4] = {2, 2, 2, 2};
  const MPI_Aint places[4] = {0, 64, 128, 192};
  const MPI_Datatype types[4] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
  BOTH(NONE, 12, Neighbor_allgather, Ineighbor_allgather, out, 3, MPI_INT, in, 3, MPI_INT, comm);
  BOTH(NONE, 8, Neighbor_allgatherv, Ineighbor_allgatherv, out, 2, MPI_INT, in, twos, offsets, MPI_INT, comm);
  BOTH(NONE, 12 * degree, Neighbor_alltoall, Ineighbor_alltoall, out, 3, MPI_INT, in, 3, MPI_INT, comm);
  BOTH(NONE, 8 * degree, Neighbor_alltoallv, Ineighbor_alltoallv, out, twos, offsets, MPI_INT, in, twos,
       offsets, MPI_INT, comm);
  BOTH(NONE, 8 * degree, Neighbor_alltoallw, Ineighbor_alltoallw, out, twos, places, types, in, twos, places,
       types, comm);
}

static void topologies(void) {
  const int three = 3;
  const int periodic = 1;
  const int ends[3] = {2, 4, 6};
  const int edges[6] = {1, 2, 0, 2, 0, 1};
  const int next = (me + 1) % 3;
  const int previous = (me + 2) % 3;
  MPI_Comm comm;
  PLAIN(Cart_create, WORLD, 1, &three, &periodic, 0, &comm);
  neighbourhood(comm, 2);
  PLAIN(Graph_create, WORLD, 3, ends, edges, 0, &comm);
  neighbourhood(comm, 2);
  PLAIN(Dist_graph_create_adjacent, WORLD, 1, &previous, counts, 1, &next, counts, MPI_INFO_NULL, 0, &comm);
  neighbourhood(comm, 1);
}

/* Ranks 0 and 1 face rank 2. */
static void across_groups(void) {
  MPI_Comm side;
  MPI_Comm bridge;
  PLAIN(Comm_split, WORLD, me == 2, me, &side);
  PLAIN(Intercomm_create, side, 0, WORLD, me == 2 ? 0 : 2, 0, &bridge);
  if (me == 0) BOTH(NONE, 0, Bcast, Ibcast, in, 5, MPI_INT, MPI_PROC_NULL, bridge);
  if (me != 0) BOTH(1, 20, Bcast, Ibcast, in, 5, MPI_INT, me == 1 ? MPI_ROOT : 1, bridge);
  if (me == 2) {
    BOTH(2, 24, Gather, Igather, NULL, 0, MPI_INT, in, 3, MPI_INT, MPI_ROOT, bridge);
    BOTH(2, 12, Gatherv, Igatherv, NULL, 0, MPI_INT, in, counts, offsets, MPI_INT, MPI_ROOT, bridge);
    BOTH(2, 40, Scatter, Iscatter, out, 5, MPI_INT, NULL, 0, MPI_INT, MPI_ROOT, bridge);
  } else {
    BOTH(2, 12, Gather, Igather, out, 3, MPI_INT, NULL, 0, MPI_INT, 0, bridge);
    BOTH(2, 4L * (me + 1), Gatherv, Igatherv, out, me + 1, MPI_INT, NULL, NULL, NULL, MPI_INT, 0, bridge);
    BOTH(2, 20, Scatter, Iscatter, NULL, 0, MPI_INT, in, 5, MPI_INT, 0, bridge);
  }
  BOTH(NONE, me == 2 ? 16 : 8, Alltoall, Ialltoall, out, 2, MPI_INT, in, 2, MPI_INT, bridge);
}

/* The library's own calls inside these are not the program's. */
static void files_and_windows(void) {
  MPI_File file;
  MPI_Win window;
  int* memory = NULL;
  PLAIN(File_open, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  EXPECT(NONE, 64, File_write_at_all, file, 64L * me, out, 16, MPI_INT, MPI_STATUS_IGNORE);
  PLAIN(File_close, &file);
  PLAIN(Win_allocate, 64, 4, MPI_INFO_NULL, WORLD, (void*)&memory, &window);
  PLAIN(Win_fence, 0, window);
  EXPECT((me + 1) % 3, 16, Put, out, 4, MPI_INT, (me + 1) % 3, 0, 4, MPI_INT, window);
  PLAIN(Win_fence, 0, window);
  PLAIN(Win_free, &window);
}

int main(void) {
  MPI_Comm reversed;
  start();
  PLAIN(Comm_split, WORLD, 0, -me, &reversed);
  rooted(reversed);
  unrooted(out);
  unrooted(MPI_IN_PLACE);
  topologies();
  across_groups();
  files_and_windows();
  return finish();
}

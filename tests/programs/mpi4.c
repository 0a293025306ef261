/* MPI-4's large counts, persistent collectives, partitions and non-blocking exchanges, on two ranks. */
#include <stdlib.h>

#include "expect.h"

#if MPI_VERSION >= 4

static int out[32];
static int in[32];
static MPI_Request request;

static void large_counts(void) {
  const MPI_Count huge = 1L << 32;
  const MPI_Count counts[] = {2, 3};
  const MPI_Count own[] = {counts[me], counts[me]};
  const MPI_Aint offsets[] = {0, 8};
  char* bytes = calloc(huge, 1);
  if (me == 0) EXPECT(1, huge, Send_c, bytes, huge, MPI_BYTE, 1, 0, WORLD);
  if (me == 1) EXPECT(0, huge, Recv_c, bytes, huge, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
  free(bytes);
  EXPECT(NONE, 20, Alltoallv_c, out, counts, offsets, MPI_INT, in, own, offsets, MPI_INT, WORLD);
  EXPECT(1, 8, Ibcast_c, out, 2, MPI_INT, 1, WORLD, &request);
  PLAIN(Wait, &request, MPI_STATUS_IGNORE);
}

static void exchanges(void) {
  EXPECT(me, 12, Isendrecv, out, 3, MPI_INT, me, 0, in, 9, MPI_INT, me, 0, WORLD, &request);
  PLAIN(Wait, &request, MPI_STATUS_IGNORE);
  EXPECT(me, 24, Isendrecv_replace_c, in, 6, MPI_INT, me, 0, me, 0, WORLD, &request);
  PLAIN(Wait, &request, MPI_STATUS_IGNORE);
}

static void persistent(void) {
  PLAIN(Allreduce_init, out, in, 5, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
  EXPECT(NONE, 20, Start, &request);
  PLAIN(Wait, &request, MPI_STATUS_IGNORE);
  PLAIN(Request_free, &request);

  if (me == 0) EXPECT(1, NONE, Psend_init, out, 4, 3, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
  if (me == 1) EXPECT(0, NONE, Precv_init, in, 4, 3, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
  for (int round = 0; round < 2; ++round) {
    EXPECT(1 - me, 48, Start, &request);
    if (me == 0) PLAIN(Pready_range, 0, 3, request);
    PLAIN(Wait, &request, MPI_STATUS_IGNORE);
  }
  PLAIN(Request_free, &request);
}

int main(void) {
  start();
  large_counts();
  exchanges();
  persistent();
  return finish();
}
#endif

/* On 3 ranks, each pair has its own sizes and counts, and one pair is silent in both directions. */
#include <mpi.h>

#define WORLD MPI_COMM_WORLD
static char out[1 << 18], in[1 << 18];

int main(void) {
  int me = 0;
  MPI_Request requests[2];
  MPI_Init(0, 0);
  MPI_Comm_rank(WORLD, &me);
  for (int step = 1; step <= 10; ++step) {
    MPI_Sendrecv(out, step * (me + 1), MPI_BYTE, me, 0, in, sizeof in, MPI_BYTE, me, 0, WORLD,
                 MPI_STATUS_IGNORE);
    if (me == 0) MPI_Send(out, 20000 * step, MPI_BYTE, 1, 0, WORLD);
    if (me == 1) MPI_Recv(in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    if (me == 1 && step % 3 == 0) MPI_Ssend(out, 7, MPI_BYTE, 0, 0, WORLD);
    if (me == 0 && step % 3 == 0) MPI_Recv(in, 7, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
  }
  if (me > 0) {
    MPI_Recv_init(in, sizeof in, MPI_BYTE, 3 - me, 1, WORLD, requests);
    MPI_Send_init(out, 500 * me, MPI_BYTE, 3 - me, 1, WORLD, requests + 1);
    for (int step = 0; step < 5; ++step) {
      MPI_Start(requests);
      MPI_Start(requests + 1);
      MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
  }
  return MPI_Finalize();
}

/* Before each of 200 operations, rank 1 keeps rank 0 waiting for a known time.
 * usage: planted_delay PATTERN BYTES MICROSECONDS */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(argv[1], name) == 0)
static char out[1 << 23], in[1 << 23];

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const int bytes = (int)strtol(argv[2], NULL, 10);
  const double delay = strtod(argv[3], NULL) / 1e6;
  memset(out, 1, sizeof out);
  memset(in, 1, sizeof in);
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  for (int step = 0; step < 200; ++step) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (const double end = MPI_Wtime() + delay; rank == 1 && MPI_Wtime() < end;) continue;
    if (IS("allreduce")) {
      MPI_Allreduce(out, in, bytes / 4, MPI_INT, MPI_SUM, WORLD);
    } else if (IS("bcast")) {
      MPI_Bcast(out, bytes, MPI_BYTE, 1, WORLD);
    } else if (IS("halo")) {
      MPI_Irecv(in, bytes, MPI_BYTE, 1 - rank, 0, WORLD, requests);
      MPI_Isend(out, bytes, MPI_BYTE, 1 - rank, 0, WORLD, requests + 1);
      MPI_Waitall(2, requests, statuses);
    } else if (IS("shift")) {
      MPI_Sendrecv(out, bytes, MPI_BYTE, rank == 1 ? 0 : MPI_PROC_NULL, 0, in, bytes, MPI_BYTE,
                   rank == 0 ? 1 : MPI_PROC_NULL, 0, WORLD, statuses);
    } else if (rank == 1) {
      MPI_Send(out, bytes, MPI_BYTE, 0, 0, WORLD);
    } else if (IS("recv")) {
      MPI_Recv(in, bytes, MPI_BYTE, 1, 0, WORLD, statuses);
    } else {
      MPI_Irecv(in, bytes, MPI_BYTE, 1, 0, WORLD, requests);
      MPI_Wait(requests, statuses);
    }
  }
  return MPI_Finalize();
}

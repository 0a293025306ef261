/* Two ranks that only write messages and send them.  usage: communicate PATTERN BYTES STEPS [malloc] */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
enum { kWindow = 32, kPage = 4096 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int me = 0;
  MPI_Comm_rank(WORLD, &me);
  const char* pattern = argv[1];
  const int bytes = (int)strtol(argv[2], NULL, 10);
  const int slots = strcmp(pattern, "stream") == 0 ? kWindow : 1;
  /* On pages, as a replay's are, unless a fourth argument asks for malloc's placement. */
  const size_t all = (size_t)slots * bytes;
  char* out = argc > 4 ? malloc(all) : aligned_alloc(kPage, (all / kPage + 1) * kPage);
  char* in = argc > 4 ? malloc(all) : aligned_alloc(kPage, (all / kPage + 1) * kPage);
  MPI_Request requests[2 * kWindow];
  for (long step = strtol(argv[3], NULL, 10); step > 0; --step) {
    memset(out, (int)step, all);
    if (strcmp(pattern, "ping-pong") == 0) {
      if (me == 0) MPI_Send(out, bytes, MPI_BYTE, 1, 0, WORLD);
      MPI_Recv(in, bytes, MPI_BYTE, 1 - me, 0, WORLD, MPI_STATUS_IGNORE);
      if (me == 1) MPI_Send(out, bytes, MPI_BYTE, 0, 0, WORLD);
    } else if (strcmp(pattern, "send-first") == 0) {
      MPI_Send(out, bytes, MPI_BYTE, 1 - me, 0, WORLD);
      MPI_Recv(in, bytes, MPI_BYTE, 1 - me, 0, WORLD, MPI_STATUS_IGNORE);
    } else if (strcmp(pattern, "bcast") == 0) {
      MPI_Bcast(out, bytes, MPI_BYTE, 0, WORLD);
    } else if (strcmp(pattern, "allreduce") == 0) {
      MPI_Allreduce(out, in, bytes / 4, MPI_INT, MPI_SUM, WORLD);
    } else if (strcmp(pattern, "alltoall") == 0) {
      MPI_Alltoall(out, bytes / 2, MPI_BYTE, in, bytes / 2, MPI_BYTE, WORLD);
    } else {
      for (long slot = 0; slot < slots; ++slot)
        MPI_Irecv(in + slot * bytes, bytes, MPI_BYTE, 1 - me, 0, WORLD, requests + slot);
      for (long slot = 0; slot < slots; ++slot)
        MPI_Isend(out + slot * bytes, bytes, MPI_BYTE, 1 - me, 0, WORLD, requests + slots + slot);
      MPI_Waitall(2 * slots, requests, MPI_STATUSES_IGNORE);
    }
  }
  return MPI_Finalize();
}

/* Rank 0 sends 400 bytes through MPI, and 100 packets of 1,000 bytes into the test's private network. */
#include <arpa/inet.h>
#include <mpi.h>

int main(int argc, char** argv) {
  static char data[1000];
  const struct sockaddr_in nobody = {AF_INET, htons(9), {inet_addr("10.0.0.2")}, {0}};
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    const int out = socket(AF_INET, SOCK_DGRAM, 0);
    for (int i = 0; i < 100; ++i)
      sendto(out, data, sizeof data, 0, (const struct sockaddr*)&nobody, sizeof nobody);
    MPI_Send(data, 400, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  } else {
    MPI_Recv(data, 400, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}

/* An MPI-3 call with a datatype from one of MPI-4's constructors. */
#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
#if MPI_VERSION >= 4
  char data[300] = "";
  MPI_Datatype hundred;
  MPI_Type_contiguous_c(100, MPI_BYTE, &hundred);
  MPI_Type_commit(&hundred);
  MPI_Bcast(data, 3, hundred, 0, MPI_COMM_WORLD);
  MPI_Type_free(&hundred);
#endif
  return MPI_Finalize();
}

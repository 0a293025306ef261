/* Two sessions, of which the first ends first; with an argument, inside MPI_Init and MPI_Finalize. */
#include <mpi.h>
#include <stddef.h>

#if MPI_VERSION >= 4
static void use_and_end(MPI_Session session) {
  MPI_Group group;
  MPI_Comm comm;
  int rank = 0;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&group);
  MPI_Comm_rank(comm, &rank);
  rank == 0 ? MPI_Send(&rank, 1, MPI_INT, 1, 0, comm)
            : MPI_Recv(&rank, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
  MPI_Barrier(comm);
  MPI_Comm_free(&comm);
  MPI_Session_finalize(&session);
}

int main(int argc, char** argv) {
  MPI_Session sessions[2];
  if (argc > 1) MPI_Init(&argc, &argv);
  for (int i = 0; i < 2; ++i) MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &sessions[i]);
  for (int i = 0; i < 2; ++i) use_and_end(sessions[i]);
  return argc > 1 ? MPI_Finalize() : 0;
}
#endif

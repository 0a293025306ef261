/* Preloaded under the benchmarks or the profiler, this stands for a faulty MPI or for other hosts.
 *   SABOTAGE=flip CALL=NAME   flips one bit of what the last rank gets from its third large call of that name
 *   SABOTAGE=overrun          flips one in the byte after it instead
 *   SABOTAGE=hang             that rank never returns from its third large MPI_Recv
 *   SABOTAGE=slow             MPI_Type_commit takes three seconds
 *   SABOTAGE=aware            MPI says that it takes device pointers
 *   RANKS_A_HOST=N            gives Perfloom, but not MPI, a host name for every N ranks */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static int is(const char* variable, const char* value) {
  return getenv(variable) != NULL && strcmp(getenv(variable), value) == 0;
}

static int strikes(const char* call, int count, MPI_Datatype type) {
  static int seen;
  int rank = 0;
  int ranks = 0;
  int bytes = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
  PMPI_Type_size(type, &bytes);
  return is("CALL", call) && rank == ranks - 1 && (long)count * bytes >= 1000 && ++seen == 3;
}

static int spoil(int result, const char* call, const void* data, int count, MPI_Datatype type) {
  if (!strikes(call, count, type)) return result;
  while (is("SABOTAGE", "hang")) pause();
  int bytes = 0;
  PMPI_Type_size(type, &bytes);
  ((char*)data)[is("SABOTAGE", "overrun") ? (long)count * bytes : 5] ^= 2;
  return result;
}

int MPI_Recv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status) {
  return spoil(PMPI_Recv(data, count, type, from, tag, comm, status), "Recv", data, count, type);
}

int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  spoil(0, "Isend", data, count, type);
  return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Sendrecv(const void* out, int out_count, MPI_Datatype out_type, int to, int out_tag, void* in,
                 int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status) {
  return spoil(PMPI_Sendrecv(out, out_count, out_type, to, out_tag, in, count, type, from, tag, comm, status),
               "Sendrecv", in, count, type);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return spoil(PMPI_Bcast(data, count, type, root, comm), "Bcast", data, count, type);
}

int MPI_Reduce_scatter(const void* out, void* in, const int counts[], MPI_Datatype type, MPI_Op operation,
                       MPI_Comm comm) {
  return spoil(PMPI_Reduce_scatter(out, in, counts, type, operation, comm), "Reduce_scatter", in, counts[0],
               type);
}

int MPI_Type_commit(MPI_Datatype* type) {
  if (is("SABOTAGE", "slow")) sleep(3);
  return PMPI_Type_commit(type);
}

int gethostname(char* name, size_t len) {
  Dl_info caller;
  struct utsname host;
  uname(&host);
  dladdr(__builtin_return_address(0), &caller);
  const char* rank =
      getenv("OMPI_COMM_WORLD_RANK") != NULL ? getenv("OMPI_COMM_WORLD_RANK") : getenv("PMI_RANK");
  if (getenv("RANKS_A_HOST") != NULL && strstr(basename(caller.dli_fname), "perfloom-") != NULL) {
    snprintf(name, len, "host%d", atoi(rank) / atoi(getenv("RANKS_A_HOST")));
  } else {
    snprintf(name, len, "%s", host.nodename);
  }
  return 0;
}

int MPIX_Query_cuda_support(void) { return is("SABOTAGE", "aware"); }

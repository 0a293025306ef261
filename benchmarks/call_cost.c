/* What a preloaded profiler adds to MPI calls on two ranks, in nanoseconds. Each pattern runs in turn through
 * the library's own entry points and the intercepted ones, since latency itself drifts on a shared machine.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kPairs = 501, kRepeats = 50 };

#define CALLS(X) X(Send) X(Recv) X(Isend) X(Irecv) X(Waitall) X(Sendrecv) X(Iprobe) X(Allreduce)
#define MEMBER(name) __typeof__(MPI_##name)*(name);
#define INTERCEPTED(name) MPI_##name,
#define BARE(name) dlsym(library, "PMPI_" #name),
struct Mpi {
  CALLS(MEMBER)
};

static int rank;
static MPI_Comm reversed;
static double out[16];
static double in[16];
static MPI_Status statuses[4];

static void poll_once(const struct Mpi* mpi, int step) {
  int found = 0;
  mpi->Iprobe(MPI_ANY_SOURCE, step, MPI_COMM_WORLD, &found, statuses);
}

static void many_sizes(const struct Mpi* mpi, int step) {
  mpi->Sendrecv(out, step, MPI_BYTE, rank, 0, in, sizeof in, MPI_BYTE, rank, 0, MPI_COMM_WORLD, statuses);
}

static void subcommunicator(const struct Mpi* mpi, int step) {
  mpi->Sendrecv(out, 1, MPI_DOUBLE, rank, step, in, 1, MPI_DOUBLE, rank, step, reversed, statuses);
}

/* Four calls lie on the critical path of a round trip, but only their ends: two calls' worth. */
static void ping_pong(const struct Mpi* mpi, int step) {
  if (rank == 0) mpi->Send(out, 1, MPI_DOUBLE, 1, step, MPI_COMM_WORLD);
  mpi->Recv(in, 1, MPI_DOUBLE, 1 - rank, step, MPI_COMM_WORLD, statuses);
  if (rank == 1) mpi->Send(out, 1, MPI_DOUBLE, 0, step, MPI_COMM_WORLD);
}

static void halo(const struct Mpi* mpi, int step) {
  MPI_Request requests[4];
  for (int side = 0; side < 2; ++side)
    mpi->Irecv(&in[side], 1, MPI_DOUBLE, 1 - rank, step, MPI_COMM_WORLD, &requests[side]);
  for (int side = 0; side < 2; ++side)
    mpi->Isend(&out[side], 1, MPI_DOUBLE, 1 - rank, step, MPI_COMM_WORLD, &requests[2 + side]);
  mpi->Waitall(4, requests, statuses);
}

static void allreduce(const struct Mpi* mpi, int step) {
  mpi->Allreduce(&out[step % 16], in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static double nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static int by_value(const void* left, const void* right) {
  const double difference = *(const double*)left - *(const double*)right;
  return (difference > 0) - (difference < 0);
}

static double timed(void (*pattern)(const struct Mpi*, int), const struct Mpi* mpi) {
  const double start = nanoseconds();
  for (int step = 0; step < kRepeats; ++step) pattern(mpi, step);
  return (nanoseconds() - start) / kRepeats;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  /* No profiler intercepts this call, so it leads to the library. */
  Dl_info where;
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &where);
  void* library = dlopen(where.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  const struct Mpi bare = {CALLS(BARE)};
  const struct Mpi intercepted = {CALLS(INTERCEPTED)};

  const struct {
    const char* name;
    void (*run)(const struct Mpi*, int);
    int calls;
  } patterns[] = {
      {"poll", poll_once, 1},      {"sizes", many_sizes, 1}, {"subcommunicator", subcommunicator, 1},
      {"ping-pong", ping_pong, 2}, {"halo", halo, 5},        {"allreduce", allreduce, 1}};
  for (size_t at = 0; at < sizeof patterns / sizeof *patterns; ++at) {
    double added[kPairs];
    for (int pair = 0; pair < kPairs; ++pair) {
      const double without = timed(patterns[at].run, &bare);
      added[pair] = (timed(patterns[at].run, &intercepted) - without) / patterns[at].calls;
    }
    qsort(added, kPairs, sizeof *added, by_value);
    if (rank == 0) printf("call %s %.1f\n", patterns[at].name, added[kPairs / 2]);
  }
  return MPI_Finalize();
}

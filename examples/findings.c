/* One small program for each of the report's findings. With --repaired it follows the finding's remedy.
 * It needs an even number of ranks, and prints the time of its steps.
 *
 * usage: findings NAME [--repaired] [STEPS] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
enum { VALUES = 1 << 17 };

static int rank, ranks, repaired;
static double out[2 * VALUES], in[2 * VALUES];

static void work(double milliseconds) {
  for (const double end = MPI_Wtime() + milliseconds / 1e3; MPI_Wtime() < end;) continue;
}

static void end_step(void) {
  double residual = 1;
  MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

/* Rank 0 has three times the work of the others. */
static void load_imbalance(void) { work(repaired ? (ranks + 2.0) / ranks : rank == 0 ? 3 : 1); }

/* The sender does other work before it sends what its partner needs to start. */
static void late_sender(void) {
  if (rank % 2 == 1) {
    MPI_Recv(in, 8, MPI_DOUBLE, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
    work(1.5);
  } else {
    if (!repaired) work(1.5);
    MPI_Send(out, 8, MPI_DOUBLE, rank + 1, 0, WORLD);
    if (repaired) work(1.5);
  }
}

/* The receiver does other work before it takes a message that is too large to be buffered. */
static void late_receiver(void) {
  if (rank % 2 == 0) {
    MPI_Send(out, VALUES / 4, MPI_DOUBLE, rank + 1, 0, WORLD);
    work(1.5);
  } else {
    if (!repaired) work(1.5);
    MPI_Recv(in, VALUES / 4, MPI_DOUBLE, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
    if (repaired) work(1.5);
  }
}

/* The sums are even, but each of two phases is not. */
static void waiting_in_turn(void) {
  work(repaired ? 1 : rank % 2 == 0 ? 1.5 : 0.5);
  end_step();
  work(repaired ? 1 : rank % 2 == 0 ? 0.5 : 1.5);
}

/* A program cannot slow its host down, so the last third of the ranks pretend: the same kernel, on a device
 * that they sleep on, takes them twice as long. Run it on three hosts. */
static void slow_node(void) {
  const int is_slow = !repaired && 3 * rank >= 2 * ranks;
  nanosleep(&(struct timespec){.tv_nsec = is_slow ? 6000000 : 3000000}, NULL);
}

/* A row of values goes to the partner one at a time. */
static void small_messages(void) {
  enum { ROW = 4096 };
  const int length = repaired ? ROW : 1;
  for (int at = 0; at < ROW; at += length) {
    MPI_Sendrecv(out + at, length, MPI_DOUBLE, rank ^ 1, 0, in + at, length, MPI_DOUBLE, rank ^ 1, 0, WORLD,
                 MPI_STATUS_IGNORE);
  }
  work(1);
}

/* Each bin of a histogram is summed by a call of its own. */
static void latency_bound_collectives(void) {
  enum { BINS = 4096 };
  const int length = repaired ? BINS : 1;
  for (int at = 0; at < BINS; at += length)
    MPI_Allreduce(out + at, in + at, length, MPI_DOUBLE, MPI_SUM, WORLD);
  work(1);
}

/* After each cell, the rank looks for a request that comes only at the end of the step. */
static void busy_polling(void) {
  enum { CELLS = 1 << 15 };
  static volatile double cell = 1;
  for (int at = 0, found = 0; at < CELLS; ++at) {
    for (int sweep = 0; sweep < 4; ++sweep) cell = 1 / (1 + cell);
    if (!repaired || at % 4096 == 0) MPI_Iprobe(rank ^ 1, 0, WORLD, &found, MPI_STATUS_IGNORE);
  }
  MPI_Sendrecv(out, 1, MPI_DOUBLE, rank ^ 1, 0, in, 1, MPI_DOUBLE, rank ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
}

/* One of two interleaved fields is sent by a datatype. The repair stores the fields apart. */
static void low_bandwidth(void) {
  MPI_Datatype field = MPI_DATATYPE_NULL;
  MPI_Type_vector(VALUES, 1, repaired ? 1 : 2, MPI_FLOAT, &field);
  MPI_Type_commit(&field);
  MPI_Sendrecv(out, 1, field, rank ^ 1, 0, in, 1, field, rank ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Type_free(&field);
  work(1);
}

/* Partners are half the job apart, so on two hosts all bytes cross. The repair gives partners adjacent ranks.
 */
static void rank_placement(void) {
  const int partner = repaired ? rank ^ 1 : (rank + ranks / 2) % ranks;
  MPI_Sendrecv(out, 2 * VALUES, MPI_DOUBLE, partner, 0, in, 2 * VALUES, MPI_DOUBLE, partner, 0, WORLD,
               MPI_STATUS_IGNORE);
}

static MPI_File file = MPI_FILE_NULL;

/* Each record of 64 bytes is written by a call of its own. */
static void mpi_io(void) {
  enum { RECORD = 8, BLOCK = 1024 * RECORD };
  if (file == MPI_FILE_NULL) {
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, "findings.scratch",
                  MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
  }
  const int length = repaired ? BLOCK : RECORD;
  for (int at = 0; at < BLOCK; at += length) {
    const MPI_Offset place = ((MPI_Offset)rank * BLOCK + at) * (MPI_Offset)sizeof(double);
    MPI_File_write_at(file, place, out + at, length, MPI_DOUBLE, MPI_STATUS_IGNORE);
  }
  work(2);
}

#define EXAMPLE(name) \
  { #name, name }
static const struct {
  const char* name;
  void (*step)(void);
} examples[] = {EXAMPLE(load_imbalance),
                EXAMPLE(late_sender),
                EXAMPLE(late_receiver),
                EXAMPLE(waiting_in_turn),
                EXAMPLE(slow_node),
                EXAMPLE(small_messages),
                EXAMPLE(latency_bound_collectives),
                EXAMPLE(busy_polling),
                EXAMPLE(low_bandwidth),
                EXAMPLE(rank_placement),
                EXAMPLE(mpi_io)};
enum { EXAMPLES = sizeof examples / sizeof *examples };

int main(int argc, char** argv) {
  for (int at = 0; at < 2 * VALUES; ++at) out[at] = in[at] = at;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  int chosen = 0;
  while (chosen < EXAMPLES && (argc < 2 || strcmp(argv[1], examples[chosen].name) != 0)) ++chosen;
  if (chosen == EXAMPLES || ranks % 2 == 1) {
    if (rank == 0) fputs("usage, on an even number of ranks: findings NAME [--repaired] [STEPS]\n", stderr);
    for (int at = 0; rank == 0 && at < EXAMPLES; ++at) fprintf(stderr, "  %s\n", examples[at].name);
    MPI_Finalize();
    return 2;
  }
  repaired = argc > 2 && strcmp(argv[2], "--repaired") == 0;
  const long steps = argc > 2 + repaired ? strtol(argv[2 + repaired], NULL, 10) : 300;

  const double start = MPI_Wtime();
  for (long step = 0; step < steps; ++step) {
    examples[chosen].step();
    end_step();
  }
  if (file != MPI_FILE_NULL) MPI_File_close(&file);
  if (rank == 0) printf("%.4f s\n", MPI_Wtime() - start);
  MPI_Finalize();
  return 0;
}

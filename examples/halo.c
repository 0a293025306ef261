/* Heat flow in a plate, by Jacobi iteration on strips of rows with a halo exchange.
 *
 * The top third of the plate is a material whose conductivity depends on temperature, which costs more
 * to update. Every rank gets the same number of rows, so the first ranks have more work and the rest
 * wait for them. With --balanced, rows are shared out by their measured cost instead.
 *
 * usage: halo [--balanced] [STEPS] */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../probes/include/perfloom.h"

enum { ROWS = 768, COLUMNS = 512, COSTLY_ROWS = ROWS / 3, STEPS_PER_CHECK = 10 };

/* Returns the sum of squared changes. */
static double relax_row(const double* old, double* next, int global_row) {
  double change = 0;
  for (int x = 1; x < COLUMNS - 1; ++x) {
    const double mean = 0.25 * (old[x - 1] + old[x + 1] + old[x - COLUMNS] + old[x + COLUMNS]);
    const double conductivity = global_row < COSTLY_ROWS ? exp(-0.1 * old[x]) : 1.0;
    next[x] = old[x] + conductivity * (mean - old[x]);
    change += (next[x] - old[x]) * (next[x] - old[x]);
  }
  return change;
}

/* A strip of `rows` rows between two halo rows. The plate's left edge is hot. */
static double* new_strip(size_t rows) {
  double* strip = malloc((rows + 2) * COLUMNS * sizeof *strip);
  if (strip == NULL) exit(1);
  for (size_t cell = 0; cell < (rows + 2) * COLUMNS; ++cell) strip[cell] = cell % COLUMNS == 0 ? 2.0 : 1.0;
  return strip;
}

/* How many cheap rows a costly one is worth, timed in turn on a strip of realistic size. */
static double measure_weight(void) {
  double* old = new_strip(COSTLY_ROWS);
  double* next = new_strip(COSTLY_ROWS);
  double seconds[2] = {0, 0};
  for (int sweep = 0; sweep < 80; ++sweep) {
    const double start = MPI_Wtime();
    double change = 0;
    for (size_t row = 1; row <= COSTLY_ROWS; ++row)
      change += relax_row(old + row * COLUMNS, next + row * COLUMNS, sweep % 2 == 0 ? 0 : ROWS - 1);
    seconds[sweep % 2] += MPI_Wtime() - start;
    old[COLUMNS + 1] += 1e-9 * change;
  }
  free(old);
  free(next);
  MPI_Allreduce(MPI_IN_PLACE, seconds, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return seconds[0] / seconds[1];
}

/* Where a rank's strip starts, if a costly row counts as `weight` rows. */
static int first_row(int rank, int ranks, double weight) {
  const double costly_work = COSTLY_ROWS * weight;
  const double work = (costly_work + ROWS - COSTLY_ROWS) * rank / ranks;
  return (int)lround(work < costly_work ? work / weight : COSTLY_ROWS + work - costly_work);
}

static void exchange_halos(double* strip, size_t rows, int above, int below) {
  MPI_Request requests[4];
  MPI_Status statuses[4];
  MPI_Irecv(strip, COLUMNS, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(strip + (rows + 1) * COLUMNS, COLUMNS, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(strip + COLUMNS, COLUMNS, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(strip + rows * COLUMNS, COLUMNS, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, statuses);
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int balanced = argc > 1 && strcmp(argv[1], "--balanced") == 0;
  const long steps = argc > 1 + balanced ? strtol(argv[1 + balanced], NULL, 10) : 3000;

  const double weight = balanced ? measure_weight() : 1.0;
  const int first = first_row(rank, ranks, weight);
  const size_t rows = (size_t)(first_row(rank + 1, ranks, weight) - first);
  double* old = new_strip(rows);
  double* next = new_strip(rows);

  double residual = 0;
  for (long step = 1; step <= steps; ++step) {
    perfloom_region_begin("exchange");
    exchange_halos(old, rows, rank > 0 ? rank - 1 : MPI_PROC_NULL,
                   rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL);
    perfloom_region_end();
    perfloom_region_begin("relax");
    double change = 0;
    for (size_t row = 1; row <= rows; ++row) {
      change += relax_row(old + row * COLUMNS, next + row * COLUMNS, first + (int)row - 1);
    }
    perfloom_region_end();
    double* swap = old;
    old = next;
    next = swap;
    if (step % STEPS_PER_CHECK == 0)
      MPI_Allreduce(&change, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("residual after %ld steps: %.6e\n", steps, sqrt(residual));
  free(old);
  free(next);
  MPI_Finalize();
  return 0;
}

/* A test program writes down what each call must show: rank, call, line, peer, bytes (NONE for empty). */
#pragma once

#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD
#define EXPECT(peer, bytes, call, ...) (expect("MPI_" #call, __LINE__, peer, bytes), MPI_##call(__VA_ARGS__))
#define PLAIN(call, ...) EXPECT(NONE, NONE, call, __VA_ARGS__)

enum { NONE = -1 };
static int me;
static FILE* expectations;

static void start(void) {
  char name[32];
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &me);
  snprintf(name, sizeof name, "expected.%d", me);
  expectations = fopen(name, "w");
}

static void expect(const char* call, int line, int peer, long bytes) {
  fprintf(expectations, "%d %s %d %d %ld\n", me, call, line, peer, bytes);
}

static int finish(void) {
  fclose(expectations);
  MPI_Finalize();
  return 0;
}

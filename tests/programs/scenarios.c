/* Small programs with known answers.  usage: scenarios NAME [NUMBER] */
#include <mpi.h>
#include <perfloom.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
static int me, ranks, number;
static char out[1 << 20], in[1 << 20];
static char** arguments;

static void ring(void) {
  for (int i = 0; i < number; ++i) {
    MPI_Sendrecv(out, 100, MPI_BYTE, (me + 1) % ranks, 0, in, 100, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD,
                 MPI_STATUS_IGNORE);
  }
}

static void speak(void) {
  char line[64] = "";
  if (me == 0 && fgets(line, sizeof line, stdin) != NULL) printf("read %s", line);
  for (char** word = arguments + 3; me == 0 && *word != NULL; ++word) printf("argument <%s>\n", *word);
  if (me == 0) fprintf(stderr, "to standard error\n");
  if (chdir("/") != 0) exit(1);
  ring();
}

/* Rank 0 sleeps NUMBER ms while the others wait. */
static void late(void) {
  MPI_Barrier(WORLD);
  const double start = MPI_Wtime();
  if (me == 0) usleep(1000U * (unsigned)number);
  MPI_Barrier(WORLD);
  printf("%d %f\n", me, MPI_Wtime() - start);
}

static void memory(void) {
  const size_t bytes = (size_t)number << 20;
  volatile char* block = malloc(bytes);
  for (size_t at = 0; at < bytes; at += 4096) block[at] = 1;
  free((void*)block);
}

static void sizes(void) {
  for (int n = 1; n <= number; ++n) {
    MPI_Sendrecv(out, n, MPI_BYTE, me, 0, in, n, MPI_BYTE, me, 0, WORLD, MPI_STATUS_IGNORE);
  }
}

static void small_file_limit(void) {
  const struct rlimit limit = {1 << 16, 1 << 16};
  setrlimit(RLIMIT_FSIZE, &limit);
  sizes();
}

static void regions(void) {
  perfloom_region_end();
  MPI_Pcontrol(2);
  MPI_Barrier(WORLD);
  for (int i = 0; i < 3; ++i) {
    perfloom_region_begin("step");
    MPI_Barrier(WORLD);
    perfloom_region_begin("a<b&c");
    MPI_Barrier(WORLD);
    MPI_Barrier(WORLD);
    usleep(10000);
    perfloom_region_end();
    perfloom_region_end();
  }
  perfloom_region_begin("left open");
  usleep(10000);
  for (int i = 0; i < number; ++i) perfloom_region_begin("deep");
}

/* MPICH 4.0 by itself hangs in one run of ten when threads send to their own rank at once, so there they take
 * turns. */
#ifdef MPICH
enum { TAKE_TURNS = 1 };
#else
enum { TAKE_TURNS = 0 };
#endif
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

/* Each thread sends to itself, in messages of its own size. */
static void* exchange_often(void* tag) {
  const int size = *(int*)tag;
  char room[64];
  for (int i = 0; i < number; ++i) {
    MPI_Request requests[2];
    if (TAKE_TURNS) pthread_mutex_lock(&turn);
    MPI_Irecv(room, sizeof room, MPI_BYTE, MPI_ANY_SOURCE, size, WORLD, &requests[0]);
    MPI_Issend(out, size, MPI_BYTE, me, size, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    if (TAKE_TURNS) pthread_mutex_unlock(&turn);
  }
  return NULL;
}

static void* wait_for(void* request) {
  MPI_Wait(request, MPI_STATUS_IGNORE);
  return NULL;
}

static void threads(void) {
  pthread_t workers[4];
  int tags[4] = {1, 2, 3, 4};
  for (int i = 0; i < 4; ++i) pthread_create(&workers[i], NULL, exchange_often, &tags[i]);
  for (int i = 0; i < 4; ++i) pthread_join(workers[i], NULL);
  for (int i = 0; i < 50; ++i) {
    MPI_Request request;
    MPI_Irecv(in, 64, MPI_BYTE, me, 9, WORLD, &request);
    MPI_Send(out, 9, MPI_BYTE, me, 9, WORLD);
    pthread_create(workers, NULL, wait_for, &request);
    pthread_join(workers[0], NULL);
  }
}

/* Rank 0 waits for a message that never comes; rank 1 raises signal NUMBER, or for 0 just hangs. */
static void stuck(void) {
  MPI_Request never;
  MPI_Irecv(in, 1, MPI_BYTE, 1 - me, 5, WORLD, &never);
  for (int i = 0; i < 25; ++i) MPI_Barrier(WORLD);
  if (me == 0) MPI_Recv(in + 1, 1, MPI_BYTE, 1, 6, WORLD, MPI_STATUS_IGNORE);
  usleep(500000);
  printf("stuck\n");
  fflush(stdout);
  if (number < 0) MPI_Abort(WORLD, -number);
  raise(number);
  sleep(60);
}

static jmp_buf recovery;
static void jump_out(MPI_Comm* comm, int* error, ...) { /* NOLINT(readability-non-const-parameter) */
  (void)comm;
  longjmp(recovery, *error);
}

/* Its MPI call is deeper in the stack than the one that was jumped out of. */
__attribute__((noinline)) static void barrier_in_large_frame(void) {
  volatile char room[4096];
  room[0] = 0;
  MPI_Barrier(WORLD);
  room[1] = room[0];
}

static void recover(void) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(jump_out, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  if (setjmp(recovery) == 0) MPI_Send(out, 1, MPI_BYTE, 99, 0, WORLD);
  for (int i = 0; i < number; ++i) barrier_in_large_frame();
  if (setjmp(recovery) == 0) MPI_Send(out, 1, MPI_BYTE, 99, 0, WORLD);
  for (int i = 0; i < number; ++i) MPI_Barrier(WORLD);
}

/* One of two messages is too long for its receive. */
static void truncated(void) {
  MPI_Request requests[2];
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  for (int tag = 0; tag < 2 && me == 0; ++tag) MPI_Send(out, 10 + 90 * tag, MPI_BYTE, 1, tag, WORLD);
  for (int tag = 0; tag < 2 && me == 1; ++tag)
    MPI_Irecv(in + 64L * tag, 20, MPI_BYTE, 0, tag, WORLD, &requests[tag]);
  if (me == 1 && MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) != MPI_SUCCESS)
    printf("failed as it should\n");
  for (int i = 0; i < 2 && me == 1; ++i) MPI_Issend(out, 7, MPI_BYTE, 0, 3, WORLD, &requests[i]);
  for (int i = 0; i < 2 && me == 0; ++i) MPI_Recv(in, 7, MPI_BYTE, 1, 3, WORLD, MPI_STATUS_IGNORE);
  if (me == 1) MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void spawn(void) {
  char* words[] = {"ring", "3", NULL};
  MPI_Comm children;
  MPI_Comm_spawn(arguments[0], words, 2, MPI_INFO_NULL, 0, WORLD, &children, MPI_ERRCODES_IGNORE);
}

static void groups(void) {
  MPI_Comm copy;
  MPI_Comm half;
  MPI_Comm_dup(WORLD, &copy);
  MPI_Comm_split(WORLD, me % 2, -me, &half);
  const MPI_Comm all[] = {WORLD, copy, half};
  for (int i = 0; i < 3; ++i) MPI_Barrier(all[i]);
}

static void nothing(void) {}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {{"ring", ring},       {"speak", speak},         {"late", late},
                   {"memory", memory},   {"sizes", sizes},         {"limit", small_file_limit},
                   {"regions", regions}, {"threads", threads},     {"stuck", stuck},
                   {"recover", recover}, {"truncated", truncated}, {"spawn", spawn},
                   {"groups", groups},   {"exit", nothing}};
  int provided = 0;
  arguments = argv;
  number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
  MPI_Init_thread(&argc, &argv, strcmp(argv[1], "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE,
                  &provided);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &ranks);
  for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; ++i) {
    if (strcmp(argv[1], scenarios[i].name) == 0) scenarios[i].run();
  }
  MPI_Finalize();
  return strcmp(argv[1], "exit") == 0 ? number : 0;
}

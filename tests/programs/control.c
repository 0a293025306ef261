/* Pauses, IPM's regions, counters and hangs, chosen by the first argument. */
#include <fcntl.h>
#include <mpi.h>
#include <perfloom.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
static int me;
static int data[1 << 20];

static void* touch_pages(void* count) {
  const size_t page = (size_t)getpagesize();
  char* memory = mmap(NULL, (size_t)count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, (size_t)count * page, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < (size_t)count; ++at) memory[at * page] = 1;
  return NULL;
}

static void pauses(void) {
  MPI_Request request;
  perfloom_region_begin("all");
  MPI_Irecv(data, 9, MPI_INT, me, 0, WORLD, &request);
  MPI_Send(data + 9, 2, MPI_INT, me, 0, WORLD);
  MPI_Pcontrol(0);
  MPI_Pcontrol(0);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  touch_pages((void*)5000);
  sleep(2);
  MPI_Pcontrol(1);
  MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
  perfloom_region_end();
}

static void ipm_regions(void) {
  MPI_Pcontrol(1, "outer");
  MPI_Pcontrol(1, (char*)8);
  MPI_Pcontrol(0, "event");
  MPI_Pcontrol(1, "a<b&c");
  MPI_Barrier(WORLD);
  MPI_Pcontrol(-1, "another");
  MPI_Barrier(WORLD);
  MPI_Pcontrol(-1, NULL);
  MPI_Barrier(WORLD);
  MPI_Pcontrol(-1, "outer");
  MPI_Barrier(WORLD);
}

static void faults(void) {
  pthread_t thread;
  perfloom_region_begin("outer");
  touch_pages((void*)(1000L * (me + 1)));
  perfloom_region_begin("in a thread");
  pthread_create(&thread, NULL, touch_pages, (void*)3000);
  pthread_join(thread, NULL);
  perfloom_region_end();
}

/* 0 waits for 1, 1 for 2, and 2 sleeps or, in a circle, waits for 0. */
static void hang(int is_circle) {
  MPI_Request request;
  MPI_Comm pair;
  MPI_Comm_split(WORLD, me == 1, -me, &pair);
  MPI_Barrier(pair);
  MPI_Irecv(data + 1, 1, MPI_INT, 0, 1, WORLD, &request); /* given up, so nobody waits for it */
  MPI_Cancel(&request);
  MPI_Request_free(&request);
  if (me == 0) MPI_Irecv(data, 1, MPI_INT, 1, 0, WORLD, &request);
  if (me == 1) MPI_Issend(data, 1, MPI_INT, 2, 0, WORLD, &request);
  if (me < 2) MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (is_circle) MPI_Barrier(pair);
  pause();
}

static void* receive(void* buffer) {
  MPI_Recv(buffer, 1, MPI_INT, me, 0, WORLD, MPI_STATUS_IGNORE);
  return NULL;
}

static void pauses_during_a_call(void) {
  pthread_t thread;
  MPI_Pcontrol(0);
  pthread_create(&thread, NULL, receive, data);
  sleep(1);
  MPI_Pcontrol(1);
  usleep(200000);
  MPI_Pcontrol(0);
  sleep(1);
  MPI_Pcontrol(1);
  MPI_Send(data + 1, 1, MPI_INT, me, 0, WORLD);
  pthread_join(thread, NULL);
}

static void marks_in_a_child(void) {
  perfloom_region_begin("parent");
  if (fork() == 0) {
    perfloom_region_begin("child");
    perfloom_region_end();
    perfloom_region_end();
    MPI_Pcontrol(0);
    _exit(0);
  }
  wait(NULL);
  usleep(200000);
  perfloom_region_end();
}

static void too_many_ipm_regions(void) {
  MPI_Pcontrol(1, "loop");
  for (int step = 0; step < 4100; ++step) {
    char name[32];
    snprintf(name, sizeof name, "step %d", step);
    MPI_Pcontrol(1, name);
    MPI_Pcontrol(-1, name);
  }
  MPI_Pcontrol(-1, "loop");
  MPI_Barrier(WORLD);
}

/* Prints how far the file has been read at the end, or -1 if it was closed. */
static int reuse_a_counters_descriptor(const char* path) {
  const int file = open(path, O_RDONLY);
  int reused = file;
  for (int descriptor = 0; descriptor < 1024; ++descriptor) {
    char link[32];
    char target[64] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, target, sizeof target - 1) > 0 && strstr(target, "perf_event"))
      reused = dup2(file, descriptor);
  }
  MPI_Finalize();
  return printf("%ld\n", (long)lseek(reused, 0, SEEK_CUR)) < 0;
}

int main(int argc, char** argv) {
  int level = strcmp(argv[1], "listener") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, level, &level);
  MPI_Comm_rank(WORLD, &me);
  if (strcmp(argv[1], "pauses") == 0) pauses();
  if (strcmp(argv[1], "ipm") == 0) ipm_regions();
  if (strcmp(argv[1], "faults") == 0) faults();
  if (strcmp(argv[1], "hang") == 0) hang(argc > 2);
  if (strcmp(argv[1], "listener") == 0) pauses_during_a_call();
  if (strcmp(argv[1], "fork") == 0) marks_in_a_child();
  if (strcmp(argv[1], "steps") == 0) too_many_ipm_regions();
  if (strcmp(argv[1], "descriptor") == 0) return reuse_a_counters_descriptor(argv[0]);
  return MPI_Finalize();
}

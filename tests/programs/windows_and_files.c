/* One-sided calls and MPI-IO on two ranks. */
#include "expect.h"

static int data[16];
static int result[16];
static MPI_Request request;

#define WAITED(...) (EXPECT(__VA_ARGS__, &request), PLAIN(Wait, &request, MPI_STATUS_IGNORE))

/* The window's ranks are the world's in reverse, so the target `me` is the other rank. */
static void windows(void) {
  const int other = 1 - me;
  MPI_Comm reversed;
  MPI_Win window;
  int* base = NULL;
  PLAIN(Comm_split, WORLD, 0, -me, &reversed);
  PLAIN(Win_allocate, 256, 4, MPI_INFO_NULL, reversed, &base, &window);
  EXPECT(other, NONE, Win_lock, MPI_LOCK_SHARED, me, 0, window);
  EXPECT(other, 12, Put, data, 3, MPI_INT, me, 0, 3, MPI_INT, window);
  EXPECT(NONE, 0, Put, data, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, window);
  EXPECT(other, 8, Get, result, 2, MPI_INT, me, 4, 2, MPI_INT, window);
  EXPECT(other, NONE, Win_flush, me, window);
  EXPECT(other, 16, Accumulate, data, 4, MPI_INT, me, 8, 4, MPI_INT, MPI_SUM, window);
  EXPECT(other, 20, Get_accumulate, NULL, 0, MPI_INT, result, 5, MPI_INT, me, 16, 5, MPI_INT, MPI_NO_OP,
         window);
  EXPECT(other, 4, Fetch_and_op, data, result + 6, MPI_INT, me, 24, MPI_SUM, window);
  EXPECT(other, 4, Compare_and_swap, data, data + 1, result + 7, MPI_INT, me, 25, window);
  EXPECT(other, NONE, Win_flush_local, me, window);
  EXPECT(other, NONE, Win_unlock, me, window);
  PLAIN(Win_lock_all, 0, window);
  WAITED(other, 4, Rput, data, 1, MPI_INT, me, 30, 1, MPI_INT, window);
  WAITED(other, 8, Rget, result, 2, MPI_INT, me, 32, 2, MPI_INT, window);
  WAITED(other, 12, Raccumulate, data, 3, MPI_INT, me, 34, 3, MPI_INT, MPI_SUM, window);
  WAITED(other, 16, Rget_accumulate, data, 4, MPI_INT, result, 4, MPI_INT, me, 40, 4, MPI_INT, MPI_SUM,
         window);
  PLAIN(Win_flush_all, window);
  PLAIN(Win_flush_local_all, window);
  PLAIN(Win_unlock_all, window);
  PLAIN(Win_free, &window);

  /* It may get the same handle. */
  PLAIN(Win_allocate, 256, 4, MPI_INFO_NULL, WORLD, &base, &window);
  PLAIN(Win_fence, 0, window);
  EXPECT(me, 4, Put, data, 1, MPI_INT, me, 0, 1, MPI_INT, window);
  PLAIN(Win_fence, 0, window);
  PLAIN(Win_free, &window);
}

#define BLOCKING(call, ...) EXPECT(NONE, 24, File_##call, file, __VA_ARGS__ 6, MPI_INT, MPI_STATUS_IGNORE)
#define STARTED(call, ...) WAITED(NONE, 24, File_##call, file, __VA_ARGS__ 6, MPI_INT)
#define SPLIT(call, ...)                                                \
  (EXPECT(NONE, 24, File_##call##_begin, file, __VA_ARGS__ 6, MPI_INT), \
   PLAIN(File_##call##_end, file, data, MPI_STATUS_IGNORE))
#define EVERY_FORM(way)                                                                                   \
  BLOCKING(way, data, ), BLOCKING(way##_at, 8, data, ), BLOCKING(way##_all, data, ),                      \
      BLOCKING(way##_at_all, 8, data, ), BLOCKING(way##_shared, data, ), BLOCKING(way##_ordered, data, ), \
      STARTED(i##way, data, ), STARTED(i##way##_at, 8, data, ), STARTED(i##way##_all, data, ),            \
      STARTED(i##way##_at_all, 8, data, ), STARTED(i##way##_shared, data, ), SPLIT(way##_all, data, ),    \
      SPLIT(way##_at_all, 8, data, ), SPLIT(way##_ordered, data, )

static void files(void) {
  MPI_File file;
  PLAIN(File_open, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  PLAIN(File_set_size, file, 4000);
  EVERY_FORM(write);
  EVERY_FORM(read);
  EXPECT(NONE, 8, File_read_at, file, 3992, data, 6, MPI_INT, MPI_STATUS_IGNORE);
  PLAIN(File_close, &file);
}

int main(void) {
  start();
  windows();
  files();
  return finish();
}

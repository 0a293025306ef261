/* Every point-to-point call, on 3 ranks in a ring. Each message also goes to "sent.RANK" as its size. */
#include "expect.h"

enum { ROOM = 4096 };
static char out[ROOM], in[ROOM], in2[ROOM];
static int next, previous;
static FILE* messages;

static long sent(long bytes) {
  fprintf(messages, "%ld\n", bytes);
  return bytes;
}

/* `to` is the next world rank in the terms of `comm`. */
static void blocking_sends(MPI_Comm comm, int to) {
  MPI_Request requests[4];
  for (int i = 0; i < 4; ++i) {
    EXPECT(previous, 11 + i, Irecv, in + 100L * i, 99, MPI_BYTE, MPI_ANY_SOURCE, i, comm, &requests[i]);
  }
  EXPECT(NONE, 0, Barrier, WORLD);
  EXPECT(next, sent(11), Send, out, 11, MPI_BYTE, to, 0, comm);
  EXPECT(next, sent(12), Bsend, out, 12, MPI_BYTE, to, 1, comm);
  EXPECT(next, sent(13), Ssend, out, 13, MPI_BYTE, to, 2, comm);
  EXPECT(next, sent(14), Rsend, out, 14, MPI_BYTE, to, 3, comm);
  PLAIN(Waitall, 4, requests, MPI_STATUSES_IGNORE);
}

static void every_completion(void) {
  for (int way = 0; way < 9; ++way) {
    MPI_Request r[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Request sending;
    MPI_Status statuses[3];
    int done = 0;
    int which[3];
    const int size = 20 + way;
    EXPECT(previous, size, Irecv, in, ROOM, MPI_BYTE, previous, 0, WORLD, &r[1]);
    EXPECT(NONE, 0, Barrier, WORLD);
    if (way % 4 == 0) EXPECT(next, sent(size), Isend, out, size, MPI_BYTE, next, 0, WORLD, &sending);
    if (way % 4 == 1) EXPECT(next, sent(size), Ibsend, out, size, MPI_BYTE, next, 0, WORLD, &sending);
    if (way % 4 == 2) EXPECT(next, sent(size), Issend, out, size, MPI_BYTE, next, 0, WORLD, &sending);
    if (way % 4 == 3) EXPECT(next, sent(size), Irsend, out, size, MPI_BYTE, next, 0, WORLD, &sending);
    if (way == 0) PLAIN(Wait, &r[1], MPI_STATUS_IGNORE);
    if (way == 1) PLAIN(Waitall, 3, r, statuses);
    if (way == 2) PLAIN(Waitany, 3, r, which, MPI_STATUS_IGNORE);
    if (way == 3) PLAIN(Waitsome, 3, r, &done, which, MPI_STATUSES_IGNORE);
    while (way == 4 && !done) PLAIN(Test, &r[1], &done, statuses);
    while (way == 5 && !done) PLAIN(Testall, 3, r, &done, MPI_STATUSES_IGNORE);
    while (way == 6 && !done) PLAIN(Testany, 3, r, which, &done, MPI_STATUS_IGNORE);
    while (way == 7 && !done) PLAIN(Testsome, 3, r, &done, which, statuses);
    while (way == 8 && !done) PLAIN(Request_get_status, r[1], &done, MPI_STATUS_IGNORE);
    PLAIN(Waitany, 3, r, which, MPI_STATUS_IGNORE);
    PLAIN(Waitsome, 3, r, &done, which, statuses);
    PLAIN(Wait, &sending, MPI_STATUS_IGNORE);
  }
}

static void persistent(MPI_Comm comm, int to) {
  for (int way = 0; way < 4; ++way) {
    MPI_Request r[2];
    const int size = 40 + way;
    EXPECT(NONE, NONE, Recv_init, in, ROOM, MPI_BYTE, MPI_ANY_SOURCE, way, comm, &r[0]);
    if (way == 0) EXPECT(next, NONE, Send_init, out, size, MPI_BYTE, to, way, comm, &r[1]);
    if (way == 1) EXPECT(next, NONE, Bsend_init, out, size, MPI_BYTE, to, way, comm, &r[1]);
    if (way == 2) EXPECT(next, NONE, Ssend_init, out, size, MPI_BYTE, to, way, comm, &r[1]);
    if (way == 3) EXPECT(next, NONE, Rsend_init, out, size, MPI_BYTE, to, way, comm, &r[1]);
    for (int round = 0; round < 3; ++round) {
      EXPECT(previous, size, Start, &r[0]);
      EXPECT(NONE, 0, Barrier, WORLD);
      EXPECT(next, sent(size), Start, &r[1]);
      PLAIN(Waitall, 2, r, MPI_STATUSES_IGNORE);
      PLAIN(Waitall, 2, r, MPI_STATUSES_IGNORE); /* inactive now */
    }
    if (way != 3) EXPECT(NONE, sent(size), Startall, 2, r);
    PLAIN(Waitall, 2, r, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 2; ++i) PLAIN(Request_free, &r[i]);
  }
}

static void probes(MPI_Comm comm, int to, int from) {
  MPI_Message message;
  MPI_Request request;
  int found = 0;
  for (int i = 0; i < 3; ++i) EXPECT(next, sent(50 + i), Bsend, out, 50 + i, MPI_BYTE, to, i, comm);
  EXPECT(NONE, NONE, Iprobe, MPI_ANY_SOURCE, 99, comm, &found, MPI_STATUS_IGNORE);
  EXPECT(previous, NONE, Probe, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
  EXPECT(previous, NONE, Iprobe, MPI_ANY_SOURCE, 0, comm, &found, MPI_STATUS_IGNORE);
  EXPECT(previous, 50, Recv, in, ROOM, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
  EXPECT(previous, NONE, Mprobe, MPI_ANY_SOURCE, 1, comm, &message, MPI_STATUS_IGNORE);
  EXPECT(previous, 51, Mrecv, in, ROOM, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  for (found = 0; !found;)
    EXPECT(previous, NONE, Improbe, from, 2, comm, &found, &message, MPI_STATUS_IGNORE);
  EXPECT(previous, 52, Imrecv, in, ROOM, MPI_BYTE, &message, &request);
  PLAIN(Wait, &request, MPI_STATUS_IGNORE);
}

/* MPI gives a freed handle to the next type or communicator. */
static void reused_handles(void) {
  for (int round = 1; round <= 4; ++round) {
    MPI_Datatype type;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Type_vector(round, 2, 3, MPI_INT, &type);
    MPI_Type_commit(&type);
    PLAIN(Comm_split, WORLD, 0, (me + round) % 3, &comm);
    EXPECT(previous, 8L * round, Irecv, in, ROOM / 4, MPI_INT, MPI_ANY_SOURCE, 0, comm, &request);
    EXPECT(next, sent(8L * round), Send, out, 1, type, (next + round) % 3, 0, comm);
    EXPECT(NONE, 0, Barrier, comm);
    PLAIN(Comm_free, &comm);
    MPI_Type_free(&type);
    PLAIN(Wait, &request, MPI_STATUS_IGNORE);
  }
}

static void exchanges(void) {
  MPI_Status status;
  EXPECT(next, sent(24), Sendrecv, out, 3, MPI_DOUBLE, next, 0, in, 9, MPI_DOUBLE, previous, 0, WORLD,
         &status);
  EXPECT(next, sent(28), Sendrecv_replace, in, 7, MPI_INT, next, 0, MPI_ANY_SOURCE, 0, WORLD, &status);
  EXPECT(next, sent(0), Sendrecv, out, 0, MPI_INT, next, 1, in, 9, MPI_INT, previous, 1, WORLD, &status);

  /* 4 GiB and more, from a block of no extent, so that it needs no memory. */
  static char block[2][1 << 20];
  MPI_Datatype whole;
  MPI_Datatype flat;
  MPI_Request request;
  MPI_Type_contiguous(1 << 20, MPI_BYTE, &whole);
  MPI_Type_create_resized(whole, 0, 0, &flat);
  MPI_Type_commit(&flat);
  if (me == 1) EXPECT(0, 4100L << 20, Irecv, block[0], 5000, flat, 0, 2, WORLD, &request);
  if (me == 1) PLAIN(Wait, &request, MPI_STATUS_IGNORE);
  if (me == 0) EXPECT(1, sent(4100L << 20), Send, block[1], 4100, flat, 1, 2, WORLD);
  MPI_Type_free(&flat);
  MPI_Type_free(&whole);
}

static void no_messages(void) {
  MPI_Request r[3];
  MPI_Message message;
  EXPECT(NONE, 0, Send, out, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  EXPECT(NONE, 0, Recv, in, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  EXPECT(NONE, 0, Irecv, in, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, &r[0]);
  EXPECT(NONE, 0, Irecv, in2, 5, MPI_INT, previous, 77, WORLD, &r[1]);
  PLAIN(Cancel, &r[1]);
  PLAIN(Recv_init, in, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, &r[2]);
  EXPECT(NONE, 0, Start, &r[2]);
  PLAIN(Waitall, 3, r, MPI_STATUSES_IGNORE);
  PLAIN(Request_free, &r[2]);
  PLAIN(Mprobe, MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
  EXPECT(NONE, 0, Mrecv, in, 5, MPI_INT, &message, MPI_STATUS_IGNORE);

  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  const int bad_rank = PLAIN(Send, out, 1, MPI_INT, 99, 0, WORLD);
  const int bad_type = PLAIN(Irecv, in, 1, MPI_DATATYPE_NULL, 0, 0, WORLD, &r[0]);
  if (bad_rank == MPI_SUCCESS || bad_type == MPI_SUCCESS) MPI_Abort(WORLD, 1);
}

static void across_groups(void) {
  MPI_Comm side;
  MPI_Comm bridge;
  PLAIN(Comm_split, WORLD, me == 2, -me, &side);
  PLAIN(Intercomm_create, side, 0, WORLD, me == 2 ? 1 : 2, 0, &bridge);
  if (me == 2) EXPECT(0, sent(61), Send, out, 61, MPI_BYTE, 1, 0, bridge);
  if (me == 0) EXPECT(2, 61, Recv, in, ROOM, MPI_BYTE, MPI_ANY_SOURCE, 0, bridge, MPI_STATUS_IGNORE);
}

int main(void) {
  static char buffer[1 << 16];
  char name[32];
  void* detached = NULL;
  int size = 0;
  MPI_Comm reversed;
  start();
  snprintf(name, sizeof name, "sent.%d", me);
  messages = fopen(name, "w");
  next = (me + 1) % 3;
  previous = (me + 2) % 3;
  PLAIN(Buffer_attach, buffer, sizeof buffer);
  PLAIN(Comm_split, WORLD, 0, -me, &reversed);
  blocking_sends(WORLD, next);
  blocking_sends(reversed, 2 - next);
  every_completion();
  persistent(reversed, 2 - next);
  probes(reversed, 2 - next, 2 - previous);
  reused_handles();
  exchanges();
  across_groups();
  no_messages();
  PLAIN(Buffer_detach, (void*)&detached, &size);
  fclose(messages);
  return finish();
}

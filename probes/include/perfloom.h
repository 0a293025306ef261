/* Named regions for Perfloom's MPI profiler, from C or C++. Nothing to link: the marks travel through
 * MPI_Pcontrol, which does nothing when no profiler is loaded. */
#ifndef PERFLOOM_H
#define PERFLOOM_H

#include <mpi.h>

#define PERFLOOM_LEVEL_REGION_BEGIN 0x504C0001
#define PERFLOOM_LEVEL_REGION_END 0x504C0002

static inline void perfloom_mark(int level, const char* name) {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  if (initialized != 0 && finalized == 0) MPI_Pcontrol(level, name);
}

/* Opens a region inside the calling thread's current one. The name is copied. */
static inline void perfloom_region_begin(const char* name) {
  perfloom_mark(PERFLOOM_LEVEL_REGION_BEGIN, name);
}

/* Closes the calling thread's current region. */
static inline void perfloom_region_end(void) { perfloom_mark(PERFLOOM_LEVEL_REGION_END, ""); }

#endif

/* Names an MPI library's binary interface. The build names each recorder by it and the shim loads the
 * recorder of that name, so a wrong one is never opened. Plain C, since the site's mpicc compiles it. */
#pragma once

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(modernize-*,readability-implicit-bool-conversion) */
struct MpiIdentity {
  char name[32];
  char library[PATH_MAX];
  char version[1 << 15]; /* its first line; MPICH writes up to 8192 bytes */
  int known;             /* of a family that promises one binary interface */
};

/* `get_version` is PMPI_Get_library_version, which may be called before MPI_Init. */
static inline void identify_mpi(int (*get_version)(char*, int*), struct MpiIdentity* mpi) {
  Dl_info where;
  int length = 0;
  long major = -1;
  unsigned hash = 5381;
  get_version(mpi->version, &length);
  mpi->version[strcspn(mpi->version, "\n")] = '\0';
  if (dladdr((void*)get_version, &where) && realpath(where.dli_fname, mpi->library)) {
    const char* suffix = strstr(strrchr(mpi->library, '/'), ".so.");
    if (suffix) major = strtol(suffix + 4, NULL, 10);
  }
  /* Both tests are needed: Open MPI 1.10 was libmpi.so.12, and MPICH also builds libmpi_abi.so.1. */
  mpi->known = 1;
  if (major == 40 && strstr(mpi->version, "Open MPI")) {
    snprintf(mpi->name, sizeof mpi->name, "openmpi");
  } else if (major == 12 && (strstr(mpi->version, "MPICH") || strstr(mpi->version, "MVAPICH") ||
                             strstr(mpi->version, "Intel(R) MPI"))) {
    snprintf(mpi->name, sizeof mpi->name, "mpich");
  } else {
    for (length = 0; mpi->version[length]; ++length) hash = hash * 33 + (unsigned char)mpi->version[length];
    snprintf(mpi->name, sizeof mpi->name, "mpi%ld-%08x", major < 0 ? 0 : major, hash);
    mpi->known = 0;
  }
}
/* NOLINTEND(modernize-*,readability-implicit-bool-conversion) */

/* Built with the site's mpicc at configure time; prints that MPI's name and library. */
#define _GNU_SOURCE
#include <mpi.h>

#include "mpi_identity.h"

int main(void) {
  static struct MpiIdentity mpi;
  identify_mpi(PMPI_Get_library_version, &mpi);
  Dl_info library;
  dladdr((void*)PMPI_Init, &library);
  return printf("%s;%s\n", mpi.name, library.dli_fname) < 0;
}

/* Built with the site's mpicc at configure time; prints the name of that MPI's recorder. */
#define _GNU_SOURCE
#include <mpi.h>

#include "mpi_identity.h"

int main(void) {
  static struct MpiIdentity mpi;
  identify_mpi(PMPI_Get_library_version, &mpi);
  return puts(mpi.name) < 0;
}

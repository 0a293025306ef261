/* Asks through weak references which MPI functions there are, as mpi4py does: as a program, or as a library.
 */
#include <stdio.h>

extern int MPI_Initialized(int*) __attribute__((weak));
extern int MPI_Send(void) __attribute__((weak));
extern int MPI_Send_c(void) __attribute__((weak));

int main(void) {
  int flag = 0;
  if (MPI_Initialized != NULL) MPI_Initialized(&flag);
  printf("%d %d\n", MPI_Send != NULL, MPI_Send_c != NULL);
  return fflush(stdout);
}

! A ring of 40-byte messages and an in-place sum, through the binding that -DBINDING chooses.
program ring
#if BINDING == 2008
  use mpi_f08
#elif BINDING == 90
  use mpi
#endif
  implicit none
#if BINDING == 77
  include 'mpif.h'
#endif
#if BINDING == 2008
  type(MPI_Request) :: request
#else
  integer :: request
#endif
  integer :: me, error, total(1), outgoing(10), incoming(20)
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, me, error)
  outgoing = me
  total = 1
  call MPI_Irecv(incoming, 20, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, request, error)
  call MPI_Send(outgoing, 10, MPI_INTEGER, 1 - me, 0, MPI_COMM_WORLD, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
  if (total(1) /= 2) stop 1
end program

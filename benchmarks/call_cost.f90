! Nanoseconds of an MPI_Iprobe through mpi_f08, the binding with the most layers: the fastest of many batches.
program call_cost
  use mpi_f08
  implicit none
  integer, parameter :: calls = 2000
  integer :: batch, step, rank
  logical :: found
  double precision :: start, fastest = huge(0d0)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  do batch = 1, 200
    start = MPI_Wtime()
    do step = 1, calls
      call MPI_Iprobe(MPI_ANY_SOURCE, step, MPI_COMM_WORLD, found, MPI_STATUS_IGNORE)
    end do
    fastest = min(fastest, MPI_Wtime() - start)
  end do
  if (rank == 0) print *, 1d9 * fastest / calls
  call MPI_Finalize()
end program

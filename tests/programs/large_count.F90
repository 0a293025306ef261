program large_count
  use mpi_f08
  integer :: numbers(3) = 0
  call MPI_Init()
  call MPI_Bcast(numbers, 3_MPI_COUNT_KIND, MPI_INTEGER, 0, MPI_COMM_WORLD)
  call MPI_Finalize()
end program

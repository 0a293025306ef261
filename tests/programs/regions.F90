#include "perfloom.f90"

program regions
  use perfloom
  external :: MPI_Init, MPI_Pcontrol, MPI_Finalize
  character(20) :: padded = 'inner'
  integer :: error
  call perfloom_region_begin('too early')
  call MPI_Init(error)
  call perfloom_region_begin('outer')
  call perfloom_region_begin(padded)
  call perfloom_region_end()
  call perfloom_region_end()
  call MPI_Pcontrol(1, 'ipm')
  call MPI_Pcontrol(-1, 'ipm')
  call MPI_Finalize(error)
end program

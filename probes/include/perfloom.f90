! Named regions for Perfloom's MPI profiler. Compile this file with the program; there is nothing to link. The
! marks travel through MPI_Pcontrol, which does nothing when no profiler is loaded.
module perfloom
  implicit none
  private
  public :: perfloom_region_begin, perfloom_region_end

contains

  ! Opens a region inside the calling thread's current one.
  subroutine perfloom_region_begin(name)
    character(*), intent(in) :: name
    call mark(int(z'504C0001'), trim(name) // char(0))
  end subroutine

  ! Closes the calling thread's current region.
  subroutine perfloom_region_end()
    call mark(int(z'504C0002'), char(0))
  end subroutine

  subroutine mark(level, name)
    integer, intent(in) :: level
    character(*), intent(in) :: name
    external :: MPI_Initialized, MPI_Finalized, MPI_Pcontrol
    logical :: initialized, finalized
    integer :: error
    call MPI_Initialized(initialized, error)
    call MPI_Finalized(finalized, error)
    if (initialized .and. .not. finalized) call MPI_Pcontrol(level, name)
  end subroutine

end module

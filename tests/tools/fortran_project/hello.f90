program hello
  use mpi_f08
  implicit none
  character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: version
  integer :: rank, ranks, length
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Get_library_version(version, length)
  if (rank == 0) print '(i0, 2a)', ranks, ' on ', version(:4)
  call MPI_Finalize()
end program

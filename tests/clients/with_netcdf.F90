! Writes a variable through netcdf-fortran, one row from each rank, and reads it all back.
program with_netcdf
  use mpi
  implicit none
  include 'netcdf.inc'
  integer :: rank, ranks, ierr, file, dims(2), variable, i, kind
  integer, parameter :: formats(2) = [NF_NETCDF4, NF_64BIT_DATA]
  integer, allocatable :: whole(:)

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  allocate (whole(4 * ranks))
  do kind = 1, size(formats)
    call check(nf_create_par('data.nc', formats(kind), MPI_COMM_WORLD, MPI_INFO_NULL, file))
    call check(nf_def_dim(file, 'x', 4, dims(1)))
    call check(nf_def_dim(file, 'rank', ranks, dims(2)))
    call check(nf_def_var(file, 'v', NF_INT, 2, dims, variable))
    call check(nf_enddef(file))
    call check(nf_var_par_access(file, variable, NF_COLLECTIVE))
    call check(nf_put_vara_int(file, variable, [1, rank + 1], [4, 1], [(4 * rank + i, i=1, 4)]))
    call check(nf_close(file))

    whole = 0
    call check(nf_open_par('data.nc', NF_NOWRITE, MPI_COMM_WORLD, MPI_INFO_NULL, file))
    call check(nf_get_var_int(file, variable, whole))
    call check(nf_close(file))
    if (any(whole /= [(i, i=1, size(whole))])) error stop 'the values differ'
    call MPI_Barrier(MPI_COMM_WORLD, ierr)
  end do
  call MPI_Finalize(ierr)
contains
  subroutine check(code)
    integer, intent(in) :: code
    if (code /= NF_NOERR) error stop nf_strerror(code)
  end subroutine
end program

! Writes a step number and a field with ghost cells, whose rows are divided among the ranks, and
! restarts from it. Element (i, j) of the whole field is 100 j + i.
#include "binding.h"
program checkpoint
  use world
  implicit none
  integer, parameter :: rows = 12, columns = 5
  double precision, allocatable :: field(:, :), restored(:, :)
  character(len=40) :: name = 'state.dat', driver
  HANDLE(MPI_Datatype) :: in_file, in_memory
  HANDLE(MPI_File) :: fh
  HANDLE(MPI_Info) :: info
  HANDLE(MPI_Request) :: request
  STATUS_TYPE :: status
  integer :: mine, i, j, count, step
  logical :: found

  call join()
  mine = rows / ranks
  allocate (field(0:mine + 1, columns), restored(0:mine + 1, columns), source=-1d0)
  field(1:mine, :) = reshape([((100 * j + rank * mine + i, i=1, mine), j=1, columns)], [mine, columns])
  call MPI_Type_create_subarray(2, [rows, columns], [mine, columns], [rank * mine, 0], &
                                MPI_ORDER_FORTRAN, MPI_DOUBLE_PRECISION, in_file, ierr)
  call MPI_Type_create_subarray(2, shape(field), [mine, columns], [1, 0], &
                                MPI_ORDER_FORTRAN, MPI_DOUBLE_PRECISION, in_memory, ierr)
  call MPI_Type_commit(in_file, ierr)
  call MPI_Type_commit(in_memory, ierr)

  call MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, fh, ierr)
  CHECK(fh /= MPI_FILE_NULL)
  if (rank == 0) call MPI_File_write_at(fh, 0_ok, 42, 1, MPI_INTEGER, MPI_STATUS_IGNORE, ierr)
  call MPI_File_set_view(fh, 4_ok, MPI_DOUBLE_PRECISION, in_file, 'native', MPI_INFO_NULL, ierr)
  call MPI_File_iwrite_all(fh, field, 1, in_memory, request, ierr)
  call MPI_Wait(request, status, ierr)
  call MPI_Get_count(status, MPI_DOUBLE_PRECISION, count, ierr)
  CHECK(count == mine * columns .and. request == MPI_REQUEST_NULL)
  call MPI_File_get_info(fh, info, ierr)
  call MPI_Info_get(info, 'mpio_driver', len(driver), driver, found, ierr)
  CHECK(found)
  call MPI_File_close(fh, ierr)
  CHECK(fh == MPI_FILE_NULL)

  call MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_RDONLY, info, fh, ierr)
  call MPI_File_read_all(fh, step, 1, MPI_INTEGER, status, ierr)
  call MPI_File_set_view(fh, 4_ok, MPI_DOUBLE_PRECISION, in_file, 'native', MPI_INFO_NULL, ierr)
  call MPI_File_read_all(fh, restored, 1, in_memory, MPI_STATUS_IGNORE, ierr)
  CHECK(step == 42 .and. all(nint(restored) == nint(field)))
  call MPI_File_close(fh, ierr)
  call MPI_Finalize(ierr)
end program

! What OMPIO lets pass, from Fortran: ranks that differ in their modes, a negative displacement, text
! under a view of integers, a bad offset on an idle rank, and an offset on a sequential file.
#ifdef F08
#define BINDING mpi_f08
#define HANDLE(kind) type(kind)
#else
#define BINDING mpi
#define HANDLE(kind) integer
#endif

program habits
  use BINDING
  implicit none
  integer(MPI_OFFSET_KIND), parameter :: zero = 0
  integer :: rank, e, unit
  character(7) :: text(0:1) = ['first!!', 'second!']
  character(18) :: whole
  character(32) :: driver
  logical :: found
  HANDLE(MPI_File) :: fh
  HANDLE(MPI_Info) :: info

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL, e)
  call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_CREATE + merge(MPI_MODE_RDWR, MPI_MODE_WRONLY, rank == 0), &
                     MPI_INFO_NULL, fh, e)
  call MPI_File_set_view(fh, zero - 4, MPI_INTEGER, MPI_INTEGER, 'native', MPI_INFO_NULL, e)
  call MPI_File_write_at_all(fh, zero + 1 + 2 * rank, text(rank), 7, MPI_CHARACTER, MPI_STATUS_IGNORE, e)
  call MPI_File_set_view(fh, zero, MPI_BYTE, MPI_BYTE, 'native', MPI_INFO_NULL, e)
  call MPI_File_write_at_all(fh, zero + 7 - 100 * rank, ' ', 1 - rank, MPI_CHARACTER, MPI_STATUS_IGNORE, e)
  call MPI_File_close(fh, e)

  call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_WRONLY + MPI_MODE_SEQUENTIAL, MPI_INFO_NULL, fh, e)
  if (rank == 1) call MPI_File_write_at(fh, zero + 15, 'end', 3, MPI_CHARACTER, MPI_STATUS_IGNORE, e)
  call MPI_File_get_info(fh, info, e)
  call MPI_Info_get(info, 'mpio_driver', len(driver), driver, found, e)
  if (found .and. rank == 0) print '(2a)', 'driver: ', trim(driver)
  call MPI_File_close(fh, e)

  open(newunit=unit, file='data', access='stream', action='read')
  read(unit) whole
  if (whole /= 'first!! second!end') error stop whole
  call MPI_Finalize(e)
end program

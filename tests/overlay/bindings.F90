! Views, requests, statuses, info and error handlers through `use mpi`, or with -DF08 `use mpi_f08`.
#ifdef F08
#define BINDING mpi_f08
#define HANDLE(kind) type(kind)
#define STATUS type(MPI_Status)
#else
#define BINDING mpi
#define HANDLE(kind) integer
#define STATUS integer, dimension(MPI_STATUS_SIZE)
#endif

module listener
  use BINDING
  implicit none
  HANDLE(MPI_File) :: fh
  integer, volatile :: heard = 0
contains
  subroutine listen(file, code)
    HANDLE(MPI_File) :: file
    integer :: code
    if (file == fh) heard = code
  end subroutine

  subroutine check(holds, what)
    logical :: holds
    character(*) :: what
    if (.not. holds) error stop what
  end subroutine
end module

program bindings
  use listener
  implicit none
  integer, parameter :: n = 1000
  integer(MPI_OFFSET_KIND), parameter :: zero = 0
  integer :: rank, level, code, class, count, i, e
  double precision, asynchronous :: out(n), in(2 * n)
  character(32) :: driver
  logical :: found
  HANDLE(MPI_Datatype) :: real8, alternate
  HANDLE(MPI_Errhandler) :: handler
  HANDLE(MPI_Info) :: info
  HANDLE(MPI_Request) :: request
  STATUS :: status

  call MPI_Init_thread(MPI_THREAD_FUNNELED, level, e)
  call check(level == MPI_THREAD_FUNNELED, 'thread level')
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_File_open(MPI_COMM_WORLD, 'absent', MPI_MODE_RDONLY, MPI_INFO_NULL, fh, code)
  call MPI_Error_class(code, class, e)
  call check(class == MPI_ERR_NO_SUCH_FILE, 'failed open')
  call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, fh, e)

  call MPI_Type_create_f90_real(15, 300, real8, e)
  call MPI_Type_vector(n, 1, 2, real8, alternate, e)
  call MPI_Type_commit(alternate, e)
  call MPI_File_set_view(fh, zero + 8 * rank, real8, alternate, 'native', MPI_INFO_NULL, e)
  out = [(2 * i + rank - 1, i = 1, n)]
  call MPI_File_iwrite_all(fh, out, n, real8, request, e)
  call MPI_Wait(request, status, e)
  call MPI_Get_count(status, real8, count, e)
  call check(count == n, 'count written')

  call MPI_File_sync(fh, e)
  call MPI_File_set_view(fh, zero, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, 'native', &
                         MPI_INFO_NULL, e)
  call MPI_File_read_at_all(fh, zero, in, 2 * n, MPI_DOUBLE_PRECISION, MPI_STATUS_IGNORE, e)
  call check(all(in == [(i, i = 1, 2 * n)]), 'data read')

  call MPI_File_create_errhandler(listen, handler, e)
  call MPI_File_set_errhandler(fh, handler, e)
  call MPI_Errhandler_free(handler, e)
  call MPI_File_seek(fh, zero - 1, MPI_SEEK_SET, code)
  ! MPICH's own I/O does not return the code after a handler.
  call get_environment_variable('MPIO_DISABLE', length=count)
  call check(count > 0 .or. code /= MPI_SUCCESS .and. heard == code, 'error handler')

  call MPI_File_get_info(fh, info, e)
  call MPI_Info_get(info, 'mpio_driver', len(driver), driver, found, e)
  if (found .and. rank == 0) print '(2a)', 'driver: ', trim(driver)
  call MPI_File_close(fh, e)
  call check(fh == MPI_FILE_NULL, 'closed handle')
  call MPI_Finalize(e)
end program

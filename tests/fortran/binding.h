! Lets one source use any of the three bindings: define MPIF_H, USE_MPI or USE_MPI_F08.
#if defined(USE_MPI_F08)
#define USE_BINDING use mpi_f08
#define HANDLE(name) type(name)
#define VALUE_OF(handle) handle%MPI_VAL
#define STATUS_TYPE type(MPI_Status)
#define STATUSES(n) type(MPI_Status), dimension(n)
#define FIELD(status, name) status%name
#else
#if defined(USE_MPI)
#define USE_BINDING use mpi
#else
#define USE_BINDING use mpif_h
#endif
#define HANDLE(name) integer
#define VALUE_OF(handle) handle
#define STATUS_TYPE integer, dimension(MPI_STATUS_SIZE)
#define STATUSES(n) integer, dimension(MPI_STATUS_SIZE, n)
#define FIELD(status, name) status(name)
#endif

#define CHECK(condition) call check_line(condition, __LINE__)

module mpif_h
  implicit none
#if defined(MPIF_H)
  include 'mpif.h'
#endif
end module

module world
  USE_BINDING
  implicit none
  integer, parameter :: ak = MPI_ADDRESS_KIND, ok = MPI_OFFSET_KIND
  integer :: rank, ranks, left, right, ierr
contains
  subroutine join()
    integer :: provided
    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, ierr)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
    left = modulo(rank - 1, ranks)
    right = modulo(rank + 1, ranks)
  end subroutine

  ! Also checks the code of the last call.
  subroutine check_line(holds, line)
    logical, intent(in) :: holds
    integer, intent(in) :: line
    if (holds .and. ierr == MPI_SUCCESS) return
    write (0, '(3(a, i0))') 'FAIL rank ', rank, ' line ', line, ' code ', ierr
    call MPI_Abort(MPI_COMM_WORLD, 1, ierr)
  end subroutine
end module

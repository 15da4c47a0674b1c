! Array sections that are not contiguous, in calls that return before their operation is complete.
#include "binding.h"
program sections
  use world
  implicit none
  integer, parameter :: n = 30000
  integer, asynchronous :: a(3, n), b(3, n)
  integer :: ramp(n), i
  HANDLE(MPI_Request) :: requests(3)

  call join()
  CHECK(MPI_SUBARRAYS_SUPPORTED)
  ramp = [(i, i=1, n)]
  call messages()
  call two_parts_of_one_section()
  call persistent()
  call collectives()
  call files()
  call one_sided()
#if !defined(PREBUILT)
  call components()
#endif
#if defined(USE_MPI_F08)
  call keywords_and_large_counts()
#endif
  call MPI_Finalize(ierr)
contains
  subroutine reset()
    a = -1
    b = -2
    a(2, :) = ramp + rank
    requests = MPI_REQUEST_NULL
  end subroutine

  subroutine finish()
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, ierr)
  end subroutine

  subroutine messages()
    call reset()
    call MPI_Irecv(b(3, n:1:-1), n, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1), ierr)
    call PMPI_Isend(a(2, :), n, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2), ierr)
    call finish()
    CHECK(all(b(3, n:1:-1) == ramp + left) .and. all(b(1:2, :) == -2))
  end subroutine

  ! Neither receive may undo the other, nor what the program stores beyond both.
  subroutine two_parts_of_one_section()
    HANDLE(MPI_Datatype) :: later
    call reset()
    call MPI_Type_indexed(2, [1, 2], [3, 6], MPI_INTEGER, later, ierr)
    call MPI_Type_commit(later, ierr)
    call MPI_Irecv(b(1::2, :5), 2, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1), ierr)
    call MPI_Irecv(b(1::2, :5), 1, later, left, 1, MPI_COMM_WORLD, requests(2), ierr)
    b(3, 5) = 9
    call MPI_Send([1, 2], 2, MPI_INTEGER, right, 0, MPI_COMM_WORLD, ierr)
    call MPI_Send([4, 7, 8], 3, MPI_INTEGER, right, 1, MPI_COMM_WORLD, ierr)
    call finish()
    CHECK(all([b(1::2, :5)] == [1, 2, -2, 4, -2, -2, 7, 8, -2, 9]))
  end subroutine

  subroutine persistent()
    integer :: round
    call reset()
    call MPI_Recv_init(b(1, :), n, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1), ierr)
    call MPI_Send_init(a(2, :), n, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2), ierr)
    do round = 1, 3
      a(2, :) = ramp * (round / 2)
      b(1, :) = 5
      call MPI_Startall(2, requests, ierr)
      call finish()
      CHECK(all(b(1, :) == ramp * (round / 2)))
    end do
    call MPI_Start(requests(2), ierr)
    call MPI_Request_free(requests(2), ierr)
    call MPI_Recv(b(2, :), n, MPI_INTEGER, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
    CHECK(all(b(2, :) == ramp))
  end subroutine

  subroutine collectives()
    call reset()
    call MPI_Iallgather(a(2, 1:2), 2, MPI_INTEGER, b(1, :), 2, MPI_INTEGER, MPI_COMM_WORLD, &
                        requests(1), ierr)
    call MPI_Iallreduce(a(2, :), b(3, :), n, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, requests(2), ierr)
    call finish()
    CHECK(all(b(1, :2 * ranks + 1) == [(i + 1, i + 2, i=0, ranks - 1), -2]))
    CHECK(all(b(3, :) == ramp + ranks - 1))
  end subroutine

  subroutine files()
    HANDLE(MPI_File) :: fh
    call reset()
    call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, fh, ierr)
    call MPI_File_set_view(fh, 4_ok * n * rank, MPI_INTEGER, MPI_INTEGER, 'external32', &
                           MPI_INFO_NULL, ierr)
    call MPI_File_iwrite_at_all(fh, 0_ok, a(2, :), n, MPI_INTEGER, requests(1), ierr)
    call finish()
    call MPI_File_iread_at(fh, 0_ok, b(1, :), n, MPI_INTEGER, requests(1), ierr)
    call MPI_File_read_all_begin(fh, b(3, :), n, MPI_INTEGER, ierr)
    call MPI_File_read_all_end(fh, b(3, :), MPI_STATUS_IGNORE, ierr)
    call finish()
    CHECK(all(b(1, :) == ramp + rank) .and. all(b(3, :) == ramp + rank) .and. all(b(2, :) == -2))
    call MPI_File_close(fh, ierr)
  end subroutine

  subroutine one_sided()
    integer, asynchronous :: memory(n)
    HANDLE(MPI_Win) :: win
    call reset()
    call MPI_Win_create(memory, 4_ak * n, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
    call MPI_Win_fence(0, win, ierr)
    call MPI_Put(a(2, :), n, MPI_INTEGER, right, 0_ak, n, MPI_INTEGER, win, ierr)
    call MPI_Win_fence(0, win, ierr)
    call MPI_Get(b(1, :), n, MPI_INTEGER, right, 0_ak, n, MPI_INTEGER, win, ierr)
    call MPI_Win_fence(0, win, ierr)
#if !defined(PREBUILT)
    call MPI_F_sync_reg(memory)
#endif
    CHECK(all(memory == ramp + left) .and. all(b(1, :) == ramp + rank))
    call MPI_Win_free(win, ierr)
  end subroutine

  subroutine components()
    type particle
      integer :: id, cell
    end type
    type(particle), asynchronous :: particles(4)
    call reset()
    particles = particle(7, 0)
    call MPI_Irecv(particles%cell, 4, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1), ierr)
    call MPI_Send(ramp, 4, MPI_INTEGER, right, 0, MPI_COMM_WORLD, ierr)
    call finish()
    CHECK(all(particles%cell == ramp(:4)) .and. all(particles%id == 7))
  end subroutine

#if defined(USE_MPI_F08)
  subroutine keywords_and_large_counts()
    type(MPI_Status) :: status
    integer(MPI_COUNT_KIND) :: count
    call reset()
    call MPI_Isend(a(2, :), int(n, MPI_COUNT_KIND), MPI_INTEGER, comm=MPI_COMM_WORLD, dest=right, &
                   tag=3, request=requests(1))
    call MPI_Recv(buf=b(1, :), count=n, datatype=MPI_INTEGER, source=left, tag=3, &
                  comm=MPI_COMM_WORLD, status=status)
    call MPI_Get_count(status, MPI_INTEGER, count)
    call MPI_Waitall(count=3, array_of_requests=requests, array_of_statuses=MPI_STATUSES_IGNORE)
    CHECK(count == n .and. all(b(1, :) == ramp + left) .and. all(requests == MPI_REQUEST_NULL))
  end subroutine
#endif
end program

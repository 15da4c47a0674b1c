! Each kind of argument that differs between Fortran and C. PREBUILT avoids what MPICH 4.0 does not
! declare.
#include "binding.h"
module callbacks
  use, intrinsic :: iso_c_binding
  use world
  implicit none
  integer(ak) :: seen = 0
contains
  subroutine copy_plus_state(comm, keyval, state, old, new, flag, code)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, code
    integer(ak) :: state, old, new
    logical :: flag
    new = old + state
    flag = comm == MPI_COMM_WORLD
    code = MPI_SUCCESS
  end subroutine

  subroutine note_deletion(comm, keyval, value, state, code)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, code
    integer(ak) :: value, state
    seen = value
    code = MPI_SUCCESS
  end subroutine

  subroutine note_file_error(fh, code)
    HANDLE(MPI_File) :: fh
    integer :: code
    seen = VALUE_OF(fh)
  end subroutine

  subroutine append_digits(lower, upper, len, datatype)
    type(c_ptr), value :: lower, upper
    integer :: len
    HANDLE(MPI_Datatype) :: datatype
    integer, pointer :: a(:), b(:)
    call c_f_pointer(lower, a, [len])
    call c_f_pointer(upper, b, [len])
    if (datatype == MPI_INTEGER) b = a * 10**(int(log10(b + 0.5)) + 1) + b
  end subroutine

  subroutine query(state, status, code)
    integer(ak) :: state
    STATUS_TYPE :: status
    integer :: code
    FIELD(status, MPI_TAG) = int(state)
    code = MPI_SUCCESS
  end subroutine

  subroutine release(state, code)
    integer(ak) :: state
    integer :: code
    seen = seen + state
    code = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, is_complete, code)
    integer(ak) :: state
    logical :: is_complete
    integer :: code
    seen = merge(0, 100, is_complete)
    code = MPI_SUCCESS
  end subroutine

  subroutine write_plus_state(user, datatype, count, file, position, state, code)
    type(c_ptr), value :: user, file
    HANDLE(MPI_Datatype) :: datatype
    integer :: count, code
    integer(ok) :: position
    integer(ak) :: state
    integer, pointer :: from(:), to(:)
    call c_f_pointer(user, from, [position + count])
    call c_f_pointer(file, to, [count])
    to = from(position + 1:) + int(state)
    code = MPI_SUCCESS
  end subroutine

  subroutine four_bytes(datatype, extent, state, code)
    HANDLE(MPI_Datatype) :: datatype
    integer(ak) :: extent, state
    integer :: code
    extent = 4
    code = MPI_SUCCESS
  end subroutine
end module

program arguments
  use callbacks
  implicit none
  call join()
  call strings()
  call special_addresses()
  call indices()
  call logicals_and_weights()
  call attributes()
  call other_callbacks()
  call kinds()
  call MPI_Finalize(ierr)
contains
  subroutine strings()
    HANDLE(MPI_Info) :: info
    character(len=12) :: text
    character(len=MPI_MAX_OBJECT_NAME) :: name
    integer :: length
    logical :: found
    call MPI_Info_create(info, ierr)
    call MPI_Info_set(info, '  key  ', ' a value  ', ierr)
    text = repeat('x', 12)
    call MPI_Info_get(info, 'absent', 12, text, found, ierr)
    CHECK(.not. found .and. text == repeat('x', 12))
    length = 0
    call MPI_Info_get_string(info, 'key', length, text, found, ierr)
    CHECK(found .and. length == 7 .and. text == repeat('x', 12))
    length = 3
    call MPI_Info_get_string(info, 'key', length, text, found, ierr)
    CHECK(length == 7 .and. text == 'a v')
    call MPI_Info_get(info, 'key', 7, text(:7), found, ierr)
    CHECK(text == 'a value')
    call MPI_Comm_set_name(MPI_COMM_SELF, ' indented  ', ierr)
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, ierr)
    CHECK(name == ' indented' .and. length == 9)
  end subroutine

  subroutine special_addresses()
    integer, volatile :: total, far
    integer :: pool(100), length
    integer(ak) :: address(1)
    type(c_ptr) :: detached
    HANDLE(MPI_Datatype) :: absolute
    total = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
    CHECK(total == ranks * (ranks + 1) / 2)
    far = rank + 5
    call MPI_Get_address(far, address(1), ierr)
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute, ierr)
    call MPI_Type_commit(absolute, ierr)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, MPI_COMM_WORLD, ierr)
    CHECK(far == 5)
#if !defined(PREBUILT)
    CHECK(MPI_Aint_diff(MPI_Aint_add(address(1), 8_ak), address(1)) == 8)
#endif
    call MPI_Sendrecv(rank, 1, MPI_INTEGER, right, 9, far, 1, MPI_INTEGER, left, 9, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
    CHECK(far == left .and. FIELD(MPI_STATUS_IGNORE, MPI_TAG) == 0)
    pool = 3
    call MPI_Buffer_attach(pool, 400, ierr)
#if defined(USE_MPI_F08)
    call MPI_Buffer_detach(detached, length, ierr)
    CHECK(transfer(detached, 0_ak) == loc(pool))
#else
    call MPI_Buffer_detach(pool, length, ierr)
#endif
    CHECK(length == 400 .and. all(pool == 3))
  end subroutine

  subroutine indices()
    HANDLE(MPI_Request) :: requests(3)
    STATUSES(3) :: statuses
    STATUS_TYPE :: status
    integer :: which, count, done(3)
    integer, volatile :: got
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(got, 1, MPI_INTEGER, left, MPI_ANY_TAG, MPI_COMM_WORLD, requests(3), ierr)
    call MPI_Send(rank, 1, MPI_INTEGER, right, 7, MPI_COMM_WORLD, ierr)
    call MPI_Waitany(3, requests, which, status, ierr)
    CHECK(which == 3 .and. FIELD(status, MPI_SOURCE) == left .and. FIELD(status, MPI_TAG) == 7)
    call MPI_Waitany(3, requests, which, status, ierr)
    CHECK(which == MPI_UNDEFINED)
    call MPI_Ibarrier(MPI_COMM_WORLD, requests(2), ierr)
    call MPI_Waitsome(3, requests, count, done, statuses, ierr)
    CHECK(count == 1 .and. done(1) == 2)
    call MPI_Waitsome(3, requests, count, done, MPI_STATUSES_IGNORE, ierr)
    CHECK(count == MPI_UNDEFINED)
  end subroutine

  subroutine logicals_and_weights()
    HANDLE(MPI_Comm) :: grid, ring
    integer :: dims(2), coords(2), from, to
    logical :: periods(2), is_weighted, all_first
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [ranks, 1], [.true., .false.], .false., grid, ierr)
    call MPI_Cart_get(grid, 2, dims, periods, coords, ierr)
    CHECK(periods(1) .and. .not. periods(2))
    call MPI_Allreduce(rank == 0, all_first, 1, MPI_LOGICAL, MPI_LAND, grid, ierr)
    CHECK(all_first .eqv. ranks == 1)
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [left], MPI_UNWEIGHTED, 1, [right], &
                                        MPI_UNWEIGHTED, MPI_INFO_NULL, .false., ring, ierr)
    call MPI_Dist_graph_neighbors_count(ring, from, to, is_weighted, ierr)
    CHECK(from == 1 .and. .not. is_weighted)
  end subroutine

  subroutine attributes()
    interface
      integer(c_int) function get_in_c(comm, key, value, flag) bind(C, name='MPI_Comm_get_attr')
        import
        integer(c_int), value :: comm, key
        type(c_ptr) :: value
        integer(c_int) :: flag
      end function
    end interface
    integer(ak), parameter :: large = 2_ak**40
    HANDLE(MPI_Comm) :: copy
    HANDLE(MPI_Win) :: win
    integer(ak) :: value
    integer(ak), pointer :: stored
    type(c_ptr) :: address
    integer :: key, flag, memory(3)
    logical :: found
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, ierr)
    CHECK(found .and. value == huge(0))
    call MPI_Comm_create_keyval(copy_plus_state, note_deletion, key, 5_ak, ierr)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, large, ierr)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, ierr)
    call MPI_Comm_get_attr(copy, key, value, found, ierr)
    CHECK(found .and. value == large + 5)
    ierr = get_in_c(VALUE_OF(copy), key, address, flag)
    call c_f_pointer(address, stored)
    CHECK(stored == large + 5)
    call MPI_Comm_free(copy, ierr)
    CHECK(seen == large + 5)

    call MPI_Win_create(memory, 12_ak, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
    call MPI_Win_get_attr(win, MPI_WIN_BASE, value, found, ierr)
    CHECK(value == loc(memory))
    call MPI_Win_get_attr(win, MPI_WIN_SIZE, value, found, ierr)
    CHECK(value == 12)
    call MPI_Win_free(win, ierr)
  end subroutine

  subroutine other_callbacks()
    HANDLE(MPI_Op) :: op
    HANDLE(MPI_Request) :: request
    HANDLE(MPI_Errhandler) :: handler
    HANDLE(MPI_File) :: fh
    STATUS_TYPE :: status
    integer :: digits, values(2), code, class
#if defined(PREBUILT) && defined(USE_MPI)
    external :: MPI_CONVERSION_FN_NULL
#endif
    call MPI_Op_create(append_digits, .false., op, ierr)
    call MPI_Allreduce(rank + 1, digits, 1, MPI_INTEGER, op, MPI_COMM_WORLD, ierr)
    CHECK(digits == 1234 / 10**(4 - ranks))

    call MPI_Grequest_start(query, release, cancel, 11_ak, request, ierr)
    call MPI_Cancel(request, ierr)
    call MPI_Grequest_complete(request, ierr)
    call MPI_Wait(request, status, ierr)
    CHECK(seen == 111 .and. FIELD(status, MPI_TAG) == 11)

    call MPI_Register_datarep('shifted ', MPI_CONVERSION_FN_NULL, write_plus_state, four_bytes, &
                              30_ak, ierr)
    call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, fh, ierr)
    call MPI_File_set_view(fh, 8_ok * rank, MPI_INTEGER, MPI_INTEGER, 'shifted', MPI_INFO_NULL, ierr)
    call MPI_File_write_at(fh, 0_ok, [1, 2], 2, MPI_INTEGER, status, ierr)
    call MPI_File_read_at(fh, 0_ok, values, 2, MPI_INTEGER, status, ierr)
    CHECK(all(values == [31, 32]))

    call MPI_File_create_errhandler(note_file_error, handler, ierr)
    call MPI_File_set_errhandler(fh, handler, ierr)
    call MPI_File_seek(fh, -1_ok, MPI_SEEK_SET, code)
    call MPI_Error_class(code, class, ierr)
    CHECK(class == MPI_ERR_ARG .and. seen == VALUE_OF(fh))
    call MPI_File_close(fh, ierr)
  end subroutine

  subroutine kinds()
    real(selected_real_kind(16)) :: extended
    real(selected_real_kind(30)) :: quad, product
    HANDLE(MPI_Datatype) :: datatype, again, none(1)
    integer(ak) :: addresses(1)
    integer :: bytes, integers, others(2), combiner, numbers(2)
    call MPI_Type_create_f90_real(16, MPI_UNDEFINED, datatype, ierr)
    extended = 1 + epsilon(extended)
    call MPI_Allreduce(MPI_IN_PLACE, extended, 1, datatype, MPI_MAX, MPI_COMM_WORLD, ierr)
    CHECK(extended > 1)
    call MPI_Type_create_f90_real(30, MPI_UNDEFINED, datatype, ierr)
    quad = 1 + epsilon(quad)
    call MPI_Allreduce(quad, product, 1, datatype, MPI_PROD, MPI_COMM_WORLD, ierr)
    CHECK(nint((product - 1) / epsilon(quad)) == ranks)
    call MPI_Type_create_f90_real(30, MPI_UNDEFINED, again, ierr)
    call MPI_Type_get_envelope(datatype, integers, others(1), others(2), combiner, ierr)
    call MPI_Type_get_contents(datatype, 2, 0, 0, numbers, addresses, none, ierr)
    CHECK(again == datatype .and. combiner == MPI_COMBINER_F90_REAL)
    CHECK(all(numbers == [30, MPI_UNDEFINED]))
    call MPI_Type_create_f90_integer(10, datatype, ierr)
    call MPI_Type_size(datatype, bytes, ierr)
    CHECK(bytes == 8)
    call MPI_Type_create_f90_complex(6, 100, datatype, ierr)
    call MPI_Type_size(datatype, bytes, ierr)
    CHECK(bytes == 16)
#if !defined(MPIF_H)
    call MPI_Sizeof(0d0, bytes, ierr)
    CHECK(bytes == 8)
    call MPI_Sizeof(numbers, bytes, ierr)
    CHECK(bytes == 4)
#endif
  end subroutine
end program

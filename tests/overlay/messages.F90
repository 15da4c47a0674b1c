! With the cache, a message of any Fortran binding makes a write known to its receiver.
program messages
#ifdef F08
    use mpi_f08
    implicit none
    type(MPI_File) :: file
#else
    use mpi
    implicit none
    integer :: file
#endif
    integer :: rank, slot, writer, value, token, error
    integer(MPI_OFFSET_KIND) :: at

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, error)
    do slot = 1, 60
        writer = mod(slot, 2)
        at = 4 * slot
        token = 0
        if (rank == writer) call MPI_File_write_at(file, at, slot, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
        if (mod(slot, 3) == 0) then
            call MPI_Barrier(MPI_COMM_WORLD, error)
        else if (mod(slot, 3) == 1) then
            call MPI_Bcast(token, 1, MPI_INTEGER, writer, MPI_COMM_WORLD, error)
        else if (rank == writer) then
            call MPI_Send(token, 1, MPI_INTEGER, 1 - writer, 0, MPI_COMM_WORLD, error)
        else
            call MPI_Recv(token, 1, MPI_INTEGER, writer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
        end if
        value = 0
        call MPI_File_read_at(file, at, value, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
        if (value /= slot) error stop "a write was not seen"
    end do
    call MPI_File_close(file, error)
    call MPI_Finalize(error)
end program

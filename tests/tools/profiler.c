// A profiler, to be built as a shared library.
#include <mpi.h>
#include <stdio.h>

int MPI_File_close(MPI_File *file)
{
    puts("profiled");
    return PMPI_File_close(file);
}

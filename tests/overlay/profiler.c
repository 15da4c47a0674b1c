// A profiler, to be loaded as a library, that wraps two of the calls that the overlay stands before.
#include <mpi.h>
#include <stdio.h>

int MPI_Init(int *argc, char ***argv)
{
    puts("profiled MPI_Init");
    return PMPI_Init(argc, argv);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    puts("profiled MPI_Wait");
    return PMPI_Wait(request, status);
}

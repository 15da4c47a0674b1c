/* The names that programs written for ROMIO use. File requests are ordinary requests. */
#ifndef MPIO_INCLUDE
#define MPIO_INCLUDE

#define MPIO_USES_MPI_REQUEST
#define MPIO_REQUEST_NULL MPI_REQUEST_NULL
#define MPIO_Request MPI_Request
#define MPIO_Wait MPI_Wait
#define MPIO_Test MPI_Test
#define PMPIO_Wait PMPI_Wait
#define PMPIO_Test PMPI_Test

#include "mpi.h"

#endif

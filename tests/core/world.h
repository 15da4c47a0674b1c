// The start of every test of the core.
#include "check.h"

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int) (sizeof(array) / sizeof *(array)))

static int rank, size, left, right;

// Initializes MPI, with errors that return.
static inline void join(int level)
{
    int provided;
    MPI_Init_thread(NULL, NULL, level, &provided);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK_EQ(provided, level);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
}

// Runs a test apart from the messages of the others.
#define RUN(test) (test(), MPI_Barrier(WORLD))

// n ints that count up from first.
static inline int *ramp(int n, int first)
{
    int *values = malloc((n + 1) * sizeof(int));
    for (int i = 0; i < n; i++)
        values[i] = first + i;
    return values;
}

// Every other one of n ints, in an extent of 2n.
static inline MPI_Datatype alternate_ints(int n)
{
    MPI_Datatype vector, type;
    MPI_Type_vector(n, 1, 2, MPI_INT, &vector);
    MPI_Type_create_resized(vector, 0, 2 * n * sizeof(int), &type);
    MPI_Type_free(&vector);
    MPI_Type_commit(&type);
    return type;
}

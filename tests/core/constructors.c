// As in MPICH and Open MPI, no rank leaves a call that makes a communicator before all have entered.
// ranks: 3
#include <unistd.h>

#include "world.h"

enum { DUP, DUP_WITH_INFO, IDUP, CREATE, CREATE_GROUP, SPLIT, CART, GRAPH, ADJACENT, KINDS };

static int construct(int kind, MPI_Group all, MPI_Comm *made)
{
    int zero = 0, one = 1;
    MPI_Request request;
    switch (kind) {
    case DUP:
        return MPI_Comm_dup(WORLD, made);
    case DUP_WITH_INFO:
        return MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, made);
    case IDUP:
        CHECK_OK(MPI_Comm_idup(WORLD, made, &request));
        return MPI_Wait(&request, MPI_STATUS_IGNORE);
    case CREATE:
        return MPI_Comm_create(WORLD, all, made);
    case CREATE_GROUP:
        return MPI_Comm_create_group(WORLD, all, 0, made);
    case SPLIT:
        return MPI_Comm_split(WORLD, 0, 0, made);
    case CART:
        return MPI_Cart_create(WORLD, 1, &size, &one, 0, made);
    case GRAPH: // It has only rank 0.
        return MPI_Graph_create(WORLD, 1, &one, &zero, 0, made);
    default:
        return MPI_Dist_graph_create_adjacent(WORLD, 1, &left, &one, 1, &right, &one, MPI_INFO_NULL,
                                              0, made);
    }
}

int main(void)
{
    MPI_Group all;
    join(MPI_THREAD_SINGLE);
    MPI_Comm_group(WORLD, &all);
    for (int kind = 0; kind < KINDS; kind++) {
        MPI_Comm made;
        // The nap only gives a rank that does not wait the chance to show it.
        if (rank == kind % size)
            usleep(10000);
        double entered = MPI_Wtime();
        CHECK_OK(construct(kind, all, &made));
        double returned = MPI_Wtime();
        MPI_Allreduce(MPI_IN_PLACE, &entered, 1, MPI_DOUBLE, MPI_MAX, WORLD);
        CHECK(returned >= entered);
        if (made != MPI_COMM_NULL)
            MPI_Comm_free(&made);
    }
    MPI_Group_free(&all);
    return MPI_Finalize();
}

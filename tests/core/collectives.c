// The collectives that move data: blocking and not, in place and not, short and long.
// ranks: 1 2 3 8
#include "world.h"

#define MOST_RANKS 8

static int n, root, nonblocking, in_place;
static MPI_Request request;

#define CALL(blocking, other, ...) \
    CHECK_OK(nonblocking ? MPI_##other(__VA_ARGS__, WORLD, &request) | MPI_Wait(&request, MPI_STATUS_IGNORE) \
                         : MPI_##blocking(__VA_ARGS__, WORLD))

// Item i of what one rank has for another.
static int item(int from, int to, int i) { return (from * MOST_RANKS + to) * 100000 + i; }

static void fill(int *part, int count, int from, int to)
{
    for (int i = 0; i < count; i++)
        part[i] = item(from, to, i);
}

static void expect(const int *part, int count, int stride, int from, int to)
{
    for (int i = 0; i < count; i++)
        CHECK_EQ(part[i * stride], item(from, to, i));
}

static int *a, *b, counts[MOST_RANKS], displs[MOST_RANKS];

static void broadcast(void)
{
    MPI_Datatype type = alternate_ints(n);
    fill(a, n, rank, 0);
    CALL(Bcast, Ibcast, a, rank == root ? n : 1, rank == root ? MPI_INT : type, root);
    expect(a, n, rank == root ? 1 : 2, root, 0);
    MPI_Type_free(&type);
}

static void gather_and_scatter(void)
{
    int is_placed = in_place && rank == root;
    fill(is_placed ? b + root * n : a, n, rank, 0);
    CALL(Gather, Igather, is_placed ? MPI_IN_PLACE : a, n, MPI_INT, b, n, MPI_INT, root);
    for (int r = 0; rank == root && r < size; r++)
        expect(b + r * n, n, 1, r, 0);
    fill(a, n, 9, 9);
    CALL(Scatter, Iscatter, b, n, MPI_INT, is_placed ? MPI_IN_PLACE : a, n, MPI_INT, root);
    expect(is_placed ? b + root * n : a, n, 1, rank, 0);
}

static void gather_and_scatter_varied(void)
{
    int is_placed = in_place && rank == root, mine = counts[rank];
    const int *root_counts = rank == root ? counts : NULL;
    fill(is_placed ? b + displs[rank] : a, mine, rank, 1);
    CALL(Gatherv, Igatherv, is_placed ? MPI_IN_PLACE : a, mine, MPI_INT, b, root_counts, displs,
         MPI_INT, root);
    for (int r = 0; rank == root && r < size; r++)
        expect(b + displs[r], counts[r], 1, r, 1);
    fill(a, n, 9, 9);
    CALL(Scatterv, Iscatterv, b, root_counts, displs, MPI_INT, is_placed ? MPI_IN_PLACE : a, mine,
         MPI_INT, root);
    expect(is_placed ? b + displs[rank] : a, mine, 1, rank, 1);
}

static void all_gather(void)
{
    MPI_Datatype type = alternate_ints(n);
    fill(a, n, rank, 2);
    for (int i = 0; in_place && i < n; i++)
        b[2 * (rank * n + i)] = a[i];
    CALL(Allgather, Iallgather, in_place ? MPI_IN_PLACE : a, n, MPI_INT, b, 1, type);
    for (int r = 0; r < size; r++)
        expect(b + 2 * r * n, n, 2, r, 2);
    MPI_Type_free(&type);

    fill(in_place ? b + displs[rank] : a, counts[rank], rank, 3);
    CALL(Allgatherv, Iallgatherv, in_place ? MPI_IN_PLACE : a, counts[rank], MPI_INT, b, counts,
         displs, MPI_INT);
    for (int r = 0; r < size; r++)
        expect(b + displs[r], counts[r], 1, r, 3);
}

static void all_to_all(void)
{
    int pairs[MOST_RANKS];
    MPI_Count large[MOST_RANKS];
    MPI_Aint bytes[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    const void *from = in_place ? MPI_IN_PLACE : a;
    for (int form = 0; form < 3; form++) {
        for (int r = 0; r < size; r++) {
            large[r] = pairs[r] = form ? counts[(rank + r) % size] : n;
            bytes[r] = displs[r] * sizeof(int), types[r] = MPI_INT;
            fill((in_place ? b : a) + (form ? displs[r] : r * n), pairs[r], rank + form, r);
        }
        if (form == 0)
            CALL(Alltoall, Ialltoall, from, n, MPI_INT, b, n, MPI_INT);
        else if (form == 1)
            CALL(Alltoallv, Ialltoallv, from, pairs, displs, MPI_INT, b, pairs, displs, MPI_INT);
        else
            CALL(Alltoallw_c, Ialltoallw_c, from, large, bytes, types, b, large, bytes, types);
        for (int r = 0; r < size; r++)
            expect(b + (form ? displs[r] : r * n), pairs[r], 1, r + form, rank);
    }
}

static void a_barrier_waits_for_the_last_rank(void)
{
    int done;
    if (rank != root) {
        MPI_Ibarrier(WORLD, &request);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
        MPI_Send(NULL, 0, MPI_INT, root, 0, WORLD);
    } else {
        for (int r = 1; r < size; r++)
            MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Ibarrier(WORLD, &request);
    }
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static void many_can_be_outstanding(void)
{
    int values[200];
    MPI_Request requests[200];
    for (int i = 0; i < 200; i++) {
        values[i] = rank + i;
        MPI_Ibcast(&values[i], 1, MPI_INT, i % size, WORLD, &requests[i]);
    }
    MPI_Barrier(WORLD);
    for (int i = 199; i >= 0; i--) {
        CHECK_OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
        CHECK_EQ(values[i], i % size + i);
    }
}

int main(void)
{
    join(MPI_THREAD_SINGLE);
    int lengths[] = {0, 3, 20000};
    for (int k = 0; k < 4 * LENGTH(lengths); k++) {
        n = lengths[k / 4], nonblocking = k & 1, in_place = k & 2, root = k % size;
        a = ramp(2 * n * size, -1), b = ramp(2 * n * size, -1);
        for (int r = 0; r < size; r++)
            counts[r] = n * (r % 3) / 2, displs[r] = (size - 1 - r) * n;
        broadcast();
        gather_and_scatter();
        gather_and_scatter_varied();
        all_gather();
        all_to_all();
        a_barrier_waits_for_the_last_rank();
        free(a), free(b);
    }
    many_can_be_outstanding();
    return MPI_Finalize();
}

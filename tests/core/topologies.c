// Graph topologies, and the neighbourhood collectives on every kind of topology.
// ranks: 1 2 5
#include "world.h"

// Along a periodic axis of one or two ranks, both neighbours are the same rank.
static void grid_neighbors_get_the_part_that_faces_them(void)
{
    MPI_Comm grid;
    int out[4], in[4] = {-1, -1, -1, -1};
    for (int i = 0; i < 4; i++)
        out[i] = 10 * rank + i;
    CHECK_OK(MPI_Cart_create(WORLD, 2, (int[]) {size, 1}, (int[]) {1, 0}, 0, &grid));
    CHECK_OK(MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, grid));
    CHECK(in[0] == 10 * left + 1 && in[1] == 10 * right && in[2] == -1 && in[3] == -1);
    CHECK_OK(MPI_Neighbor_allgather(&rank, 1, MPI_INT, in, 1, MPI_INT, grid));
    CHECK(in[0] == left && in[1] == right && in[2] == -1 && in[3] == -1);
    MPI_Comm_free(&grid);
}

static void parallel_edges_match_in_order(void)
{
    enum { LONG = 50000 };
    MPI_Comm ring, copy;
    MPI_Request request;
    int from[2] = {left, left}, to[2] = {right, right}, weights[2] = {3, 4}, got[2], other[2];
    int kind, in, out, is_weighted, *sent = ramp(LONG + 1, rank), *received = ramp(2 * LONG + 1, 0);
    CHECK_OK(MPI_Dist_graph_create_adjacent(WORLD, 2, from, weights, 2, to, weights, MPI_INFO_NULL,
                                            1, &ring));
    MPI_Comm_dup(ring, &copy);
    MPI_Topo_test(copy, &kind);
    MPI_Dist_graph_neighbors_count(copy, &in, &out, &is_weighted);
    CHECK(kind == MPI_DIST_GRAPH && in == 2 && out == 2 && is_weighted);
    CHECK_OK(MPI_Dist_graph_neighbors(copy, 2, got, other, 2, to, MPI_UNWEIGHTED));
    CHECK(got[1] == left && other[1] == 4 && to[1] == right);

    int counts[2] = {LONG, 1};
    CHECK_OK(MPI_Ineighbor_alltoallv(sent, counts, (int[]) {1, 0}, MPI_INT, received, counts,
                                     (int[]) {0, LONG}, MPI_INT, copy, &request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(received[0] == left + 1 && received[LONG - 1] == left + LONG && received[LONG] == left);

    MPI_Datatype ints[2] = {MPI_INT, MPI_INT}, spread[2] = {alternate_ints(LONG), MPI_INT};
    CHECK_OK(MPI_Neighbor_alltoallw(sent, counts, (MPI_Aint[]) {0, 8}, ints, received,
                                    (int[]) {1, 1}, (MPI_Aint[]) {0, 4}, spread, ring));
    CHECK(received[1] == left + 2 && received[2] == left + 1);
    CHECK_EQ(received[2 * LONG - 2], left + LONG - 1);
}

// The last rank names an edge from every rank to rank 0.
static void any_rank_may_name_an_edge(void)
{
    MPI_Comm star;
    int *all = ramp(size, 0), ones[size], zeros[size], sources[size], got[size];
    int in, out, is_weighted;
    for (int i = 0; i < size; i++)
        ones[i] = 1, zeros[i] = 0;
    CHECK_OK(MPI_Dist_graph_create(WORLD, rank == size - 1 ? size : 0, all, ones, zeros,
                                   MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &star));
    MPI_Dist_graph_neighbors_count(star, &in, &out, &is_weighted);
    CHECK(in == (rank ? 0 : size) && out == 1 && !is_weighted);
    MPI_Dist_graph_neighbors(star, size, sources, MPI_UNWEIGHTED, 0, NULL, MPI_UNWEIGHTED);
    CHECK_OK(MPI_Neighbor_allgatherv(&rank, 1, MPI_INT, got, rank ? NULL : ones, rank ? NULL : all,
                                     MPI_INT, star));
    for (int i = 0; i < in; i++)
        CHECK_EQ(got[i], sources[i]);
}

static void a_whole_graph_leaves_out_the_other_ranks(void)
{
    MPI_Comm pair;
    int index[2] = {1, 2}, edges[2] = {1, 0}, nodes, count, got[2];
    if (size < 2)
        return;
    CHECK_OK(MPI_Graph_create(WORLD, 2, index, edges, 0, &pair));
    CHECK_EQ(pair == MPI_COMM_NULL, rank >= 2);
    if (rank >= 2)
        return;
    MPI_Graphdims_get(pair, &nodes, &count);
    MPI_Graph_get(pair, 2, 2, got, edges);
    CHECK(nodes == 2 && count == 2 && got[1] == 2 && edges[0] == 1);
    MPI_Graph_neighbors(pair, 1, 1, got);
    CHECK_EQ(got[0], 0);
    CHECK_OK(MPI_Neighbor_allgather(&rank, 1, MPI_INT, got, 1, MPI_INT, pair));
    CHECK_EQ(got[0], 1 - rank);
}

static void bad_arguments_are_refused(void)
{
    MPI_Comm comm;
    int n = 0, bad = -1, *none = MPI_WEIGHTS_EMPTY;
    CHECK_CLASS(MPI_Neighbor_alltoall(&n, 1, MPI_INT, &n, 1, MPI_INT, WORLD), MPI_ERR_TOPOLOGY);
    CHECK_CLASS(MPI_Dist_graph_neighbors_count(WORLD, &n, &n, &n), MPI_ERR_TOPOLOGY);
    CHECK_CLASS(MPI_Dist_graph_create_adjacent(WORLD, 1, &size, &size, 0, NULL, none, MPI_INFO_NULL,
                                               0, &comm), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Dist_graph_create_adjacent(WORLD, 1, &rank, &bad, 0, NULL, none, MPI_INFO_NULL,
                                               0, &comm), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Graph_create(WORLD, 1, (int[]) {1}, (int[]) {1}, 0, &comm), MPI_ERR_ARG);
}

int main(void)
{
    join(MPI_THREAD_SINGLE);
    RUN(grid_neighbors_get_the_part_that_faces_them);
    RUN(parallel_edges_match_in_order);
    RUN(any_rank_may_name_an_edge);
    RUN(a_whole_graph_leaves_out_the_other_ranks);
    RUN(bad_arguments_are_refused);
    return MPI_Finalize();
}

// Groups, communicators, Cartesian topologies, names and attributes.
// ranks: 6
#include "world.h"

static int result;

// Checks the ranks in the world of a group's members, given as digits, and frees it.
static void expect_members(MPI_Group group, const char *digits)
{
    int n, ranks[] = {0, 1, 2, 3, 4, 5}, members[6];
    MPI_Group world;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &n);
    CHECK_EQ(n, strlen(digits));
    CHECK_OK(MPI_Group_translate_ranks(group, n, ranks, world, members));
    for (int i = 0; i < n; i++)
        CHECK_EQ(members[i], digits[i] - '0');
    MPI_Group_free(&group), MPI_Group_free(&world);
}

// The same for a communicator, by messages.
static void expect_ranks(MPI_Comm comm, const char *digits)
{
    char mine = '0' + rank, all[7] = {0};
    if (comm != MPI_COMM_NULL) {
        CHECK_OK(MPI_Allgather(&mine, 1, MPI_CHAR, all, 1, MPI_CHAR, comm));
        CHECK_OK(MPI_Comm_free(&comm));
    }
    CHECK(strcmp(all, strchr(digits, mine) ? digits : "") == 0);
}

static void groups_and_their_communicators(void)
{
    int some[] = {4, 1, 3}, ranges[][3] = {{5, 0, -2}, {0, 0, 1}};
    MPI_Group world, a, b, c;
    MPI_Comm comm, again;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 3, some, &a);
    MPI_Group_range_incl(world, 2, ranges, &b);
    MPI_Group_union(a, b, &c), expect_members(c, "41350");
    MPI_Group_intersection(b, a, &c), expect_members(c, "31");
    MPI_Group_difference(b, a, &c), expect_members(c, "50");
    MPI_Group_excl(world, 3, some, &c), expect_members(c, "025");
    MPI_Group_range_excl(world, 2, ranges, &c), expect_members(c, "24");
    CHECK(MPI_Group_difference(a, a, &c) == MPI_SUCCESS && c == MPI_GROUP_EMPTY);
    MPI_Group_rank(a, &result);
    CHECK_EQ(result, rank == 4 ? 0 : rank == 1 ? 1 : rank == 3 ? 2 : MPI_UNDEFINED);

    if (result != MPI_UNDEFINED) {
        CHECK_OK(MPI_Comm_create_group(WORLD, a, 5, &comm));
        CHECK_OK(MPI_Comm_create_group(WORLD, a, 5, &again));
        MPI_Send(&rank, 1, MPI_INT, result, 0, comm);
        MPI_Send(&size, 1, MPI_INT, result, 0, again);
        MPI_Recv(&result, 1, MPI_INT, MPI_ANY_SOURCE, 0, again, MPI_STATUS_IGNORE);
        CHECK_EQ(result, size);
        MPI_Recv(&result, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
        expect_ranks(comm, "413"), expect_ranks(again, "413");
    }
    CHECK_OK(MPI_Comm_create(WORLD, b, &comm));
    expect_ranks(comm, "5310");
    MPI_Group_free(&a), MPI_Group_free(&b), MPI_Group_free(&world);
}

static void splits_and_comparisons(void)
{
    MPI_Comm comm;
    MPI_Request request;
    CHECK_OK(MPI_Comm_split(WORLD, rank == 2 ? MPI_UNDEFINED : rank % 2, -rank / 2, &comm));
    expect_ranks(comm, rank % 2 ? "531" : "40");
    CHECK_OK(MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &comm));
    CHECK(MPI_Comm_compare(WORLD, comm, &result) == MPI_SUCCESS && result == MPI_SIMILAR);
    CHECK(MPI_Comm_compare(MPI_COMM_SELF, comm, &result) == MPI_SUCCESS && result == MPI_UNEQUAL);
    expect_ranks(comm, "543210");
    CHECK_OK(MPI_Comm_idup(WORLD, &comm, &request) | MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(MPI_Comm_compare(WORLD, comm, &result) == MPI_SUCCESS && result == MPI_CONGRUENT);
    expect_ranks(comm, "012345");
}

static void dimensions_are_balanced(void)
{
    int cases[][7] = {{6, 0, 0, 1, 3, 2, 1}, {72, 0, 0, 1, 9, 8, 1}, {16, 0, 0, 0, 4, 2, 2},
                      {7, 0, 0, 0, 7, 1, 1}, {60, 0, 2, 0, 6, 2, 5}, {1, 0, 0, 0, 1, 1, 1}};
    for (int k = 0; k < LENGTH(cases); k++) {
        CHECK_OK(MPI_Dims_create(cases[k][0], 3, &cases[k][1]));
        CHECK(memcmp(&cases[k][1], &cases[k][4], 3 * sizeof(int)) == 0);
    }
    CHECK_CLASS(MPI_Dims_create(7, 2, (int[]){2, 0}), MPI_ERR_DIMS);
    CHECK_CLASS(MPI_Dims_create(8, 2, (int[]){2, 2}), MPI_ERR_DIMS);
}

static void a_grid_has_neighbours_and_rows(void)
{
    int dims[2], periods[2], coords[2], from, to;
    MPI_Comm grid, copy, part;
    CHECK_OK(MPI_Cart_create(WORLD, 2, (int[]){2, 3}, (int[]){0, 1}, 1, &grid));
    MPI_Comm_dup(grid, &copy);
    CHECK(MPI_Topo_test(copy, &result) == MPI_SUCCESS && result == MPI_CART);
    CHECK_OK(MPI_Cart_get(copy, 2, dims, periods, coords));
    CHECK(dims[1] == 3 && periods[1] && coords[0] == rank / 3 && coords[1] == rank % 3);
    CHECK(MPI_Cart_rank(grid, (int[]){1, -1}, &result) == MPI_SUCCESS && result == 5);
    CHECK_CLASS(MPI_Cart_rank(grid, (int[]){2, 0}, &result), MPI_ERR_ARG);
    MPI_Cart_shift(grid, 0, 1, &from, &to);
    CHECK(from == (rank < 3 ? MPI_PROC_NULL : rank - 3) &&
          to == (rank < 3 ? rank + 3 : MPI_PROC_NULL));
    MPI_Cart_shift(grid, 1, 4, &from, &to);
    CHECK_EQ(to, rank / 3 * 3 + (rank + 1) % 3);
    MPI_Cart_sub(grid, (int[]){0, 1}, &part);
    expect_ranks(part, rank < 3 ? "012" : "345");
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, periods, 0, &part);
    expect_ranks(part, "0123");
    CHECK_CLASS(MPI_Cartdim_get(WORLD, &result), MPI_ERR_TOPOLOGY);
    MPI_Comm_free(&grid), MPI_Comm_free(&copy);
}

static char deleted[8];

static int note_deletion(MPI_Comm comm, int keyval, void *value, void *state)
{
    strcat(deleted, value);
    return MPI_Barrier(comm);
}

static void attributes_are_copied_and_deleted(void)
{
    int kept, dropped, found, *bound;
    char *value, name[MPI_MAX_OBJECT_NAME];
    MPI_Comm comm, copy;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_deletion, &kept, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_deletion, &dropped, NULL);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_name(comm, "mine");
    CHECK(MPI_Comm_get_name(comm, name, &result) == MPI_SUCCESS && !strcmp(name, "mine") &&
          result == 4);
    MPI_Comm_set_attr(comm, kept, "a"), MPI_Comm_set_attr(comm, kept, "b");
    MPI_Comm_set_attr(comm, dropped, "c");
    MPI_Comm_dup(comm, &copy);
    CHECK(MPI_Comm_get_attr(copy, kept, &value, &found) == MPI_SUCCESS && found && *value == 'b');
    CHECK(MPI_Comm_get_attr(copy, dropped, &value, &found) == MPI_SUCCESS && !found);
    CHECK_CLASS(MPI_Type_set_attr(MPI_INT, kept, NULL), MPI_ERR_KEYVAL);
    MPI_Comm_delete_attr(copy, kept);
    MPI_Comm_set_attr(MPI_COMM_SELF, kept, "e"), MPI_Comm_set_attr(MPI_COMM_SELF, dropped, "d");
    MPI_Comm_free_keyval(&kept), MPI_Comm_free_keyval(&dropped);
    MPI_Comm_free(&copy), MPI_Comm_free(&comm);
    CHECK(strcmp(deleted, "abcb") == 0);
    CHECK(MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &bound, &found) == MPI_SUCCESS && *bound >= 32767);
    CHECK_CLASS(MPI_Comm_set_attr(WORLD, MPI_TAG_UB, NULL), MPI_ERR_KEYVAL);
}

int main(void)
{
    join(MPI_THREAD_SINGLE);
    groups_and_their_communicators();
    splits_and_comparisons();
    dimensions_are_balanced();
    a_grid_has_neighbours_and_rows();
    attributes_are_copied_and_deleted();
    MPI_Finalize();
    MPI_Finalized(&result);
    return !result || strcmp(deleted, "abcbde") != 0;
}

// Predefined and user-defined reductions in every collective that takes one.
// ranks: 1 2 4 7
#include "world.h"
#include <complex.h>
#include <stdbool.h>

// Checks an operation against the expression that combines a and b.
#define REDUCES(type, datatype, op, value, expression) \
    do { \
        type got, a = 0; \
        for (int r = 0; r < size; r++) { \
            type b = (value); \
            a = r ? (type) (expression) : b; \
            if (r == rank) \
                got = b; \
        } \
        CHECK_OK(MPI_Allreduce(MPI_IN_PLACE, &got, 1, datatype, op, WORLD)); \
        CHECK(got == a); \
    } while (0)

#define ARITHMETIC(type, datatype, value) \
    REDUCES(type, datatype, MPI_SUM, value, a + b); \
    REDUCES(type, datatype, MPI_PROD, r % 3 + 1, a * b); \
    REDUCES(type, datatype, MPI_MAX, value, a > b ? a : b); \
    REDUCES(type, datatype, MPI_MIN, value, a < b ? a : b)

#define INTEGER(type, datatype) \
    ARITHMETIC(type, datatype, 3 * r - 4); \
    REDUCES(type, datatype, MPI_LAND, r + 1, a && b); \
    REDUCES(type, datatype, MPI_LOR, r * 2, a || b); \
    REDUCES(type, datatype, MPI_LXOR, r * 2, !a != !b); \
    REDUCES(type, datatype, MPI_BAND, ~r, a & b); \
    REDUCES(type, datatype, MPI_BOR, r * 5, a | b); \
    REDUCES(type, datatype, MPI_BXOR, r * 5, a ^ b)

// Odd ranks tie for the largest value, and even ones for the smallest.
#define LOCATES(type, datatype) \
    do { \
        struct { type value; int index; } mine[2] = {{0, 0}, {rank % 2, rank}}, got[2]; \
        CHECK_OK(MPI_Allreduce(mine, got, 2, datatype, MPI_MAXLOC, WORLD)); \
        CHECK(got[1].value == (size > 1) && got[1].index == (size > 1)); \
        CHECK_OK(MPI_Allreduce(mine, got, 2, datatype, MPI_MINLOC, WORLD)); \
        CHECK(got[1].value == 0 && got[1].index == 0); \
    } while (0)

static void predefined_operations(void)
{
    INTEGER(signed char, MPI_SIGNED_CHAR);
    INTEGER(uint8_t, MPI_UINT8_T);
    INTEGER(short, MPI_SHORT);
    INTEGER(uint16_t, MPI_UNSIGNED_SHORT);
    INTEGER(int, MPI_INT);
    INTEGER(unsigned, MPI_UNSIGNED);
    INTEGER(MPI_Offset, MPI_OFFSET);
    INTEGER(unsigned long, MPI_UNSIGNED_LONG);
    ARITHMETIC(float, MPI_FLOAT, r - 1.5);
    ARITHMETIC(double, MPI_DOUBLE, 1.5 - r);
    REDUCES(bool, MPI_C_BOOL, MPI_LOR, r == 1, a || b);
    REDUCES(char, MPI_BYTE, MPI_BOR, 1 << r, a | b);
    REDUCES(float complex, MPI_C_FLOAT_COMPLEX, MPI_SUM, r + 2 * I, a + b);
    REDUCES(double complex, MPI_C_DOUBLE_COMPLEX, MPI_PROD, r + 2 * I, a * b);
    LOCATES(short, MPI_SHORT_INT);
    LOCATES(int, MPI_2INT);
    LOCATES(long, MPI_LONG_INT);
    LOCATES(float, MPI_FLOAT_INT);
    LOCATES(double, MPI_DOUBLE_INT);
#ifdef __x86_64__
    ARITHMETIC(long double, MPI_LONG_DOUBLE, 1 + r * 0x1p-58L);
    REDUCES(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, MPI_PROD, r + 2 * I, a * b);
    LOCATES(long double, MPI_LONG_DOUBLE_INT);
#endif
}

// A range of ranks, which can only be joined to the one that follows it.
typedef struct {
    int unused, first, gap, last;
} Range;

static MPI_Datatype range_type;

static void concatenate(void *in, void *inout, int *len, MPI_Datatype *datatype)
{
    Range *lower = in, *upper = inout;
    CHECK_EQ(*datatype, range_type);
    for (int i = 0; i < *len; i++) {
        CHECK_EQ(lower[i].last + 1, upper[i].first);
        upper[i].first = lower[i].first;
    }
}

static Range *ranges(int n, int r)
{
    Range *all = malloc(n * sizeof(Range));
    for (int i = 0; i < n; i++)
        all[i] = (Range){-1, i + r, -1, i + r};
    return all;
}

static void expect(const Range *got, int n, int offset, int last)
{
    for (int i = 0; i < n; i++)
        CHECK(got[i].first == offset + i && got[i].last == offset + i + last && got[i].gap == -1);
}

static void in_rank_order(MPI_Op op, int n, int form, int in_place)
{
    int root = n % size, counts[size], offset = 0;
    for (int r = 0; r < size; r++)
        counts[r] = r % 2 * n, offset += r < rank ? counts[r] : 0;
    in_place = in_place && (form != 1 || rank == root);
    Range *mine = ranges(n * size, rank), *got = ranges(n * size, in_place ? rank : 99);
    const void *from = in_place ? MPI_IN_PLACE : mine;
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_OK(form == 0 ? MPI_Iallreduce(from, got, n, range_type, op, WORLD, &request)
             : form == 1 ? MPI_Reduce(from, rank == root ? got : NULL, n, range_type, op, root,
        WORLD)
             : form == 2 ? MPI_Scan(from, got, n, range_type, op, WORLD)
             : form == 3 ? MPI_Iexscan(from, got, n, range_type, op, WORLD, &request)
             : form == 4 ? MPI_Reduce_scatter(from, got, counts, range_type, op, WORLD)
                         : MPI_Reduce_scatter_block(from, got, n, range_type, op, WORLD));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    int lengths[] = {n, rank == root ? n : 0, n, rank ? n : 0, counts[rank], n};
    int offsets[] = {0, 0, 0, 0, offset, rank * n};
    expect(got, lengths[form], offsets[form], form == 2 ? rank : form == 3 ? rank - 1 : size - 1);
    expect(mine, rank ? 0 : n * size, 0, 0);
    free(mine), free(got);
}

static void a_user_operation_sees_ranks_in_order(void)
{
    int places[] = {1, 3}, commutes;
    MPI_Datatype fields;
    MPI_Op op;
    MPI_Type_create_indexed_block(2, 1, places, MPI_INT, &fields);
    MPI_Type_create_resized(fields, 0, sizeof(Range), &range_type);
    MPI_Type_commit(&range_type);
    CHECK_OK(MPI_Op_create(concatenate, 0, &op));
    CHECK(MPI_Op_commutative(op, &commutes) == MPI_SUCCESS && !commutes);
    for (int k = 0; k < 24; k++)
        in_rank_order(op, k & 2 ? 9001 : 3, k / 4, k & 1);

    Range lower = {0, 4, 0, 5}, upper = {0, 6, 0, 9};
    CHECK_OK(MPI_Reduce_local(&lower, &upper, 1, range_type, op));
    CHECK(upper.first == 4 && upper.last == 9);
    CHECK(MPI_Op_free(&op) == MPI_SUCCESS && op == MPI_OP_NULL);
    MPI_Type_free(&fields), MPI_Type_free(&range_type);
}

static void add_by_size(void *lower, void *upper, int *count, MPI_Datatype *type)
{
    int bytes;
    CHECK_OK(MPI_Type_size(*type, &bytes));
    for (int i = 0; i < *count * bytes / (int) sizeof(int); i++)
        ((int *) upper)[i] += ((int *) lower)[i];
}

static void a_user_operation_can_ask_about_a_freed_type(void)
{
    int mine[2] = {1, 2}, sums[2];
    MPI_Datatype pair;
    MPI_Request request;
    MPI_Op op;
    MPI_Type_contiguous(2, MPI_INT, &pair), MPI_Type_commit(&pair);
    MPI_Op_create(add_by_size, 1, &op);
    usleep(rank ? 20000 : 0);
    CHECK_OK(MPI_Iallreduce(mine, sums, 1, pair, op, WORLD, &request));
    MPI_Type_free(&pair), MPI_Op_free(&op);
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(sums[0] == size && sums[1] == 2 * size);
}

static void long_sums_leave_their_input_alone(void)
{
    enum { N = 300000 };
    int *mine = ramp(N, rank), *sums = ramp(N, 0);
    CHECK_OK(MPI_Allreduce_c(mine, sums, N, MPI_INT, MPI_SUM, WORLD));
    for (int i = 0; i < N; i++)
        CHECK(sums[i] == size * i + size * (size - 1) / 2 && mine[i] == rank + i);
    free(mine), free(sums);
}

int main(void)
{
    join(MPI_THREAD_SINGLE);
    predefined_operations();
    a_user_operation_sees_ranks_in_order();
    a_user_operation_can_ask_about_a_freed_type();
    long_sums_leave_their_input_alone();
    return MPI_Finalize();
}

// The bound markers of MPI 1, floats of 2 and 16 bytes, and the datatypes of Fortran's kinds.
// ranks: 2
#include "world.h"

static MPI_Datatype pair_of(MPI_Datatype a, MPI_Aint a_at, MPI_Datatype b, MPI_Aint b_at)
{
    MPI_Datatype type;
    CHECK_OK(MPI_Type_create_struct(2, (int[]) {1, 1}, (MPI_Aint[]) {a_at, b_at},
                                    (MPI_Datatype[]) {a, b}, &type));
    return type;
}

static int has_bounds(MPI_Datatype type, MPI_Aint lower, MPI_Aint upper)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(type, &lb, &extent);
    return lb == lower && lb + extent == upper;
}

static void a_marker_fixes_only_its_own_bound(void)
{
    MPI_Datatype short_end = pair_of(MPI_DOUBLE, 8, MPI_UB, 11), members[2], twice;
    CHECK(has_bounds(short_end, 8, 11));
    CHECK(has_bounds(pair_of(short_end, 0, MPI_INT, 100), 8, 11));
    CHECK(has_bounds(pair_of(short_end, 0, MPI_INT, -8), -8, 11));
    CHECK(has_bounds(pair_of(MPI_LB, -3, MPI_INT, 0), -3, 5));
    CHECK(has_bounds(pair_of(pair_of(MPI_LB, 4, MPI_INT, 0), 0, MPI_INT, 20), 4, 24));
    MPI_Type_contiguous(2, pair_of(pair_of(MPI_LB, -3, MPI_INT, 0), 0, MPI_UB, 6), &twice);
    CHECK(has_bounds(twice, -3, 15));

    int integers[3], bytes;
    MPI_Aint addresses[2];
    MPI_Type_get_contents(short_end, 3, 2, 2, integers, addresses, members);
    MPI_Type_size(MPI_UB, &bytes);
    CHECK(members[1] == MPI_UB && bytes == 0);
}

static uint16_t reduced(uint16_t first, uint16_t second, MPI_Datatype type, MPI_Op op)
{
    uint16_t value = rank ? second : first;
    CHECK_OK(MPI_Allreduce(MPI_IN_PLACE, &value, 1, type, op, WORLD));
    return value;
}

// The operands are 1.5 and -2 in each format.
static void two_byte_floats_reduce(void)
{
    CHECK_EQ(reduced(0x3e00, 0xc000, MPIX_C_FLOAT16, MPI_SUM), 0xb800);
    CHECK_EQ(reduced(0x3e00, 0xc000, MPI_REAL2, MPI_MAX), 0x3e00);
    CHECK_EQ(reduced(0x3fc0, 0xc000, MPIX_BFLOAT16, MPI_PROD), 0xc040);
}

static void sixteen_byte_floats_reduce(void)
{
    _Float128 tiny = 0x1p-100, value = rank ? tiny : -1, sum, least;
    long double wide = rank ? 0x1p-60 : 1;
    CHECK_OK(MPI_Allreduce(&value, &sum, 1, MPI_REAL16, MPI_SUM, WORLD));
    CHECK_OK(MPI_Allreduce(&value, &least, 1, MPI_REAL16, MPI_MIN, WORLD));
    CHECK_OK(MPI_Allreduce(MPI_IN_PLACE, &wide, 1, MPI_LONG_DOUBLE, MPI_SUM, WORLD));
    CHECK(sum == tiny - 1 && least == -1 && wide - 1 == 0x1p-60);
}

static void a_fortran_kind_is_predefined(void)
{
    MPI_Datatype real, twice, member;
    int count;
    CHECK_OK(MPI_Type_create_f90_real(10, MPI_UNDEFINED, &real));
    MPI_Type_contiguous(2, real, &twice);
    MPI_Type_get_contents(twice, 1, 0, 1, &count, NULL, &member);
    CHECK(member == real && has_bounds(real, 0, 8));
    CHECK_CLASS(MPI_Type_free(&member), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_create_f90_real(34, 0, &real), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_create_f90_complex(MPI_UNDEFINED, MPI_UNDEFINED, &real), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_create_f90_integer(39, &real), MPI_ERR_ARG);
}

int main(void)
{
    join(MPI_THREAD_SINGLE);
    RUN(a_marker_fixes_only_its_own_bound);
    RUN(two_byte_floats_reduce);
    RUN(sixteen_byte_floats_reduce);
    RUN(a_fortran_kind_is_predefined);
    return MPI_Finalize();
}

// Datatype constructors, envelopes, element counts and packing.
// ranks: 1
#include "world.h"

#define INTS(...) (int[]){__VA_ARGS__}
#define AINTS(...) (MPI_Aint[]){__VA_ARGS__}
#define COUNTS(...) (MPI_Count[]){__VA_ARGS__}

static MPI_Datatype type;

// Checks, as text, the ints that `type` selects from 0, 1, 2 … and its contents; then frees it.
static void expect(int combiner, const char *selected, const char *contents)
{
    int *all = ramp(64, 0), packed[64], position = 0, integers[32], got;
    char text[256] = "", *end = text;
    MPI_Count n[4], large[32];
    MPI_Aint addresses[32];
    MPI_Datatype types[4];
    CHECK_OK(MPI_Type_commit(&type));
    CHECK_OK(MPI_Pack(all, 1, type, packed, sizeof packed, &position, WORLD));
    for (int i = 0; i < position / 4; i++)
        end += sprintf(end, "%d ", packed[i]);
    CHECK(strcmp(text, selected) == 0);

    CHECK_OK(MPI_Type_get_envelope_c(type, &n[0], &n[1], &n[2], &n[3], &got));
    CHECK_EQ(got, combiner);
    CHECK_CLASS(MPI_Type_get_envelope(type, &got, &got, &got, &got),
                n[2] ? MPI_ERR_TYPE : MPI_SUCCESS);
    CHECK_OK(MPI_Type_get_contents_c(type, n[0], n[1], n[2], n[3], integers, addresses, large,
             types));
    *(end = text) = 0;
    for (int i = 0; i < n[0] + n[1] + n[2]; i++)
        end += i < n[0] ? sprintf(end, "%d ", integers[i])
             : i < n[0] + n[1] ? sprintf(end, "a%ld ", addresses[i - n[0]])
                               : sprintf(end, "c%lld ", large[i - n[0] - n[1]]);
    CHECK(strcmp(text, contents) == 0 && types[0] == MPI_INT);
    CHECK(MPI_Type_free(&type) == MPI_SUCCESS && type == MPI_DATATYPE_NULL);
    free(all);
}

static void constructors_select_and_remember(void)
{
    MPI_Type_dup(MPI_INT, &type);
    expect(MPI_COMBINER_DUP, "0 ", "");
    MPI_Type_contiguous_c(2, MPI_INT, &type);
    expect(MPI_COMBINER_CONTIGUOUS, "0 1 ", "c2 ");
    MPI_Type_vector(2, 2, 5, MPI_INT, &type);
    expect(MPI_COMBINER_VECTOR, "0 1 5 6 ", "2 2 5 ");
    MPI_Type_create_hvector(2, 1, 12, MPI_INT, &type);
    expect(MPI_COMBINER_HVECTOR, "0 3 ", "2 1 a12 ");
    MPI_Type_indexed(2, INTS(1, 2), INTS(7, 3), MPI_INT, &type);
    expect(MPI_COMBINER_INDEXED, "7 3 4 ", "2 1 2 7 3 ");
    MPI_Type_create_hindexed_c(2, COUNTS(1, 0), COUNTS(8, 4), MPI_INT, &type);
    expect(MPI_COMBINER_HINDEXED, "2 ", "c2 c1 c0 c8 c4 ");
    MPI_Type_create_indexed_block(2, 1, INTS(4, 2), MPI_INT, &type);
    expect(MPI_COMBINER_INDEXED_BLOCK, "4 2 ", "2 1 4 2 ");
    MPI_Type_create_hindexed_block(1, 2, AINTS(4), MPI_INT, &type);
    expect(MPI_COMBINER_HINDEXED_BLOCK, "1 2 ", "1 2 a4 ");
    MPI_Type_create_struct(2, INTS(1, 4), AINTS(8, 0), INTS(MPI_INT, MPI_BYTE), &type);
    expect(MPI_COMBINER_STRUCT, "2 0 ", "2 1 4 a8 a0 ");
    MPI_Type_create_resized(MPI_INT, -4, 16, &type);
    expect(MPI_COMBINER_RESIZED, "0 ", "a-4 a16 ");
    MPI_Type_create_subarray_c(2, COUNTS(3, 4), COUNTS(2, 1), COUNTS(1, 2), MPI_ORDER_C, MPI_INT,
                               &type);
    expect(MPI_COMBINER_SUBARRAY, "6 10 ", "2 56 c3 c4 c2 c1 c1 c2 ");
    MPI_Type_create_darray(2, 1, 1, INTS(5), INTS(MPI_DISTRIBUTE_CYCLIC),
                           INTS(MPI_DISTRIBUTE_DFLT_DARG), INTS(2), MPI_ORDER_FORTRAN, MPI_INT, &type);
    expect(MPI_COMBINER_DARRAY, "1 3 ", "2 1 1 5 122 -49767 2 57 ");
}

static void sizes_and_extents(void)
{
    int bytes;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Count large, lower;
    MPI_Type_vector(1 << 20, 1 << 10, -(1 << 11), MPI_DOUBLE, &type);
    CHECK(MPI_Type_size(type, &bytes) == MPI_SUCCESS && bytes == MPI_UNDEFINED);
    CHECK(MPI_Type_size_x(type, &large) == MPI_SUCCESS && large == 1LL << 33);
    CHECK_OK(MPI_Type_get_true_extent_c(type, &lower, &large));
    CHECK(lower == 16384 - (1LL << 34) && lower + large == 8192);
    MPI_Type_free(&type);
    CHECK(MPI_Type_get_extent_x(MPI_DOUBLE_INT, &lower, &large) == MPI_SUCCESS && large == 16);
    CHECK(MPI_Type_get_name(MPI_C_BOOL, name, &bytes) == MPI_SUCCESS &&
          !strcmp(name, "MPI_C_BOOL"));
    CHECK(MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type) == MPI_SUCCESS && type == MPI_REAL8);
    CHECK(MPI_Type_get_value_index(MPI_LONG, MPI_INT, &type) == MPI_SUCCESS &&
          type == MPI_LONG_INT);
}

static void absolute_addresses_and_partial_items(void)
{
    static short first = 1;
    int second = 2, elements;
    struct { short value; int index; } pairs[2];
    MPI_Aint addresses[3];
    MPI_Status status;
    MPI_Get_address(&first, &addresses[0]), MPI_Get_address(&second, &addresses[1]);
    addresses[2] = addresses[0];
    MPI_Type_create_struct(3, INTS(1, 1, 1), addresses, INTS(MPI_SHORT, MPI_INT, MPI_SHORT), &type);
    MPI_Type_commit(&type);
    CHECK_OK(MPI_Sendrecv(MPI_BOTTOM, 1, type, 0, 0, pairs, 2, MPI_SHORT_INT, 0, 0, WORLD,
             &status));
    CHECK(pairs[0].index == 2 && pairs[1].value == 1);
    CHECK_EQ(count_of(&status, MPI_SHORT_INT), MPI_UNDEFINED);
    CHECK(MPI_Get_elements(&status, MPI_SHORT_INT, &elements) == MPI_SUCCESS && elements == 3);
    MPI_Type_free(&type);
}

static void packing_keeps_to_its_buffer(void)
{
    long values[] = {0x01020304, -2}, back[2], too_large = 1L << 40;
    unsigned char packed[16];
    int position = 0;
    MPI_Aint at = 0, bytes;
    CHECK(MPI_Pack_external_size("external32", 2, MPI_LONG, &bytes) == MPI_SUCCESS && bytes == 8);
    CHECK_OK(MPI_Pack_external("external32", values, 2, MPI_LONG, packed, 16, &at));
    CHECK(at == 8 && memcmp(packed, "\1\2\3\4\xff\xff\xff\xfe", 8) == 0);
    CHECK_CLASS(MPI_Pack_external("external32", &too_large, 1, MPI_LONG, packed, 16, &at),
                MPI_ERR_CONVERSION);
    CHECK_CLASS(MPI_Pack_external("other", values, 1, MPI_LONG, packed, 16, &at),
                MPI_ERR_UNSUPPORTED_DATAREP);
    at = 0;
    CHECK_OK(MPI_Unpack_external("external32", packed, 8, &at, back, 2, MPI_LONG));
    CHECK(back[0] == values[0] && back[1] == -2);

    CHECK_OK(MPI_Pack(values + 1, 1, MPI_LONG, packed, 15, &position, WORLD));
    CHECK_CLASS(MPI_Pack(values, 1, MPI_LONG, packed, 15, &position, WORLD), MPI_ERR_TRUNCATE);
    position = 0;
    CHECK(MPI_Unpack(packed, 8, &position, back, 1, MPI_LONG, WORLD) == MPI_SUCCESS &&
          back[0] == -2);
}

int main(void)
{
    join(MPI_THREAD_SINGLE);
    constructors_select_and_remember();
    sizes_and_extents();
    absolute_addresses_and_partial_items();
    packing_keeps_to_its_buffer();
    return MPI_Finalize();
}

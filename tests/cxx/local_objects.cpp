// The C++ classes and functions that need no other rank.
// ranks: 1
#include "check.h"

#include <string>

using namespace MPI;

static void check_type(Datatype type, int combiner, int size, Aint extent)
{
    int integers, addresses, types, made_by;
    Aint lb, found;
    type.Commit();
    type.Get_envelope(integers, addresses, types, made_by);
    type.Get_extent(lb, found);
    CHECK_EQ(made_by, combiner);
    CHECK_EQ(type.Get_size(), size);
    CHECK_EQ(found, extent);
    type.Free();
    CHECK(type == DATATYPE_NULL);
}

static void constructors()
{
    const int lengths[] = {1, 2}, places[] = {0, 4}, ten = 10, three = 3, two = 2;
    const Aint bytes[] = {0, 16};
    const Datatype members[] = {INT, DOUBLE};
    check_type(INT.Dup(), COMBINER_DUP, 4, 4);
    check_type(INT.Create_contiguous(3), COMBINER_CONTIGUOUS, 12, 12);
    check_type(INT.Create_vector(2, 3, 5), COMBINER_VECTOR, 24, 32);
    check_type(INT.Create_hvector(2, 3, 40), COMBINER_HVECTOR, 24, 52);
    check_type(INT.Create_indexed(2, lengths, places), COMBINER_INDEXED, 12, 24);
    check_type(INT.Create_hindexed(2, lengths, bytes), COMBINER_HINDEXED, 12, 24);
    check_type(INT.Create_indexed_block(2, 3, places), COMBINER_INDEXED_BLOCK, 24, 28);
    check_type(Datatype::Create_struct(2, lengths, bytes, members), COMBINER_STRUCT, 20, 32);
    check_type(INT.Create_subarray(1, &ten, &three, &two, ORDER_C), COMBINER_SUBARRAY, 12, 40);
    check_type(INT.Create_darray(2, 1, 1, &ten, &DISTRIBUTE_CYCLIC, &three, &two, ORDER_C), COMBINER_DARRAY, 16, 40);
    check_type(INT.Create_resized(-4, 20), COMBINER_RESIZED, 4, 20);
    CHECK(BOOL.Get_size() == sizeof(bool) && DOUBLE_COMPLEX.Get_size() == 16);
}

static void queries()
{
    Datatype type = INT.Create_resized(-4, 20), inner;
    Aint lb, extent, addresses[2];
    type.Get_true_extent(lb, extent);
    CHECK(lb == 0 && extent == 4);
    type.Get_contents(0, 2, 1, NULL, addresses, &inner);
    CHECK(addresses[0] == -4 && addresses[1] == 20 && inner == INT);
    char name[MAX_OBJECT_NAME];
    int length;
    type.Set_name("padded");
    type.Get_name(name, length);
    CHECK(name == std::string("padded") && length == 6);
    type.Free();
}

static void packing()
{
    long out[2] = {1, 2}, in[2] = {0, 0};
    char packed[64];
    int position = 0;
    LONG.Pack(out, 2, packed, sizeof packed, position, COMM_SELF);
    CHECK_EQ(position, LONG.Pack_size(2, COMM_SELF));
    LONG.Unpack(packed, sizeof packed, in, 2, position = 0, COMM_SELF);
    CHECK(in[0] == 1 && in[1] == 2);

    Aint place = 0;
    LONG.Pack_external("external32", out, 2, packed, sizeof packed, place);
    CHECK(place == 8 && LONG.Pack_external_size("external32", 2) == 8);
    LONG.Unpack_external("external32", packed, sizeof packed, place = 4, in, 1);
    CHECK_EQ(in[0], 2);
}

static void infos()
{
    Info info = Info::Create();
    info.Set("first", "1");
    info.Set("second", "22");
    Info copy = info.Dup();
    info.Free();
    copy.Delete("first");
    char text[MAX_INFO_KEY + 1];
    int length;
    copy.Get_nthkey(0, text);
    CHECK(info == INFO_NULL && copy.Get_nkeys() == 1 && text == std::string("second"));
    CHECK(copy.Get_valuelen("second", length) && length == 2 && !copy.Get("first", 9, text));
    copy.Free();
}

static void statuses()
{
    Status status;
    status.Set_source(1);
    status.Set_tag(2);
    status.Set_error(ERR_IO);
    status.Set_elements(INT, 3);
    status.Set_cancelled(true);
    MPI_Status plain = status;
    const Status back = plain;
    CHECK(back.Get_source() == 1 && back.Get_tag() == 2 && back.Get_error() == ERR_IO);
    CHECK(back.Get_count(INT) == 3 && back.Get_elements(INT) == 3 && back.Is_cancelled());
}

static void environment()
{
    int version, subversion, length, dims[2] = {0, 0};
    Get_version(version, subversion);
    CHECK(version == MPI_VERSION && subversion == MPI_SUBVERSION);
    char name[MAX_PROCESSOR_NAME];
    Get_processor_name(name, length);
    CHECK_EQ(strlen(name), length);
    double start = Wtime();
    CHECK(Wtick() > 0 && Wtime() >= start);
    Compute_dims(6, 2, dims);
    CHECK(dims[0] == 3 && dims[1] == 2);
    char *memory = static_cast<char *>(Alloc_mem(8, INFO_NULL));
    CHECK_EQ(Get_address(memory + 5) - Get_address(memory), 5);
    Free_mem(memory);
}

int main(int argc, char **argv)
{
    bool was_initialized = Is_initialized();
    CHECK_EQ(Init_thread(argc, argv, THREAD_MULTIPLE), THREAD_MULTIPLE);
    CHECK(!was_initialized && Is_initialized() && !Is_finalized());
    CHECK(Query_thread() == THREAD_MULTIPLE && Is_thread_main());
    constructors();
    queries();
    packing();
    infos();
    statuses();
    environment();
    Finalize();
    return !Is_finalized();
}

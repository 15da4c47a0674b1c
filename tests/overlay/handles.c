// What mpio keeps about a handle of the host ends with that handle, and what it takes from the host
// it gives back. A file can still be closed while MPI finalizes.
#include "files.h"

// More than a host has communicators or error codes.
enum { OPENS = 2500, ERRORS = 10000, INTS = 64 };

static void datatypes_are_reused(MPI_File fh)
{
    for (int stride = 1; stride < INTS; stride++) {
        int in[INTS] = {0};
        MPI_Datatype type;
        MPI_Type_vector(2, 1, stride, MPI_INT, &type);
        MPI_Type_commit(&type);
        for (int time = 0; time < 2; time++)
            CHECK_OK(MPI_File_read_at(fh, sizeof(int), in, 1, type, MPI_STATUS_IGNORE));
        CHECK_EQ(in[stride], 2);
        MPI_Type_free(&type);
    }
}

// Each file outlives its communicator, whose ranks are in another order each time.
static void communicators_are_reused(int rank)
{
    for (int turn = 0; turn < 6; turn++) {
        int first = turn % 2, mine = rank ^ first;
        MPI_Comm comm;
        MPI_File fh;
        MPI_Comm_split(MPI_COMM_WORLD, 0, mine, &comm);
        CHECK_OK(try_open(comm, "ordered", CREATE_RDWR, "", &fh));
        MPI_Comm_free(&comm);
        CHECK_OK(MPI_File_write_ordered(fh, &mine, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_close(&fh));
        check_counting_file("ordered", 2);
    }
}

static void ignore(MPI_File *fh, int *code, ...)
{
}

static void nothing_runs_out(void)
{
    for (int i = 0; i < OPENS; i++) {
        MPI_File fh;
        MPI_Errhandler handler;
        CHECK_OK(try_open(MPI_COMM_SELF, "data", MPI_MODE_RDONLY, "", &fh));
        CHECK_OK(MPI_File_create_errhandler(ignore, &handler));
        CHECK_OK(MPI_File_set_errhandler(fh, handler));
        CHECK_OK(MPI_Errhandler_free(&handler));
        CHECK_OK(MPI_File_close(&fh));
    }
    for (int i = 0; i < ERRORS; i++)
        CHECK_CLASS(MPI_File_sync(MPI_FILE_NULL), MPI_ERR_FILE);
}

// mpio has one name for a type that the host knows by several handles.
static void a_view_gives_back_its_predefined_types(void)
{
    MPI_Datatype types[4] = {MPI_DOUBLE}, etype, filetype;
    MPI_Offset displacement;
    char datarep[MPI_MAX_DATAREP_STRING];
    int count = 1;
    MPI_Type_create_f90_real(15, 300, &types[count++]);
    MPI_Type_create_f90_integer(9, &types[count++]);
#ifdef MPIX_BFLOAT16
    types[count++] = MPIX_BFLOAT16;
#endif
    MPI_File fh = open_file("data", MPI_MODE_RDONLY, "");
    for (int i = 0; i < count; i++) {
        CHECK_OK(MPI_File_set_view(fh, 0, types[i], types[i], "native", MPI_INFO_NULL));
        CHECK_OK(MPI_File_get_view(fh, &displacement, &etype, &filetype, datarep));
        CHECK(etype == types[i] && filetype == types[i]);
    }
    CHECK_OK(MPI_File_close(&fh));
}

static int close_at_the_end(MPI_Comm comm, int key, void *fh, void *state)
{
    MPI_Request request;
    CHECK_OK(MPI_File_iread_all(*(MPI_File *) fh, &key, 1, MPI_INT, &request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_EQ(key, 0);
    return MPI_File_close(fh);
}

int main(void)
{
    int rank = start(2), key;
    MPI_File fh;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_at_the_end, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &fh);
    make_int_file("data", INTS, 0, 1);
    fh = open_file("data", MPI_MODE_RDONLY, "");
    datatypes_are_reused(fh);
    a_view_gives_back_its_predefined_types();
    communicators_are_reused(rank);
    nothing_runs_out();
    CHECK_OK(finish());
    return fh != MPI_FILE_NULL;
}

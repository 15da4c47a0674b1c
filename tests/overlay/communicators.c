// Opens share one communicator of the host, and a host that has none left gives an error.
#include "files.h"

// More than MPICH has. A host that has more still runs the rest.
enum { MOST_COMMUNICATORS = 4096, SPARE = 4, FILES_AT_ONCE = 40, OPENS = 1100 };

static MPI_Comm taken[MOST_COMMUNICATORS];

static int take_all_communicators(void)
{
    int count = 0;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    while (count < MOST_COMMUNICATORS && MPI_Comm_dup(MPI_COMM_SELF, taken + count) == MPI_SUCCESS)
        count++;
    return count;
}

static void the_handler_of_the_world_is_still_fatal(void)
{
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
}

// The ranks are in the calls of many files at once, so the messages of those must not mix.
static void many_files_are_open_at_once(int rank)
{
    MPI_File files[FILES_AT_ONCE];
    MPI_Request requests[FILES_AT_ONCE];
    int values[FILES_AT_ONCE], both[2];
    char name[16];
    for (int i = 0; i < FILES_AT_ONCE; i++) {
        sprintf(name, "many%d", i);
        files[i] = open_file(name, CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, "");
        values[i] = 2 * i + rank;
    }
    for (int i = 0; i < FILES_AT_ONCE; i++)
        CHECK_OK(MPI_File_iwrite_at_all(files[i], rank * sizeof(int), values + i, 1, MPI_INT,
                                        requests + i));
    for (int i = 0; i < FILES_AT_ONCE; i++) {
        CHECK_OK(MPI_Wait(requests + i, MPI_STATUS_IGNORE));
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK_OK(MPI_File_read_at_all(files[i], 0, both, 2, MPI_INT, MPI_STATUS_IGNORE));
        CHECK(both[0] == 2 * i && both[1] == 2 * i + 1);
        CHECK_OK(MPI_File_close(files + i));
    }
}

// These are more opens than one private communicator has tags for.
static void a_file_outlives_many_opens(int rank)
{
    MPI_File log = open_file("log", CREATE_RDWR, "");
    for (int i = 0; i < OPENS; i++) {
        MPI_File fh = open_file("log", MPI_MODE_RDONLY, "");
        int value = 2 * i + rank;
        CHECK_OK(MPI_File_write_ordered(log, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_close(&fh));
    }
    CHECK_OK(MPI_File_close(&log));
    check_counting_file("log", 2 * OPENS);
}

static void freeing_a_communicator_frees_its_private_copy(void)
{
    for (int i = 0; i < 4 * SPARE; i++) {
        MPI_Comm comm;
        MPI_File fh;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        CHECK_OK(try_open(comm, "log", MPI_MODE_RDONLY, "", &fh));
        if (i % 2)
            MPI_Comm_free(&comm);
        CHECK_OK(MPI_File_close(&fh));
        if (comm != MPI_COMM_NULL)
            MPI_Comm_free(&comm);
    }
}

int main(void)
{
    int rank = start(2), count = take_all_communicators();
    if (count < MOST_COMMUNICATORS) {
        MPI_File fh;
        CHECK_FAILS(try_open(MPI_COMM_WORLD, "log", CREATE_RDWR, "", &fh));
        CHECK(fh == MPI_FILE_NULL);
        the_handler_of_the_world_is_still_fatal();
        if (rank == 0)
            puts("the host ran out");
    }
    for (int i = 0; i < SPARE; i++)
        MPI_Comm_free(taken + --count);
    many_files_are_open_at_once(rank);
    a_file_outlives_many_opens(rank);
    freeing_a_communicator_frees_its_private_copy();
    the_handler_of_the_world_is_still_fatal();
    while (count > 0)
        MPI_Comm_free(taken + --count);
    return finish();
}

// The program's messages and mpio's never hold each other up, and waiting leaves the core free.
#include "files.h"
#include <time.h>

enum { LONG_MESSAGE = 8 << 20, RECORDS = 100 };

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

// The message has gaps, so that the receiver cannot fetch it without the sender's help.
static void a_send_goes_on_during_a_file_call(MPI_File fh, int rank)
{
    char *bytes = calloc(LONG_MESSAGE, 1);
    MPI_Datatype gapped;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Type_vector(LONG_MESSAGE >> 16, 1 << 15, 1 << 16, MPI_BYTE, &gapped);
    MPI_Type_commit(&gapped);
    if (rank == 0)
        MPI_Isend(bytes, 1, gapped, 1, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Recv(bytes, 1, gapped, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_OK(MPI_File_sync(fh));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free(&gapped);
    free(bytes);
}

// A receive for any message must not take one of mpio's either.
static void the_shared_pointer_moves_while_its_owner_receives(MPI_File fh, int rank)
{
    int written = 0;
    if (rank == 0) {
        MPI_Recv(&written, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    } else {
        for (; written < RECORDS; written++)
            CHECK_OK(MPI_File_write_shared(fh, &written, 1, MPI_INT, MPI_STATUS_IGNORE));
        MPI_Send(&written, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    CHECK_EQ(SHARED_POSITION_OF(fh), written * sizeof(int));
}

static void waiting_does_not_spin(MPI_File fh, int rank)
{
    // With nothing left to write, the wait is only as long as the sleep.
    CHECK_OK(MPI_File_sync(fh));
    double before = cpu_seconds();
    if (rank == 1)
        sleep(1);
    CHECK_OK(MPI_File_sync(fh));
    CHECK(cpu_seconds() - before < 0.25);
}

static int count_copy(MPI_Comm comm, int key, void *copies, void *in, void *out, int *is_copied)
{
    ++*(int *) copies;
    *is_copied = 0;
    return MPI_SUCCESS;
}

static void an_open_copies_none_of_the_programs_attributes(void)
{
    int key, copies = 0;
    MPI_Comm_create_keyval(count_copy, MPI_COMM_NULL_DELETE_FN, &key, &copies);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    MPI_File fh = open_file("other", CREATE_RDWR, "");
    CHECK_OK(MPI_File_close(&fh));
    CHECK_EQ(copies, 0);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    MPI_Comm_free_keyval(&key);
}

int main(void)
{
    int rank = start(2);
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    an_open_copies_none_of_the_programs_attributes();
    a_send_goes_on_during_a_file_call(fh, rank);
    the_shared_pointer_moves_while_its_owner_receives(fh, rank);
    waiting_does_not_spin(fh, rank);
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("data", RECORDS);
    return finish();
}

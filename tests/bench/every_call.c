// Makes a call of every kind that is recorded, on 3 ranks: in the whole job, in a group whose ranks
// are in another order, and alone. It reads a file `input` that must exist.
#include "files.h"

enum { COUNT = 96 };

static int data[4 * COUNT];

static void every_routine(MPI_File file, MPI_Datatype spaced)
{
    MPI_Request requests[3];
    MPI_Status *none = MPI_STATUS_IGNORE;
    CHECK_OK(MPI_File_write(file, data, COUNT, MPI_INT, none));
    CHECK_OK(MPI_File_write_all(file, data, 1, spaced, none));
    CHECK_OK(MPI_File_write_at_all(file, 2 * COUNT, data, COUNT, MPI_INT, none));
    CHECK_OK(MPI_File_seek(file, 3 * COUNT, MPI_SEEK_SET));
    CHECK_OK(MPI_File_iwrite(file, data, COUNT, MPI_INT, &requests[0]));
    CHECK_OK(MPI_File_iwrite_at(file, 4 * COUNT, data, COUNT, MPI_INT, &requests[1]));
    CHECK_OK(MPI_File_iwrite_at_all(file, 5 * COUNT, data, COUNT, MPI_INT, &requests[2]));
    for (int i = 0; i < 3; i++)
        CHECK_OK(MPI_Wait(&requests[i], none));
    CHECK_OK(MPI_File_write_at_all_begin(file, 6 * COUNT, data, COUNT, MPI_INT));
    CHECK_OK(MPI_File_write_at_all_end(file, data, none));
    CHECK_OK(MPI_File_sync(file));
    CHECK_OK(MPI_File_read_at(file, 1, data, 1, spaced, none));
    CHECK_OK(MPI_File_read_all_begin(file, data, COUNT, MPI_INT));
    CHECK_OK(MPI_File_read_all_end(file, data, none));
    CHECK_OK(MPI_File_read_at_all(file, 0, data, 0, MPI_INT, none));
}

int main(void)
{
    MPI_File file, log;
    MPI_Comm pair;
    MPI_Datatype spaced, mine, tile;
    int rank = start(3);
    MPI_Type_vector(COUNT / 2, 2, 5, MPI_INT, &spaced);
    MPI_Type_indexed(3, (int[]) {1, 3, 2}, (int[]) {rank, 3 + 3 * rank, 12 + 2 * rank}, MPI_INT, &mine);
    MPI_Type_create_resized(mine, 0, 18 * sizeof(int), &tile);
    MPI_Type_commit(&spaced);
    MPI_Type_commit(&tile);

    file = open_file("arrays", CREATE_RDWR, "cb_buffer_size=262144");
    CHECK_OK(MPI_File_preallocate(file, 100));
    CHECK_OK(MPI_File_set_view(file, 11, MPI_INT, tile, "native", MPI_INFO_NULL));
    every_routine(file, spaced);
    CHECK_OK(MPI_File_set_size(file, 3000));
    CHECK_OK(MPI_File_set_atomicity(file, 1));
    CHECK_OK(MPI_File_set_view(file, 2011, MPI_INT, tile, "external32", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_at(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(SIZE_OF(file) >= 3000);
    CHECK_OK(MPI_File_close(&file));

    MPI_Comm_split(MPI_COMM_WORLD, rank == 1, -rank, &pair);
    CHECK_OK(try_open(pair, rank == 1 ? "alone" : "log", CREATE_RDWR, "", &log));
    CHECK_OK(MPI_File_write_ordered(log, data, 5 + rank, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_write_shared(log, data, 7, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_seek_shared(log, 0, MPI_SEEK_SET));
    CHECK_OK(MPI_File_read_ordered(log, data, 3, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&log));

    file = open_file("input", MPI_MODE_RDONLY, "");
    CHECK_OK(MPI_File_read_at_all(file, 3 * rank, data, 4 * COUNT, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&file));
    MPI_Comm_free(&pair);
    MPI_Type_free(&spaced);
    MPI_Type_free(&mine);
    MPI_Type_free(&tile);
    return MPI_Finalize();
}

// What each access mode does at open and at close, and what a handle tells of its opening.
// ranks: 3
#include "files.h"

static void creation_is_exclusive_and_never_truncates(void)
{
    MPI_File fh = open_file("new", CREATE_RDWR | MPI_MODE_EXCL, ""), again;
    CHECK_OK(MPI_File_set_size(fh, 10));
    CHECK_OK(MPI_File_close(&fh));
    int code = try_open(MPI_COMM_WORLD, "new", CREATE_RDWR | MPI_MODE_EXCL, "", &again);
    CHECK_CLASS(code, MPI_ERR_FILE_EXISTS);
    CHECK_SAYS(code, "new");
    CHECK(again == MPI_FILE_NULL);

    fh = open_file("new", MPI_MODE_CREATE | MPI_MODE_WRONLY, "");
    CHECK_EQ(SIZE_OF(fh), 10);
    CHECK_OK(MPI_File_close(&fh));
}

static void append_starts_all_pointers_at_the_end(int rank)
{
    make_int_file("log", 4, 0, 1);
    MPI_File fh = open_file("log", MPI_MODE_WRONLY | MPI_MODE_APPEND, "");
    CHECK_EQ(POSITION_OF(fh), 4 * sizeof(int));
    CHECK_EQ(SHARED_POSITION_OF(fh), 4 * sizeof(int));
    MPI_Barrier(MPI_COMM_WORLD);
    int next = 4 + rank;
    CHECK_OK(MPI_File_write_ordered(fh, &next, 1, MPI_INT, MPI_STATUS_IGNORE));
    // Unlike O_APPEND, the mode does not send every write to the end.
    CHECK_OK(MPI_File_write_at(fh, rank * sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("log", 7);
}

static void delete_on_close_deletes_at_close(void)
{
    MPI_File fh = open_file("brief", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, "");
    CHECK_EQ(access("brief", F_OK), 0);
    // The name means what it meant at open.
    CHECK_EQ(chdir(".."), 0);
    CHECK_OK(MPI_File_close(&fh));
    MPI_Barrier(MPI_COMM_WORLD);
}

static void handle_knows_its_mode_and_group(int rank)
{
    MPI_Comm reversed;
    MPI_Group want, got;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_group(reversed, &want);
    int amode = CREATE_RDWR | MPI_MODE_UNIQUE_OPEN, reported, result, place = 2 - rank;
    MPI_File fh;
    CHECK_OK(try_open(reversed, "unique", amode, "", &fh));
    MPI_Comm_free(&reversed);

    CHECK_OK(MPI_File_get_amode(fh, &reported));
    CHECK_EQ(reported, amode);
    for (int time = 0; time < 2; time++) {
        CHECK_OK(MPI_File_get_group(fh, &got));
        MPI_Group_compare(got, want, &result);
        CHECK_EQ(result, MPI_IDENT);
        CHECK_OK(MPI_Group_free(&got));
    }
    CHECK_OK(MPI_File_write_ordered(fh, &place, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("unique", 3);
    MPI_Group_free(&want);
}

int main(void)
{
    int rank = start(3);
    char *home = getcwd(NULL, 0);
    creation_is_exclusive_and_never_truncates();
    append_starts_all_pointers_at_the_end(rank);
    handle_knows_its_mode_and_group(rank);
    delete_on_close_deletes_at_close();
    CHECK_EQ(chdir(home), 0);
    CHECK(access("brief", F_OK) != 0);
    free(home);
    return finish();
}

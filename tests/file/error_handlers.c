// A file's handler hears once of each failed call, with the file and the code
// that the call then returns. Failures without a file go to MPI_FILE_NULL's.
// ranks: 1
#include "routines.h"

#include "files.h"

static int calls, heard_code;
static MPI_File heard_file;

static void listen(MPI_File *fh, int *code, ...)
{
    calls++;
    heard_file = *fh;
    heard_code = *code;
    // A handler may use its file.
    if (*fh != MPI_FILE_NULL)
        CHECK_EQ(SIZE_OF(*fh), 0);
}

static void forgive(MPI_File *fh, int *code, ...)
{
    *code = MPI_SUCCESS;
}

static void check_heard(int code, MPI_File fh)
{
    CHECK_FAILS(code);
    CHECK_EQ(calls, 1);
    CHECK_EQ(heard_code, code);
    CHECK(heard_file == fh);
    calls = 0;
}

static void check_handler(MPI_File fh, MPI_Errhandler want)
{
    MPI_Errhandler got;
    CHECK_OK(MPI_File_get_errhandler(fh, &got));
    CHECK(got == want);
    CHECK_OK(MPI_Errhandler_free(&got));
}

int main(void)
{
    start_any();
    MPI_Errhandler handler;
    CHECK_OK(MPI_File_create_errhandler(listen, &handler));
    check_handler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    MPI_File plain = open_file("data", CREATE_RDWR, "");
    CHECK_OK(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    check_handler(plain, MPI_ERRORS_RETURN);
    check_handler(fh, handler);
    check_handler(MPI_FILE_NULL, handler);
    CHECK_OK(MPI_Errhandler_free(&handler));

    check_heard(MPI_File_delete("absent", MPI_INFO_NULL), MPI_FILE_NULL);
    check_heard(MPI_File_sync(MPI_FILE_NULL), MPI_FILE_NULL);
    CHECK_OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN));

    EACH_ROUTINE(routine) {
        struct call call = {fh, 0, &calls, -1, MPI_INT};
        check_heard(perform(routine, &call), fh);
    }
    check_heard(MPI_File_set_size(fh, -1), fh);
    check_heard(MPI_File_seek(fh, -1, MPI_SEEK_SET), fh);
    check_heard(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "unheard of", MPI_INFO_NULL), fh);
    CHECK_OK(MPI_File_call_errhandler(fh, MPI_ERR_OTHER));
    check_heard(MPI_ERR_OTHER, fh);
    CHECK_FAILS(MPI_File_set_size(plain, -1));
    CHECK_EQ(calls, 0);

    // The call returns the code as the handler leaves it.
    CHECK_OK(MPI_File_create_errhandler(forgive, &handler));
    CHECK_OK(MPI_File_set_errhandler(plain, handler));
    CHECK_OK(MPI_Errhandler_free(&handler));
    CHECK_OK(MPI_File_set_size(plain, -1));

    CHECK_OK(MPI_File_close(&plain));
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}

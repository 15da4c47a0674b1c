// The handler set on MPI_FILE_NULL is called for a failed open and is inherited
// by new files. MPI_File_call_errhandler passes its code on and succeeds.
// ranks: 1
#include "check.h"

static int calls, last_class;

static void note_error(MPI_File *fh, int *code, ...)
{
    calls++;
    MPI_Error_class(*code, &last_class);
}

int main(void)
{
    start(1);
    MPI_Errhandler handler;
    CHECK_OK(MPI_File_create_errhandler(note_error, &handler));
    CHECK_OK(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
    CHECK_OK(MPI_Errhandler_free(&handler));

    MPI_File fh;
    CHECK(MPI_File_open(MPI_COMM_WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &fh) !=
          MPI_SUCCESS);
    CHECK_EQ(calls, 1);
    CHECK_EQ(last_class, MPI_ERR_NO_SUCH_FILE);

    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_call_errhandler(fh, MPI_ERR_QUOTA));
    CHECK_EQ(calls, 2);
    CHECK_EQ(last_class, MPI_ERR_QUOTA);

    CHECK_OK(MPI_File_set_errhandler(fh, MPI_ERRORS_RETURN));
    CHECK_OK(MPI_File_call_errhandler(fh, MPI_ERR_IO));
    CHECK_EQ(calls, 2);
    CHECK_OK(MPI_File_close(&fh));
    CHECK_OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN));
    return finish();
}

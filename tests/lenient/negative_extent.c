// A filetype with a negative extent serves as long as the access stays inside the file.
// ranks: 2
// warns: negative extent
#include "files.h"

int main(void)
{
    int rank = start(2), out[] = {2 * rank + 1, 2 * rank};
    MPI_Datatype backwards;
    MPI_Type_create_resized(MPI_INT, 0, -4, &backwards);
    MPI_Type_commit(&backwards);
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    CHECK_OK(MPI_File_set_view(fh, 4 * out[0], MPI_INT, backwards, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_all(fh, out, 2, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_CLASS(MPI_File_write_at(fh, 3, out, 2, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("data", 4);
    MPI_Type_free(&backwards);
    return finish();
}

// Each 2-byte float type of the host serves in memory and in a view, and external32 swaps its bytes.
#include "files.h"
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

static void check_type(MPI_Datatype type)
{
    unsigned char out[4] = {1, 2, 3, 4}, in[4] = {0};
    int size;
    MPI_Offset displacement;
    MPI_Datatype etype, filetype;
    char datarep[MPI_MAX_DATAREP_STRING];
    CHECK_OK(MPI_Type_size(type, &size));
    MPI_File fh = open_file("data", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, "");
    CHECK_OK(MPI_File_set_view(fh, 0, type, type, "external32", MPI_INFO_NULL));
    CHECK_OK(MPI_File_get_view(fh, &displacement, &etype, &filetype, datarep));
    CHECK(etype == type && filetype == type);
    CHECK_OK(MPI_File_write(fh, out, 4 / size, type, MPI_STATUS_IGNORE));
    byte_view(fh, "native");
    CHECK_OK(MPI_File_read(fh, in, 4, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_EQ(memcmp(in, "\2\1\4\3", 4), 0);
    CHECK_OK(MPI_File_close(&fh));
}

int main(void)
{
    start(1);
    check_type(MPIX_C_FLOAT16);
#ifdef OPEN_MPI
    check_type(MPIX_C_SHORT_FLOAT_COMPLEX);
    check_type(MPIX_CXX_SHORT_FLOAT_COMPLEX);
#else
    check_type(MPIX_BFLOAT16);
#endif
    return finish();
}

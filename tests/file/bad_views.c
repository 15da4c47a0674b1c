// An illegal view is refused on all ranks, also if only one asks for it, and the
// view before it stays.
// ranks: 2
#include "files.h"
#include <limits.h>

static int rank;
static MPI_File fh;

static void check_refused(MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                          const char *datarep, int want)
{
    CHECK_CLASS(MPI_File_set_view(fh, disp, etype, filetype, datarep, MPI_INFO_NULL), want);
    if (rank == 1)
        CHECK_CLASS(MPI_File_set_view(fh, disp, etype, filetype, datarep, MPI_INFO_NULL), want);
    else
        CHECK_CLASS(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), want);
    MPI_Offset byte;
    CHECK_OK(MPI_File_get_byte_offset(fh, POSITION_OF(fh), &byte));
    CHECK_EQ(byte, (5 + 3 * 7) * sizeof(int));
}

static void check_filetype_refused(MPI_Datatype filetype)
{
    MPI_Type_commit(&filetype);
    check_refused(0, MPI_INT, filetype, "native", MPI_ERR_TYPE);
    MPI_Type_free(&filetype);
}

static MPI_Datatype ints_at(int first, int second)
{
    MPI_Datatype type;
    MPI_Type_create_indexed_block(2, 1, (int[]){first, second}, MPI_INT, &type);
    return type;
}

int main(void)
{
    rank = start(2);
    fh = open_file("data", CREATE_RDWR, "mpio_strict=true");
    strided_view(fh, 5, 1, 3);
    CHECK_OK(MPI_File_seek(fh, 7, MPI_SEEK_SET));

    check_refused(-1, MPI_INT, MPI_INT, "native", MPI_ERR_ARG);
    check_refused(LLONG_MAX - 2, MPI_INT, MPI_INT, "native", MPI_ERR_ARG);
    check_refused(0, MPI_INT, MPI_INT, NULL, MPI_ERR_ARG);
    check_refused(0, MPI_INT, MPI_INT, "external64", MPI_ERR_UNSUPPORTED_DATAREP);
    check_refused(0, MPI_DATATYPE_NULL, MPI_INT, "native", MPI_ERR_TYPE);
    check_refused(0, MPI_INT, MPI_DATATYPE_NULL, "native", MPI_ERR_TYPE);
    check_refused(0, MPI_INT, MPI_SHORT, "native", MPI_ERR_TYPE);
    check_filetype_refused(ints_at(-1, 2));
    check_filetype_refused(ints_at(4, 2));
    // A file that is open for writing may not show a byte twice.
    check_filetype_refused(ints_at(2, 2));

    MPI_Datatype type;
    MPI_Type_create_resized(MPI_INT, 0, -4, &type);
    check_filetype_refused(type);
    MPI_Type_contiguous(0, MPI_INT, &type);
    MPI_Type_commit(&type);
    check_refused(0, type, MPI_INT, "native", MPI_ERR_TYPE);
    MPI_Type_free(&type);
    if (is_on_core()) {
        type = ints_at(0, 2);
        check_refused(0, MPI_INT, type, "native", MPI_ERR_TYPE);
        MPI_Type_free(&type);
    }

    // A view that shows nothing is legal, but has no room for data.
    MPI_Type_contiguous(0, MPI_INT, &type);
    MPI_Type_commit(&type);
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, type, "native", MPI_INFO_NULL));
    CHECK_FAILS(MPI_File_write(fh, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    MPI_Type_free(&type);

    CHECK_EQ(SIZE_OF(fh), 0);
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}

// A value that does not fit its size in external32 gives MPI_ERR_CONVERSION, from
// every write routine. In a collective write all ranks get it, and learn whose it was.
// ranks: 2
#include "routines.h"

#include "files.h"
#include <wchar.h>

enum { N = 3000 };

static long longs[N];

static void check_refused(MPI_File fh, const void *value, MPI_Datatype type)
{
    CHECK_CLASS(MPI_File_write_at(fh, 0, value, 1, type, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);
}

int main(void)
{
    int rank = start_any();
    MPI_File fh = open_file("wide.dat", CREATE_RDWR, "cb_buffer_size=4096");
    byte_view(fh, "external32");
    check_refused(fh, &(long){0x80000000L}, MPI_LONG);
    check_refused(fh, &(long){-0x80000001L}, MPI_LONG);
    check_refused(fh, &(unsigned long){1UL << 32}, MPI_UNSIGNED_LONG);
    check_refused(fh, &(wchar_t){0x1f600}, MPI_WCHAR);

    MPI_Datatype alternate;
    MPI_Type_create_resized(MPI_LONG, 0, 8, &alternate);
    MPI_Type_commit(&alternate);
    EACH_ROUTINE(routine) {
        if (routine->direction == READS)
            continue;
        MPI_Offset disp = routine->positioning == SHARED ? 0 : 4 * rank;
        CHECK_OK(MPI_File_set_view(fh, disp, MPI_LONG, alternate, "external32", MPI_INFO_NULL));
        longs[N - 2] = rank == 1 ? 1L << 40 : 0;
        struct call call = {fh, 0, longs, N, MPI_LONG};
        int code = perform(routine, &call);
        if (rank == 1 || routine->coordination == TOGETHER) {
            CHECK_CLASS(code, MPI_ERR_CONVERSION);
            CHECK_SAYS(code, "wide.dat");
            CHECK_SAYS(code, "rank 1");
        } else {
            CHECK_OK(code);
        }
    }
    CHECK_OK(MPI_File_close(&fh));
    MPI_Type_free(&alternate);
    return finish();
}

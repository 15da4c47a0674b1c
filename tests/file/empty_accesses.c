// An access of no items, or of items of no size, succeeds with any buffer and
// offset. It moves no pointer and does not extend the file.
// ranks: 2
#include "routines.h"

#include "files.h"

int main(void)
{
    start(2);
    MPI_Datatype nothing;
    MPI_Type_contiguous(0, MPI_INT, &nothing);
    MPI_Type_commit(&nothing);
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    strided_view(fh, 100, 2, 5);
    EACH_ROUTINE(routine) {
        struct call calls[] = {{fh, 1 << 20, NULL, 0, MPI_INT}, {fh, 7, NULL, 5, nothing}};
        for (int i = 0; i < COUNT_OF(calls); i++) {
            memset(&calls[i].status, 1, sizeof(MPI_Status));
            CHECK_OK(perform(routine, &calls[i]));
            CHECK_EQ(count_of(&calls[i].status, MPI_INT), 0);
        }
        CHECK_EQ(POSITION_OF(fh), 0);
        CHECK_EQ(SHARED_POSITION_OF(fh), 0);
        CHECK_EQ(SIZE_OF(fh), 0);
    }
    CHECK_OK(MPI_File_close(&fh));
    MPI_Type_free(&nothing);
    return finish();
}

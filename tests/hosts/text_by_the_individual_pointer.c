// The etype is an int, and texts of any length are written one after another. They must follow each
// other with no gap, and a seek goes back to whole etypes.
// ranks: 1
// on: openmpi
#include "files.h"

int main(void)
{
    start(1);
    char all[32] = "";
    MPI_File fh = open_file("out", CREATE_RDWR, "");
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    const char *texts[] = {"one", "four", "eleven"};
    for (int i = 0; i < COUNT_OF(texts); i++)
        CHECK_OK(MPI_File_write(fh, texts[i], strlen(texts[i]), MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_EQ(POSITION_OF(fh), 3);
    CHECK_OK(MPI_File_seek(fh, 3, MPI_SEEK_SET));
    CHECK_OK(MPI_File_write(fh, "N", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    CHECK_EQ(load_file("out", all, sizeof all), 13);
    CHECK_TEXT(all, "onefoureleveN");
    return finish();
}

// Ranks name different data representations, and each one's bytes are in its own.
// ranks: 2
// warns: same data representation
#include "files.h"

int main(void)
{
    int rank = start(2), out = 0x01020304, file[2];
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    byte_view(fh, rank ? "native" : "external32");
    CHECK_OK(MPI_File_write_at_all(fh, 4 * rank, &out, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    CHECK(memcmp(file, "\1\2\3\4", 4) == 0 && file[1] == out);
    return finish();
}

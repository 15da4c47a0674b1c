// MPI_Finalize completes the writes that a file which is still open has pending.
// ranks: 2
// not on: stripe
#include "files.h"
#include <sys/stat.h>

enum { LEN = 1 << 20, N = 16 };

int main(void)
{
    static char bytes[LEN];
    int rank = start(2);
    const char *name = rank ? "one" : "zero";
    MPI_File own, both = open_file("both", CREATE_RDWR, "");
    MPI_Request request;
    CHECK_OK(try_open(MPI_COMM_SELF, name, CREATE_RDWR, "", &own));
    for (long i = 0; i < N; i++) {
        CHECK_OK(MPI_File_iwrite_at(own, i * LEN, bytes, LEN, MPI_BYTE, &request));
        CHECK_OK(MPI_Request_free(&request));
    }
    CHECK_OK(MPI_File_write_at_all_begin(both, rank * LEN, bytes, LEN, MPI_BYTE));

    struct stat mine, shared;
    int code = finish();
    return code || stat(name, &mine) || mine.st_size != N * LEN || stat("both", &shared) ||
           shared.st_size < (rank + 1) * LEN;
}

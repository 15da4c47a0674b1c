// With write-behind, nonblocking writes to more files than there are workers all end, although each
// has to wait for room, and the files do not take a thread each.
// ranks: 1
// on: core nfs
#include "files.h"
#include <dirent.h>

enum { FILES = 200, WRITES = 4, BYTES = 160 << 10 };

int main(void)
{
    static MPI_File files[FILES];
    static MPI_Request requests[WRITES][FILES];
    static char out[BYTES + WRITES], back[BYTES];
    start(1);
    for (int i = 0; i < BYTES + WRITES; i++)
        out[i] = i % 251;
    for (int f = 0; f < FILES; f++) {
        char name[16];
        sprintf(name, "data%d", f);
        files[f] = open_file(name, CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, "mpio_write_behind=256k");
    }
    for (int w = 0; w < WRITES; w++)
        for (int f = 0; f < FILES; f++)
            CHECK_OK(MPI_File_iwrite_at(files[f], w * BYTES, out + w, BYTES, MPI_BYTE, &requests[w][f]));
    for (int i = 0; i < WRITES * FILES; i++)
        CHECK_OK(MPI_Wait(&requests[i / FILES][i % FILES], MPI_STATUS_IGNORE));
    int threads = 0;
    DIR *tasks = opendir("/proc/self/task");
    while (readdir(tasks))
        threads++;
    closedir(tasks);
    CHECK(threads < FILES / 2);
    for (int f = 0; f < FILES; f++) {
        for (int w = 0; w < WRITES; w++) {
            CHECK_OK(MPI_File_read_at(files[f], w * BYTES, back, BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
            CHECK_EQ(memcmp(back, out + w, BYTES), 0);
        }
        CHECK_OK(MPI_File_close(&files[f]));
    }
    return finish();
}

// If the program has closed its standard streams, no data file takes their place. Whatever mpio or
// the program then printed would land in the file.
// ranks: 1
// not on: cliques
#include "files.h"

int main(void)
{
    start(1);
    int saved[3], into_file = 0;
    for (int stream = 0; stream < 3; stream++)
        saved[stream] = dup(stream);
    for (int stream = 0; stream < 3; stream++)
        close(stream);

    MPI_File fh = open_file("data", CREATE_RDWR, "");
    MPI_Info info = info_of("cb_buffer_size=large");
    CHECK_OK(MPI_File_set_info(fh, info));
    MPI_Info_free(&info);
    for (int stream = 0; stream < 3; stream++) {
        char link[32], target[4096] = "";
        snprintf(link, sizeof link, "/proc/self/fd/%d", stream);
        into_file += readlink(link, target, sizeof target - 1) > 0 &&
                     (strstr(target, ".object") || strcmp(basename(target), "data") == 0);
    }
    MPI_Offset size = SIZE_OF(fh);
    CHECK_OK(MPI_File_close(&fh));

    for (int stream = 0; stream < 3; stream++)
        dup2(saved[stream], stream);
    CHECK_EQ(into_file, 0);
    CHECK_EQ(size, 0);
    return finish();
}

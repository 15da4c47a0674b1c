// When the file cannot grow during a collective write of several rounds, every
// rank returns and at least one sees an error or a short count. The standard
// does not promise that a collective call returns after an error elsewhere.
// ranks: 2
#include "check.h"
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { BLOCK = 256, BLOCKS = 64, N = BLOCK * BLOCKS, ROOM = 8192 };

static char out[N];

int main(void)
{
    int rank = start(2);
    MPI_Datatype filetype;
    MPI_Type_vector(BLOCKS, BLOCK, 2 * BLOCK, MPI_BYTE, &filetype);
    MPI_Type_commit(&filetype);
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_buffer_size", "4096");

    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, info, &fh));
    CHECK_OK(MPI_File_set_view(fh, rank * BLOCK, MPI_BYTE, filetype, "native", info));

    struct rlimit usual, tight;
    CHECK_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
    tight = usual;
    tight.rlim_cur = ROOM;
    signal(SIGXFSZ, SIG_IGN);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);

    // The alarm ends a rank that waits for ever.
    alarm(30);
    MPI_Status status;
    int code = MPI_File_write_all(fh, out, N, MPI_BYTE, &status);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
    fprintf(stderr, "rank %d returned %s\n", rank, code == MPI_SUCCESS ? "success" : "an error");
    int noticed = code != MPI_SUCCESS || count_of(&status, MPI_BYTE) < N, anyone_noticed;
    MPI_Allreduce(&noticed, &anyone_noticed, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    alarm(0);
    CHECK(anyone_noticed);

    MPI_File_close(&fh);
    MPI_Info_free(&info);
    MPI_Type_free(&filetype);
    return finish();
}

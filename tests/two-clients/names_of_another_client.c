// Rank 0 opens, creates and deletes names that rank 1 has made or removed since rank 0 last looked.
#include "clients.h"

// Collective. Rank 1 creates or deletes a file that rank 0 has just looked for.
static void change_unseen(int rank, const char *name, int creates)
{
    if (rank == 0)
        CHECK_EQ(access(name, F_OK), creates ? -1 : 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        // NFS version 3 cannot tell two changes of a folder within a tick of the server's clock.
        usleep(20000);
        MPI_File fh;
        if (creates) {
            CHECK_OK(try_open(MPI_COMM_SELF, name, CREATE_RDWR, "", &fh));
            CHECK_OK(MPI_File_close(&fh));
        } else {
            CHECK_OK(MPI_File_delete(name, MPI_INFO_NULL));
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void check_open(const char *name, int amode, int class)
{
    MPI_File fh;
    CHECK_CLASS(try_open(MPI_COMM_WORLD, name, amode, "", &fh), class);
    if (class == MPI_SUCCESS)
        CHECK_OK(MPI_File_close(&fh));
}

int main(void)
{
    int rank = start(2);
    change_unseen(rank, "read", 1);
    check_open("read", MPI_MODE_RDONLY, MPI_SUCCESS);
    change_unseen(rank, "read", 0);
    check_open("read", MPI_MODE_RDONLY, MPI_ERR_NO_SUCH_FILE);

    change_unseen(rank, "only", 1);
    check_open("only", CREATE_RDWR | MPI_MODE_EXCL, MPI_ERR_FILE_EXISTS);
    change_unseen(rank, "only", 0);
    check_open("only", CREATE_RDWR | MPI_MODE_EXCL, MPI_SUCCESS);

    change_unseen(rank, "doomed", 1);
    if (rank == 0) {
        CHECK_OK(MPI_File_delete("doomed", MPI_INFO_NULL));
        CHECK_CLASS(MPI_File_delete("doomed", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
    }
    return finish();
}

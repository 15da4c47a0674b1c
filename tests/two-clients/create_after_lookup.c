// A collective create works after every rank has looked for the file and not found it, after rank 1
// has deleted it, and after rank 1 has looked for its folder before rank 0 made that.
// variants: deleted folder
#include "clients.h"
#include <sys/stat.h>

int main(int argc, char **argv)
{
    int rank = start(2);
    const char *name = is_variant(argv, "folder") ? "out/new" : "new";
    // Several rounds, so that some change falls in the same tick of the server's clock as a look-up.
    for (int round = 0; round < (is_variant(argv, "deleted") ? 20 : 1); round++) {
        if (is_variant(argv, "deleted")) {
            save_together(name, -1);
            if (rank == 1)
                CHECK_OK(MPI_File_delete(name, MPI_INFO_NULL));
        } else {
            CHECK_EQ(access(name, F_OK), -1);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0 && is_variant(argv, "folder"))
            CHECK_EQ(mkdir("out", 0777), 0);
        save_together(name, round);
        check_saved(name, round);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return finish();
}

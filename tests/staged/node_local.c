// One name leads to another file on each node, on a disk of its own that is mounted at the argument.
// Each rank writes, resizes and reads its own. On new disks, the first files have equal inode numbers.
#include "files.h"

int main(int argc, char **argv)
{
    int rank = start(2), value = 100 + rank, back[4];
    for (int turn = 0; turn < 2; turn++) {
        char name[256];
        sprintf(name, "%s/data%d", argv[1], turn);
        MPI_File fh = open_file(name, CREATE_RDWR, "");
        CHECK_OK(MPI_File_write_at_all(fh, rank * sizeof value, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_set_size(fh, 3 * sizeof value));
        CHECK_OK(MPI_File_close(&fh));
        CHECK_EQ(load_file(name, back, sizeof back), 3 * sizeof value);
        CHECK_EQ(back[rank], value);
        CHECK_EQ(back[1 - rank], 0);
        // This makes the next numbers differ.
        sprintf(name, "%s/other", argv[1]);
        CHECK(rank == 0 || fclose(fopen(name, "w")) == 0);
    }
    return finish();
}

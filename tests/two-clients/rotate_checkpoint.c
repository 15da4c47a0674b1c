// One rank renames a closed checkpoint, and all write a new one under the first name. In the
// variants rank 1 renames, or the checkpoint's folder is renamed.
// variants: second folder
#include "clients.h"
#include <sys/stat.h>

int main(int argc, char **argv)
{
    int rank = start(2), has_folder = is_variant(argv, "folder");
    const char *new = has_folder ? "new/data" : "new", *old = has_folder ? "old/data" : "old";
    if (rank == 0 && has_folder)
        CHECK_EQ(mkdir("new", 0777), 0);
    save_together(new, 1);
    if (rank == is_variant(argv, "second")) {
        CHECK_EQ(rename("new", "old"), 0);
        if (has_folder)
            CHECK_EQ(mkdir("new", 0777), 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    save_together(new, 2);
    check_saved(new, 2);
    check_saved(old, 1);
    return finish();
}

// Every rank can write a file that has been write-protected since the open. A rank that puts off its
// open, as romio_no_indep_rw allows, keeps the name's prefix and finds the file after a rename.
// ranks: 2
// on: core
#include "files.h"
#include <dirent.h>
#include <sys/stat.h>

// How many descriptors of this process have the text in their target.
static int descriptors(const char *text)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(folder));) {
        char target[4096] = "";
        count += readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 && strstr(target, text);
    }
    closedir(folder);
    return count;
}

int main(void)
{
    int rank = start(2), rings = descriptors("io_uring"), user = geteuid();
    MPI_File fh = open_file("protected", CREATE_RDWR, "direct_write=true");
    CHECK_EQ(chmod("protected", 0444), 0);
    CHECK(user != 0 || seteuid(65534) == 0);
    CHECK_OK(MPI_File_write_at(fh, rank * sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(seteuid(user), 0);
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("protected", 2);

    fh = open_file("ufs:deferred", CREATE_RDWR, "direct_write=true romio_no_indep_rw=true cb_config_list=*:1");
    CHECK_EQ(descriptors("/deferred") > 0, rank == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(rank > 0 || rename("deferred", "moved") == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_OK(MPI_File_write_at(fh, rank * sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(descriptors("io_uring"), rings);
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("moved", 2);
    return finish();
}

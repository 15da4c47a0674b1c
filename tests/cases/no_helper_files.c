// Using the shared file pointer leaves no helper file beside the data file
// once it is closed. The standard does not speak of helper files.
// ranks: 2
#include "check.h"
#include <dirent.h>

int main(void)
{
    int rank = start(2);
    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_write_shared(fh, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    MPI_Barrier(MPI_COMM_WORLD);

    DIR *directory = opendir(".");
    CHECK(directory != NULL);
    int files = 0;
    for (struct dirent *entry; (entry = readdir(directory)) != NULL;)
        files += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(directory);
    CHECK_EQ(files, 1);
    return finish();
}

// MPI_Init gives the level that the host's own variable asks for, which is MPI_THREAD_FUNNELED.
#include "files.h"

int main(void)
{
    int level;
    start(1);
    CHECK_OK(MPI_Query_thread(&level));
    CHECK_EQ(level, MPI_THREAD_FUNNELED);
    return finish();
}

// Expects each function named on the command line to refuse, and to say what to do instead.
#include "check.h"
#include <dlfcn.h>

int main(int argc, char **argv)
{
    start(1);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int i = 1; i < argc; i++) {
        char text[MPI_MAX_ERROR_STRING];
        long w = MPI_COMM_WORLD;
        int (*call)(long, long, long, long, long, long, long, long, long) = dlsym(RTLD_DEFAULT, argv[i]);
        int length, code = call(w, w, w, w, w, w, w, w, w);
        CHECK_CLASS(code, MPI_ERR_UNSUPPORTED_OPERATION);
        MPI_Error_string(code, text, &length);
        CHECK(strstr(text, argv[i]) && strstr(text, "mpio over"));
    }
    return MPI_Finalize();
}

// A program that starts MPI through a session, with no MPI_Init, has files too. With the argument
// "after-the-world" it does call MPI_Init, and the session and an open file outlive MPI_Finalize.
// With "twice", a second session follows the first.
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static int calls;

static void count_call(MPI_File *fh, int *code, ...) { calls++; }

static void in_session(int has_world)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_File fh, absent;
    MPI_Info info;
    MPI_Request request;
    MPI_Datatype one;
    char driver[64];
    int rank, class, found, both[2] = {-1, -1};
    if (has_world)
        MPI_Init(NULL, NULL);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "files", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Comm_rank(comm, &rank);

    assert(!MPI_File_open(comm, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &fh));
    if (has_world)
        MPI_Finalize();
    MPI_Error_class(MPI_File_open(comm, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &absent), &class);
    assert(class == MPI_ERR_NO_SUCH_FILE);
    MPI_Type_contiguous(1, MPI_INT, &one);
    MPI_Type_commit(&one);
    assert(!MPI_File_iwrite_at_all(fh, rank * sizeof rank, &rank, 1, one, &request));
    MPI_Type_free(&one);
    assert(!MPI_Wait(&request, MPI_STATUS_IGNORE));
    assert(!MPI_File_sync(fh));
    MPI_Errhandler handler;
    calls = 0;
    assert(!MPI_File_get_errhandler(fh, &handler) && handler == MPI_ERRORS_RETURN);
    assert(!MPI_File_create_errhandler(count_call, &handler));
    assert(!MPI_File_set_errhandler(fh, handler) && !MPI_Errhandler_free(&handler));
    assert(MPI_File_seek(fh, -1, MPI_SEEK_SET) && calls == 1);
    assert(!MPI_File_read_at_all(fh, 0, both, 2, MPI_INT, MPI_STATUS_IGNORE));
    assert(both[0] == 0 && both[1] == 1);
    assert(!MPI_File_read_shared(fh, both, 1, MPI_INT, MPI_STATUS_IGNORE));
    MPI_Allreduce(&both[0], &both[1], 1, MPI_INT, MPI_SUM, comm);
    assert(both[1] == 1);
    MPI_File_get_info(fh, &info);
    MPI_Info_get(info, "mpio_driver", sizeof driver - 1, driver, &found);
    if (found && rank == 0)
        printf("driver: %s\n", driver);
    MPI_Info_free(&info);
    assert(!MPI_File_close(&fh));

    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    assert(!MPI_Session_finalize(&session));
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    in_session(strcmp(way, "after-the-world") == 0);
    if (strcmp(way, "twice") == 0)
        in_session(0);
    return 0;
}

// A nonblocking access that fails tells its file's handler in the call that completes it, whichever
// that is, and leaves the other requests of that call alone.
// ranks: 1
#include "files.h"

static int calls;
static MPI_File fh;

static void count_call(MPI_File *file, int *code, ...)
{
    CHECK(*file == fh);
    calls++;
}

static MPI_Request start_write(int fails)
{
    static const long values[] = {1, 1L << 40};
    MPI_Request request;
    CHECK_OK(MPI_File_iwrite_at(fh, fails, &values[fails], 1, MPI_LONG, &request));
    return request;
}

static void check_one(int way)
{
    MPI_Request request = start_write(1);
    MPI_Status *none = MPI_STATUS_IGNORE;
    int code = MPI_SUCCESS, done, index;
    while (request != MPI_REQUEST_NULL)
        code = way == 0   ? MPI_Wait(&request, none)
               : way == 1 ? MPI_Test(&request, &done, none)
               : way == 2 ? MPI_Waitany(1, &request, &index, none)
                          : MPI_Testany(1, &request, &index, &done, none);
    CHECK_CLASS(code, MPI_ERR_CONVERSION);
}

static void check_many(int way)
{
    MPI_Request requests[] = {start_write(0), start_write(1)};
    while (requests[0] != MPI_REQUEST_NULL || requests[1] != MPI_REQUEST_NULL) {
        MPI_Status statuses[2] = {{.MPI_ERROR = -1}, {.MPI_ERROR = -1}};
        int count = 2, done, indices[] = {0, 1};
        int code = way == 0   ? MPI_Waitall(2, requests, statuses)
                   : way == 1 ? MPI_Testall(2, requests, &done, statuses)
                   : way == 2 ? MPI_Waitsome(2, requests, &count, indices, statuses)
                              : MPI_Testsome(2, requests, &count, indices, statuses);
        if (code == MPI_SUCCESS)
            continue;
        CHECK_CLASS(code, MPI_ERR_IN_STATUS);
        for (int i = 0; i < count; i++)
            CHECK_CLASS(statuses[i].MPI_ERROR, indices[i] ? MPI_ERR_CONVERSION : MPI_SUCCESS);
    }
}

// Some MPIs set no source in the status of a send, so it keeps what an earlier call left there.
static void a_reused_status_forgets_its_failure(void)
{
    MPI_Status statuses[2];
    MPI_Request requests[] = {start_write(1), start_write(1)}, receive;
    int sent = 1, got;
    CHECK_CLASS(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    MPI_Irecv(&got, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &receive);
    MPI_Isend(&sent, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    requests[1] = start_write(1);
    CHECK_CLASS(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_CLASS(statuses[0].MPI_ERROR, MPI_SUCCESS);
}

static void looking_at_a_failure_is_not_fatal(void)
{
    MPI_Request request = start_write(1);
    int code = MPI_SUCCESS;
    for (int done = 0; !done;)
        code = MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    CHECK_CLASS(code, MPI_ERR_CONVERSION);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);
}

int main(void)
{
    start(1);
    MPI_Errhandler handler;
    fh = open_file("data", CREATE_RDWR, "");
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL));
    CHECK_OK(MPI_File_create_errhandler(count_call, &handler));
    CHECK_OK(MPI_File_set_errhandler(fh, handler));
    CHECK_OK(MPI_Errhandler_free(&handler));
    for (int way = 0; way < 4; way++) {
        check_one(way);
        check_many(way);
        CHECK_EQ(calls, 2 * way + 2);
    }
    a_reused_status_forgets_its_failure();
    looking_at_a_failure_is_not_fatal();
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}

// Thousands of requests on several files, independent and collective, mixed with
// messages and blocking calls, complete through every form of Wait and Test.
// ranks: 2
#include "files.h"
#include <sched.h>

enum { FILES = 3, ROUNDS = 300, WIDTH = 4, KINDS = FILES + 2, REQUESTS = ROUNDS * KINDS };
enum form { WAIT, WAITANY, WAITSOME, WAITALL, TEST, TESTANY, TESTSOME, TESTALL, PEEK, FORMS };

static MPI_Request requests[REQUESTS];
static MPI_Status statuses[REQUESTS];
static int places[REQUESTS], buffers[ROUNDS][KINDS][WIDTH];

// Completes some requests, given that so many are done. Returns how many, with their places.
static int complete_some(enum form form, int done)
{
    int n = 1, last = REQUESTS - 1 - done;
    for (int i = 0; i < (form == WAITALL || form == TESTALL ? REQUESTS : 1); i++)
        places[i] = form == WAITALL || form == TESTALL ? i : last;
    switch (form) {
    case WAIT:
        CHECK_OK(MPI_Wait(&requests[last], statuses));
        return 1;
    case WAITANY:
        CHECK_OK(MPI_Waitany(REQUESTS, requests, places, statuses));
        return 1;
    case WAITSOME:
        CHECK_OK(MPI_Waitsome(REQUESTS, requests, &n, places, statuses));
        return n;
    case WAITALL:
        CHECK_OK(MPI_Waitall(REQUESTS, requests, statuses));
        return REQUESTS;
    case TEST:
        CHECK_OK(MPI_Test(&requests[last], &n, statuses));
        return n;
    case TESTANY:
        CHECK_OK(MPI_Testany(REQUESTS, requests, places, &n, statuses));
        return n;
    case TESTSOME:
        CHECK_OK(MPI_Testsome(REQUESTS, requests, &n, places, statuses));
        return n;
    case TESTALL:
        CHECK_OK(MPI_Testall(REQUESTS, requests, &n, statuses));
        return n ? REQUESTS : 0;
    default:
        CHECK_OK(MPI_Request_get_status(requests[last], &n, statuses));
        if (n)
            CHECK_OK(MPI_Request_free(&requests[last]));
        return n;
    }
}

static void complete_all(enum form form)
{
    for (int done = 0, n; done < REQUESTS; done += n) {
        n = complete_some(form, done);
        if (n == 0)
            sched_yield();
        for (int i = 0; i < n; i++) {
            CHECK(requests[places[i]] == MPI_REQUEST_NULL);
            // A send's status has no count.
            if (places[i] % KINDS != KINDS - 1)
                CHECK_EQ(count_of(&statuses[i], MPI_INT), WIDTH);
        }
    }
}

// The ranks' ints alternate in every file.
static int value_of(int round, int i, int rank)
{
    return 2 * (round * WIDTH + i) + rank;
}

static void start_all(MPI_File *files, int rank)
{
    MPI_Request *request = requests;
    for (int round = 0; round < ROUNDS; round++) {
        int(*buffer)[WIDTH] = buffers[round], in[WIDTH];
        for (int i = 0; i < WIDTH; i++) {
            buffer[0][i] = buffer[1][i] = buffer[4][i] = value_of(round, i, rank);
            buffer[2][i] = buffer[3][i] = -1;
        }
        CHECK_OK(MPI_File_iwrite(files[0], buffer[0], WIDTH, MPI_INT, request++));
        CHECK_OK(MPI_File_iwrite_all(files[1], buffer[1], WIDTH, MPI_INT, request++));
        CHECK_OK(MPI_File_iread_all(files[2], buffer[2], WIDTH, MPI_INT, request++));
        // MPICH 5.0 on UCX never completes an MPI_ANY_SOURCE receive that another node was ahead of.
        MPI_Irecv(buffer[3], WIDTH, MPI_INT, 1 - rank, MPI_ANY_TAG, MPI_COMM_WORLD, request++);
        MPI_Isend(buffer[4], WIDTH, MPI_INT, 1 - rank, round, MPI_COMM_WORLD, request++);
        if (round % 100 == 50) {
            CHECK_OK(MPI_File_read_at_all(files[2], 0, in, WIDTH, MPI_INT, MPI_STATUS_IGNORE));
            CHECK_EQ(in[1], value_of(0, 1, rank));
        }
    }
}

int main(void)
{
    int rank = start(2), total = 2 * ROUNDS * WIDTH;
    const char *names[FILES] = {"alone", "together", "input"};
    make_int_file("input", total, 0, 1);
    for (enum form form = 0; form < FORMS; form++) {
        MPI_File files[FILES];
        for (int f = 0; f < FILES; f++) {
            files[f] = open_file(names[f], CREATE_RDWR, form % 2 ? "romio_cb_write=enable" : "");
            strided_view(files[f], rank, 1, 2);
            if (f < 2)
                CHECK_OK(MPI_File_set_size(files[f], 0));
        }
        start_all(files, rank);
        complete_all(form);
        for (int round = 0; round < ROUNDS; round++)
            for (int i = 0; i < WIDTH; i++) {
                CHECK_EQ(buffers[round][2][i], value_of(round, i, rank));
                CHECK_EQ(buffers[round][3][i], value_of(round, i, 1 - rank));
            }
        for (int f = 0; f < FILES; f++) {
            CHECK_OK(MPI_File_close(&files[f]));
            check_counting_file(names[f], total);
        }
    }
    return finish();
}

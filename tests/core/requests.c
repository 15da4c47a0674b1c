// Completing requests in every way; persistent, cancelled and generalized requests.
// ranks: 1 3
#include "world.h"

enum { N = 4 };
static MPI_Request requests[N];
static MPI_Status statuses[N];
static int got[N], flag, count, indices[N];

// Request 0 stays null.
static void post_receives(void)
{
    requests[0] = MPI_REQUEST_NULL;
    for (int i = 1; i < N; i++)
        MPI_Irecv(&got[i], 1, MPI_INT, rank, i, WORLD, &requests[i]);
}

static void send_tag(int tag) { MPI_Send(&tag, 1, MPI_INT, rank, tag, WORLD); }

static void any_some_and_all_find_what_is_done(void)
{
    post_receives();
    CHECK_OK(MPI_Testany(N, requests, &count, &flag, statuses));
    CHECK(!flag && count == MPI_UNDEFINED);
    CHECK_OK(MPI_Testsome(N, requests, &count, indices, statuses));
    CHECK_EQ(count, 0);
    send_tag(2);
    CHECK_OK(MPI_Waitany(N, requests, &count, statuses));
    CHECK(count == 2 && got[2] == 2 && statuses[0].MPI_TAG == 2 && requests[2] == MPI_REQUEST_NULL);
    send_tag(3);
    do
        CHECK_OK(MPI_Request_get_status(requests[3], &flag, statuses));
    while (!flag);
    CHECK_OK(MPI_Testall(N, requests, &flag, statuses));
    CHECK(!flag && requests[3] != MPI_REQUEST_NULL);
    CHECK_OK(MPI_Request_get_status_some(N, requests, &count, indices, statuses));
    CHECK(count == 1 && requests[3] != MPI_REQUEST_NULL);
    CHECK_OK(MPI_Waitsome(N, requests, &count, indices, statuses));
    CHECK(count == 1 && indices[0] == 3 && statuses[0].MPI_TAG == 3);
    send_tag(1);
    CHECK_OK(MPI_Waitall(N, requests, statuses));
    CHECK(statuses[1].MPI_TAG == 1 && statuses[0].MPI_SOURCE == MPI_ANY_SOURCE);

    CHECK_OK(MPI_Waitany(N, requests, &count, statuses));
    CHECK_EQ(count, MPI_UNDEFINED);
    CHECK_OK(MPI_Waitsome(N, requests, &count, indices, statuses));
    CHECK_EQ(count, MPI_UNDEFINED);
    CHECK_OK(MPI_Testany(N, requests, &count, &flag, statuses));
    CHECK(flag);
}

static void one_failure_among_many_is_in_its_status(void)
{
    int two[2] = {0};
    post_receives();
    send_tag(1), send_tag(3);
    MPI_Send(two, 2, MPI_INT, rank, 2, WORLD);
    CHECK_EQ(MPI_Waitall(N, requests, statuses), MPI_ERR_IN_STATUS);
    for (int i = 0; i < N; i++)
        CHECK_CLASS(statuses[i].MPI_ERROR, i == 2 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
}

static void a_cancelled_receive_takes_nothing(void)
{
    post_receives();
    CHECK_OK(MPI_Cancel(&requests[1]));
    send_tag(1), send_tag(2), send_tag(3);
    CHECK_OK(MPI_Waitall(N, requests, statuses));
    for (int i = 1; i < N; i++)
        CHECK(MPI_Test_cancelled(&statuses[i], &flag) == MPI_SUCCESS && flag == (i == 1));
    CHECK_OK(MPI_Recv(got, 1, MPI_INT, rank, 1, WORLD, MPI_STATUS_IGNORE));
}

static void persistent_requests_outlive_their_datatype(void)
{
    int out[4], in[2];
    MPI_Datatype type = alternate_ints(2);
    CHECK_OK(MPI_Recv_init(in, 2, MPI_INT, left, 0, WORLD, &requests[0]));
    CHECK_OK(MPI_Ssend_init(out, 1, type, right, 0, WORLD, &requests[1]));
    MPI_Type_free(&type);
    for (int round = 0; round < 3; round++) {
        CHECK_OK(MPI_Waitall(2, requests, statuses));
        out[0] = out[2] = rank + round;
        CHECK_OK(MPI_Startall(2, requests));
        CHECK_CLASS(MPI_Start(&requests[0]), MPI_ERR_REQUEST);
        CHECK_OK(MPI_Waitall(2, requests, statuses));
        CHECK(in[1] == left + round && statuses[0].MPI_SOURCE == left);
    }
    for (int i = 0; i < 2; i++)
        CHECK(MPI_Request_free(&requests[i]) == MPI_SUCCESS && requests[i] == MPI_REQUEST_NULL);
}

static void a_freed_send_still_arrives(void)
{
    int *out = ramp(100000, rank), *in = ramp(100000, 0);
    MPI_Isend(out, 100000, MPI_INT, right, 0, WORLD, requests);
    CHECK_OK(MPI_Request_free(requests));
    MPI_Recv(in, 100000, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(in[99999], left + 99999);
    MPI_Barrier(WORLD);
    free(in), free(out);
}

static int frees, cancels;

static int query(void *code, MPI_Status *status)
{
    MPI_Status_set_elements_c(status, MPI_INT, 3LL << 31);
    MPI_Status_set_cancelled(status, cancels);
    return *(int *) code;
}

static int on_free(void *state) { return frees++, MPI_SUCCESS; }
static int on_cancel(void *state, int is_complete) { return cancels += !is_complete, MPI_SUCCESS; }

static void generalized_requests_call_back(void)
{
    int code = MPI_ERR_IO;
    MPI_Count elements;
    MPI_Request request, copy;
    CHECK_OK(MPI_Grequest_start(query, on_free, on_cancel, &code, &request));
    CHECK(MPI_Test(&request, &flag, statuses) == MPI_SUCCESS && !flag);
    CHECK_OK(MPI_Cancel(&request));
    CHECK_OK(MPI_Grequest_complete(request));
    CHECK_EQ(MPI_Wait(&request, statuses), MPI_ERR_IO);
    MPI_Get_count_c(statuses, MPI_INT, &elements);
    MPI_Test_cancelled(statuses, &flag);
    CHECK(elements == 3LL << 31 && count_of(statuses, MPI_INT) == MPI_UNDEFINED && flag &&
          frees == 1);

    MPI_Grequest_start(query, on_free, on_cancel, &code, &request);
    copy = request;
    CHECK(MPI_Request_free(&request) == MPI_SUCCESS && frees == 1);
    CHECK(MPI_Grequest_complete(copy) == MPI_SUCCESS && frees == 2);
}

int main(void)
{
    join(MPI_THREAD_SINGLE);
    RUN(any_some_and_all_find_what_is_done);
    RUN(one_failure_among_many_is_in_its_status);
    RUN(a_cancelled_receive_takes_nothing);
    RUN(persistent_requests_outlive_their_datatype);
    RUN(a_freed_send_still_arrives);
    RUN(generalized_requests_call_back);
    return MPI_Finalize();
}

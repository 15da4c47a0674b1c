// Point-to-point messages: sizes, order, wildcards, send modes and probes.
// ranks: 1 2 5
#include "world.h"

static void every_size_arrives_whole(void)
{
    int lengths[] = {0, 1, 22, 23, 1000, 8192, 8193, 16384, 16385, 70000, 1500000};
    for (int k = 0; k < 4 * LENGTH(lengths); k++) {
        int n = lengths[k / 4], is_late = k & 1, is_strided = k & 2;
        int *out = ramp(2 * n, rank), *in = ramp(2 * n + 1, -9000000);
        MPI_Datatype type = alternate_ints(n);
        MPI_Request request;
        MPI_Status status;
        if (is_late) {
            CHECK_OK(MPI_Isend(out, 1, type, right, k, WORLD, &request));
            MPI_Barrier(WORLD);
            CHECK_OK(MPI_Recv(in, is_strided ? 1 : n + 1, is_strided ? type : MPI_INT, left, k,
                     WORLD, &status));
            CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        } else {
            CHECK_OK(MPI_Irecv(in, is_strided ? 1 : n + 1, is_strided ? type : MPI_INT, left, k,
                     WORLD, &request));
            MPI_Barrier(WORLD);
            for (int i = 0; i < n; i++)
                out[i] = rank + 2 * i;
            CHECK_OK(MPI_Send(out, n, MPI_INT, right, k, WORLD));
            CHECK_OK(MPI_Wait(&request, &status));
        }
        CHECK_EQ(count_of(&status, MPI_INT), n);
        CHECK_EQ(status.MPI_SOURCE, left);
        CHECK_EQ(status.MPI_TAG, k);
        for (int i = 0; i < n; i++) {
            CHECK_EQ(in[is_strided ? 2 * i : i], left + 2 * i);
            CHECK_EQ(in[is_strided ? 2 * i + 1 : n], -9000000 + (is_strided ? 2 * i + 1 : n));
        }
        MPI_Type_free(&type);
        free(in), free(out);
    }
}

// More than an inbox holds, with short messages behind long ones.
static void a_flood_keeps_its_order(void)
{
    enum { COUNT = 3000, LONG = 20000 };
    static MPI_Request requests[COUNT];
    int *out = ramp(COUNT + LONG, 0), *in = ramp(LONG, 0), *next = calloc(size, sizeof(int));
    for (int i = 0; i < COUNT; i++)
        CHECK_OK(MPI_Isend(out + i, i % 97 ? 1 + i % 300 : LONG, MPI_INT, 0, i, WORLD,
                 &requests[i]));
    for (int i = 0; rank == 0 && i < COUNT * size; i++) {
        MPI_Status status;
        CHECK_OK(MPI_Recv(in, LONG, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status));
        CHECK_EQ(status.MPI_TAG, next[status.MPI_SOURCE]++);
        int last = count_of(&status, MPI_INT) - 1;
        CHECK_EQ(in[last], status.MPI_TAG + last);
    }
    CHECK_OK(MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE));
    free(in), free(out), free(next);
}

static void tags_and_communicators_select(void)
{
    int values[] = {10, 11, 12}, got;
    MPI_Comm other;
    MPI_Comm_dup(WORLD, &other);
    MPI_Send(&values[0], 1, MPI_INT, right, 1, other);
    MPI_Send(&values[1], 1, MPI_INT, right, 2, WORLD);
    MPI_Send(&values[2], 1, MPI_INT, right, 1, WORLD);
    for (int i = 2; i >= 0; i--) {
        MPI_Recv(&got, 1, MPI_INT, left, i == 2 ? 1 : MPI_ANY_TAG, i ? WORLD : other,
                 MPI_STATUS_IGNORE);
        CHECK_EQ(got, values[i]);
    }
    MPI_Comm_free(&other);
}

static void a_long_message_is_cut_and_reported(void)
{
    int lengths[] = {4, 12000, 100000};
    for (int k = 0; k < 2 * LENGTH(lengths); k++) {
        int *out = ramp(lengths[k / 2], 5), in[4] = {0}, room = k % 2 * 3;
        CHECK_CLASS(MPI_Sendrecv(out, lengths[k / 2], MPI_INT, right, 0, in, room, MPI_INT, left,
                    0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
        CHECK_EQ(in[2], room ? 7 : 0);
        CHECK_EQ(in[3], 0);
        free(out);
    }
}

static void a_synchronous_send_waits_for_its_receive(void)
{
    int done, got;
    MPI_Request request;
    MPI_Issend(&rank, 1, MPI_INT, right, 0, WORLD, &request);
    MPI_Probe(left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(WORLD);
    MPI_Recv(&got, 1, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_EQ(got, left);
}

static void a_buffered_send_returns_at_once(void)
{
    enum { N = 50000 };
    static char room[N * sizeof(int) + MPI_BSEND_OVERHEAD];
    int *values = ramp(N, rank), length;
    void *address;
    CHECK_CLASS(MPI_Bsend(values, N, MPI_INT, right, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_OK(MPI_Buffer_attach(room, sizeof room));
    CHECK_OK(MPI_Bsend(values, N, MPI_INT, right, 0, WORLD));
    CHECK_CLASS(MPI_Bsend(values, N, MPI_INT, right, 0, WORLD), MPI_ERR_BUFFER);
    memset(values, 0, N * sizeof(int));
    MPI_Barrier(WORLD);
    MPI_Recv(values, N, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(values[N - 1], left + N - 1);
    CHECK_OK(MPI_Buffer_detach(&address, &length));
    CHECK(address == room && length == sizeof room);
    free(values);
}

static void a_matched_probe_reserves_its_message(void)
{
    int *out = ramp(40000, rank), *in = ramp(40000, 0), found;
    MPI_Request requests[3];
    MPI_Message first, second;
    MPI_Status status;
    MPI_Isend(out, 40000, MPI_INT, right, 7, WORLD, &requests[0]);
    MPI_Isend(out + 1, 1, MPI_INT, right, 7, WORLD, &requests[1]);
    CHECK_OK(MPI_Mprobe(MPI_ANY_SOURCE, 7, WORLD, &first, &status));
    CHECK_EQ(count_of(&status, MPI_INT), 40000);
    do
        CHECK_OK(MPI_Improbe(left, MPI_ANY_TAG, WORLD, &found, &second, &status));
    while (!found);
    CHECK_OK(MPI_Iprobe(left, 7, WORLD, &found, &status));
    CHECK(!found);
    CHECK_OK(MPI_Mrecv(in, 1, MPI_INT, &second, &status));
    CHECK(in[0] == left + 1 && second == MPI_MESSAGE_NULL);
    CHECK_OK(MPI_Imrecv(in, 40000, MPI_INT, &first, &requests[2]));
    CHECK_OK(MPI_Waitall(3, requests, MPI_STATUSES_IGNORE));
    CHECK_EQ(in[39999], left + 39999);
    free(in), free(out);
}

static void buffers_can_be_replaced(void)
{
    int *values = ramp(50000, rank);
    MPI_Request request;
    CHECK_OK(MPI_Sendrecv_replace(values, 50000, MPI_INT, right, 0, left, 0, WORLD,
             MPI_STATUS_IGNORE));
    CHECK_EQ(values[49999], left + 49999);
    CHECK_OK(MPI_Isendrecv_replace_c(values, 50000, MPI_INT, left, 1, right, 1, WORLD, &request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_EQ(values[49999], rank + 49999);
    free(values);
}

static void the_null_process_sends_nothing(void)
{
    int value = 3;
    MPI_Status status;
    MPI_Request request;
    MPI_Message message;
    CHECK_OK(MPI_Recv(NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, WORLD, &status));
    CHECK_OK(MPI_Ssend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD));
    CHECK_OK(MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request));
    CHECK_OK(MPI_Wait(&request, &status));
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
    CHECK(value == 3 && count_of(&status, MPI_INT) == 0);
    CHECK_OK(MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status));
    CHECK_EQ(message, MPI_MESSAGE_NO_PROC);
    CHECK_OK(MPI_Mrecv(&value, 1, MPI_INT, &message, &status));
    CHECK_EQ(status.MPI_SOURCE, MPI_PROC_NULL);
}

int main(void)
{
    join(MPI_THREAD_SINGLE);
    RUN(every_size_arrives_whole);
    RUN(a_flood_keeps_its_order);
    RUN(tags_and_communicators_select);
    RUN(a_long_message_is_cut_and_reported);
    RUN(a_synchronous_send_waits_for_its_receive);
    RUN(a_buffered_send_returns_at_once);
    RUN(a_matched_probe_reserves_its_message);
    RUN(buffers_can_be_replaced);
    RUN(the_null_process_sends_nothing);
    return MPI_Finalize();
}

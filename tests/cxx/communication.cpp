// Groups, messages, requests and collectives through the C++ binding.
// ranks: 2
#include "check.h"

#include <string>

using namespace MPI;

static int rank, other;

static void check_group(Group group, int size, bool has_me)
{
    CHECK_EQ(group.Get_size(), size);
    CHECK_EQ(group.Get_rank() != UNDEFINED, has_me);
    group.Free();
}

static void groups_and_communicators()
{
    const int range[1][3] = {{other, other, 1}}, zero = 0;
    Group world = COMM_WORLD.Get_group(), me = world.Incl(1, &rank), rest = world.Excl(1, &rank);
    check_group(Group::Union(me, rest), 2, true);
    check_group(Group::Intersect(world, me), 1, true);
    check_group(Group::Difference(world, me), 1, false);
    check_group(world.Range_incl(1, range), 1, false);
    check_group(world.Range_excl(1, range), 1, true);
    int translated;
    Group::Translate_ranks(rest, 1, &zero, world, &translated);
    CHECK_EQ(translated, other);

    Intracomm reversed = COMM_WORLD.Split(0, other), same = COMM_WORLD.Create(world), &clone = reversed.Clone();
    CHECK_EQ(Comm::Compare(same, COMM_WORLD), CONGRUENT);
    CHECK_EQ(clone.Get_rank(), other);
    char name[MAX_OBJECT_NAME];
    int length;
    clone.Set_name("clone");
    clone.Get_name(name, length);
    CHECK(name == std::string("clone"));
    clone.Free();
    CHECK(clone == COMM_NULL);
    delete &clone;
}

static void messages(Comm &comm)
{
    int in = -1;
    Status status;
    comm.Sendrecv(&rank, 1, INT, other, 1, &in, 1, INT, ANY_SOURCE, ANY_TAG, status);
    CHECK(in == other && status.Get_source() == other && status.Get_tag() == 1);
    if (rank == 0) {
        comm.Send(&rank, 1, INT, 1, 2);
        comm.Ssend(&other, 1, INT, 1, 3);
    } else {
        comm.Probe(0, ANY_TAG, status);
        CHECK(status.Get_tag() == 2 && comm.Iprobe(0, 2) && !comm.Iprobe(0, 9));
        comm.Recv(&in, 1, INT, 0, 2);
        comm.Recv(&in, 1, INT, 0, 3, status);
        CHECK(in == 1 && status.Get_count(INT) == 1);
    }
}

// Exchanges ranks, and leaves it to `complete` to end the receive and the send.
template <class Complete> static void exchange(Complete complete)
{
    int in = -1;
    Request both[] = {COMM_WORLD.Irecv(&in, 1, INT, other, 5), COMM_WORLD.Issend(&rank, 1, INT, other, 5)};
    while (both[0] != REQUEST_NULL || both[1] != REQUEST_NULL)
        complete(both);
    CHECK_EQ(in, other);
}

static void requests()
{
    Status statuses[2];
    int indices[2];
    exchange([&](Request *both) { Request::Waitall(2, both, statuses); });
    CHECK_EQ(statuses[0].Get_tag(), 5);
    exchange([](Request *both) { Request::Testall(2, both); });
    exchange([](Request *both) { CHECK(both[Request::Waitany(2, both)] == REQUEST_NULL); });
    exchange([&](Request *both) { Request::Testany(2, both, indices[0], statuses[0]); });
    exchange([&](Request *both) { CHECK(Request::Waitsome(2, both, indices) > 0); });
    exchange([&](Request *both) { Request::Testsome(2, both, indices, statuses); });
    exchange([](Request *both) { both[0].Get_status() && both[0].Test() && both[1].Test(); });

    Request never = COMM_WORLD.Irecv(indices, 1, INT, other, 6);
    never.Cancel();
    never.Wait(statuses[0]);
    CHECK(statuses[0].Is_cancelled());
    Request loose = COMM_WORLD.Isend(&rank, 1, INT, other, 7);
    loose.Free();
    COMM_WORLD.Recv(indices, 1, INT, other, 7);
    CHECK(loose == REQUEST_NULL && indices[0] == other);
}

static void append_digit(const void *in, void *inout, int count, const Datatype &type)
{
    CHECK(count == 1 && type == INT);
    *static_cast<int *>(inout) += 10 * *static_cast<const int *>(in);
}

static void collectives(const Intracomm &comm)
{
    const int mine = rank + 1, pair[] = {10 * mine, 10 * mine + 1}, ones[] = {1, 1}, swapped[] = {1, 0};
    int in[2];
#define EXPECT(call, condition) (in[0] = in[1] = -mine, comm.call, CHECK(condition))
    EXPECT(Bcast(in, 1, INT, 1), in[0] == -2);
    EXPECT(Gather(&mine, 1, INT, in, 1, INT, 1), rank == 0 || (in[0] == 1 && in[1] == 2));
    EXPECT(Gatherv(&mine, 1, INT, in, ones, swapped, INT, 1), rank == 0 || (in[0] == 2 && in[1] == 1));
    EXPECT(Scatter(pair, 1, INT, in, 1, INT, 1), in[0] == 20 + rank);
    EXPECT(Scatterv(pair, ones, swapped, INT, in, 1, INT, 1), in[0] == 20 + other);
    EXPECT(Allgather(&mine, 1, INT, in, 1, INT), in[0] == 1 && in[1] == 2);
    EXPECT(Allgatherv(&mine, 1, INT, in, ones, swapped, INT), in[0] == 2 && in[1] == 1);
    EXPECT(Alltoall(pair, 1, INT, in, 1, INT), in[0] == 10 + rank && in[1] == 20 + rank);
    EXPECT(Alltoallv(pair, ones, swapped, INT, in, ones, swapped, INT), in[0] == 20 + other && in[1] == 10 + other);
    EXPECT(Reduce(&mine, in, 1, INT, SUM, 1), rank == 0 || in[0] == 3);
    EXPECT(Allreduce(IN_PLACE, in, 1, INT, MIN), in[0] == -2);
    EXPECT(Scan(&mine, in, 1, INT, SUM), in[0] == 1 + 2 * rank);
    EXPECT(Exscan(&mine, in, 1, INT, SUM), rank == 0 || in[0] == 1);
    Op digits;
    digits.Init(append_digit, false);
    EXPECT(Allreduce(&mine, in, 1, INT, digits), in[0] == 12);
    digits.Free();
}

int main()
{
    Init_thread(THREAD_SINGLE);
    rank = COMM_WORLD.Get_rank();
    other = 1 - rank;
    groups_and_communicators();
    messages(COMM_WORLD);
    requests();
    collectives(COMM_WORLD);
    Finalize();
}

// Every read and write method of MPI::File moves the right data, with and without a Status.
// ranks: 1 3
#include "check.h"

using MPI::File;
using MPI::INT;
using MPI::Offset;
using MPI::Request;
using MPI::Status;

enum { N = 4 };
static int rank, size, round_number;
static int out[N], in[N];
static File file;

// Where this rank's ints are, and a status that says nothing yet.
static Offset at;
static Status status;

enum Pointer { EXPLICIT, INDIVIDUAL, SHARED, ORDERED };

// Performs an access at this rank's place. Through the shared pointer, ranks take turns.
template <class Access> static void in_place(Pointer pointer, bool has_status, Access access)
{
    // An access that used the wrong pointer would land beyond everyone's data.
    file.Seek(pointer == INDIVIDUAL ? at : 1000, MPI::SEEK_SET);
    file.Seek_shared(pointer >= SHARED ? 0 : 2000, MPI::SEEK_SET);
    status = Status();
    for (int turn = 0; turn < size; turn++) {
        if (turn == (pointer == SHARED ? rank : 0))
            access();
        MPI::COMM_WORLD.Barrier();
    }
    CHECK_EQ(status.Get_count(INT), has_status ? N : 0);
    CHECK_EQ(file.Get_position(), pointer == INDIVIDUAL ? at + N : 1000);
    CHECK_EQ(file.Get_position_shared(), pointer >= SHARED ? size * N : 2000);
    MPI::COMM_WORLD.Barrier();
}

template <class Write, class Read> static void round_trip(Pointer pointer, bool has_status, Write write, Read read)
{
    round_number++;
    for (int i = 0; i < N; i++)
        out[i] = 1000 * round_number + at + i;
    in_place(pointer, has_status, write);
    CHECK_OK(MPI_File_read_at(file, at, in, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(memcmp(in, out, sizeof in) == 0);
    memset(in, 0, sizeof in);
    in_place(pointer, has_status, read);
    CHECK(memcmp(in, out, sizeof in) == 0);
    CHECK_EQ(file.Get_size(), size * sizeof out);
}

#define TRIP(pointer, has_status, write, read) round_trip(pointer, has_status, [] { write; }, [] { read; })
// `place` is empty, or an offset and a comma.
#define AT at,
#define BLOCKING(pointer, suffix, place)                                                                   \
    TRIP(pointer, false, file.Write##suffix(place out, N, INT), file.Read##suffix(place in, N, INT));      \
    TRIP(pointer, true, file.Write##suffix(place out, N, INT, status), file.Read##suffix(place in, N, INT, status))
#define NONBLOCKING(pointer, suffix, place) \
    TRIP(pointer, true, file.Iwrite##suffix(place out, N, INT).Wait(status), file.Iread##suffix(place in, N, INT).Wait(status))
#define SPLIT(pointer, suffix, place)                                                                      \
    TRIP(pointer, false, (file.Write##suffix##_begin(place out, N, INT), file.Write##suffix##_end(out)),   \
         (file.Read##suffix##_begin(place in, N, INT), file.Read##suffix##_end(in)));                      \
    TRIP(pointer, true, (file.Write##suffix##_begin(place out, N, INT), file.Write##suffix##_end(out, status)), \
         (file.Read##suffix##_begin(place in, N, INT), file.Read##suffix##_end(in, status)))

int main(int argc, char **argv)
{
    MPI::Init(argc, argv);
    rank = MPI::COMM_WORLD.Get_rank();
    size = MPI::COMM_WORLD.Get_size();
    at = rank * N;
    MPI::FILE_NULL.Set_errhandler(MPI::ERRORS_ARE_FATAL);
    file = File::Open(MPI::COMM_WORLD, "data", MPI::MODE_CREATE | MPI::MODE_RDWR, MPI::INFO_NULL);
    file.Set_view(0, INT, INT, "native", MPI::INFO_NULL);

    BLOCKING(EXPLICIT, _at, AT);
    BLOCKING(EXPLICIT, _at_all, AT);
    BLOCKING(INDIVIDUAL, , );
    BLOCKING(INDIVIDUAL, _all, );
    BLOCKING(SHARED, _shared, );
    BLOCKING(ORDERED, _ordered, );
    NONBLOCKING(EXPLICIT, _at, AT);
    NONBLOCKING(INDIVIDUAL, , );
    NONBLOCKING(SHARED, _shared, );
    SPLIT(EXPLICIT, _at_all, AT);
    SPLIT(INDIVIDUAL, _all, );
    SPLIT(ORDERED, _ordered, );

    file.Close();
    MPI::Finalize();
}

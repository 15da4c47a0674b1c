// Usage: model SEED CASES, or model SEED SECONDSs.
//
// Each case opens a file, takes random steps, and compares the file with the
// model. Case i has the seed SEED + i; a failure prints it and the steps so far.
#include "model.h"
#include <signal.h>

enum { SMALL = 30000, LARGE = 6 << 20, LARGE_ONE_IN = 40, MOST_STEPS = 12, CASE_SECONDS = 100 };

static const char NAME[] = "data";

void resize_image(Case *c, long size)
{
    c->image = realloc(c->image, size + 1);
    if (size > c->size)
        memset(c->image + c->size, 0, size - c->size);
    c->size = size;
}

// The file is absent, or holds bytes that are never zero as holes are.
static void prepare_file(Case *c)
{
    static const int amodes[] = {MPI_MODE_RDWR, MPI_MODE_RDWR, MPI_MODE_RDWR, MPI_MODE_WRONLY,
                                 MPI_MODE_RDONLY};
    c->amode = PICK(&c->common, amodes);
    if (c->amode != MPI_MODE_RDONLY && one_in(&c->common, 3)) {
        c->amode |= MPI_MODE_CREATE;
        return;
    }
    resize_image(c, between(&c->common, 0, c->limit * 3 / 2));
    for (long i = 0; i < c->size; i++)
        c->image[i] = 1 + mix(c->common.state + i) % 255;
    save_file(NAME, c->image, c->size);
}

static void open_file(Case *c)
{
    MPI_Info info = random_hints(c, true);
    tell("open(amode %d) as rank %d, file of %ld\n", c->amode, c->rank, c->size);
    CHECK_OK(MPI_File_open(c->comm, NAME, c->amode, info, &c->fh));
    if (info != MPI_INFO_NULL)
        CHECK_OK(MPI_Info_free(&info));
}

// Collective. Every rank hears from all others, by some kind of message and with no sync.
void meet(Case *c)
{
    int token = 0, all[c->ranks], root = between(&c->common, 0, c->ranks - 1);
    MPI_Request request;
    switch (between(&c->common, 0, 3)) {
    case 0:
        CHECK_OK(MPI_Barrier(c->comm));
        break;
    case 1:
        CHECK_OK(MPI_Iallgather(&token, 1, MPI_INT, all, 1, MPI_INT, c->comm, &request));
        CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        break;
    case 2:
        CHECK_OK(MPI_Reduce(&token, all, 1, MPI_INT, MPI_SUM, root, c->comm));
        CHECK_OK(MPI_Bcast(&token, 1, MPI_INT, root, c->comm));
        break;
    default:
        for (int far = 1; far < c->ranks; far *= 2)
            CHECK_OK(MPI_Sendrecv_replace(&token, 1, MPI_INT, (c->rank + far) % c->ranks, 0,
                                          (c->rank + c->ranks - far) % c->ranks, 0, c->comm, MPI_STATUS_IGNORE));
    }
}

static void change_size(Case *c)
{
    long size = between(&c->common, 0, c->limit);
    bool preallocates = one_in(&c->common, 3);
    tell("%s(%ld)\n", preallocates ? "preallocate" : "set_size", size);
    CHECK_OK(preallocates ? MPI_File_preallocate(c->fh, size) : MPI_File_set_size(c->fh, size));
    resize_image(c, preallocates ? MAX(size, c->size) : size);
}

static void change_hints(Case *c)
{
    MPI_Info info = random_hints(c, false);
    if (info == MPI_INFO_NULL)
        return;
    tell("set_info\n");
    CHECK_OK(MPI_File_set_info(c->fh, info));
    CHECK_OK(MPI_Info_free(&info));
}

static void take_step(Case *c)
{
    long step = between(&c->common, 0, 39);
    bool is_writable = !(c->amode & MPI_MODE_RDONLY);
    if (step < 4) {
        set_random_view(c);
    } else if (step < 7) {
        int atomic = !one_in(&c->common, 3);
        tell("set_atomicity(%d)\n", atomic);
        int code = MPI_File_set_atomicity(c->fh, atomic);
        // CHECK_NO_LOCKS says that the file system's locks do not reach all clients.
        if (atomic && code != MPI_SUCCESS && getenv("CHECK_NO_LOCKS"))
            CHECK_CLASS(code, MPI_ERR_UNSUPPORTED_OPERATION);
        else
            CHECK_OK(code);
    } else if (step < 9) {
        change_hints(c);
    } else if (step < 12 && is_writable) {
        change_size(c);
    } else if (step == 12 && is_writable && one_in(&c->common, 4)) {
        tell("sync\n");
        CHECK_OK(MPI_File_sync(c->fh));
    } else {
        random_access(c);
    }
}

static void check_state(Case *c)
{
    const struct view *view = &c->view;
    MPI_Offset size, pointer, shared_pointer, byte;
    meet(c);
    CHECK_OK(MPI_File_get_size(c->fh, &size));
    CHECK_EQ(size, c->size);
    CHECK_OK(MPI_File_get_position(c->fh, &pointer));
    CHECK_EQ(pointer, c->pointer);
    if (view->is_same) {
        CHECK_OK(MPI_File_get_position_shared(c->fh, &shared_pointer));
        CHECK_EQ(shared_pointer, c->shared_pointer);
    }
    if (view->size > 0) {
        long offset = magnitude(&c->own, 1L << 32) - 1;
        CHECK_OK(MPI_File_get_byte_offset(c->fh, offset, &byte));
        CHECK_EQ(byte, file_byte(view, offset * view->etype_size));
    }
    meet(c);
}

static void check_file(const Case *c)
{
    uint8_t *file = malloc(c->size + 1);
    CHECK_EQ(load_file(NAME, file, c->size), c->size);
    for (long i = 0; i < c->size; i++)
        if (file[i] != c->image[i]) {
            tell("the file differs first at byte %ld\n", i);
            CHECK_EQ(file[i], c->image[i]);
        }
    free(file);
}

static void run_case(uint64_t seed)
{
    Case c = {.common = {mix(seed)}};
    int world_rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &c.ranks);
    c.own.state = mix(c.common.state + world_rank + 1);
    shorten_story(0);
    tell("seed %lu, rank %d of %d:\n", (unsigned long) seed, world_rank, c.ranks);

    int key = one_in(&c.common, 4) ? between(&c.own, 0, 99) : 0;
    CHECK_OK(MPI_Comm_split(MPI_COMM_WORLD, 0, key, &c.comm));
    MPI_Comm_rank(c.comm, &c.rank);
    c.limit = one_in(&c.common, LARGE_ONE_IN) ? between(&c.common, LARGE / 16, LARGE)
                                              : 50 * c.ranks + magnitude(&c.common, SMALL);
    prepare_file(&c);
    open_file(&c);
    set_random_view(&c);
    for (long steps = between(&c.common, 1, c.limit > 2 * SMALL ? 4 : MOST_STEPS); steps--;) {
        take_step(&c);
        check_state(&c);
    }
    CHECK_OK(MPI_File_close(&c.fh));
    check_file(&c);

    if (world_rank == 0)
        CHECK_OK(MPI_File_delete(NAME, MPI_INFO_NULL));
    CHECK_OK(MPI_Comm_free(&c.comm));
    free_shapes_from(0);
    free(c.view.bytes);
    free(c.image);
}

static void print_and_die(int number)
{
    print_story();
    signal(number, SIG_DFL);
    raise(number);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s SEED CASES, or %s SEED SECONDSs\n", argv[0], argv[0]);
        return 2;
    }
    char *unit;
    uint64_t seed = strtoull(argv[1], NULL, 10);
    long amount = strtol(argv[2], &unit, 10), cases = 0;
    MPI_Init(NULL, NULL);
    register_datarep();
    int fatal[] = {SIGALRM, SIGSEGV, SIGABRT, SIGFPE};
    for (int i = 0; i < LENGTH(fatal); i++)
        signal(fatal[i], print_and_die);

    double began = MPI_Wtime();
    for (int goes_on = amount > 0; goes_on;) {
        alarm(CASE_SECONDS);
        run_case(seed + cases++);
        goes_on = *unit == 's' ? MPI_Wtime() - began < amount : cases < amount;
        CHECK_OK(MPI_Bcast(&goes_on, 1, MPI_INT, 0, MPI_COMM_WORLD));
    }
    if (is_first_rank())
        printf("%ld cases agree with the model\n", cases);
    return finish();
}

// One random read or write on every rank, or a few nonblocking ones, and its check.
#include "model.h"
#include "routines.h"

enum { MOST_PENDING = 3, WRITTEN = 0x100 };

struct access {
    struct call call;
    struct buffer buffer;
    long offset, etypes;
    uint8_t *expected; // the arena as it should be afterwards
    uint8_t *stream;   // what a write stores
};

static const struct routine *random_routine(Case *c)
{
    for (;;) {
        const struct routine *routine = &PICK(&c->common, routines);
        int forbidden = routine->direction == WRITES ? MPI_MODE_RDONLY : MPI_MODE_WRONLY;
        if (!(c->amode & forbidden) && (routine->positioning != SHARED || c->view.is_same))
            return routine;
    }
}

// The first etype that starts at or after the end of the file.
static long end_of_file(const Case *c)
{
    const struct view *view = &c->view;
    long tiles = MAX(0, (c->size - view->disp - view->filetype->high) / extent(view->filetype));
    long position = tiles * view->size;
    while (file_byte(view, position) < c->size)
        position++;
    return (position + view->etype_size - 1) / view->etype_size;
}

typedef int Seek(MPI_File, MPI_Offset, int);

static void seek_to(Case *c, Dice *dice, Seek *seek, long *pointer, long target)
{
    static const int whences[] = {MPI_SEEK_SET, MPI_SEEK_CUR, MPI_SEEK_END};
    int way = between(dice, 0, c->view.size && !c->view.overlaps_itself ? 2 : 1);
    long base = way == 0 ? 0 : way == 1 ? *pointer : end_of_file(c);
    tell("seek(%ld, %s)\n", target - base, way == 0 ? "SET" : way == 1 ? "CUR" : "END");
    CHECK_OK(seek(c->fh, target - base, whences[way]));
    *pointer = target;
}

// A share of `most`: all of it, none, or some. The same dice give the same share.
static long random_share(Dice *dice, long most)
{
    long kind = between(dice, 0, 9), thousandths = between(dice, 0, 1000);
    long halvings = between(dice, 0, 12);
    if (kind == 0)
        return 0;
    return kind < 4 ? most : kind < 8 ? most * thousandths / 1000 : MIN(most, (most >> halvings) + 1);
}

// Chooses the etypes of consecutive accesses that start at `offset`.
static void plan_run(Dice *dice, long offset, long most, int count, struct access *accesses)
{
    for (int i = 0; i < count; i++) {
        accesses[i].offset = offset;
        accesses[i].etypes = random_share(dice, most / count);
        offset += accesses[i].etypes;
    }
}

static void plan_own(Case *c, const struct routine *routine, int count, struct access *accesses)
{
    // With common dice, ranks that interleave fill the file without holes.
    Dice *dice = one_in(&c->common, 2) ? &c->common : &c->own;
    bool takes_slice = c->view.is_same && !one_in(&c->common, 4);
    long room = takes_slice ? c->view.room / c->ranks : c->view.room;
    long skipped = one_in(dice, 2) ? 0 : room - random_share(dice, room);
    long offset = (takes_slice ? c->rank * room : 0) + skipped, most = room - skipped;
    if (routine->positioning == INDIVIDUAL && one_in(&c->common, 3)) {
        offset = c->pointer;
        most = c->view.room - offset;
    } else if (routine->positioning == INDIVIDUAL) {
        seek_to(c, &c->own, MPI_File_seek, &c->pointer, offset);
    }
    plan_run(dice, offset, most, count, accesses);
    for (int i = 0; routine->positioning == INDIVIDUAL && i < count; i++)
        c->pointer += accesses[i].etypes;
}

// The order of independent shared accesses is not defined, so one rank makes them all.
// Returns how many this rank makes.
static int plan_shared(Case *c, const struct routine *routine, int count, struct access *accesses)
{
    if (one_in(&c->common, 2)) {
        long target = c->view.room - random_share(&c->common, c->view.room);
        seek_to(c, &c->common, MPI_File_seek_shared, &c->shared_pointer, target);
    }
    long most = c->view.room - c->shared_pointer, mine = 0, all[c->ranks];
    if (routine->coordination == TOGETHER)
        most /= c->ranks;
    else if (between(&c->common, 0, c->ranks - 1) != c->rank)
        count = 0;
    plan_run(&c->own, 0, most, count, accesses);
    for (int i = 0; i < count; i++)
        mine += accesses[i].etypes;
    CHECK_OK(MPI_Allgather(&mine, 1, MPI_LONG, all, 1, MPI_LONG, c->comm));
    for (int rank = 0; rank < c->ranks; rank++) {
        for (int i = 0; rank == c->rank && i < count; i++)
            accesses[i].offset += c->shared_pointer;
        c->shared_pointer += all[rank];
    }
    return count;
}

static long item_count(const struct access *access)
{
    return access->buffer.count * access->buffer.type->n;
}

// Data depends only on the salt and the place in the file, so writers that overlap agree.
static void fill(const struct view *view, struct access *access, uint64_t salt)
{
    uint8_t *arena = access->buffer.arena, value[LARGEST_VALUE];
    long first = access->offset * view->etype_size, position = first, place;
    for (long index = 0; index < item_count(access); index++) {
        int kind = item_of(&access->buffer, index, &place);
        for (int i = 0; i < size_in(view->datarep, kind); i++)
            value[i] = mix(salt + file_byte(view, position++));
        decode(view->datarep, kind, value, arena + place);
    }
    // Items that share memory have overwritten each other, so the memory has the last word.
    uint8_t *next = access->stream = malloc(position - first + 1);
    for (long index = 0; index < item_count(access); index++) {
        int kind = item_of(&access->buffer, index, &place);
        encode(view->datarep, kind, arena + place, next);
        next += size_in(view->datarep, kind);
    }
}

static void begin(Case *c, const struct routine *routine, struct access *access)
{
    struct buffer *buffer = &access->buffer;
    Shape *type = buffer->type;
    access->expected = memcpy(malloc(buffer->arena_size), buffer->arena, buffer->arena_size);
    access->call = (struct call){c->fh, access->offset, buffer->origin, buffer->count};
    if (buffer->is_absolute) {
        MPI_Aint address;
        CHECK_OK(MPI_Get_address(buffer->origin, &address));
        const Shape *there = listed(STRUCT, 1, &(struct block){address, 1, type});
        type = resized(there, address + type->lb, extent(type));
        access->call.buffer = MPI_BOTTOM;
    }
    access->call.type = type->handle;
    tell("%s(at %ld, %ld * t%d%s): %ld etypes, file of %ld\n", routine->name, access->offset,
         buffer->count, type->id, buffer->is_absolute ? " from MPI_BOTTOM" : "", access->etypes,
         c->size);
    CHECK_OK(routine->begin(&access->call));
    if (one_in(&c->own, 2))
        free_handle(type);
}

static void compare_memory(const struct access *access)
{
    const struct buffer *buffer = &access->buffer;
    if (memcmp(buffer->arena, access->expected, buffer->arena_size) == 0)
        return;
    long place = 0;
    while (buffer->arena[place] == access->expected[place])
        place++;
    tell("memory differs first at byte %ld from the buffer's address, in the access at %ld\n",
         place - (buffer->origin - buffer->arena), access->offset);
    CHECK_EQ(buffer->arena[place], access->expected[place]);
}

// A read delivers every whole etype before the end of the file, and may deliver the part of one
// that the end cuts. It changes no other memory.
static void check_read(const Case *c, struct access *access)
{
    const struct view *view = &c->view;
    long first = access->offset * view->etype_size, wanted = access->etypes * view->etype_size;
    long there = 0;
    while (there < wanted && file_byte(view, first + there) < c->size)
        there++;
    long certain = there - there % view->etype_size;
    long possible = view->overlaps_itself ? wanted : round_up(there, view->etype_size);
    long counted = count_of(&access->call.status, MPI_BYTE), least = 0, most = 0, done = 0, place;
    for (long index = 0; index < item_count(access) && done < possible; index++) {
        int kind = item_of(&access->buffer, index, &place), size = size_in(view->datarep, kind);
        bool is_certain = done + size <= certain;
        least += is_certain ? size_in(NATIVE, kind) : 0;
        most += done < there ? size_in(NATIVE, kind) : 0;
        if (is_certain || (done + size <= there && most <= counted)) {
            uint8_t value[LARGEST_VALUE];
            for (int i = 0; i < size; i++)
                value[i] = c->image[file_byte(view, first + done + i)];
            decode(view->datarep, kind, value, access->expected + place);
        } else {
            memcpy(access->expected + place, access->buffer.arena + place, size_in(NATIVE, kind));
        }
        done += size;
    }
    if (counted < least || counted > most)
        CHECK_EQ(counted, least);
}

// Collective. Puts every rank's writes into the image.
static void record_writes(Case *c, int count, const struct access *accesses)
{
    const struct view *view = &c->view;
    long end = 0;
    for (const struct access *a = accesses; a < accesses + count; a++)
        if (a->etypes > 0)
            end = MAX(end, file_byte(view, (a->offset + a->etypes) * view->etype_size - 1) + 1);
    CHECK_OK(MPI_Allreduce(MPI_IN_PLACE, &end, 1, MPI_LONG, MPI_MAX, c->comm));

    unsigned short *changes = calloc(end + 1, sizeof *changes);
    for (const struct access *a = accesses; a < accesses + count; a++)
        for (long i = 0; i < a->etypes * view->etype_size; i++)
            changes[file_byte(view, a->offset * view->etype_size + i)] = WRITTEN | a->stream[i];
    CHECK_OK(MPI_Allreduce(MPI_IN_PLACE, changes, end, MPI_UNSIGNED_SHORT, MPI_BOR, c->comm));
    resize_image(c, MAX(c->size, end));
    for (long i = 0; i < end; i++)
        if (changes[i] & WRITTEN)
            c->image[i] = changes[i];
    free(changes);
}

static void end(Case *c, const struct routine *routine, struct access *access)
{
    CHECK_OK(routine->end(&access->call));
    if (routine->direction == READS)
        check_read(c, access);
    else
        CHECK_EQ(count_of(&access->call.status, MPI_BYTE),
                 access->buffer.count * stored_size(access->buffer.type, NATIVE));
    compare_memory(access);
}

void random_access(Case *c)
{
    const struct routine *routine = random_routine(c);
    struct access accesses[MOST_PENDING] = {0};
    int count = routine->timing == NONBLOCKING ? between(&c->common, 1, MOST_PENDING) : 1;
    int first_shape = shape_count();
    uint64_t salt = between(&c->common, 0, 1L << 60);
    if (routine->positioning == SHARED)
        count = plan_shared(c, routine, count, accesses);
    else
        plan_own(c, routine, count, accesses);

    bool writes = routine->direction == WRITES;
    bool may_alias = writes && (c->view.is_disjoint || routine->positioning == SHARED);
    for (int i = 0; i < count; i++) {
        random_buffer(c, &accesses[i].buffer, accesses[i].etypes, may_alias, i == 0);
        if (writes)
            fill(&c->view, &accesses[i], salt);
    }
    // No write may move the end of the file before every rank has sought it.
    meet(c);
    for (int i = 0; i < count; i++)
        begin(c, routine, &accesses[i]);
    bool backwards = one_in(&c->own, 2);
    for (int i = 0; i < count; i++)
        end(c, routine, &accesses[backwards ? count - 1 - i : i]);
    if (writes)
        record_writes(c, count, accesses);

    for (int i = 0; i < count; i++) {
        free_buffer(&accesses[i].buffer);
        free(accesses[i].expected);
        free(accesses[i].stream);
    }
    free_shapes_from(first_shape);
}

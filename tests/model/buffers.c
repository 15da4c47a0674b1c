// Memory with a random layout, and the registered representation's conversions of it.
#include "model.h"

enum { GUARD = 64, MOST_ITEMS = 100000, MOST_BUFFERS = 8, SPARSEST = 6 };

// The conversion functions know a buffer by its address.
static const struct buffer *_Atomic live[MOST_BUFFERS];
static void *_Atomic addresses[MOST_BUFFERS];

int item_of(const struct buffer *buffer, long index, long *place)
{
    const Shape *type = buffer->type;
    struct item item = type->items[index % type->n];
    *place = buffer->origin - buffer->arena + index / type->n * extent(type) + item.at;
    return item.kind;
}

static int convert(void *user, int count, uint8_t *file, MPI_Offset position, bool to_file)
{
    const struct buffer *buffer = NULL;
    for (int slot = 0; slot < MOST_BUFFERS; slot++)
        if (live[slot] && addresses[slot] == user)
            buffer = live[slot];
    if (!buffer || position < 0 || position + count > buffer->count * buffer->type->n)
        return MPI_ERR_CONVERSION;
    for (long index = position, place; index < position + count; index++) {
        int kind = item_of(buffer, index, &place);
        if (to_file)
            encode(REGISTERED, kind, buffer->arena + place, file);
        else
            decode(REGISTERED, kind, file, buffer->arena + place);
        file += size_in(REGISTERED, kind);
    }
    return MPI_SUCCESS;
}

static int from_file(void *user, MPI_Datatype type, int count, void *file, MPI_Offset position,
                     void *state)
{
    return convert(user, count, file, position, false);
}

static int to_file(void *user, MPI_Datatype type, int count, void *file, MPI_Offset position,
                   void *state)
{
    return convert(user, count, file, position, true);
}

static int file_extent(MPI_Datatype type, MPI_Aint *size, void *state)
{
    for (int kind = 0; kind < KINDS; kind++)
        if (kinds[kind].handle == type) {
            *size = size_in(REGISTERED, kind);
            return MPI_SUCCESS;
        }
    // Every predefined type has some size, also those that no case uses.
    *size = 1;
    return MPI_SUCCESS;
}

void register_datarep(void)
{
    CHECK_OK(MPI_Register_datarep(datarep_names[REGISTERED], from_file, to_file, file_extent, NULL));
}

// Makes the buffer hold exactly `bytes` of the file, by adding elements after its copies.
static void fill_up(struct buffer *buffer, const Shape *element, long bytes, enum datarep datarep)
{
    long size = stored_size(buffer->type, datarep);
    buffer->count = bytes / size;
    long rest = bytes % size / stored_size(element, datarep);
    if (rest == 0)
        return;
    long end = MAX(0, buffer->count - 1) * extent(buffer->type) + buffer->type->high;
    struct block blocks[] = {{0, buffer->count, buffer->type}, {end, rest, element}};
    buffer->type = listed(STRUCT, 2, blocks);
    buffer->count = 1;
}

// The columns of a matrix, one after another: copies of the type interleave.
static void transpose(Dice *dice, struct buffer *buffer, const Shape *element, long elements)
{
    long columns = magnitude(dice, MIN(elements, 64));
    while (elements % columns != 0)
        columns--;
    buffer->type = resized(vector(elements / columns, 1, columns, element), 0, extent(element));
    buffer->count = columns;
}

static void choose_type(Case *c, struct buffer *buffer, long etypes, bool may_alias)
{
    const struct view *view = &c->view;
    const Shape *element = view->element ? view->element : predefined(NATIVE, BYTE_KIND);
    long bytes = etypes * view->etype_size, form = between(&c->own, 0, 9);
    if (form < 3) {
        buffer->type = view->element && element->n > 1 ? duplicate(element)
                                                       : predefined(NATIVE, element->items[0].kind);
        buffer->count = etypes;
    } else if (form == 3 && etypes > 0) {
        transpose(&c->own, buffer, element, etypes);
    } else if (form == 4 && etypes == 0) {
        buffer->type = contiguous(0, element);
        buffer->count = between(&c->own, 0, 3);
    } else {
        struct recipe recipe = {&c->own, NATIVE, view->element, 1, one_in(&c->own, 2)};
        long items = magnitude(&c->own, MIN(MOST_ITEMS, etypes * element->n));
        buffer->type = random_shape(&recipe, items, 200 + SPARSEST * items * LARGEST_VALUE);
        fill_up(buffer, element, bytes, view->datarep);
    }
    if (one_in(&c->own, 8) && (may_alias || buffer->count == 1))
        buffer->type = resized(buffer->type, 0, 0);
    else if (one_in(&c->own, 8))
        buffer->type = resized(buffer->type, 0, -extent(buffer->type));
}

static void allocate(Dice *dice, struct buffer *buffer)
{
    const Shape *type = buffer->type;
    long last = MAX(0, buffer->count - 1) * extent(type);
    long before = GUARD + between(dice, 0, 15) - MIN(0, type->low + MIN(0, last));
    buffer->arena_size = before + MAX(0, type->high + MAX(0, last)) + GUARD;
    buffer->arena = malloc(buffer->arena_size);
    CHECK(buffer->arena != NULL);
    buffer->origin = buffer->arena + before;
    memset(buffer->arena, between(dice, 1, 255), buffer->arena_size);
}

void random_buffer(Case *c, struct buffer *buffer, long etypes, bool may_alias, bool may_be_absolute)
{
    choose_type(c, buffer, etypes, may_alias);
    allocate(&c->own, buffer);
    buffer->is_absolute = may_be_absolute && one_in(&c->own, 6);

    int slot = 0;
    while (live[slot])
        slot++;
    addresses[slot] = buffer->is_absolute ? MPI_BOTTOM : buffer->origin;
    live[slot] = buffer;
}

void free_buffer(struct buffer *buffer)
{
    for (int slot = 0; slot < MOST_BUFFERS; slot++)
        if (live[slot] == buffer)
            live[slot] = NULL;
    free(buffer->arena);
}

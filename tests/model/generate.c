// Random nested types. The data of each spans no more than its extent, so that
// copies of it never overlap.
#include "model.h"

enum { DEEPEST = 4, ATTEMPTS = 8, MOST_FIELDS = 4 };

long round_up(long value, long grain)
{
    return value + ((-value) % grain + grain) % grain;
}

// A gap in units: often none, mostly small, and now and then longer than a page.
static long random_gap(Dice *dice, long unit)
{
    if (one_in(dice, 3))
        return 0;
    return magnitude(dice, one_in(dice, 10) ? MAX(4, 10000 / unit) : 4);
}

static long random_byte_gap(const struct recipe *r)
{
    return r->grain * random_gap(r->dice, r->grain);
}

// A stride of so many units, forwards or backwards.
static long random_stride(const struct recipe *r, long units, long unit)
{
#ifdef OPEN_MPI
    // It takes a stride of -1 byte for "one extent", and so gets the bounds wrong.
    if (units * unit == 1)
        return units;
#endif
    return !r->ascends && one_in(r->dice, 3) ? -units : units;
}

static Shape *random_resized(const struct recipe *r, const Shape *old)
{
    long lb = r->grain * between(r->dice, -3, 3);
    long least = round_up(MAX(old->high - old->low, 1), r->grain);
    return resized(old, one_in(r->dice, 2) ? 0 : lb, least + random_byte_gap(r));
}

static Shape *random_vector(const struct recipe *r, const Shape *old, long copies)
{
    long length = magnitude(r->dice, copies), count = copies / length;
    if (one_in(r->dice, 2)) {
        long stride = length + random_gap(r->dice, extent(old));
        return vector(count, length, random_stride(r, stride, extent(old)), old);
    }
    long stride = length * extent(old) + random_byte_gap(r);
    return hvector(count, length, random_stride(r, stride, 1), old);
}

// Sets where the blocks are, in bytes or in extents, and lists them.
static Shape *lay_out(const struct recipe *r, enum listing listing, long count,
                      struct block *blocks)
{
    bool in_extents = listing <= INDEXED_BLOCK;
    long next = one_in(r->dice, 2) ? 0 : between(r->dice, -9, 9);
    for (struct block *block = blocks; block < blocks + count; block++) {
        const Shape *old = block->of;
        if (block->length == 0 || old->n == 0) {
            // An empty block may be anywhere, even out of order.
            block->at = between(r->dice, -5, 50) * (in_extents ? 1 : r->grain);
        } else if (in_extents) {
            block->at = next + random_gap(r->dice, count * extent(old));
            next = block->at + block->length;
        } else {
            block->at = round_up(next - old->low, r->grain);
            block->at += r->grain * random_gap(r->dice, count * r->grain);
            next = block->at + (block->length - 1) * extent(old) + old->high;
        }
    }
    for (long i = r->ascends || one_in(r->dice, 2) ? count : 1; i < count; i++) {
        long other = between(r->dice, 0, i);
        struct block moved = blocks[i];
        blocks[i] = blocks[other];
        blocks[other] = moved;
    }
    return listed(listing, count, blocks);
}

static Shape *random_indexed(const struct recipe *r, const Shape *old, long copies)
{
    enum listing listing = between(r->dice, INDEXED, HINDEXED_BLOCK);
    long length = magnitude(r->dice, copies), count = copies / length;
    bool is_even = listing == INDEXED_BLOCK || listing == HINDEXED_BLOCK;
    long kept = between(r->dice, 0, count - 1);
    struct block *blocks = malloc(count * sizeof *blocks);
    for (long i = 0; i < count; i++) {
        long uneven = one_in(r->dice, 5) && i != kept ? 0 : between(r->dice, 1, length);
        blocks[i] = (struct block){.length = is_even ? length : uneven, .of = old};
    }
    Shape *shape = lay_out(r, listing, count, blocks);
    free(blocks);
    return shape;
}

static const Shape *random_tree(const struct recipe *r, long most_items, int depth);

static Shape *random_struct(const struct recipe *r, const Shape *first, long most_items, int depth)
{
    struct block blocks[MOST_FIELDS];
    long count = between(r->dice, 1, MOST_FIELDS), share = MAX(1, most_items / count);
    long kept = between(r->dice, 0, count - 1);
    for (long i = 0; i < count; i++) {
        const Shape *old = i == kept ? first : random_tree(r, share, between(r->dice, 0, depth));
        long length = magnitude(r->dice, share / old->n);
        if (i != kept && one_in(r->dice, 8))
            length = 0;
        else if (i != kept && one_in(r->dice, 8))
            old = contiguous(0, old);
        blocks[i] = (struct block){.length = length, .of = old};
    }
    return lay_out(r, STRUCT, count, blocks);
}

// An array of at most this many elements.
static struct array random_array(Dice *dice, long elements)
{
    struct array array = {.dimensions = between(dice, 1, MOST_DIMENSIONS)};
    array.order = one_in(dice, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    for (int d = 0; d < array.dimensions; d++) {
        array.sizes[d] = d == array.dimensions - 1 ? elements : magnitude(dice, elements);
        elements /= array.sizes[d];
    }
    return array;
}

static Shape *random_subarray(Dice *dice, const Shape *old, long copies)
{
    struct array array = random_array(dice, copies);
    for (int d = 0; d < array.dimensions; d++) {
        array.subsizes[d] = array.sizes[d];
        array.sizes[d] += one_in(dice, 3) ? 0 : magnitude(dice, array.sizes[d] + 1);
        array.starts[d] = between(dice, 0, array.sizes[d] - array.subsizes[d]);
    }
    return subarray(&array, old);
}

Shape *random_darray(Dice *dice, const Shape *old, long most_copies, int rank, int ranks)
{
    struct array array = random_array(dice, most_copies);
    array.rank = rank;
    for (int d = 0; d < array.dimensions; d++) {
        int processes = d == array.dimensions - 1 ? ranks : between(dice, 1, ranks);
        while (ranks % processes != 0)
            processes--;
        ranks /= processes;
        int even = (array.sizes[d] + processes - 1) / processes;
        bool is_cyclic = one_in(dice, 2);
        int argument = is_cyclic ? magnitude(dice, even + 1) : even + between(dice, 0, 2);
        array.grid[d] = processes;
        array.distributions[d] = is_cyclic ? MPI_DISTRIBUTE_CYCLIC : MPI_DISTRIBUTE_BLOCK;
        array.arguments[d] = one_in(dice, 3) ? MPI_DISTRIBUTE_DFLT_DARG : argument;
        if (processes == 1 && one_in(dice, 2)) {
            array.distributions[d] = MPI_DISTRIBUTE_NONE;
            array.arguments[d] = MPI_DISTRIBUTE_DFLT_DARG;
        }
    }
    return darray(&array, old);
}

static const Shape *random_leaf(const struct recipe *r)
{
    return r->element ? r->element : predefined(r->datarep, between(r->dice, 0, KINDS - 1));
}

static const Shape *random_parent(const struct recipe *r, const Shape *old, long most_items,
                                  int depth)
{
    long most = MAX(1, most_items / old->n), copies = between(r->dice, (most + 1) / 2, most);
    switch (between(r->dice, 0, 12)) {
    case 0:
        return contiguous(copies, old);
    case 1 ... 3:
        return random_vector(r, old, copies);
    case 4 ... 6:
        return random_indexed(r, old, copies);
    case 7 ... 8:
        return random_struct(r, old, most_items, depth);
    case 9:
        return random_subarray(r->dice, old, copies);
    case 10: {
        int ranks = between(r->dice, 1, 4), rank = between(r->dice, 0, ranks - 1);
        const Shape *part = random_darray(r->dice, old, copies, rank, ranks);
        return part->n > 0 ? part : old;
    }
    case 11:
        return random_resized(r, old);
    default:
        return duplicate(old);
    }
}

static const Shape *random_tree(const struct recipe *r, long most_items, int depth)
{
    if (depth == 0)
        return random_leaf(r);
    const Shape *old = random_tree(r, magnitude(r->dice, most_items), depth - 1);
    const Shape *shape = random_parent(r, old, most_items, depth - 1);
    bool tiles = extent(shape) >= shape->high - shape->low && extent(shape) % r->grain == 0;
    return tiles ? shape : random_resized(r, shape);
}

Shape *random_shape(const struct recipe *r, long most_items, long most_span)
{
    int first = shape_count();
    long told = story_length();
    for (int attempt = 0; attempt < ATTEMPTS; attempt++, most_items = most_items / 2 + 1) {
        const Shape *shape = random_tree(r, most_items, between(r->dice, 1, DEEPEST));
        if (MAX(extent(shape), MAX(shape->high, -shape->low)) <= most_span && shape->id >= first)
            return (Shape *) shape;
        free_shapes_from(first);
        shorten_story(told);
    }
    return duplicate(random_leaf(r));
}

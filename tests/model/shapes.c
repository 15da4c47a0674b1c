// Each constructor of MPI, beside the type map that the standard defines for it.
#include "model.h"

enum { MOST_SHAPES = 4096, TOLD_BLOCKS = 16 };

// Calls a constructor with int and MPI_Aint arguments, or its large-count form.
#if MPI_VERSION >= 4
#define CONSTRUCT(name, small, large) CHECK_OK(large_constructors ? name##_c large : name small)
#else
#define CONSTRUCT(name, small, large) CHECK_OK(name small)
#endif
#define CONSTRUCT_ALIKE(name, ...) CONSTRUCT(name, (__VA_ARGS__), (__VA_ARGS__))

bool large_constructors;

static Shape shapes[MOST_SHAPES];
static int made;

int shape_count(void)
{
    return made;
}

void free_handle(Shape *shape)
{
    bool is_predefined = shape->n == 1 && shape->handle == kinds[shape->items[0].kind].handle;
    if (!is_predefined && shape->handle != MPI_DATATYPE_NULL)
        CHECK_OK(MPI_Type_free(&shape->handle));
}

void free_shapes_from(int first)
{
    while (made > first) {
        free_handle(&shapes[--made]);
        free(shapes[made].items);
    }
}

long extent(const Shape *shape)
{
    return shape->ub - shape->lb;
}

long stored_size(const Shape *shape, enum datarep datarep)
{
    long size = 0;
    for (long i = 0; i < shape->n; i++)
        size += size_in(datarep, shape->items[i].kind);
    return size;
}

static Shape *begin_shape(enum datarep datarep)
{
    CHECK(made < MOST_SHAPES);
    shapes[made] = (Shape){.id = made, .datarep = datarep, .alignment = 1};
    tell("  t%d = ", made);
    return &shapes[made++];
}

static void add_item(Shape *shape, long at, int kind)
{
    if (shape->n == shape->capacity) {
        shape->capacity = 2 * shape->capacity + 4;
        shape->items = realloc(shape->items, shape->capacity * sizeof *shape->items);
    }
    long end = at + size_in(shape->datarep, kind);
    shape->low = shape->n ? MIN(shape->low, at) : at;
    shape->high = shape->n ? MAX(shape->high, end) : end;
    shape->items[shape->n++] = (struct item){at, kind};
}

static void add_copies(Shape *shape, long at, long copies, const Shape *old)
{
    for (long copy = 0; copy < copies; copy++, at += extent(old)) {
        // Open MPI pads the extent after each block, and keeps that padding when it adds the next.
        shape->is_vague |= !shape->has_markers && extent(shape) % shape->alignment != 0;
        shape->is_vague |= old->is_vague || old->n == 0 || extent(old) < 0;
        shape->is_vague |= shape->n && shape->has_markers != old->has_markers;
        shape->has_markers |= old->has_markers;
        shape->alignment = MAX(shape->alignment, old->alignment);
        shape->lb = shape->n ? MIN(shape->lb, at + old->lb) : at + old->lb;
        shape->ub = shape->n ? MAX(shape->ub, at + old->ub) : at + old->ub;
        for (long i = 0; i < old->n; i++)
            add_item(shape, at + old->items[i].at, old->items[i].kind);
    }
}

static void set_markers(Shape *shape, long lb, long new_extent)
{
    shape->lb = lb;
    shape->ub = lb + new_extent;
    shape->has_markers = true;
    shape->is_vague = false;
}

// Commits the type. MPI has the last word on vague bounds in memory; in another
// representation it cannot be asked, so they are set.
static Shape *end_shape(Shape *shape)
{
    CHECK_OK(MPI_Type_commit(&shape->handle));
    if (shape->datarep > INTERNAL)
        return shape->is_vague ? resized(shape, shape->lb, extent(shape)) : shape;
    MPI_Aint lb, its_extent;
    CHECK_OK(MPI_Type_get_extent(shape->handle, &lb, &its_extent));
    if (!shape->is_vague) {
        CHECK_EQ(lb, shape->lb);
        CHECK_EQ(its_extent, extent(shape));
    }
    shape->lb = lb;
    shape->ub = lb + its_extent;
    return shape;
}

// MPIs differ on which constructors pad an extent, and on the bounds of an empty type.
static Shape *end_unmarked(Shape *shape)
{
    shape->is_vague |= shape->n == 0 || extent(shape) % shape->alignment != 0;
    return end_shape(shape);
}

Shape *predefined(enum datarep datarep, int kind)
{
    Shape *shape = begin_shape(datarep);
    tell("%s\n", kinds[kind].name);
    add_item(shape, 0, kind);
    shape->handle = kinds[kind].handle;
    shape->ub = shape->high;
    shape->alignment = datarep > INTERNAL ? 1 : kinds[kind].sizes[NATIVE];
    return shape;
}

Shape *duplicate(const Shape *old)
{
    Shape *shape = begin_shape(old->datarep);
    tell("dup(t%d)\n", old->id);
    add_copies(shape, 0, 1, old);
    CHECK_OK(MPI_Type_dup(old->handle, &shape->handle));
    return end_shape(shape);
}

Shape *resized(const Shape *old, long lb, long new_extent)
{
    Shape *shape = begin_shape(old->datarep);
    tell("resized(t%d, %ld, %ld)\n", old->id, lb, new_extent);
    add_copies(shape, 0, 1, old);
    set_markers(shape, lb, new_extent);
    CONSTRUCT_ALIKE(MPI_Type_create_resized, old->handle, lb, new_extent, &shape->handle);
    return end_shape(shape);
}

Shape *contiguous(long count, const Shape *old)
{
    Shape *shape = begin_shape(old->datarep);
    tell("contiguous(%ld, t%d)\n", count, old->id);
    add_copies(shape, 0, count, old);
    CONSTRUCT_ALIKE(MPI_Type_contiguous, count, old->handle, &shape->handle);
    return end_unmarked(shape);
}

Shape *vector(long count, long length, long stride, const Shape *old)
{
    Shape *shape = begin_shape(old->datarep);
    tell("vector(%ld, %ld, %ld, t%d)\n", count, length, stride, old->id);
    for (long i = 0; i < count; i++)
        add_copies(shape, i * stride * extent(old), length, old);
    CONSTRUCT_ALIKE(MPI_Type_vector, count, length, stride, old->handle, &shape->handle);
    return end_unmarked(shape);
}

Shape *hvector(long count, long length, long stride, const Shape *old)
{
    Shape *shape = begin_shape(old->datarep);
    tell("hvector(%ld, %ld, %ld, t%d)\n", count, length, stride, old->id);
    for (long i = 0; i < count; i++)
        add_copies(shape, i * stride, length, old);
    CONSTRUCT_ALIKE(MPI_Type_create_hvector, count, length, stride, old->handle, &shape->handle);
    return end_unmarked(shape);
}

// A new array of one expression for each block `i`.
#define COLUMN(name, type, expression)                 \
    type *name = malloc((count + 1) * sizeof(type));   \
    for (long i = 0; i < count; i++)                   \
    name[i] = (expression)

static void construct_listed(enum listing listing, long count, const struct block *blocks,
                             MPI_Datatype *out)
{
    COLUMN(lengths, int, blocks[i].length);
    COLUMN(places, int, blocks[i].at);
    COLUMN(bytes, MPI_Aint, blocks[i].at);
    COLUMN(wide_lengths, MPI_Count, blocks[i].length);
    COLUMN(wide_places, MPI_Count, blocks[i].at);
    COLUMN(types, MPI_Datatype, blocks[i].of->handle);
    MPI_Datatype old = blocks[0].of->handle;
    int length = blocks[0].length;
    if (listing == INDEXED)
        CONSTRUCT(MPI_Type_indexed, (count, lengths, places, old, out),
                  (count, wide_lengths, wide_places, old, out));
    else if (listing == INDEXED_BLOCK)
        CONSTRUCT(MPI_Type_create_indexed_block, (count, length, places, old, out),
                  (count, length, wide_places, old, out));
    else if (listing == HINDEXED)
        CONSTRUCT(MPI_Type_create_hindexed, (count, lengths, bytes, old, out),
                  (count, wide_lengths, wide_places, old, out));
    else if (listing == HINDEXED_BLOCK)
        CONSTRUCT(MPI_Type_create_hindexed_block, (count, length, bytes, old, out),
                  (count, length, wide_places, old, out));
    else
        CONSTRUCT(MPI_Type_create_struct, (count, lengths, bytes, types, out),
                  (count, wide_lengths, wide_places, types, out));
    void *columns[] = {lengths, places, bytes, wide_lengths, wide_places, types};
    for (int i = 0; i < LENGTH(columns); i++)
        free(columns[i]);
}

Shape *listed(enum listing listing, long count, const struct block *blocks)
{
    static const char *const names[] = {"indexed", "indexed_block", "hindexed", "hindexed_block",
                                        "struct"};
    Shape *shape = begin_shape(blocks[0].of->datarep);
    tell("%s(%ld:", names[listing], count);
    for (long i = 0; i < count; i++) {
        const struct block *block = &blocks[i];
        if (i < TOLD_BLOCKS)
            tell(" %ld*t%d@%ld", block->length, block->of->id, block->at);
        long unit = listing <= INDEXED_BLOCK ? extent(block->of) : 1;
        add_copies(shape, block->at * unit, block->length, block->of);
    }
    tell(")\n");
    construct_listed(listing, count, blocks, &shape->handle);
    return end_unmarked(shape);
}

typedef bool Selects(const struct array *array, int dimension, int index);

// Walks the whole array in the order of its storage.
static void add_selection(Shape *shape, const struct array *array, Selects *selects,
                          const Shape *old)
{
    long total = 1;
    for (int d = 0; d < array->dimensions; d++)
        total *= array->sizes[d];
    for (long place = 0; place < total; place++) {
        bool is_selected = true;
        for (long i = 0, rest = place; i < array->dimensions; i++) {
            int d = array->order == MPI_ORDER_C ? array->dimensions - 1 - i : i;
            is_selected &= selects(array, d, rest % array->sizes[d]);
            rest /= array->sizes[d];
        }
        add_copies(shape, place * extent(old), is_selected, old);
    }
    set_markers(shape, 0, total * extent(old));
}

static bool in_subarray(const struct array *array, int d, int index)
{
    return index >= array->starts[d] && index < array->starts[d] + array->subsizes[d];
}

static bool in_darray(const struct array *array, int d, int index)
{
    int coordinate = array->rank, block = array->arguments[d], processes = array->grid[d];
    for (int later = d + 1; later < array->dimensions; later++)
        coordinate /= array->grid[later];
    if (array->distributions[d] == MPI_DISTRIBUTE_NONE)
        return true;
    if (block == MPI_DISTRIBUTE_DFLT_DARG && array->distributions[d] == MPI_DISTRIBUTE_BLOCK)
        block = (array->sizes[d] + processes - 1) / processes;
    else if (block == MPI_DISTRIBUTE_DFLT_DARG)
        block = 1;
    return index / block % processes == coordinate % processes;
}

#define WIDE(values) ((MPI_Count[]){(values)[0], (values)[1], (values)[2]})

Shape *subarray(const struct array *a, const Shape *old)
{
    Shape *shape = begin_shape(old->datarep);
    tell("subarray(%s, t%d:", a->order == MPI_ORDER_C ? "C" : "Fortran", old->id);
    for (int d = 0; d < a->dimensions; d++)
        tell(" %d from %d of %d,", a->subsizes[d], a->starts[d], a->sizes[d]);
    tell(")\n");
    add_selection(shape, a, in_subarray, old);
    CONSTRUCT(MPI_Type_create_subarray,
              (a->dimensions, a->sizes, a->subsizes, a->starts, a->order, old->handle,
               &shape->handle),
              (a->dimensions, WIDE(a->sizes), WIDE(a->subsizes), WIDE(a->starts), a->order,
               old->handle, &shape->handle));
    return end_shape(shape);
}

Shape *darray(const struct array *a, const Shape *old)
{
    Shape *shape = begin_shape(old->datarep);
    int ranks = 1;
    tell("darray(rank %d, %s, t%d:", a->rank, a->order == MPI_ORDER_C ? "C" : "Fortran", old->id);
    for (int d = 0; d < a->dimensions; d++) {
        const char *how = a->distributions[d] == MPI_DISTRIBUTE_CYCLIC ? "cyclic" : "block";
        tell(" %d %s(%d) over %d,", a->sizes[d], how, a->arguments[d], a->grid[d]);
        ranks *= a->grid[d];
    }
    tell(")\n");
    add_selection(shape, a, in_darray, old);
    shape->is_vague = shape->n == 0;
    CONSTRUCT(MPI_Type_create_darray,
              (ranks, a->rank, a->dimensions, a->sizes, a->distributions, a->arguments, a->grid,
               a->order, old->handle, &shape->handle),
              (ranks, a->rank, a->dimensions, WIDE(a->sizes), a->distributions, a->arguments,
               a->grid, a->order, old->handle, &shape->handle));
    return end_shape(shape);
}

// Random views, and the ways in which ranks share a file.
#include "model.h"

enum sharing { SAME, UNRELATED, APART, INTERLEAVED, DEALT, GRID, REPEATING };
enum { MOST_FIELDS = 3, MOST_ITEMS = 200000 };

long file_byte(const struct view *view, long position)
{
    long tile = position / view->size;
    return view->disp + tile * extent(view->filetype) + view->bytes[position % view->size];
}

// A struct of these types in order, with holes that depend on the dice.
static Shape *random_record(Dice *dice, enum datarep datarep, long count, const int *fields)
{
    struct block blocks[MOST_FIELDS];
    long next = 0, most_gap = one_in(dice, 2) ? 0 : 5;
    for (long i = 0; i < count; i++) {
        blocks[i] = (struct block){next + between(dice, 0, most_gap), 1,
                                   predefined(datarep, fields[i])};
        next = blocks[i].at + extent(blocks[i].of);
    }
    return resized(listed(STRUCT, count, blocks), 0, next + between(dice, 0, most_gap));
}

static void choose_etype(Case *c)
{
    struct view *view = &c->view;
    int fields[MOST_FIELDS], count = between(&c->common, 2, MOST_FIELDS);
    for (int i = 0; i < MOST_FIELDS; i++)
        fields[i] = between(&c->common, 1, KINDS - 1);
    switch (between(&c->common, 0, 6)) {
    case 0 ... 1:
        view->etype = predefined(view->datarep, BYTE_KIND);
        break;
    case 2 ... 4:
        view->etype = predefined(view->datarep, fields[0]);
        view->element = predefined(NATIVE, fields[0]);
        break;
    case 5:
        view->etype = contiguous(count, predefined(view->datarep, fields[0]));
        view->element = vector(count, 1, between(&c->own, 1, 2), predefined(NATIVE, fields[0]));
        break;
    default:
        view->etype = random_record(&c->common, view->datarep, count, fields);
        view->element = random_record(&c->own, NATIVE, count, fields);
    }
    view->etype_size = stored_size(view->etype, view->datarep);
}

// The same type, with its data and bounds moved.
static const Shape *moved(const Shape *shape, long by)
{
    const Shape *copy = listed(HINDEXED, 1, &(struct block){by, 1, shape});
    return resized(copy, shape->lb + by, extent(shape));
}

// An ascending type with no negative displacement.
static const Shape *random_tile(Case *c, Dice *dice, long most_span)
{
    const struct view *view = &c->view;
    struct recipe recipe = {dice, view->datarep, view->etype, extent(view->etype), true};
    if (one_in(dice, 8))
        return view->etype;
    // Programs put any types into a native view of bytes.
    if (!view->element && view->datarep == NATIVE && one_in(dice, 2))
        recipe.element = NULL;
    long most_items = MIN(MOST_ITEMS, most_span / recipe.grain + 1);
    const Shape *tile = random_shape(&recipe, magnitude(dice, most_items), most_span);
    return tile->low < 0 ? moved(tile, round_up(-tile->low, recipe.grain)) : tile;
}

// Ranks take turns with one tile each, perhaps with a turn that is nobody's.
static const Shape *interleaved(Case *c)
{
    long turns = c->ranks + one_in(&c->common, 4), grain = extent(c->view.etype);
    const Shape *tile = one_in(&c->common, 2)
                            ? contiguous(magnitude(&c->common, c->limit / turns / grain / 4),
                                         c->view.etype)
                            : random_tile(c, &c->common, c->limit / turns);
    long turn = round_up(tile->high - tile->low, grain);
    if (one_in(&c->common, 2))
        tile = moved(tile, c->rank * turn);
    else
        c->view.disp += c->rank * turn;
    return resized(tile, 0, turns * turn);
}

// Each run of etypes goes to a random rank, as the cells of a mesh do.
static const Shape *dealt(Case *c)
{
    long grain = extent(c->view.etype), total = magnitude(&c->common, c->limit / grain);
    long longest = total / MOST_ITEMS + magnitude(&c->common, 64), count = 0;
    long owners = c->ranks + one_in(&c->common, 4);
    struct block *blocks = malloc((total + 1) * sizeof *blocks);
    blocks[0] = (struct block){.of = c->view.etype};
    for (long at = 0, length; at < total; at += length) {
        length = between(&c->common, 1, MIN(longest, total - at));
        if (between(&c->common, 0, owners - 1) == c->rank)
            blocks[count++] = (struct block){at, length, c->view.etype};
    }
    const Shape *cells = listed(INDEXED, count, blocks);
    free(blocks);
    return resized(cells, 0, total * grain);
}

// For reading only: each etype several times over, or tiles that overlap.
static const Shape *repeating(Case *c)
{
    const Shape *etype = c->view.etype;
    long grain = extent(etype);
    if (etype->n == 1 && one_in(&c->own, 2)) {
        const Shape *again = hvector(between(&c->own, 2, 4), 1, 0, etype);
        return resized(again, 0, grain * between(&c->own, 1, 3));
    }
    const Shape *tile = random_tile(c, &c->own, c->limit / 2);
    long span = round_up(tile->high - tile->low, grain) / grain;
    return resized(tile, 0, grain * between(&c->own, (span + 3) / 4, span));
}

static const Shape *choose_filetype(Case *c, enum sharing sharing)
{
    switch (sharing) {
    case SAME:
        return random_tile(c, &c->common, c->limit);
    case UNRELATED:
        c->view.disp += magnitude(&c->own, c->limit / 2);
        return random_tile(c, &c->own, c->limit);
    case APART:
        c->view.disp += c->rank * (c->limit / c->ranks);
        return random_tile(c, &c->own, c->limit / c->ranks);
    case INTERLEAVED:
        return interleaved(c);
    case DEALT:
        return dealt(c);
    case GRID: {
        long most = c->limit / extent(c->view.etype) + 1;
        long copies = one_in(&c->common, 2) ? most : magnitude(&c->common, most);
        return random_darray(&c->common, c->view.etype, copies, c->rank, c->ranks);
    }
    default:
        return repeating(c);
    }
}

static void list_bytes(struct view *view)
{
    const Shape *filetype = view->filetype;
    view->bytes = malloc((stored_size(filetype, view->datarep) + 1) * sizeof(long));
    for (const struct item *item = filetype->items; item < filetype->items + filetype->n; item++)
        for (int i = 0; i < size_in(view->datarep, item->kind); i++)
            view->bytes[view->size++] = item->at + i;
}

// How many etypes lie within this many bytes of the displacement.
static long etypes_within(const struct view *view, long span)
{
    if (view->size == 0)
        return 0;
    long tiles = MAX(0, (span - view->filetype->high) / extent(view->filetype));
    long position = tiles * view->size;
    while (file_byte(view, position) < view->disp + span)
        position++;
    return position / view->etype_size;
}

void set_random_view(Case *c)
{
    static const enum datarep datareps[] = {NATIVE,   NATIVE,     NATIVE,     NATIVE,    NATIVE,
                                            INTERNAL, EXTERNAL32, EXTERNAL32, REGISTERED};
    static const enum sharing sharings[] = {SAME,        SAME,        UNRELATED, APART,
                                            INTERLEAVED, INTERLEAVED, DEALT,     GRID};
    struct view *view = &c->view;
    free(view->bytes);
    free_shapes_from(0);
    large_constructors = one_in(&c->own, 4);
    *view = (struct view){.datarep = PICK(&c->common, datareps)};
    view->disp = one_in(&c->common, 2) ? 0 : magnitude(&c->common, c->limit / 4);
    // Such a view may take a system call for each byte.
    bool repeats = c->amode & MPI_MODE_RDONLY && one_in(&c->common, 2) && c->limit < 1 << 19;
    enum sharing sharing = repeats ? REPEATING : PICK(&c->common, sharings);

    choose_etype(c);
    view->filetype = choose_filetype(c, sharing);
    list_bytes(view);
    view->room = etypes_within(view, sharing == APART ? c->limit / c->ranks : c->limit);
    view->is_same = sharing == SAME;
    view->is_disjoint = sharing >= APART && sharing <= GRID;
    view->overlaps_itself = repeats;

    MPI_Info info = random_hints(c, false);
    tell("set_view(%ld, t%d, t%d, %s)\n", view->disp, view->etype->id, view->filetype->id,
         datarep_names[view->datarep]);
    CHECK_OK(MPI_File_set_view(c->fh, view->disp, view->etype->handle, view->filetype->handle,
                               datarep_names[view->datarep], info));
    if (info != MPI_INFO_NULL)
        CHECK_OK(MPI_Info_free(&info));
    c->pointer = c->shared_pointer = 0;

    MPI_Aint in_file;
    CHECK_OK(MPI_File_get_type_extent(c->fh, view->filetype->handle, &in_file));
    CHECK_EQ(in_file, extent(view->filetype));
    // The view must outlive its types.
    if (one_in(&c->own, 2))
        free_handle((Shape *) view->filetype);
}

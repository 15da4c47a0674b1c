// Random MPI-IO programs, held against a model that moves one byte at a time.
#ifndef MODEL_H
#define MODEL_H

#include <stdbool.h>
#include <stdint.h>

void print_story(void);
#define ON_FAILURE print_story
#include "check.h"

#define LENGTH(array) ((long) (sizeof(array) / sizeof *(array)))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// dice.c: seeded choices, and the story of a case, which is printed if it fails.

typedef struct {
    uint64_t state;
} Dice;

uint64_t mix(uint64_t value);
long between(Dice *dice, long least, long most);
// From 1 to most, with each order of magnitude as likely as another.
long magnitude(Dice *dice, long most);
bool one_in(Dice *dice, long n);
#define PICK(dice, array) (array)[between(dice, 0, LENGTH(array) - 1)]

__attribute__((format(printf, 1, 2))) void tell(const char *format, ...);
long story_length(void);
void shorten_story(long length);

// values.c: predefined types and how each data representation stores them.

enum datarep { NATIVE, INTERNAL, EXTERNAL32, REGISTERED };
enum { BYTE_KIND, KINDS = 11, LARGEST_VALUE = 16 };

struct kind {
    const char *name;
    MPI_Datatype handle;
    int parts;    // 2 for a complex number
    int sizes[4]; // of one part, in each representation
    bool extends_sign;
};

extern const char *const datarep_names[4];
extern const struct kind kinds[KINDS];

int size_in(enum datarep datarep, int kind);
void encode(enum datarep datarep, int kind, const uint8_t *memory, uint8_t *file);
void decode(enum datarep datarep, int kind, const uint8_t *file, uint8_t *memory);

// shapes.c: a datatype together with its type map, in memory or in a file.

struct item {
    long at : 56;
    long kind : 8;
};

typedef struct {
    int id;
    MPI_Datatype handle;
    enum datarep datarep;
    struct item *items;
    long n, capacity;
    long lb, ub;    // the bounds that tile it
    long low, high; // the bounds of its data
    int alignment;
    bool has_markers;
    bool is_vague; // MPIs differ on its bounds
} Shape;

// A block of `length` copies of a shape.
struct block {
    long at, length;
    const Shape *of;
};

// The blocks of a hindexed or struct type are at bytes, those of an indexed type at extents.
enum listing { INDEXED, INDEXED_BLOCK, HINDEXED, HINDEXED_BLOCK, STRUCT };

enum { MOST_DIMENSIONS = 3 };

// An array, and for a darray its grid of processes.
struct array {
    int dimensions, order, rank;
    int sizes[MOST_DIMENSIONS], subsizes[MOST_DIMENSIONS], starts[MOST_DIMENSIONS];
    int grid[MOST_DIMENSIONS], distributions[MOST_DIMENSIONS], arguments[MOST_DIMENSIONS];
};

// Whether constructors take their large-count form, where MPI has one.
extern bool large_constructors;

long extent(const Shape *shape);
long stored_size(const Shape *shape, enum datarep datarep);
Shape *predefined(enum datarep datarep, int kind);
Shape *duplicate(const Shape *old);
Shape *contiguous(long count, const Shape *old);
Shape *vector(long count, long length, long stride, const Shape *old);
Shape *hvector(long count, long length, long stride, const Shape *old);
Shape *listed(enum listing listing, long count, const struct block *blocks);
Shape *subarray(const struct array *array, const Shape *old);
Shape *darray(const struct array *array, const Shape *old);
Shape *resized(const Shape *old, long lb, long new_extent);
// Frees a shape's datatype and keeps its map.
void free_handle(Shape *shape);
// Shapes are freed in the reverse of the order they were made in.
int shape_count(void);
void free_shapes_from(int first);

// generate.c: random shapes whose copies do not overlap when tiled.

struct recipe {
    Dice *dice;
    enum datarep datarep;
    const Shape *element; // what it is built from; if null, any predefined types
    long grain;           // byte displacements are multiples of this
    bool ascends;
};

long round_up(long value, long grain);
// At least one element, and at most about `most_items` items within `most_span` bytes.
Shape *random_shape(const struct recipe *recipe, long most_items, long most_span);
// This rank's part, perhaps nothing, of an array that the ranks divide.
Shape *random_darray(Dice *dice, const Shape *old, long most_copies, int rank, int ranks);

// A case: one open file.

struct view {
    enum datarep datarep;
    long disp;
    const Shape *etype, *filetype;
    const Shape *element; // an etype as it lies in memory; null if any type matches
    long etype_size;
    long *bytes, size; // where each byte of one filetype is
    long room;         // the etypes that this rank may access
    bool is_same, is_disjoint, overlaps_itself;
};

typedef struct {
    Dice common, own; // the first falls alike on all ranks
    MPI_Comm comm;
    int rank, ranks, amode;
    long limit; // about the most bytes that the file grows to
    MPI_File fh;
    struct view view;
    long pointer, shared_pointer;
    uint8_t *image; // what the file should hold
    long size;
} Case;

// main.c
void resize_image(Case *c, long size);
void meet(Case *c);

// hints.c
MPI_Info random_hints(Case *c, bool at_open);

// views.c
void set_random_view(Case *c);
// Where in the file a byte of the view's data is.
long file_byte(const struct view *view, long position);

// buffers.c: memory with a random layout and guard bytes around it.

struct buffer {
    Shape *type;
    long count;
    bool is_absolute;
    uint8_t *arena, *origin;
    long arena_size;
};

void register_datarep(void);
void random_buffer(Case *c, struct buffer *buffer, long etypes, bool may_alias, bool may_be_absolute);
void free_buffer(struct buffer *buffer);
// The kind of the buffer's item of this index, and where in the arena it is.
int item_of(const struct buffer *buffer, long index, long *place);

// access.c
void random_access(Case *c);

#endif

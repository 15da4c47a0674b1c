// Predefined types, and how each data representation stores them. Every pattern
// of bytes in a file is a value that converts back to the same bytes.
#include "model.h"

const char *const datarep_names[4] = {"native", "internal", "external32", "masked"};

const struct kind kinds[KINDS] = {
    {"byte", MPI_BYTE, 1, {1, 1, 1, 1}},
    {"char", MPI_CHAR, 1, {1, 1, 1, 1}},
    {"short", MPI_SHORT, 1, {2, 2, 2, 1}},
    {"int", MPI_INT, 1, {4, 4, 4, 3}},
    {"long", MPI_LONG, 1, {8, 8, 4, 8}, true},
    {"unsigned long", MPI_UNSIGNED_LONG, 1, {8, 8, 4, 5}},
    {"long long", MPI_LONG_LONG, 1, {8, 8, 8, 7}},
    {"float", MPI_FLOAT, 1, {4, 4, 4, 4}},
    {"double", MPI_DOUBLE, 1, {8, 8, 8, 8}},
    {"float complex", MPI_C_FLOAT_COMPLEX, 2, {4, 4, 4, 2}},
    {"double complex", MPI_C_DOUBLE_COMPLEX, 2, {8, 8, 8, 8}},
};

int size_in(enum datarep datarep, int kind)
{
    return kinds[kind].parts * kinds[kind].sizes[datarep];
}

// Where the byte of this significance is within a stored part. Memory is little-endian.
static int place_of(enum datarep datarep, int size, int significance)
{
    return datarep == EXTERNAL32 ? size - 1 - significance : significance;
}

// The registered representation flips some bits, and drops high bytes of some types.
static uint8_t mask_of(enum datarep datarep, int kind)
{
    return datarep == REGISTERED && kind != BYTE_KIND ? 0x5a : 0;
}

void encode(enum datarep datarep, int kind, const uint8_t *memory, uint8_t *file)
{
    int native = kinds[kind].sizes[NATIVE], stored = kinds[kind].sizes[datarep];
    for (int part = 0; part < kinds[kind].parts; part++, memory += native, file += stored)
        for (int i = 0; i < stored; i++)
            file[place_of(datarep, stored, i)] = memory[i] ^ mask_of(datarep, kind);
}

void decode(enum datarep datarep, int kind, const uint8_t *file, uint8_t *memory)
{
    int native = kinds[kind].sizes[NATIVE], stored = kinds[kind].sizes[datarep];
    for (int part = 0; part < kinds[kind].parts; part++, memory += native, file += stored) {
        for (int i = 0; i < stored; i++)
            memory[i] = file[place_of(datarep, stored, i)] ^ mask_of(datarep, kind);
        for (int i = stored; i < native; i++)
            memory[i] = kinds[kind].extends_sign && memory[stored - 1] >= 0x80 ? 0xff : 0;
    }
}

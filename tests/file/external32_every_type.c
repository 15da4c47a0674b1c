// Every predefined type has the bytes in external32 that the standard gives it,
// in a file and from MPI_Pack_external, alone and in long runs.
// ranks: 1
// on: core mpich openmpi
#include "files.h"
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <wchar.h>

enum { RUN = 67, LARGEST = 32 };

static MPI_File fh;

static int parse_hex(const char *hex, unsigned char *bytes)
{
    int n = 0;
    for (int used; sscanf(hex, " %2hhx%n", &bytes[n], &used) == 1; hex += used)
        n++;
    return n;
}

// Over another MPI, packing is that MPI's own.
static void check_packing(MPI_Datatype type, const void *values, const void *want, MPI_Aint size)
{
    _Alignas(16) char packed[RUN * LARGEST], unpacked[RUN * LARGEST];
    MPI_Aint length, position;
    CHECK_OK(MPI_Pack_external_size("external32", RUN, type, &length));
    CHECK_EQ(length, size);
    for (int time = 0; time < 2; time++, values = unpacked) {
        position = 0;
        CHECK_OK(MPI_Pack_external("external32", values, RUN, type, packed, size, &position));
        CHECK_EQ(position, size);
        CHECK_EQ(memcmp(packed, want, size), 0);
        position = 0;
        CHECK_OK(MPI_Unpack_external("external32", packed, size, &position, unpacked, RUN, type));
        CHECK_EQ(position, size);
    }
}

// Writes a run of one value, checks the bytes, and reads the run back into `in`.
static void round_trip(MPI_Datatype type, const void *out, void *in, const char *hex)
{
    unsigned char want[LARGEST], got[RUN * LARGEST];
    int size = parse_hex(hex, want);
    MPI_Status status;
    CHECK_OK(MPI_File_set_size(fh, 0));
    byte_view(fh, "external32");
    CHECK_OK(MPI_File_write(fh, out, RUN, type, &status));
    CHECK_EQ(count_of(&status, type), RUN);
    CHECK_EQ(POSITION_OF(fh), RUN * size);
    CHECK_OK(MPI_File_read_at(fh, 0, in, RUN, type, &status));
    CHECK_EQ(count_of(&status, type), RUN);

    byte_view(fh, "native");
    CHECK_OK(MPI_File_read_at(fh, 0, got, sizeof got, MPI_BYTE, &status));
    CHECK_EQ(count_of(&status, MPI_BYTE), RUN * size);
    for (int i = 0; i < RUN * size; i++)
        CHECK_EQ(got[i], want[i % size]);
    if (is_on_core())
        check_packing(type, out, got, RUN * size);
}

#define EACH(handle, c_type, hex, is_same, ...)      \
    do {                                             \
        c_type out[RUN], in[RUN];                    \
        printf("%s %s\n", #handle, #__VA_ARGS__);    \
        fflush(stdout);                              \
        memset(in, 0x55, sizeof in);                 \
        for (int i = 0; i < RUN; i++)                \
            out[i] = (c_type){__VA_ARGS__};          \
        round_trip(handle, out, in, hex);            \
        for (int i = 0; i < RUN; i++)                \
            CHECK(is_same);                          \
    } while (0)
#define VALUE(handle, c_type, value, hex) EACH(handle, c_type, hex, in[i] == out[i], value)
#define PAIR(handle, first_type, second_type, a, b, hex)                                    \
    do {                                                                                    \
        typedef struct { first_type first; second_type second; } Pair;                      \
        EACH(handle, Pair, hex, in[i].first == (a) && in[i].second == (b), a, b);           \
    } while (0)

#define QUAD_1_5 "3fff8000 00000000 00000000 00000000"
#define QUAD_MINUS_2 "c0000000 00000000 00000000 00000000"

static void integers(void)
{
    VALUE(MPI_BYTE, unsigned char, 0xe9, "e9");
    VALUE(MPI_PACKED, unsigned char, 0xe9, "e9");
    VALUE(MPI_CHAR, char, 'A', "41");
    VALUE(MPI_SIGNED_CHAR, signed char, -2, "fe");
    VALUE(MPI_UNSIGNED_CHAR, unsigned char, 200, "c8");
    VALUE(MPI_WCHAR, wchar_t, 0x20ac, "20ac");
    VALUE(MPI_WCHAR, wchar_t, 0xfb01, "fb01");
    VALUE(MPI_SHORT, short, -0x102, "fefe");
    VALUE(MPI_UNSIGNED_SHORT, unsigned short, 0xf102, "f102");
    VALUE(MPI_INT, int, -0x1020304, "fefdfcfc");
    VALUE(MPI_UNSIGNED, unsigned, 0xf1020304, "f1020304");
    VALUE(MPI_LONG, long, -0x80000000L, "80000000");
    VALUE(MPI_LONG, long, 0x7fffffff, "7fffffff");
    VALUE(MPI_UNSIGNED_LONG, unsigned long, 0xffffffff, "ffffffff");
    VALUE(MPI_LONG_LONG, long long, -0x0102030405060708, "fefdfcfb faf9f8f8");
    VALUE(MPI_UNSIGNED_LONG_LONG, unsigned long long, 0xf102030405060708, "f1020304 05060708");
    VALUE(MPI_INT8_T, int8_t, -3, "fd");
    VALUE(MPI_INT16_T, int16_t, 0x0102, "0102");
    VALUE(MPI_INT32_T, int32_t, 0x01020304, "01020304");
    VALUE(MPI_INT64_T, int64_t, 0x0102030405060708, "01020304 05060708");
    VALUE(MPI_UINT8_T, uint8_t, 0xf1, "f1");
    VALUE(MPI_UINT16_T, uint16_t, 0xf102, "f102");
    VALUE(MPI_UINT32_T, uint32_t, 0xf1020304, "f1020304");
    VALUE(MPI_UINT64_T, uint64_t, 0xf102030405060708, "f1020304 05060708");
    VALUE(MPI_AINT, MPI_Aint, -0x0102030405060708, "fefdfcfb faf9f8f8");
    VALUE(MPI_OFFSET, MPI_Offset, 0x0102030405060708, "01020304 05060708");
    VALUE(MPI_COUNT, MPI_Count, 0x0102030405060708, "01020304 05060708");
    VALUE(MPI_C_BOOL, bool, true, "01");
    VALUE(MPI_C_BOOL, bool, false, "00");
    VALUE(MPI_CXX_BOOL, bool, true, "01");
}

static void reals(void)
{
    VALUE(MPI_FLOAT, float, 0.1f, "3dcccccd");
    VALUE(MPI_DOUBLE, double, 0.1, "3fb99999 9999999a");
    VALUE(MPI_LONG_DOUBLE, long double, 1.5L, QUAD_1_5);
    VALUE(MPI_LONG_DOUBLE, long double, 0.0L, "00000000 00000000 00000000 00000000");
    VALUE(MPI_LONG_DOUBLE, long double, -INFINITY, "ffff0000 00000000 00000000 00000000");
    VALUE(MPI_LONG_DOUBLE, long double, 1 + 0x1p-63L, "3fff0000 00000000 00020000 00000000");
    VALUE(MPI_LONG_DOUBLE, long double, LDBL_MIN, "00010000 00000000 00000000 00000000");
    VALUE(MPI_LONG_DOUBLE, long double, LDBL_MIN / 4, "00004000 00000000 00000000 00000000");
    EACH(MPI_LONG_DOUBLE, long double, "7fff8000 00000000 00000000 00000000", isnan(in[i]), NAN);
    VALUE(MPI_C_FLOAT_COMPLEX, float complex, 1.5 - 2 * I, "3fc00000 c0000000");
    VALUE(MPI_CXX_FLOAT_COMPLEX, float complex, 1.5 - 2 * I, "3fc00000 c0000000");
    VALUE(MPI_C_DOUBLE_COMPLEX, double complex, 1.5 - 2 * I, "3ff80000 00000000 c0000000 00000000");
    VALUE(MPI_CXX_DOUBLE_COMPLEX, double complex, 1.5 - 2 * I, "3ff80000 00000000 c0000000 00000000");
    VALUE(MPI_C_LONG_DOUBLE_COMPLEX, long double complex, 1.5 - 2 * I, QUAD_1_5 QUAD_MINUS_2);
    VALUE(MPI_CXX_LONG_DOUBLE_COMPLEX, long double complex, 1.5 - 2 * I, QUAD_1_5 QUAD_MINUS_2);
}

static void fortran(void)
{
    VALUE(MPI_CHARACTER, char, 'A', "41");
    VALUE(MPI_LOGICAL, int32_t, 1, "00000001");
    VALUE(MPI_INTEGER, int32_t, -2, "fffffffe");
    VALUE(MPI_INTEGER1, int8_t, -2, "fe");
    VALUE(MPI_INTEGER2, int16_t, -2, "fffe");
    VALUE(MPI_INTEGER4, int32_t, -2, "fffffffe");
    VALUE(MPI_INTEGER8, int64_t, -2, "ffffffff fffffffe");
    VALUE(MPI_REAL, float, 1.5, "3fc00000");
    VALUE(MPI_REAL4, float, 1.5, "3fc00000");
    VALUE(MPI_REAL8, double, 1.5, "3ff80000 00000000");
    VALUE(MPI_REAL16, _Float128, 1.5, QUAD_1_5);
    VALUE(MPI_DOUBLE_PRECISION, double, 1.5, "3ff80000 00000000");
    PAIR(MPI_COMPLEX, float, float, 1.5, -2, "3fc00000 c0000000");
    PAIR(MPI_COMPLEX8, float, float, 1.5, -2, "3fc00000 c0000000");
    PAIR(MPI_COMPLEX16, double, double, 1.5, -2, "3ff80000 00000000 c0000000 00000000");
    // Open MPI's own calls refuse this type.
#ifndef OPEN_MPI
    PAIR(MPI_COMPLEX32, _Float128, _Float128, 1.5, -2, QUAD_1_5 QUAD_MINUS_2);
#endif
    PAIR(MPI_DOUBLE_COMPLEX, double, double, 1.5, -2, "3ff80000 00000000 c0000000 00000000");
}

static void pairs(void)
{
    PAIR(MPI_2INT, int, int, 1, -2, "00000001 fffffffe");
    PAIR(MPI_SHORT_INT, short, int, 1, -2, "0001 fffffffe");
    PAIR(MPI_LONG_INT, long, int, -1, -2, "ffffffff fffffffe");
    PAIR(MPI_FLOAT_INT, float, int, 1.5, -2, "3fc00000 fffffffe");
    PAIR(MPI_DOUBLE_INT, double, int, 1.5, -2, "3ff80000 00000000 fffffffe");
    PAIR(MPI_LONG_DOUBLE_INT, long double, int, 1.5, -2, QUAD_1_5 "fffffffe");
    PAIR(MPI_2INTEGER, int, int, 1, -2, "00000001 fffffffe");
    PAIR(MPI_2REAL, float, float, 1.5, -2, "3fc00000 c0000000");
    PAIR(MPI_2DOUBLE_PRECISION, double, double, 1.5, -2, "3ff80000 00000000 c0000000 00000000");
}

// Files from other machines hold values that this one never writes.
static void read_foreign(const char *hex, MPI_Datatype type, void *value)
{
    unsigned char bytes[LARGEST];
    byte_view(fh, "external32");
    CHECK_OK(MPI_File_write_at(fh, 0, bytes, parse_hex(hex, bytes), MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at(fh, 0, value, 1, type, MPI_STATUS_IGNORE));
}

static void foreign_values(void)
{
    unsigned char truth;
    read_foreign("80", MPI_C_BOOL, &truth);
    CHECK_EQ(truth, 1);
    long double third, two;
    read_foreign("3ffd5555 55555555 55555555 55555555", MPI_LONG_DOUBLE, &third);
    CHECK(third == 1.0L / 3);
    read_foreign("3fffffff ffffffff ffffffff ffffffff", MPI_LONG_DOUBLE, &two);
    CHECK(two == 2 || LDBL_MANT_DIG == 113);
}

int main(void)
{
    start(1);
    fh = open_file("data", CREATE_RDWR, "");
    integers();
    reals();
    fortran();
    pairs();
    foreign_values();
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}

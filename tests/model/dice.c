// Seeded choices, and the story of a case.
#include "model.h"
#include <stdarg.h>

// The finalizer of SplitMix64.
uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

long between(Dice *dice, long least, long most)
{
    dice->state += 0x9e3779b97f4a7c15;
    return most <= least ? least : least + (long) (mix(dice->state) % (most - least + 1));
}

long magnitude(Dice *dice, long most)
{
    long top = 1L << between(dice, 0, 63 - __builtin_clzl(MAX(most, 1)));
    // Powers of two have kernels of their own.
    return one_in(dice, 3) ? top : between(dice, top, MIN(2 * top - 1, most));
}

bool one_in(Dice *dice, long n)
{
    return between(dice, 1, n) == 1;
}

static char story[1 << 18];
static long told;

void tell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    told += vsnprintf(story + told, sizeof story - told, format, arguments);
    told = MIN(told, LENGTH(story) - 1);
    va_end(arguments);
}

long story_length(void)
{
    return told;
}

void shorten_story(long length)
{
    told = length;
}

// Safe in a signal handler.
void print_story(void)
{
    if (write(STDERR_FILENO, story, told) == told)
        told = 0;
}

// Lowers a limit of this process for a while, and tells what the process holds.
#ifndef PROCESS_H
#define PROCESS_H

#include "check.h"
#include <dirent.h>
#include <sys/resource.h>

// Sets the soft limit. RLIM_INFINITY stands for the hard one.
static inline void set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    CHECK_EQ(getrlimit(resource, &limit), 0);
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    CHECK_EQ(setrlimit(resource, &limit), 0);
}

// A number of /proc/self/status, such as "VmSize: %ld" in KiB.
static inline long status_number(const char *format)
{
    char line[256];
    long number = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status) && sscanf(line, format, &number) != 1)
        continue;
    fclose(status);
    CHECK(number >= 0);
    return number;
}

static inline int open_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

#endif

// Each hint is a control variable, and writing it changes the next open.
// ranks: 1 2
#include "check.h"

#include <pthread.h>

static MPI_T_cvar_handle variable(const char *name, MPI_Datatype want_type, int want_scope)
{
    int index, count, scope, bind;
    MPI_Datatype type;
    MPI_T_cvar_handle handle;
    CHECK_EQ(MPI_T_cvar_get_index(name, &index), MPI_SUCCESS);
    CHECK_EQ(MPI_T_cvar_get_info(index, NULL, NULL, NULL, &type, NULL, NULL, NULL, &bind, &scope), MPI_SUCCESS);
    CHECK(type == want_type && scope == want_scope && bind == MPI_T_BIND_NO_OBJECT);
    CHECK_EQ(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count), MPI_SUCCESS);
    CHECK_EQ(count, type == MPI_CHAR ? 4097 : 1);
    return handle;
}

static int write_int(MPI_T_cvar_handle handle, int value) { return MPI_T_cvar_write(handle, &value); }

static int read_int(MPI_T_cvar_handle handle)
{
    int value[2] = {-7, -7};
    CHECK_EQ(MPI_T_cvar_read(handle, value), MPI_SUCCESS);
    CHECK_EQ(value[1], -7);
    return value[0];
}

static int opens_with(MPI_Info given, const char *key, const char *want)
{
    MPI_File file;
    MPI_Info info;
    char value[MPI_MAX_INFO_VAL + 1] = "";
    int found;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, given, &file));
    CHECK_OK(MPI_File_get_info(file, &info));
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
    MPI_Info_free(&info);
    CHECK_OK(MPI_File_close(&file));
    return strcmp(value, want) == 0;
}

static void numbers(MPI_T_cvar_handle size)
{
    CHECK(read_int(size) == 65536 && opens_with(MPI_INFO_NULL, "cb_buffer_size", "65536"));
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_buffer_size", "4096");
    CHECK(opens_with(info, "cb_buffer_size", "4096"));
    MPI_Info_free(&info);

    CHECK_EQ(write_int(size, 0), MPI_T_ERR_INVALID);
    CHECK_EQ(MPI_T_cvar_write(size, NULL), MPI_T_ERR_INVALID);
    CHECK_EQ(MPI_T_cvar_read(size, NULL), MPI_T_ERR_INVALID);
    CHECK_EQ(read_int(size), 65536);
    CHECK_EQ(write_int(size, -1), MPI_SUCCESS);
    CHECK(read_int(size) == 8192 && opens_with(MPI_INFO_NULL, "cb_buffer_size", "8192"));

    MPI_T_cvar_handle unit = variable("striping_unit", MPI_COUNT, MPI_T_SCOPE_GROUP_EQ);
    MPI_Count large = 1LL << 32, back;
    CHECK(MPI_T_cvar_read(unit, &back) == MPI_SUCCESS && back == -1);
    CHECK_EQ(MPI_T_cvar_write(unit, &large), MPI_SUCCESS);
    CHECK(MPI_T_cvar_read(unit, &back) == MPI_SUCCESS && back == large);
}

static void flags_switches_and_strings(void)
{
    MPI_T_cvar_handle flag = variable("collective_buffering", MPI_INT, MPI_T_SCOPE_GROUP_EQ);
    CHECK(read_int(flag) == 1 && write_int(flag, 0) == MPI_SUCCESS && read_int(flag) == 0);
    CHECK(opens_with(MPI_INFO_NULL, "collective_buffering", "false"));
    CHECK_EQ(write_int(flag, 2), MPI_T_ERR_INVALID);

    MPI_T_cvar_handle sieve = variable("romio_ds_read", MPI_INT, MPI_T_SCOPE_LOCAL);
    CHECK(read_int(sieve) == 2 && write_int(sieve, 1) == MPI_SUCCESS);
    CHECK(opens_with(MPI_INFO_NULL, "romio_ds_read", "enable"));

    MPI_T_cvar_handle driver = variable("mpio_driver", MPI_CHAR, MPI_T_SCOPE_GROUP_EQ);
    char text[4097];
    CHECK_EQ(MPI_T_cvar_write(driver, "nfs"), MPI_SUCCESS);
    CHECK_EQ(MPI_T_cvar_write(driver, "tape"), MPI_T_ERR_INVALID);
    CHECK(opens_with(MPI_INFO_NULL, "mpio_driver", "nfs"));
    CHECK_EQ(MPI_T_cvar_write(driver, ""), MPI_SUCCESS);
    CHECK(MPI_T_cvar_read(driver, text) == MPI_SUCCESS && strcmp(text, "automatic") == 0);

    MPI_T_cvar_handle report = variable("romio_visibility_immediate", MPI_INT, MPI_T_SCOPE_READONLY);
    CHECK_EQ(write_int(report, 0), MPI_T_ERR_CVAR_SET_NEVER);
    CHECK_EQ(MPI_T_cvar_handle_free(&report), MPI_SUCCESS);
    CHECK(report == MPI_T_CVAR_HANDLE_NULL);
}

static void *rewrite(void *text)
{
    MPI_T_cvar_handle hosts = variable("cb_config_list", MPI_CHAR, MPI_T_SCOPE_GROUP_EQ);
    char back[4097];
    for (int i = 0; i < 500; i++) {
        CHECK(MPI_T_cvar_write(hosts, text) == MPI_SUCCESS && MPI_T_cvar_read(hosts, back) == MPI_SUCCESS);
        CHECK(strcmp(back, "*:1") == 0 || strcmp(back, "one:2,two:3") == 0);
    }
    return NULL;
}

int main(void)
{
    int provided, index, count;
    MPI_T_cvar_handle size;
    setenv("MPIO_HINTS", "cb_buffer_size=8k", 1);
    if (MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided) || MPI_T_cvar_get_index("cb_buffer_size", &index) ||
        MPI_T_cvar_handle_alloc(index, NULL, &size, &count) || write_int(size, 65536))
        return 1;
    MPI_Init(NULL, NULL);
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    numbers(size);
    flags_switches_and_strings();

    pthread_t thread;
    pthread_create(&thread, NULL, rewrite, "*:1");
    rewrite("one:2,two:3");
    pthread_join(thread, NULL);

    MPI_T_cvar_handle freed = variable("cb_nodes", MPI_INT, MPI_T_SCOPE_GROUP_EQ), stale = freed;
    MPI_T_cvar_handle_free(&freed);
    CHECK_EQ(write_int(stale, 1), MPI_T_ERR_INVALID_HANDLE);
    CHECK_EQ(MPI_T_cvar_handle_free(&freed), MPI_T_ERR_INVALID_HANDLE);

    MPI_Finalize();
    CHECK_EQ(write_int(size, 4096), MPI_T_ERR_CVAR_SET_NOT_NOW);
    CHECK_EQ(MPI_T_finalize(), MPI_SUCCESS);
    CHECK_EQ(write_int(size, 4096), MPI_T_ERR_NOT_INITIALIZED);
    return 0;
}

// A tool can walk all categories, variables and enumerations, and is told of its mistakes.
// ranks: 1
#include "check.h"

#define OK(call) CHECK_EQ(call, MPI_SUCCESS)

enum { ROOM = 256 };

static void walk_enumeration(MPI_T_enum enumeration)
{
    char name[ROOM];
    int items, value, len = ROOM;
    OK(MPI_T_enum_get_info(enumeration, &items, name, &len));
    CHECK(items >= 2 && len == strlen(name) + 1);
    len = ROOM;
    OK(MPI_T_enum_get_item(enumeration, 1, &value, name, &len));
    CHECK(value == 1 && (strcmp(name, "true") == 0 || strcmp(name, "enable") == 0));
    CHECK_EQ(MPI_T_enum_get_item(enumeration, items, &value, name, &len), MPI_T_ERR_INVALID_INDEX);
}

static void walk_cvar(int index)
{
    char name[ROOM], help[ROOM];
    int name_len = ROOM, help_len = ROOM, verbosity, found;
    MPI_T_enum enumeration;
    OK(MPI_T_cvar_get_info(index, name, &name_len, &verbosity, NULL, &enumeration, help, &help_len, NULL, NULL));
    OK(MPI_T_cvar_get_index(name, &found));
    CHECK(found == index && help_len > 1 && verbosity == MPI_T_VERBOSITY_USER_BASIC);
    if (enumeration != MPI_T_ENUM_NULL)
        walk_enumeration(enumeration);
}

static void walk_pvar(int index)
{
    char name[ROOM];
    int len = ROOM, class, found;
    OK(MPI_T_pvar_get_info(index, name, &len, NULL, &class, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
    OK(MPI_T_pvar_get_index(name, class, &found));
    CHECK_EQ(found, index);
    CHECK_EQ(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_STATE, &found), MPI_T_ERR_INVALID_NAME);
}

// Returns the number of variables and categories in and below a category, itself included.
static int walk(int index)
{
    int cvars, pvars, categories, events, members[ROOM];
    OK(MPI_T_category_get_info(index, NULL, NULL, NULL, NULL, &cvars, &pvars, &categories));
    OK(MPI_T_category_get_num_events(index, &events));
    OK(MPI_T_category_get_events(index, ROOM, members));
    OK(MPI_T_category_get_cvars(index, ROOM, members));
    for (int i = 0; i < cvars; i++)
        walk_cvar(members[i]);
    OK(MPI_T_category_get_pvars(index, ROOM, members));
    for (int i = 0; i < pvars; i++)
        walk_pvar(members[i]);
    int total = 1 + cvars + pvars + events;
    OK(MPI_T_category_get_categories(index, ROOM, members));
    for (int i = 0; i < categories; i++)
        total += walk(members[i]);
    return total;
}

static void short_buffers(void)
{
    char name[] = "########";
    int index, len = 0, members[2] = {-1, -1};
    OK(MPI_T_category_get_index("mpio_hints", &index));
    OK(MPI_T_category_get_info(index, name, &len, NULL, NULL, NULL, NULL, NULL));
    CHECK(len == sizeof "mpio_hints" && name[0] == '#');
    len = 4;
    OK(MPI_T_category_get_info(index, name, &len, NULL, NULL, NULL, NULL, NULL));
    CHECK(len == 4 && memcmp(name, "mpi\0#", 5) == 0);
    OK(MPI_T_category_get_cvars(index, 1, members));
    CHECK(members[0] == 0 && members[1] == -1);
}

static void mistakes(int cvars)
{
    int number;
    MPI_T_cvar_handle handle;
    CHECK_EQ(MPI_T_cvar_get_num(NULL), MPI_T_ERR_INVALID);
    CHECK_EQ(MPI_T_cvar_get_index(NULL, &number), MPI_T_ERR_INVALID);
    CHECK_EQ(MPI_T_cvar_get_index("absent", &number), MPI_T_ERR_INVALID_NAME);
    CHECK_EQ(MPI_T_event_get_index("absent", &number), MPI_T_ERR_INVALID_NAME);
    CHECK_EQ(MPI_T_source_get_timestamp(0, NULL), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQ(MPI_T_event_copy(NULL, &number), MPI_T_ERR_INVALID_HANDLE);
    CHECK_EQ(MPI_T_cvar_handle_alloc(cvars, NULL, &handle, &number), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQ(MPI_T_category_get_cvars(-1, 1, &number), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQ(MPI_T_enum_get_info(MPI_T_ENUM_NULL, &number, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
}

int main(void)
{
    int provided, root, cvars, pvars, categories, events, sources, stamps[2];
    start(1);
    CHECK_EQ(MPI_T_cvar_get_num(&cvars), MPI_T_ERR_NOT_INITIALIZED);
    OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
    OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
    OK(MPI_T_finalize());

    OK(MPI_T_category_changed(&stamps[0]));
    OK(MPI_T_cvar_get_num(&cvars) || MPI_T_pvar_get_num(&pvars) || MPI_T_category_get_num(&categories));
    OK(MPI_T_event_get_num(&events) || MPI_T_source_get_num(&sources) || events || sources);
    OK(MPI_T_category_get_index("mpio", &root));
    CHECK_EQ(walk(root), cvars + pvars + categories);
    short_buffers();
    mistakes(cvars);
    OK(MPI_T_category_changed(&stamps[1]) || stamps[0] != stamps[1]);

    OK(MPI_T_finalize());
    CHECK_EQ(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
    return MPI_Finalize();
}

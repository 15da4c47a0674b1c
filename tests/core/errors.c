// Bad arguments, mismatched collectives, error handlers, error codes and info objects.
// ranks: 2
#include "world.h"

static int value, other[2];

static void expect_text(int code, const char *part)
{
    char text[MPI_MAX_ERROR_STRING];
    CHECK_OK(MPI_Error_string(code, text, &value));
    CHECK(strstr(text, part) && value == (int) strlen(text));
}

static void bad_arguments_get_their_classes(void)
{
    MPI_Datatype type;
    MPI_Group group;
    MPI_Comm comm = WORLD;
    void *memory;
    MPI_Type_contiguous(1, MPI_INT, &type);
    MPI_Comm_group(WORLD, &group);
    CHECK_CLASS(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Send(&value, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Send(&value, 1, type, 0, 0, WORLD), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Send(&value, 1, MPI_INT, size, 0, WORLD), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(&value, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Send_c(&value, 1LL << 62, MPI_INT, 0, 0, WORLD), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Isend(&value, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Bcast(&value, 1, MPI_INT, -1, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast(MPI_IN_PLACE, 1, MPI_INT, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allgatherv(&value, 1, MPI_INT, other, NULL, NULL, MPI_INT, WORLD), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Allreduce(&value, other, 1, MPI_FLOAT, MPI_BOR, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Allreduce(&value, other, 1, MPI_INT, MPI_REPLACE, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Comm_rank(WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Comm_free(&comm), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_split(WORLD, -5, 0, &comm), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_incl(group, 2, (int[]){1, 1}, &value), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_range_incl(group, 1, (int[][3]){{0, 1, 0}}, &value), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_vector(-1, 1, 1, MPI_INT, &value), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Type_indexed(1, NULL, NULL, MPI_INT, &value), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_free((MPI_Datatype[]){MPI_INT}), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Alloc_mem(1L << 60, MPI_INFO_NULL, &memory), MPI_ERR_NO_MEM);
    CHECK_OK(MPI_Alloc_mem(10, MPI_INFO_NULL, &memory));
    CHECK_OK(MPI_Free_mem(memory));
    CHECK_CLASS(MPI_Free_mem(memory), MPI_ERR_BASE);
    CHECK_CLASS(MPI_Init(NULL, NULL), MPI_ERR_OTHER);
    expect_text(MPI_Send(&value, 1, MPI_INT, 7, 0, WORLD), "MPI_Send: there is no rank 7");
    MPI_Type_free(&type), MPI_Group_free(&group);
}

static void stale_and_garbage_handles_are_refused(void)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Ibarrier(comm, &request);
    int handles[] = {comm, request, 0, -1, 12345, 0x4c000805, MPI_COMM_NULL, MPI_DATATYPE_NULL};
    MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_Comm_free(&comm);
    MPI_Comm_dup(WORLD, &comm);
    for (int k = 0; k < LENGTH(handles); k++) {
        int bad = handles[k];
        CHECK_CLASS(MPI_Barrier(bad), MPI_ERR_COMM);
        CHECK_CLASS(MPI_Wait(&bad, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
        CHECK_CLASS(MPI_Type_size(bad, &value), MPI_ERR_TYPE);
        CHECK_CLASS(MPI_Group_size(bad, &value), MPI_ERR_GROUP);
        CHECK_CLASS(MPI_Info_set(bad, "a", "b"), MPI_ERR_INFO);
        CHECK_CLASS(MPI_Op_free(&bad), MPI_ERR_OP);
        CHECK_CLASS(MPI_Win_fence(0, bad), MPI_ERR_WIN);
        CHECK_CLASS(MPI_Comm_set_errhandler(WORLD, bad), MPI_ERR_ERRHANDLER);
    }
    MPI_Comm_free(&comm);
}

static void mismatched_collectives_fail(void)
{
    int code = rank ? MPI_Barrier(WORLD) : MPI_Allreduce(&value, other, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK_CLASS(code, MPI_ERR_NOT_SAME);
    expect_text(code, rank ? "rank 0 is in MPI_Allreduce" : "rank 1 is in MPI_Barrier");
    CHECK_CLASS(MPI_Allreduce(&value, other, 1, MPI_INT, rank ? MPI_MAX : MPI_MIN, WORLD),
                MPI_ERR_NOT_SAME);
    CHECK_CLASS(MPI_Bcast(other, 1 + rank, MPI_INT, 0, WORLD),
                rank ? MPI_ERR_NOT_SAME : MPI_SUCCESS);
    CHECK_OK(MPI_Barrier(WORLD));
}

static MPI_Comm heard_on;
static int heard;

static void hear(MPI_Comm *comm, int *code, ...) { heard_on = *comm, heard = *code; }

static void a_handler_is_inherited_and_outlives_its_handle(void)
{
    MPI_Errhandler handler, made;
    MPI_Comm parent, child;
    MPI_Request request;
    MPI_Comm_create_errhandler(hear, &handler);
    MPI_Comm_dup(WORLD, &parent);
    MPI_Comm_set_errhandler(parent, made = handler);
    CHECK_OK(MPI_Errhandler_free(&handler));
    MPI_Comm_dup(parent, &child), MPI_Comm_free(&parent);
    CHECK(MPI_Comm_get_errhandler(child, &handler) == MPI_SUCCESS && handler == made);

    MPI_Irecv(&value, 1, MPI_INT, rank, 0, child, &request);
    MPI_Send(other, 2, MPI_INT, rank, 0, child);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK_CLASS(heard, MPI_ERR_TRUNCATE);
    CHECK_EQ(heard_on, child);
    int code = MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, child, &parent,
                              MPI_ERRCODES_IGNORE);
    CHECK_EQ(heard, code);
    expect_text(code, "MPI_Comm_spawn"), expect_text(code, "mpio over");

    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Type_size(MPI_DATATYPE_NULL, &value);
    CHECK_EQ(heard_on, MPI_COMM_SELF);
    MPI_Errhandler_free(&handler), MPI_Comm_free(&child);
}

static void a_program_adds_its_own_codes(void)
{
    int class, code, *last;
    CHECK_OK(MPI_Add_error_class(&class));
    CHECK_OK(MPI_Add_error_code(class, &code));
    CHECK_OK(MPI_Add_error_string(code, "out of tea"));
    CHECK_CLASS(code, class);
    expect_text(code, "out of tea");
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &value);
    CHECK(class > MPI_ERR_LASTCODE && *last >= class);
    CHECK_CLASS(MPI_Remove_error_class(class), MPI_ERR_ARG);
    CHECK_OK(MPI_Remove_error_code(code));
    CHECK_CLASS(MPI_Error_class(code, &value), MPI_ERR_ARG);
}

static void an_info_keeps_its_keys_in_order(MPI_Info info)
{
    char text[MPI_MAX_INFO_VAL + 2] = "";
    int found, room = 3;
    MPI_Info copy;
    MPI_Info_set(info, "b", "2"), MPI_Info_set(info, "a", "first"), MPI_Info_dup(info, &copy);
    CHECK(MPI_Info_get_nthkey(copy, 0, text) == MPI_SUCCESS && !strcmp(text, "a"));
    CHECK(MPI_Info_get(copy, "a", 3, text, &found) == MPI_SUCCESS && found && !strcmp(text, "fir"));
    CHECK(MPI_Info_get_string(copy, "a", &room, text, &found) == MPI_SUCCESS && room == 6 &&
          !strcmp(text, "fi"));
    CHECK_OK(MPI_Info_delete(copy, "a"));
    CHECK_CLASS(MPI_Info_delete(copy, "a"), MPI_ERR_INFO_NOKEY);
    CHECK(MPI_Info_get_nkeys(info, &found) == MPI_SUCCESS && found == 2);
    memset(text, 'x', MPI_MAX_INFO_VAL + 1);
    CHECK_CLASS(MPI_Info_set(info, text, "1"), MPI_ERR_INFO_KEY);
    CHECK_CLASS(MPI_Info_set(info, "c", text), MPI_ERR_INFO_VALUE);
    MPI_Info_free(&info), MPI_Info_free(&copy);
}

int main(void)
{
    MPI_Info early;
    MPI_Info_create(&early), MPI_Info_set(early, "a", "1");
    join(MPI_THREAD_SINGLE);
    an_info_keeps_its_keys_in_order(early);
    bad_arguments_get_their_classes();
    stale_and_garbage_handles_are_refused();
    mismatched_collectives_fail();
    a_program_adds_its_own_codes();
    a_handler_is_inherited_and_outlives_its_handle();
    return MPI_Finalize();
}

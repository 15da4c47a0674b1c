/* MPI_T, the tool information interface. mpi.h includes this file.
 *
 * The control variables are the hints, and the performance variables count the I/O of this process.
 * There are no events. */

typedef struct mpio_t_enum *MPI_T_enum;
typedef struct mpio_t_cvar_handle *MPI_T_cvar_handle;
typedef struct mpio_t_pvar_handle *MPI_T_pvar_handle;
typedef struct mpio_t_pvar_session *MPI_T_pvar_session;

#define MPI_T_ENUM_NULL ((MPI_T_enum) 0)
#define MPI_T_CVAR_HANDLE_NULL ((MPI_T_cvar_handle) 0)
#define MPI_T_PVAR_HANDLE_NULL ((MPI_T_pvar_handle) 0)
#define MPI_T_PVAR_SESSION_NULL ((MPI_T_pvar_session) 0)
extern const MPI_T_pvar_handle MPI_T_PVAR_ALL_HANDLES;

#define MPI_T_ERR_MEMORY 59
#define MPI_T_ERR_NOT_INITIALIZED 60
#define MPI_T_ERR_CANNOT_INIT 61
#define MPI_T_ERR_INVALID_INDEX 62
#define MPI_T_ERR_INVALID_ITEM 63
#define MPI_T_ERR_INVALID_HANDLE 64
#define MPI_T_ERR_OUT_OF_HANDLES 65
#define MPI_T_ERR_OUT_OF_SESSIONS 66
#define MPI_T_ERR_INVALID_SESSION 67
#define MPI_T_ERR_CVAR_SET_NOT_NOW 68
#define MPI_T_ERR_CVAR_SET_NEVER 69
#define MPI_T_ERR_PVAR_NO_STARTSTOP 70
#define MPI_T_ERR_PVAR_NO_WRITE 71
#define MPI_T_ERR_PVAR_NO_ATOMIC 72
#define MPI_T_ERR_INVALID_NAME 73
#define MPI_T_ERR_INVALID 74
#define MPI_T_ERR_NOT_SUPPORTED 78
#define MPI_T_ERR_NOT_ACCESSIBLE 79

enum {
    MPI_T_VERBOSITY_USER_BASIC = 221, MPI_T_VERBOSITY_USER_DETAIL, MPI_T_VERBOSITY_USER_ALL,
    MPI_T_VERBOSITY_TUNER_BASIC, MPI_T_VERBOSITY_TUNER_DETAIL, MPI_T_VERBOSITY_TUNER_ALL,
    MPI_T_VERBOSITY_MPIDEV_BASIC, MPI_T_VERBOSITY_MPIDEV_DETAIL, MPI_T_VERBOSITY_MPIDEV_ALL
};
enum {
    MPI_T_BIND_NO_OBJECT = 9700, MPI_T_BIND_MPI_COMM, MPI_T_BIND_MPI_DATATYPE,
    MPI_T_BIND_MPI_ERRHANDLER, MPI_T_BIND_MPI_FILE, MPI_T_BIND_MPI_GROUP, MPI_T_BIND_MPI_OP,
    MPI_T_BIND_MPI_REQUEST, MPI_T_BIND_MPI_WIN, MPI_T_BIND_MPI_MESSAGE, MPI_T_BIND_MPI_INFO,
    MPI_T_BIND_MPI_SESSION
};
enum {
    MPI_T_SCOPE_CONSTANT = 60438, MPI_T_SCOPE_READONLY, MPI_T_SCOPE_LOCAL, MPI_T_SCOPE_GROUP,
    MPI_T_SCOPE_GROUP_EQ, MPI_T_SCOPE_ALL, MPI_T_SCOPE_ALL_EQ
};
enum {
    MPI_T_PVAR_CLASS_STATE = 240, MPI_T_PVAR_CLASS_LEVEL, MPI_T_PVAR_CLASS_SIZE,
    MPI_T_PVAR_CLASS_PERCENTAGE, MPI_T_PVAR_CLASS_HIGHWATERMARK, MPI_T_PVAR_CLASS_LOWWATERMARK,
    MPI_T_PVAR_CLASS_COUNTER, MPI_T_PVAR_CLASS_AGGREGATE, MPI_T_PVAR_CLASS_TIMER,
    MPI_T_PVAR_CLASS_GENERIC
};

MPIO_CALL(MPI_T_init_thread, (int required, int *provided));
MPIO_CALL(MPI_T_finalize, (void));

MPIO_CALL(MPI_T_enum_get_info, (MPI_T_enum enumeration, int *items, char *name, int *name_len));
MPIO_CALL(MPI_T_enum_get_item, (MPI_T_enum enumeration, int index, int *value, char *name, int *name_len));

MPIO_CALL(MPI_T_cvar_get_num, (int *count));
MPIO_CALL(MPI_T_cvar_get_index, (const char *name, int *index));
MPIO_CALL(MPI_T_cvar_get_info, (int index, char *name, int *name_len, int *verbosity, MPI_Datatype *datatype,
          MPI_T_enum *enumeration, char *help, int *help_len, int *bind, int *scope));
MPIO_CALL(MPI_T_cvar_handle_alloc, (int index, void *object, MPI_T_cvar_handle *handle, int *count));
MPIO_CALL(MPI_T_cvar_handle_free, (MPI_T_cvar_handle *handle));
MPIO_CALL(MPI_T_cvar_read, (MPI_T_cvar_handle handle, void *value));
MPIO_CALL(MPI_T_cvar_write, (MPI_T_cvar_handle handle, const void *value));

MPIO_CALL(MPI_T_pvar_get_num, (int *count));
MPIO_CALL(MPI_T_pvar_get_index, (const char *name, int var_class, int *index));
MPIO_CALL(MPI_T_pvar_get_info, (int index, char *name, int *name_len, int *verbosity, int *var_class,
          MPI_Datatype *datatype, MPI_T_enum *enumeration, char *help, int *help_len,
          int *bind, int *readonly, int *continuous, int *atomic));
MPIO_CALL(MPI_T_pvar_session_create, (MPI_T_pvar_session *session));
MPIO_CALL(MPI_T_pvar_session_free, (MPI_T_pvar_session *session));
MPIO_CALL(MPI_T_pvar_handle_alloc, (MPI_T_pvar_session session, int index, void *object, MPI_T_pvar_handle *handle,
          int *count));
MPIO_CALL(MPI_T_pvar_handle_free, (MPI_T_pvar_session session, MPI_T_pvar_handle *handle));
MPIO_CALL(MPI_T_pvar_start, (MPI_T_pvar_session session, MPI_T_pvar_handle handle));
MPIO_CALL(MPI_T_pvar_stop, (MPI_T_pvar_session session, MPI_T_pvar_handle handle));
MPIO_CALL(MPI_T_pvar_reset, (MPI_T_pvar_session session, MPI_T_pvar_handle handle));
MPIO_CALL(MPI_T_pvar_read, (MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *value));
MPIO_CALL(MPI_T_pvar_readreset, (MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *value));
MPIO_CALL(MPI_T_pvar_write, (MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *value));

MPIO_CALL(MPI_T_category_get_num, (int *count));
MPIO_CALL(MPI_T_category_get_index, (const char *name, int *index));
MPIO_CALL(MPI_T_category_get_info, (int index, char *name, int *name_len, char *help, int *help_len, int *cvars,
          int *pvars, int *categories));
MPIO_CALL(MPI_T_category_get_cvars, (int index, int room, int members[]));
MPIO_CALL(MPI_T_category_get_pvars, (int index, int room, int members[]));
MPIO_CALL(MPI_T_category_get_categories, (int index, int room, int members[]));
MPIO_CALL(MPI_T_category_get_num_events, (int index, int *count));
MPIO_CALL(MPI_T_category_get_events, (int index, int room, int members[]));
MPIO_CALL(MPI_T_category_changed, (int *stamp));

typedef struct mpio_t_registration *MPI_T_event_registration;
typedef struct mpio_t_event *MPI_T_event_instance;
typedef enum { MPI_T_SOURCE_ORDERED, MPI_T_SOURCE_UNORDERED } MPI_T_source_order;
typedef enum {
    MPI_T_CB_REQUIRE_NONE, MPI_T_CB_REQUIRE_MPI_RESTRICTED, MPI_T_CB_REQUIRE_THREAD_SAFE,
    MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE
} MPI_T_cb_safety;
typedef void MPI_T_event_cb_function(MPI_T_event_instance, MPI_T_event_registration, MPI_T_cb_safety, void *);
typedef void MPI_T_event_free_cb_function(MPI_T_event_registration, MPI_T_cb_safety, void *);
typedef void MPI_T_event_dropped_cb_function(MPI_Count, MPI_T_event_registration, int, MPI_T_cb_safety, void *);

MPIO_CALL(MPI_T_event_get_num, (int *count));
MPIO_CALL(MPI_T_source_get_num, (int *count));

/* These refuse every name, index and handle. */
MPIO_CALL(MPI_T_event_get_index, (const char *, int *));
MPIO_CALL(MPI_T_event_get_info, (int, char *, int *, int *, MPI_Datatype *, MPI_Aint *, int *, MPI_T_enum *,
          MPI_Info *, char *, int *, int *));
MPIO_CALL(MPI_T_event_handle_alloc, (int, void *, MPI_Info, MPI_T_event_registration *));
MPIO_CALL(MPI_T_event_handle_free, (MPI_T_event_registration, void *, MPI_T_event_free_cb_function));
MPIO_CALL(MPI_T_event_handle_get_info, (MPI_T_event_registration, MPI_Info *));
MPIO_CALL(MPI_T_event_handle_set_info, (MPI_T_event_registration, MPI_Info));
MPIO_CALL(MPI_T_event_register_callback, (MPI_T_event_registration, MPI_T_cb_safety, MPI_Info, void *,
          MPI_T_event_cb_function));
MPIO_CALL(MPI_T_event_callback_get_info, (MPI_T_event_registration, MPI_T_cb_safety, MPI_Info *));
MPIO_CALL(MPI_T_event_callback_set_info, (MPI_T_event_registration, MPI_T_cb_safety, MPI_Info));
MPIO_CALL(MPI_T_event_set_dropped_handler, (MPI_T_event_registration, MPI_T_event_dropped_cb_function));
MPIO_CALL(MPI_T_event_read, (MPI_T_event_instance, int, void *));
MPIO_CALL(MPI_T_event_copy, (MPI_T_event_instance, void *));
MPIO_CALL(MPI_T_event_get_source, (MPI_T_event_instance, int *));
MPIO_CALL(MPI_T_event_get_timestamp, (MPI_T_event_instance, MPI_Count *));
MPIO_CALL(MPI_T_source_get_info, (int, char *, int *, char *, int *, MPI_T_source_order *, MPI_Count *,
          MPI_Count *, MPI_Info *));
MPIO_CALL(MPI_T_source_get_timestamp, (int, MPI_Count *));

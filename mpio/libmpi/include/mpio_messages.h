/* Part of mpi.h: the calls that communicate. */

/* Point-to-point messages */

MPIO_CALL(MPI_Send, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm));
MPIO_CALL(MPI_Send_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm));
MPIO_CALL(MPI_Rsend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm));
MPIO_CALL(MPI_Rsend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm));
MPIO_CALL(MPI_Ssend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm));
MPIO_CALL(MPI_Ssend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm));
MPIO_CALL(MPI_Bsend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm));
MPIO_CALL(MPI_Bsend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm));
MPIO_CALL(MPI_Isend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Isend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Irsend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Irsend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Issend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Issend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Ibsend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Ibsend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Send_init, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Send_init_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest,
    int tag, MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Rsend_init, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Rsend_init_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest,
    int tag, MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Ssend_init, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Ssend_init_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest,
    int tag, MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Bsend_init, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Bsend_init_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest,
    int tag, MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Recv, (void *buf, int count, MPI_Datatype datatype, int source, int tag,
    MPI_Comm comm, MPI_Status *status));
MPIO_CALL(MPI_Recv_c, (void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
    MPI_Comm comm, MPI_Status *status));
MPIO_CALL(MPI_Irecv, (void *buf, int count, MPI_Datatype datatype, int source, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Irecv_c, (void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Recv_init, (void *buf, int count, MPI_Datatype datatype, int source, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Recv_init_c, (void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Sendrecv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest,
    int sendtag, void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
    MPI_Comm comm, MPI_Status *status));
MPIO_CALL(MPI_Sendrecv_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
    int dest, int sendtag, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source,
    int recvtag, MPI_Comm comm, MPI_Status *status));
MPIO_CALL(MPI_Sendrecv_replace, (void *buf, int count, MPI_Datatype datatype, int dest, int sendtag,
    int source, int recvtag, MPI_Comm comm, MPI_Status *status));
MPIO_CALL(MPI_Sendrecv_replace_c, (void *buf, MPI_Count count, MPI_Datatype datatype, int dest,
    int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Status *status));
MPIO_CALL(MPI_Isendrecv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest,
    int sendtag, void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Isendrecv_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
    int dest, int sendtag, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source,
    int recvtag, MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Isendrecv_replace, (void *buf, int count, MPI_Datatype datatype, int dest,
    int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Isendrecv_replace_c, (void *buf, MPI_Count count, MPI_Datatype datatype, int dest,
    int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status));
MPIO_CALL(MPI_Iprobe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status));
MPIO_CALL(MPI_Mprobe, (int source, int tag, MPI_Comm comm, MPI_Message *message,
    MPI_Status *status));
MPIO_CALL(MPI_Improbe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
    MPI_Status *status));
MPIO_CALL(MPI_Mrecv, (void *buf, int count, MPI_Datatype datatype, MPI_Message *message,
    MPI_Status *status));
MPIO_CALL(MPI_Mrecv_c, (void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
    MPI_Status *status));
MPIO_CALL(MPI_Imrecv, (void *buf, int count, MPI_Datatype datatype, MPI_Message *message,
    MPI_Request *request));
MPIO_CALL(MPI_Imrecv_c, (void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
    MPI_Request *request));
MPIO_CALL(MPI_Buffer_attach, (void *buffer, int size));
MPIO_CALL(MPI_Buffer_attach_c, (void *buffer, MPI_Count size));
MPIO_CALL(MPI_Buffer_detach, (void *buffer_addr, int *size));
MPIO_CALL(MPI_Buffer_detach_c, (void *buffer_addr, MPI_Count *size));
MPIO_CALL(MPI_Buffer_flush, (void));

/* Requests */

MPIO_CALL(MPI_Wait, (MPI_Request *request, MPI_Status *status));
MPIO_CALL(MPI_Test, (MPI_Request *request, int *flag, MPI_Status *status));
MPIO_CALL(MPI_Request_get_status, (MPI_Request request, int *flag, MPI_Status *status));
MPIO_CALL(MPI_Waitany, (int count, MPI_Request array_of_requests[], int *index,
    MPI_Status *status));
MPIO_CALL(MPI_Testany, (int count, MPI_Request array_of_requests[], int *index, int *flag,
    MPI_Status *status));
MPIO_CALL(MPI_Request_get_status_any, (int count, const MPI_Request array_of_requests[], int *index,
    int *flag, MPI_Status *status));
MPIO_CALL(MPI_Waitsome, (int incount, MPI_Request array_of_requests[], int *outcount,
    int array_of_indices[], MPI_Status *array_of_statuses));
MPIO_CALL(MPI_Testsome, (int incount, MPI_Request array_of_requests[], int *outcount,
    int array_of_indices[], MPI_Status *array_of_statuses));
MPIO_CALL(MPI_Request_get_status_some, (int incount, const MPI_Request array_of_requests[],
    int *outcount, int array_of_indices[], MPI_Status *array_of_statuses));
MPIO_CALL(MPI_Waitall, (int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses));
MPIO_CALL(MPI_Testall, (int count, MPI_Request array_of_requests[], int *flag,
    MPI_Status *array_of_statuses));
MPIO_CALL(MPI_Request_get_status_all, (int count, const MPI_Request array_of_requests[], int *flag,
    MPI_Status *array_of_statuses));
MPIO_CALL(MPI_Start, (MPI_Request *request));
MPIO_CALL(MPI_Startall, (int count, MPI_Request array_of_requests[]));
MPIO_CALL(MPI_Request_free, (MPI_Request *request));
MPIO_CALL(MPI_Cancel, (MPI_Request *request));
MPIO_CALL(MPI_Grequest_start, (MPI_Grequest_query_function *query_fn,
    MPI_Grequest_free_function *free_fn, MPI_Grequest_cancel_function *cancel_fn, void *extra_state,
    MPI_Request *request));
MPIO_CALL(MPI_Grequest_complete, (MPI_Request request));

/* Statuses */

MPIO_CALL(MPI_Get_count, (const MPI_Status *status, MPI_Datatype datatype, int *count));
MPIO_CALL(MPI_Get_count_c, (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count));
MPIO_CALL(MPI_Get_elements, (const MPI_Status *status, MPI_Datatype datatype, int *count));
MPIO_CALL(MPI_Get_elements_c, (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count));
MPIO_CALL(MPI_Get_elements_x, (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count));
MPIO_CALL(MPI_Status_set_elements, (MPI_Status *status, MPI_Datatype datatype, int count));
MPIO_CALL(MPI_Status_set_elements_c, (MPI_Status *status, MPI_Datatype datatype, MPI_Count count));
MPIO_CALL(MPI_Status_set_elements_x, (MPI_Status *status, MPI_Datatype datatype, MPI_Count count));
MPIO_CALL(MPI_Test_cancelled, (const MPI_Status *status, int *flag));
MPIO_CALL(MPI_Status_set_cancelled, (MPI_Status *status, int flag));
MPIO_CALL(MPI_Status_get_source, (const MPI_Status *status, int *source));
MPIO_CALL(MPI_Status_get_tag, (const MPI_Status *status, int *tag));
MPIO_CALL(MPI_Status_get_error, (const MPI_Status *status, int *error));
MPIO_CALL(MPI_Status_set_source, (MPI_Status *status, int source));
MPIO_CALL(MPI_Status_set_tag, (MPI_Status *status, int tag));
MPIO_CALL(MPI_Status_set_error, (MPI_Status *status, int error));
MPIO_CALL(MPI_Status_c2f, (const MPI_Status *c_status, MPI_Fint *f_status));
MPIO_CALL(MPI_Status_f2c, (const MPI_Fint *f_status, MPI_Status *c_status));
MPIO_CALL(MPI_Status_c2f08, (const MPI_Status *c_status, MPI_F08_status *f08_status));
MPIO_CALL(MPI_Status_f082c, (const MPI_F08_status *f08_status, MPI_Status *c_status));
MPIO_CALL(MPI_Status_f2f08, (const MPI_Fint *f_status, MPI_F08_status *f08_status));
MPIO_CALL(MPI_Status_f082f, (const MPI_F08_status *f08_status, MPI_Fint *f_status));

/* One-sided communication */

MPIO_CALL(MPI_Put, (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
    int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
    MPI_Win win));
MPIO_CALL(MPI_Put_c, (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
    int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype,
    MPI_Win win));
MPIO_CALL(MPI_Rput, (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
    int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
    MPI_Win win, MPI_Request *request));
MPIO_CALL(MPI_Rput_c, (const void *origin_addr, MPI_Count origin_count,
    MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count,
    MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request));
MPIO_CALL(MPI_Get, (void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
    int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
    MPI_Win win));
MPIO_CALL(MPI_Get_c, (void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
    int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype,
    MPI_Win win));
MPIO_CALL(MPI_Rget, (void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
    int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
    MPI_Win win, MPI_Request *request));
MPIO_CALL(MPI_Rget_c, (void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
    int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype,
    MPI_Win win, MPI_Request *request));
MPIO_CALL(MPI_Accumulate, (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
    int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
    MPI_Op op, MPI_Win win));
MPIO_CALL(MPI_Accumulate_c, (const void *origin_addr, MPI_Count origin_count,
    MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count,
    MPI_Datatype target_datatype, MPI_Op op, MPI_Win win));
MPIO_CALL(MPI_Raccumulate, (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
    int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
    MPI_Op op, MPI_Win win, MPI_Request *request));
MPIO_CALL(MPI_Raccumulate_c, (const void *origin_addr, MPI_Count origin_count,
    MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count,
    MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request));
MPIO_CALL(MPI_Get_accumulate, (const void *origin_addr, int origin_count,
    MPI_Datatype origin_datatype, void *result_addr, int result_count, MPI_Datatype result_datatype,
    int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
    MPI_Op op, MPI_Win win));
MPIO_CALL(MPI_Get_accumulate_c, (const void *origin_addr, MPI_Count origin_count,
    MPI_Datatype origin_datatype, void *result_addr, MPI_Count result_count,
    MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count,
    MPI_Datatype target_datatype, MPI_Op op, MPI_Win win));
MPIO_CALL(MPI_Rget_accumulate, (const void *origin_addr, int origin_count,
    MPI_Datatype origin_datatype, void *result_addr, int result_count, MPI_Datatype result_datatype,
    int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
    MPI_Op op, MPI_Win win, MPI_Request *request));
MPIO_CALL(MPI_Rget_accumulate_c, (const void *origin_addr, MPI_Count origin_count,
    MPI_Datatype origin_datatype, void *result_addr, MPI_Count result_count,
    MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count,
    MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request));
MPIO_CALL(MPI_Fetch_and_op, (const void *origin_addr, void *result_addr, MPI_Datatype datatype,
    int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win));
MPIO_CALL(MPI_Compare_and_swap, (const void *origin_addr, const void *compare_addr,
    void *result_addr, MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win));
MPIO_CALL(MPI_Win_create, (void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
    MPI_Win *win));
MPIO_CALL(MPI_Win_create_c, (void *base, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info,
    MPI_Comm comm, MPI_Win *win));
MPIO_CALL(MPI_Win_allocate, (MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
    void *baseptr, MPI_Win *win));
MPIO_CALL(MPI_Win_allocate_c, (MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
    void *baseptr, MPI_Win *win));
MPIO_CALL(MPI_Win_allocate_shared, (MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
    void *baseptr, MPI_Win *win));
MPIO_CALL(MPI_Win_allocate_shared_c, (MPI_Aint size, MPI_Aint disp_unit, MPI_Info info,
    MPI_Comm comm, void *baseptr, MPI_Win *win));
MPIO_CALL(MPI_Win_shared_query, (MPI_Win win, int rank, MPI_Aint *size, int *disp_unit,
    void *baseptr));
MPIO_CALL(MPI_Win_shared_query_c, (MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *disp_unit,
    void *baseptr));
MPIO_CALL(MPI_Win_free, (MPI_Win *win));
MPIO_CALL(MPI_Win_fence, (int assert, MPI_Win win));
MPIO_CALL(MPI_Win_post, (MPI_Group group, int assert, MPI_Win win));
MPIO_CALL(MPI_Win_start, (MPI_Group group, int assert, MPI_Win win));
MPIO_CALL(MPI_Win_complete, (MPI_Win win));
MPIO_CALL(MPI_Win_wait, (MPI_Win win));
MPIO_CALL(MPI_Win_test, (MPI_Win win, int *flag));
MPIO_CALL(MPI_Win_lock, (int lock_type, int rank, int assert, MPI_Win win));
MPIO_CALL(MPI_Win_unlock, (int rank, MPI_Win win));
MPIO_CALL(MPI_Win_lock_all, (int assert, MPI_Win win));
MPIO_CALL(MPI_Win_unlock_all, (MPI_Win win));
MPIO_CALL(MPI_Win_flush, (int rank, MPI_Win win));
MPIO_CALL(MPI_Win_flush_local, (int rank, MPI_Win win));
MPIO_CALL(MPI_Win_flush_all, (MPI_Win win));
MPIO_CALL(MPI_Win_flush_local_all, (MPI_Win win));
MPIO_CALL(MPI_Win_sync, (MPI_Win win));
MPIO_CALL(MPI_Win_get_group, (MPI_Win win, MPI_Group *group));
MPIO_CALL(MPI_Win_set_info, (MPI_Win win, MPI_Info info));
MPIO_CALL(MPI_Win_get_info, (MPI_Win win, MPI_Info *info_used));
MPIO_CALL(MPI_Win_create_errhandler, (MPI_Win_errhandler_function *win_errhandler_fn,
    MPI_Errhandler *errhandler));
MPIO_CALL(MPI_Win_set_errhandler, (MPI_Win win, MPI_Errhandler errhandler));
MPIO_CALL(MPI_Win_get_errhandler, (MPI_Win win, MPI_Errhandler *errhandler));
MPIO_CALL(MPI_Win_call_errhandler, (MPI_Win win, int errorcode));

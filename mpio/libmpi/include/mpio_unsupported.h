/* Part of mpi.h: the calls that only raise MPI_ERR_UNSUPPORTED_OPERATION. */

/* Spawning and ports */

MPIO_CALL(MPI_Comm_spawn, (const char *command, char *argv[], int maxprocs, MPI_Info info, int root,
    MPI_Comm comm, MPI_Comm *intercomm, int array_of_errcodes[]));
MPIO_CALL(MPI_Comm_spawn_multiple, (int count, char *array_of_commands[], char **argvs[],
    const int array_of_maxprocs[], const MPI_Info array_of_info[], int root, MPI_Comm comm,
    MPI_Comm *intercomm, int array_of_errcodes[]));
MPIO_CALL(MPI_Comm_accept, (const char *port_name, MPI_Info info, int root, MPI_Comm comm,
    MPI_Comm *newcomm));
MPIO_CALL(MPI_Comm_connect, (const char *port_name, MPI_Info info, int root, MPI_Comm comm,
    MPI_Comm *newcomm));
MPIO_CALL(MPI_Comm_join, (int fd, MPI_Comm *intercomm));
MPIO_CALL(MPI_Open_port, (MPI_Info info, char *port_name));
MPIO_CALL(MPI_Close_port, (const char *port_name));
MPIO_CALL(MPI_Publish_name, (const char *service_name, MPI_Info info, const char *port_name));
MPIO_CALL(MPI_Unpublish_name, (const char *service_name, MPI_Info info, const char *port_name));
MPIO_CALL(MPI_Lookup_name, (const char *service_name, MPI_Info info, char *port_name));

/* Intercommunicators */

MPIO_CALL(MPI_Intercomm_create, (MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm,
    int remote_leader, int tag, MPI_Comm *newintercomm));
MPIO_CALL(MPI_Intercomm_create_from_groups, (MPI_Group local_group, int local_leader,
    MPI_Group remote_group, int remote_leader, const char *stringtag, MPI_Info info,
    MPI_Errhandler errhandler, MPI_Comm *newintercomm));
MPIO_CALL(MPI_Intercomm_merge, (MPI_Comm intercomm, int high, MPI_Comm *newintracomm));
MPIO_CALL(MPI_Comm_remote_group, (MPI_Comm comm, MPI_Group *group));
MPIO_CALL(MPI_Comm_remote_size, (MPI_Comm comm, int *size));

/* Persistent neighborhood collectives */

MPIO_CALL(MPI_Neighbor_allgather_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Neighbor_allgather_init_c, (const void *sendbuf, MPI_Count sendcount,
    MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm,
    MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Neighbor_allgatherv_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
    MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Neighbor_allgatherv_init_c, (const void *sendbuf, MPI_Count sendcount,
    MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[],
    MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoall_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoall_init_c, (const void *sendbuf, MPI_Count sendcount,
    MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm,
    MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoallv_init, (const void *sendbuf, const int sendcounts[],
    const int sdispls[], MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
    const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoallv_init_c, (const void *sendbuf, const MPI_Count sendcounts[],
    const MPI_Aint sdispls[], MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
    const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoallw_init, (const void *sendbuf, const int sendcounts[],
    const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
    const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoallw_init_c, (const void *sendbuf, const MPI_Count sendcounts[],
    const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf,
    const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[],
    MPI_Comm comm, MPI_Info info, MPI_Request *request));

/* Persistent collectives */

MPIO_CALL(MPI_Barrier_init, (MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Bcast_init, (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
    MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Bcast_init_c, (void *buffer, MPI_Count count, MPI_Datatype datatype, int root,
    MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Gather_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Gather_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
    void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
    MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Scatter_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Scatter_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
    void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
    MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Gatherv_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
    MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Gatherv_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
    void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
    int root, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Scatterv_init, (const void *sendbuf, const int sendcounts[], const int displs[],
    MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root,
    MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Scatterv_init_c, (const void *sendbuf, const MPI_Count sendcounts[],
    const MPI_Aint displs[], MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount,
    MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Allgather_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Allgather_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
    void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Alltoall_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Alltoall_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
    void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Allgatherv_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
    MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Allgatherv_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
    void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
    MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Alltoallv_init, (const void *sendbuf, const int sendcounts[], const int sdispls[],
    MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
    MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Alltoallv_init_c, (const void *sendbuf, const MPI_Count sendcounts[],
    const MPI_Aint sdispls[], MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
    const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Alltoallw_init, (const void *sendbuf, const int sendcounts[], const int sdispls[],
    const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[], const int rdispls[],
    const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Alltoallw_init_c, (const void *sendbuf, const MPI_Count sendcounts[],
    const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf,
    const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[],
    MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Reduce_init, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
    MPI_Op op, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Reduce_init_c, (const void *sendbuf, void *recvbuf, MPI_Count count,
    MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Allreduce_init, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
    MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Allreduce_init_c, (const void *sendbuf, void *recvbuf, MPI_Count count,
    MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Scan_init, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
    MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Scan_init_c, (const void *sendbuf, void *recvbuf, MPI_Count count,
    MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Exscan_init, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
    MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Exscan_init_c, (const void *sendbuf, void *recvbuf, MPI_Count count,
    MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Reduce_scatter_block_init, (const void *sendbuf, void *recvbuf, int recvcount,
    MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Reduce_scatter_block_init_c, (const void *sendbuf, void *recvbuf, MPI_Count recvcount,
    MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Reduce_scatter_init, (const void *sendbuf, void *recvbuf, const int recvcounts[],
    MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Reduce_scatter_init_c, (const void *sendbuf, void *recvbuf,
    const MPI_Count recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));

/* Partitioned messages */

MPIO_CALL(MPI_Psend_init, (const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,
    int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Precv_init, (void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,
    int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Pready, (int partition, MPI_Request request));
MPIO_CALL(MPI_Pready_range, (int partition_low, int partition_high, MPI_Request request));
MPIO_CALL(MPI_Pready_list, (int length, const int array_of_partitions[], MPI_Request request));
MPIO_CALL(MPI_Parrived, (MPI_Request request, int partition, int *flag));

/* Sessions */

MPIO_CALL(MPI_Session_init, (MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session));
MPIO_CALL(MPI_Session_finalize, (MPI_Session *session));
MPIO_CALL(MPI_Session_get_info, (MPI_Session session, MPI_Info *info_used));
MPIO_CALL(MPI_Session_get_num_psets, (MPI_Session session, MPI_Info info, int *npset_names));
MPIO_CALL(MPI_Session_get_nth_pset, (MPI_Session session, MPI_Info info, int n, int *pset_len,
    char *pset_name));
MPIO_CALL(MPI_Session_get_pset_info, (MPI_Session session, const char *pset_name, MPI_Info *info));
MPIO_CALL(MPI_Session_create_errhandler, (MPI_Session_errhandler_function *session_errhandler_fn,
    MPI_Errhandler *errhandler));
MPIO_CALL(MPI_Session_set_errhandler, (MPI_Session session, MPI_Errhandler errhandler));
MPIO_CALL(MPI_Session_get_errhandler, (MPI_Session session, MPI_Errhandler *errhandler));
MPIO_CALL(MPI_Session_call_errhandler, (MPI_Session session, int errorcode));
MPIO_CALL(MPI_Session_attach_buffer, (MPI_Session session, void *buffer, int size));
MPIO_CALL(MPI_Session_attach_buffer_c, (MPI_Session session, void *buffer, MPI_Count size));
MPIO_CALL(MPI_Session_detach_buffer, (MPI_Session session, void *buffer_addr, int *size));
MPIO_CALL(MPI_Session_detach_buffer_c, (MPI_Session session, void *buffer_addr, MPI_Count *size));
MPIO_CALL(MPI_Session_flush_buffer, (MPI_Session session));
MPIO_CALL(MPI_Session_iflush_buffer, (MPI_Session session, MPI_Request *request));
MPIO_CALL(MPI_Group_from_session_pset, (MPI_Session session, const char *pset_name,
    MPI_Group *newgroup));
MPIO_CALL(MPI_Comm_create_from_group, (MPI_Group group, const char *stringtag, MPI_Info info,
    MPI_Errhandler errhandler, MPI_Comm *newcomm));

/* Dynamic windows */

MPIO_CALL(MPI_Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *win));
MPIO_CALL(MPI_Win_attach, (MPI_Win win, void *base, MPI_Aint size));
MPIO_CALL(MPI_Win_detach, (MPI_Win win, const void *base));

/* Further buffers for buffered sends */

MPIO_CALL(MPI_Comm_attach_buffer, (MPI_Comm comm, void *buffer, int size));
MPIO_CALL(MPI_Comm_attach_buffer_c, (MPI_Comm comm, void *buffer, MPI_Count size));
MPIO_CALL(MPI_Comm_detach_buffer, (MPI_Comm comm, void *buffer_addr, int *size));
MPIO_CALL(MPI_Comm_detach_buffer_c, (MPI_Comm comm, void *buffer_addr, MPI_Count *size));
MPIO_CALL(MPI_Comm_flush_buffer, (MPI_Comm comm));
MPIO_CALL(MPI_Comm_iflush_buffer, (MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Buffer_iflush, (MPI_Request *request));

/* Hardware resources and the MPI 5 binary interface */

MPIO_CALL(MPI_Get_hw_resource_info, (MPI_Info *hw_info));
MPIO_CALL(MPI_Abi_get_info, (MPI_Info *info));
MPIO_CALL(MPI_Abi_get_fortran_info, (MPI_Info *info));
MPIO_CALL(MPI_Abi_set_fortran_info, (MPI_Info info));
MPIO_CALL(MPI_Abi_get_version, (int *abi_major, int *abi_minor));
MPIO_CALL(MPI_Abi_get_fortran_booleans, (int logical_size, void *logical_true, void *logical_false,
    int *is_set));
MPIO_CALL(MPI_Abi_set_fortran_booleans, (int logical_size, void *logical_true,
    void *logical_false));

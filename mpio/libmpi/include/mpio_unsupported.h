/* Part of mpi.h: the calls that only raise MPI_ERR_UNSUPPORTED_OPERATION. */

/* Spawning and ports */

MPIO_CALL(MPI_Comm_spawn, (const char *command, char *argv[], int maxprocs, MPI_Info info, int root,
    MPI_Comm comm, MPI_Comm *intercomm, int errcodes[]));
MPIO_CALL(MPI_Comm_spawn_multiple, (int count, char *commands[], char **argvs[],
    const int maxprocs[], const MPI_Info infos[], int root, MPI_Comm comm, MPI_Comm *intercomm,
    int errcodes[]));
MPIO_CALL(MPI_Comm_accept, (const char *port, MPI_Info info, int root, MPI_Comm comm,
    MPI_Comm *newcomm));
MPIO_CALL(MPI_Comm_connect, (const char *port, MPI_Info info, int root, MPI_Comm comm,
    MPI_Comm *newcomm));
MPIO_CALL(MPI_Comm_join, (int fd, MPI_Comm *intercomm));
MPIO_CALL(MPI_Open_port, (MPI_Info info, char *port));
MPIO_CALL(MPI_Close_port, (const char *port));
MPIO_CALL(MPI_Publish_name, (const char *service, MPI_Info info, const char *port));
MPIO_CALL(MPI_Unpublish_name, (const char *service, MPI_Info info, const char *port));
MPIO_CALL(MPI_Lookup_name, (const char *service, MPI_Info info, char *port));

/* Intercommunicators */

MPIO_CALL(MPI_Intercomm_create, (MPI_Comm local, int local_leader, MPI_Comm peer, int remote_leader,
    int tag, MPI_Comm *newcomm));
MPIO_CALL(MPI_Intercomm_create_from_groups, (MPI_Group local, int local_leader, MPI_Group remote,
    int remote_leader, const char *tag, MPI_Info info, MPI_Errhandler errhandler,
    MPI_Comm *newcomm));
MPIO_CALL(MPI_Intercomm_merge, (MPI_Comm intercomm, int high, MPI_Comm *newcomm));
MPIO_CALL(MPI_Comm_remote_group, (MPI_Comm comm, MPI_Group *group));
MPIO_CALL(MPI_Comm_remote_size, (MPI_Comm comm, int *size));

/* Graph topologies */

MPIO_CALL(MPI_Graph_create, (MPI_Comm comm, int nnodes, const int index[], const int edges[],
    int reorder, MPI_Comm *newcomm));
MPIO_CALL(MPI_Graph_get, (MPI_Comm comm, int maxindex, int maxedges, int index[], int edges[]));
MPIO_CALL(MPI_Graph_map, (MPI_Comm comm, int nnodes, const int index[], const int edges[],
    int *newrank));
MPIO_CALL(MPI_Graph_neighbors, (MPI_Comm comm, int rank, int maxneighbors, int neighbors[]));
MPIO_CALL(MPI_Graph_neighbors_count, (MPI_Comm comm, int rank, int *count));
MPIO_CALL(MPI_Graphdims_get, (MPI_Comm comm, int *nnodes, int *nedges));
MPIO_CALL(MPI_Dist_graph_create, (MPI_Comm comm, int n, const int sources[], const int degrees[],
    const int destinations[], const int *weights, MPI_Info info, int reorder, MPI_Comm *newcomm));
MPIO_CALL(MPI_Dist_graph_create_adjacent, (MPI_Comm comm, int indegree, const int sources[],
    const int *sourceweights, int outdegree, const int destinations[], const int *destweights,
    MPI_Info info, int reorder, MPI_Comm *newcomm));
MPIO_CALL(MPI_Dist_graph_neighbors, (MPI_Comm comm, int maxindegree, int sources[],
    int *sourceweights, int maxoutdegree, int destinations[], int *destweights));
MPIO_CALL(MPI_Dist_graph_neighbors_count, (MPI_Comm comm, int *indegree, int *outdegree,
    int *weighted));

/* Neighborhood collectives */

MPIO_CALL(MPI_Neighbor_allgather, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm));
MPIO_CALL(MPI_Neighbor_allgather_c, (const void *sendbuf, MPI_Count sendcount,
    MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
    MPI_Comm comm));
MPIO_CALL(MPI_Ineighbor_allgather, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Ineighbor_allgather_c, (const void *sendbuf, MPI_Count sendcount,
    MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm,
    MPI_Request *request));
MPIO_CALL(MPI_Neighbor_allgather_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Neighbor_allgather_init_c, (const void *sendbuf, MPI_Count sendcount,
    MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm,
    MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Neighbor_allgatherv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype,
    MPI_Comm comm));
MPIO_CALL(MPI_Neighbor_allgatherv_c, (const void *sendbuf, MPI_Count sendcount,
    MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[],
    MPI_Datatype recvtype, MPI_Comm comm));
MPIO_CALL(MPI_Ineighbor_allgatherv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype,
    MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Ineighbor_allgatherv_c, (const void *sendbuf, MPI_Count sendcount,
    MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[],
    MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Neighbor_allgatherv_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype,
    MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Neighbor_allgatherv_init_c, (const void *sendbuf, MPI_Count sendcount,
    MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[],
    MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoall, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm));
MPIO_CALL(MPI_Neighbor_alltoall_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
    void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm));
MPIO_CALL(MPI_Ineighbor_alltoall, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Ineighbor_alltoall_c, (const void *sendbuf, MPI_Count sendcount,
    MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm,
    MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoall_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
    void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoall_init_c, (const void *sendbuf, MPI_Count sendcount,
    MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm,
    MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoallv, (const void *sendbuf, const int sendcounts[], const int sdispls[],
    MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
    MPI_Datatype recvtype, MPI_Comm comm));
MPIO_CALL(MPI_Neighbor_alltoallv_c, (const void *sendbuf, const MPI_Count sendcounts[],
    const MPI_Aint sdispls[], MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
    const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm));
MPIO_CALL(MPI_Ineighbor_alltoallv, (const void *sendbuf, const int sendcounts[],
    const int sdispls[], MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
    const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Ineighbor_alltoallv_c, (const void *sendbuf, const MPI_Count sendcounts[],
    const MPI_Aint sdispls[], MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
    const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoallv_init, (const void *sendbuf, const int sendcounts[],
    const int sdispls[], MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
    const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoallv_init_c, (const void *sendbuf, const MPI_Count sendcounts[],
    const MPI_Aint sdispls[], MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
    const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
    MPI_Request *request));
MPIO_CALL(MPI_Neighbor_alltoallw, (const void *sendbuf, const int sendcounts[],
    const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
    const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm));
MPIO_CALL(MPI_Neighbor_alltoallw_c, (const void *sendbuf, const MPI_Count sendcounts[],
    const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf,
    const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[],
    MPI_Comm comm));
MPIO_CALL(MPI_Ineighbor_alltoallw, (const void *sendbuf, const int sendcounts[],
    const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
    const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Request *request));
MPIO_CALL(MPI_Ineighbor_alltoallw_c, (const void *sendbuf, const MPI_Count sendcounts[],
    const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf,
    const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[],
    MPI_Comm comm, MPI_Request *request));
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
    void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, int root,
    MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Gatherv_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
    void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], MPI_Datatype recvtype,
    int root, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Scatterv_init, (const void *sendbuf, const int sendcounts[], const int sdispls[],
    MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root,
    MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Scatterv_init_c, (const void *sendbuf, const MPI_Count sendcounts[],
    const MPI_Aint sdispls[], MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount,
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
    void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype,
    MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Allgatherv_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
    void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], MPI_Datatype recvtype,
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
MPIO_CALL(MPI_Reduce_scatter_block_init, (const void *sendbuf, void *recvbuf, int count,
    MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Reduce_scatter_block_init_c, (const void *sendbuf, void *recvbuf, MPI_Count count,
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
    int source, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MPIO_CALL(MPI_Pready, (int partition, MPI_Request request));
MPIO_CALL(MPI_Pready_range, (int low, int high, MPI_Request request));
MPIO_CALL(MPI_Pready_list, (int length, const int partitions[], MPI_Request request));
MPIO_CALL(MPI_Parrived, (MPI_Request request, int partition, int *flag));

/* Sessions */

MPIO_CALL(MPI_Session_init, (MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session));
MPIO_CALL(MPI_Session_finalize, (MPI_Session *session));
MPIO_CALL(MPI_Session_get_info, (MPI_Session session, MPI_Info *info_used));
MPIO_CALL(MPI_Session_get_num_psets, (MPI_Session session, MPI_Info info, int *count));
MPIO_CALL(MPI_Session_get_nth_pset, (MPI_Session session, MPI_Info info, int n, int *length,
    char *name));
MPIO_CALL(MPI_Session_get_pset_info, (MPI_Session session, const char *name, MPI_Info *info));
MPIO_CALL(MPI_Session_create_errhandler, (MPI_Session_errhandler_function *function,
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
MPIO_CALL(MPI_Group_from_session_pset, (MPI_Session session, const char *name,
    MPI_Group *newgroup));
MPIO_CALL(MPI_Comm_create_from_group, (MPI_Group group, const char *tag, MPI_Info info,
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

/* Fortran kinds, hardware resources and the MPI 5 binary interface */

MPIO_CALL(MPI_Type_create_f90_real, (int precision, int range, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_f90_complex, (int precision, int range, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_f90_integer, (int range, MPI_Datatype *newtype));
MPIO_CALL(MPI_Get_hw_resource_info, (MPI_Info *info));
MPIO_CALL(MPI_Abi_get_info, (MPI_Info *info));
MPIO_CALL(MPI_Abi_get_fortran_info, (MPI_Info *info));
MPIO_CALL(MPI_Abi_set_fortran_info, (MPI_Info info));
MPIO_CALL(MPI_Abi_get_version, (int *major, int *minor));
MPIO_CALL(MPI_Abi_get_fortran_booleans, (int size, void *true_value, void *false_value,
    int *is_set));
MPIO_CALL(MPI_Abi_set_fortran_booleans, (int size, void *true_value, void *false_value));

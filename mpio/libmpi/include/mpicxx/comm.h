/* Groups and communicators of the C++ binding. */

namespace MPI {

#define MPIO_NEW_GROUP(call) MPIO_RETURN(MPI_Group, MPI_GROUP_NULL, call)
#define MPIO_NEW_COMM(call) MPIO_RETURN(MPI_Comm, MPI_COMM_NULL, call)

class Group : public detail::Handle<MPI_Group> {
  public:
    Group(MPI_Group group = MPI_GROUP_NULL) : detail::Handle<MPI_Group>(group) {}

    int Get_size() const { MPIO_RETURN(int, 0, MPI_Group_size(handle, &result)); }
    int Get_rank() const { MPIO_RETURN(int, MPI_UNDEFINED, MPI_Group_rank(handle, &result)); }
    static int Compare(const Group &a, const Group &b) { MPIO_RETURN(int, MPI_UNEQUAL, MPI_Group_compare(a, b, &result)); }
    static void Translate_ranks(const Group &from, int count, const int ranks[], const Group &to, int translated[])
    {
        MPIO_INVOKE(MPI_Group_translate_ranks(from, count, ranks, to, translated));
    }

    static Group Union(const Group &a, const Group &b) { MPIO_NEW_GROUP(MPI_Group_union(a, b, &result)); }
    static Group Intersect(const Group &a, const Group &b) { MPIO_NEW_GROUP(MPI_Group_intersection(a, b, &result)); }
    static Group Difference(const Group &a, const Group &b) { MPIO_NEW_GROUP(MPI_Group_difference(a, b, &result)); }
    Group Incl(int count, const int ranks[]) const { MPIO_NEW_GROUP(MPI_Group_incl(handle, count, ranks, &result)); }
    Group Excl(int count, const int ranks[]) const { MPIO_NEW_GROUP(MPI_Group_excl(handle, count, ranks, &result)); }
    Group Range_incl(int count, const int ranges[][3]) const
    {
        MPIO_NEW_GROUP(MPI_Group_range_incl(handle, count, const_cast<int(*)[3]>(ranges), &result));
    }
    Group Range_excl(int count, const int ranges[][3]) const
    {
        MPIO_NEW_GROUP(MPI_Group_range_excl(handle, count, const_cast<int(*)[3]>(ranges), &result));
    }
    void Free() { MPIO_INVOKE(MPI_Group_free(&handle)); }
};

class Comm : public detail::Handle<MPI_Comm> {
    typedef detail::Handlers<Comm, MPI_Comm, &detail::Deferred::comm, MPI_Comm_create_errhandler> Handlers;
    typedef detail::Optional Optional;

  public:
    typedef void Errhandler_function(Comm &, int *, ...);
    typedef Errhandler_function Errhandler_fn;

    Comm(MPI_Comm comm = MPI_COMM_NULL) : detail::Handle<MPI_Comm>(comm) {}

    int Get_size() const { MPIO_RETURN(int, 0, MPI_Comm_size(handle, &result)); }
    int Get_rank() const { MPIO_RETURN(int, MPI_UNDEFINED, MPI_Comm_rank(handle, &result)); }
    Group Get_group() const { MPIO_NEW_GROUP(MPI_Comm_group(handle, &result)); }
    static int Compare(const Comm &a, const Comm &b) { MPIO_RETURN(int, MPI_UNEQUAL, MPI_Comm_compare(a, b, &result)); }
    void Get_name(char *name, int &length) const { MPIO_INVOKE(MPI_Comm_get_name(handle, name, &length)); }
    void Set_name(const char *name) { MPIO_INVOKE(MPI_Comm_set_name(handle, name)); }
    bool Is_inter() const { MPIO_RETURN(int, 0, MPI_Comm_test_inter(handle, &result)); }
    Comm &Clone() const
    {
        MPI_Comm copy = MPI_COMM_NULL;
        MPIO_INVOKE(MPI_Comm_dup(handle, &copy));
        return *new Comm(copy);
    }
    void Free() { MPIO_INVOKE(MPI_Comm_free(&handle)); }
    void Abort(int code) const { MPIO_INVOKE(MPI_Abort(handle, code)); }

    static Errhandler Create_errhandler(Errhandler_function *function) { return Handlers::make(function); }
    void Set_errhandler(const Errhandler &handler) const
    {
        MPIO_INVOKE(MPI_Comm_set_errhandler(handle, Handlers::to_c(handler)));
    }
    Errhandler Get_errhandler() const
    {
        MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
        MPIO_INVOKE(MPI_Comm_get_errhandler(handle, &handler));
        return Handlers::from_c(handler);
    }
    void Call_errhandler(int code) const { MPIO_INVOKE(MPI_Comm_call_errhandler(handle, code)); }

#define MPIO_SEND(Send, Isend)                                                                        \
    void Send(const void *buf, int count, const Datatype &type, int dest, int tag) const              \
    {                                                                                                 \
        MPIO_INVOKE(MPI_##Send(buf, count, type, dest, tag, handle));                                   \
    }                                                                                                 \
    Request Isend(const void *buf, int count, const Datatype &type, int dest, int tag) const          \
    {                                                                                                 \
        MPIO_RETURN(MPI_Request, MPI_REQUEST_NULL, MPI_##Isend(buf, count, type, dest, tag, handle, &result)); \
    }
    MPIO_SEND(Send, Isend)
    MPIO_SEND(Ssend, Issend)
#undef MPIO_SEND

    void Recv(void *buf, int count, const Datatype &type, int source, int tag, Optional status = Optional()) const
    {
        MPIO_INVOKE(MPI_Recv(buf, count, type, source, tag, handle, status));
    }
    Request Irecv(void *buf, int count, const Datatype &type, int source, int tag) const
    {
        MPIO_RETURN(MPI_Request, MPI_REQUEST_NULL, MPI_Irecv(buf, count, type, source, tag, handle, &result));
    }
    void Sendrecv(const void *out, int out_count, const Datatype &out_type, int dest, int out_tag, void *in,
                  int in_count, const Datatype &in_type, int source, int in_tag, Optional status = Optional()) const
    {
        MPIO_INVOKE(MPI_Sendrecv(out, out_count, out_type, dest, out_tag, in, in_count, in_type, source, in_tag, handle,
                               status));
    }
    void Probe(int source, int tag, Optional status = Optional()) const
    {
        MPIO_INVOKE(MPI_Probe(source, tag, handle, status));
    }
    bool Iprobe(int source, int tag, Optional status = Optional()) const
    {
        MPIO_RETURN(int, 0, MPI_Iprobe(source, tag, handle, &result, status));
    }

    void Barrier() const { MPIO_INVOKE(MPI_Barrier(handle)); }
    void Bcast(void *buf, int count, const Datatype &type, int root) const
    {
        MPIO_INVOKE(MPI_Bcast(buf, count, type, root, handle));
    }
    void Gather(const void *out, int out_count, const Datatype &out_type, void *in, int in_count,
                const Datatype &in_type, int root) const
    {
        MPIO_INVOKE(MPI_Gather(out, out_count, out_type, in, in_count, in_type, root, handle));
    }
    void Gatherv(const void *out, int out_count, const Datatype &out_type, void *in, const int in_counts[],
                 const int places[], const Datatype &in_type, int root) const
    {
        MPIO_INVOKE(MPI_Gatherv(out, out_count, out_type, in, in_counts, places, in_type, root, handle));
    }
    void Scatter(const void *out, int out_count, const Datatype &out_type, void *in, int in_count,
                 const Datatype &in_type, int root) const
    {
        MPIO_INVOKE(MPI_Scatter(out, out_count, out_type, in, in_count, in_type, root, handle));
    }
    void Scatterv(const void *out, const int out_counts[], const int places[], const Datatype &out_type, void *in,
                  int in_count, const Datatype &in_type, int root) const
    {
        MPIO_INVOKE(MPI_Scatterv(out, out_counts, places, out_type, in, in_count, in_type, root, handle));
    }
    void Allgather(const void *out, int out_count, const Datatype &out_type, void *in, int in_count,
                   const Datatype &in_type) const
    {
        MPIO_INVOKE(MPI_Allgather(out, out_count, out_type, in, in_count, in_type, handle));
    }
    void Allgatherv(const void *out, int out_count, const Datatype &out_type, void *in, const int in_counts[],
                    const int places[], const Datatype &in_type) const
    {
        MPIO_INVOKE(MPI_Allgatherv(out, out_count, out_type, in, in_counts, places, in_type, handle));
    }
    void Alltoall(const void *out, int out_count, const Datatype &out_type, void *in, int in_count,
                  const Datatype &in_type) const
    {
        MPIO_INVOKE(MPI_Alltoall(out, out_count, out_type, in, in_count, in_type, handle));
    }
    void Alltoallv(const void *out, const int out_counts[], const int out_places[], const Datatype &out_type,
                   void *in, const int in_counts[], const int in_places[], const Datatype &in_type) const
    {
        MPIO_INVOKE(MPI_Alltoallv(out, out_counts, out_places, out_type, in, in_counts, in_places, in_type, handle));
    }
    void Reduce(const void *out, void *in, int count, const Datatype &type, const Op &op, int root) const
    {
        MPIO_INVOKE(MPI_Reduce(out, in, count, type, op, root, handle));
    }
    void Allreduce(const void *out, void *in, int count, const Datatype &type, const Op &op) const
    {
        MPIO_INVOKE(MPI_Allreduce(out, in, count, type, op, handle));
    }
};

class Intracomm : public Comm {
  public:
    Intracomm(MPI_Comm comm = MPI_COMM_NULL) : Comm(comm) {}
    Intracomm(const Comm &comm) : Comm(comm) {}

    Intracomm Dup() const { MPIO_NEW_COMM(MPI_Comm_dup(handle, &result)); }
    Intracomm &Clone() const { return *new Intracomm(Dup()); }
    Intracomm Create(const Group &group) const { MPIO_NEW_COMM(MPI_Comm_create(handle, group, &result)); }
    Intracomm Split(int color, int key) const { MPIO_NEW_COMM(MPI_Comm_split(handle, color, key, &result)); }

    void Scan(const void *out, void *in, int count, const Datatype &type, const Op &op) const
    {
        MPIO_INVOKE(MPI_Scan(out, in, count, type, op, handle));
    }
    void Exscan(const void *out, void *in, int count, const Datatype &type, const Op &op) const
    {
        MPIO_INVOKE(MPI_Exscan(out, in, count, type, op, handle));
    }
};

inline void Compute_dims(int nodes, int ndims, int dims[]) { MPIO_INVOKE(MPI_Dims_create(nodes, ndims, dims)); }

#undef MPIO_NEW_GROUP
#undef MPIO_NEW_COMM

} // namespace MPI

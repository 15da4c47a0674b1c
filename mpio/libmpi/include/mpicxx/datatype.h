/* Datatypes and reduction operations of the C++ binding. */

namespace MPI {

#define MPIO_NEW_TYPE(call) MPIO_RETURN(MPI_Datatype, MPI_DATATYPE_NULL, call)

class Datatype : public detail::Handle<MPI_Datatype> {
  public:
    Datatype(MPI_Datatype datatype = MPI_DATATYPE_NULL) : detail::Handle<MPI_Datatype>(datatype) {}

    Datatype Dup() const { MPIO_NEW_TYPE(MPI_Type_dup(handle, &result)); }
    Datatype Create_contiguous(int count) const { MPIO_NEW_TYPE(MPI_Type_contiguous(count, handle, &result)); }
    Datatype Create_vector(int count, int length, int stride) const
    {
        MPIO_NEW_TYPE(MPI_Type_vector(count, length, stride, handle, &result));
    }
    Datatype Create_hvector(int count, int length, Aint stride) const
    {
        MPIO_NEW_TYPE(MPI_Type_create_hvector(count, length, stride, handle, &result));
    }
    Datatype Create_indexed(int count, const int lengths[], const int places[]) const
    {
        MPIO_NEW_TYPE(MPI_Type_indexed(count, lengths, places, handle, &result));
    }
    Datatype Create_hindexed(int count, const int lengths[], const Aint places[]) const
    {
        MPIO_NEW_TYPE(MPI_Type_create_hindexed(count, lengths, places, handle, &result));
    }
    Datatype Create_indexed_block(int count, int length, const int places[]) const
    {
        MPIO_NEW_TYPE(MPI_Type_create_indexed_block(count, length, places, handle, &result));
    }
    static Datatype Create_struct(int count, const int lengths[], const Aint places[], const Datatype types[])
    {
        const MPI_Datatype *handles = reinterpret_cast<const MPI_Datatype *>(types);
        MPIO_NEW_TYPE(MPI_Type_create_struct(count, lengths, places, handles, &result));
    }
    Datatype Create_subarray(int ndims, const int sizes[], const int subsizes[], const int starts[], int order) const
    {
        MPIO_NEW_TYPE(MPI_Type_create_subarray(ndims, sizes, subsizes, starts, order, handle, &result));
    }
    Datatype Create_darray(int size, int rank, int ndims, const int gsizes[], const int distribs[],
                           const int dargs[], const int psizes[], int order) const
    {
        MPIO_NEW_TYPE(
            MPI_Type_create_darray(size, rank, ndims, gsizes, distribs, dargs, psizes, order, handle, &result));
    }
    Datatype Create_resized(Aint lb, Aint extent) const
    {
        MPIO_NEW_TYPE(MPI_Type_create_resized(handle, lb, extent, &result));
    }
    void Commit() { MPIO_INVOKE(MPI_Type_commit(&handle)); }
    void Free() { MPIO_INVOKE(MPI_Type_free(&handle)); }

    int Get_size() const { MPIO_RETURN(int, 0, MPI_Type_size(handle, &result)); }
    void Get_extent(Aint &lb, Aint &extent) const { MPIO_INVOKE(MPI_Type_get_extent(handle, &lb, &extent)); }
    void Get_true_extent(Aint &lb, Aint &extent) const { MPIO_INVOKE(MPI_Type_get_true_extent(handle, &lb, &extent)); }
    void Get_envelope(int &integers, int &addresses, int &types, int &combiner) const
    {
        MPIO_INVOKE(MPI_Type_get_envelope(handle, &integers, &addresses, &types, &combiner));
    }
    void Get_contents(int max_integers, int max_addresses, int max_types, int integers[], Aint addresses[],
                      Datatype types[]) const
    {
        MPI_Datatype *handles = reinterpret_cast<MPI_Datatype *>(types);
        MPIO_INVOKE(MPI_Type_get_contents(handle, max_integers, max_addresses, max_types, integers, addresses, handles));
    }
    void Get_name(char *name, int &length) const { MPIO_INVOKE(MPI_Type_get_name(handle, name, &length)); }
    void Set_name(const char *name) { MPIO_INVOKE(MPI_Type_set_name(handle, name)); }

    void Pack(const void *in, int count, void *out, int size, int &position, MPI_Comm comm) const
    {
        MPIO_INVOKE(MPI_Pack(in, count, handle, out, size, &position, comm));
    }
    void Unpack(const void *in, int size, void *out, int count, int &position, MPI_Comm comm) const
    {
        MPIO_INVOKE(MPI_Unpack(in, size, &position, out, count, handle, comm));
    }
    int Pack_size(int count, MPI_Comm comm) const { MPIO_RETURN(int, 0, MPI_Pack_size(count, handle, comm, &result)); }
    void Pack_external(const char *datarep, const void *in, int count, void *out, Aint size, Aint &position) const
    {
        MPIO_INVOKE(MPI_Pack_external(datarep, in, count, handle, out, size, &position));
    }
    void Unpack_external(const char *datarep, const void *in, Aint size, Aint &position, void *out, int count) const
    {
        MPIO_INVOKE(MPI_Unpack_external(datarep, in, size, &position, out, count, handle));
    }
    Aint Pack_external_size(const char *datarep, int count) const
    {
        MPIO_RETURN(Aint, 0, MPI_Pack_external_size(datarep, count, handle, &result));
    }
};

#undef MPIO_NEW_TYPE

typedef void User_function(const void *in, void *inout, int count, const Datatype &datatype);

class Op : public detail::Handle<MPI_Op> {
  public:
    Op(MPI_Op op = MPI_OP_NULL) : detail::Handle<MPI_Op>(op) {}

    void Init(User_function *function, bool commute)
    {
        MPIO_INVOKE(MPI_Op_create(detail::Slots<Kind>::claim(function), commute, &handle));
    }
    void Free() { MPIO_INVOKE(MPI_Op_free(&handle)); }

  private:
    struct Kind {
        typedef User_function Function;
        typedef MPI_User_function Callback;

        template <class Slot> static void relay(void *in, void *inout, int *count, MPI_Datatype *datatype)
        {
            Slot::function(in, inout, *count, *datatype);
        }
    };
};

} // namespace MPI

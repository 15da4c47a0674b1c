/* Files and data representations of the C++ binding. */

namespace MPI {

class File : public detail::Handle<MPI_File> {
    typedef detail::Handlers<File, MPI_File, &detail::Deferred::file, MPI_File_create_errhandler> Handlers;

  public:
    typedef void Errhandler_function(File &, int *, ...);
    typedef Errhandler_function Errhandler_fn;

    File(MPI_File file = MPI_FILE_NULL) : detail::Handle<MPI_File>(file) {}

    static File Open(const Intracomm &comm, const char *name, int amode, const Info &info)
    {
        MPIO_RETURN(MPI_File, MPI_FILE_NULL, MPI_File_open(comm, name, amode, info, &result));
    }
    static void Delete(const char *name, const Info &info) { MPIO_INVOKE(MPI_File_delete(name, info)); }
    void Close() { MPIO_INVOKE(MPI_File_close(&handle)); }
    void Sync() { MPIO_INVOKE(MPI_File_sync(handle)); }

    int Get_amode() const { MPIO_RETURN(int, 0, MPI_File_get_amode(handle, &result)); }
    Group Get_group() const { MPIO_RETURN(MPI_Group, MPI_GROUP_NULL, MPI_File_get_group(handle, &result)); }
    Offset Get_size() const { MPIO_RETURN(Offset, 0, MPI_File_get_size(handle, &result)); }
    void Set_size(Offset size) { MPIO_INVOKE(MPI_File_set_size(handle, size)); }
    void Preallocate(Offset size) { MPIO_INVOKE(MPI_File_preallocate(handle, size)); }
    Info Get_info() const { MPIO_RETURN(MPI_Info, MPI_INFO_NULL, MPI_File_get_info(handle, &result)); }
    void Set_info(const Info &info) { MPIO_INVOKE(MPI_File_set_info(handle, info)); }
    bool Get_atomicity() const { MPIO_RETURN(int, 0, MPI_File_get_atomicity(handle, &result)); }
    void Set_atomicity(bool atomic) { MPIO_INVOKE(MPI_File_set_atomicity(handle, atomic)); }

    void Get_view(Offset &disp, Datatype &etype, Datatype &filetype, char *datarep) const
    {
        MPI_Datatype types[2] = {etype, filetype};
        MPIO_INVOKE(MPI_File_get_view(handle, &disp, &types[0], &types[1], datarep));
        etype = types[0];
        filetype = types[1];
    }
    void Set_view(Offset disp, const Datatype &etype, const Datatype &filetype, const char *datarep, const Info &info)
    {
        MPIO_INVOKE(MPI_File_set_view(handle, disp, etype, filetype, datarep, info));
    }
    Aint Get_type_extent(const Datatype &type) const
    {
        MPIO_RETURN(Aint, 0, MPI_File_get_type_extent(handle, type, &result));
    }

    void Seek(Offset offset, int whence) { MPIO_INVOKE(MPI_File_seek(handle, offset, whence)); }
    void Seek_shared(Offset offset, int whence) { MPIO_INVOKE(MPI_File_seek_shared(handle, offset, whence)); }
    Offset Get_position() const { MPIO_RETURN(Offset, 0, MPI_File_get_position(handle, &result)); }
    Offset Get_position_shared() const { MPIO_RETURN(Offset, 0, MPI_File_get_position_shared(handle, &result)); }
    Offset Get_byte_offset(Offset offset) const
    {
        MPIO_RETURN(Offset, 0, MPI_File_get_byte_offset(handle, offset, &result));
    }

    static Errhandler Create_errhandler(Errhandler_function *function) { return Handlers::make(function); }
    void Set_errhandler(const Errhandler &handler) const
    {
        MPIO_INVOKE(MPI_File_set_errhandler(handle, Handlers::to_c(handler)));
    }
    Errhandler Get_errhandler() const
    {
        MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
        MPIO_INVOKE(MPI_File_get_errhandler(handle, &handler));
        return Handlers::from_c(handler);
    }
    void Call_errhandler(int code) const { MPIO_INVOKE(MPI_File_call_errhandler(handle, code)); }

/* The three ways in which an access ends. `PARAMETERS` and `ARGUMENTS` are lists in parentheses. */
#define MPIO_LIST(...) __VA_ARGS__
#define MPIO_BLOCKING(Name, name, PARAMETERS, ARGUMENTS)                                            \
    void Name PARAMETERS { MPIO_INVOKE(MPI_File_##name(handle, MPIO_LIST ARGUMENTS, MPI_STATUS_IGNORE)); } \
    void Name(MPIO_LIST PARAMETERS, Status &status) { MPIO_INVOKE(MPI_File_##name(handle, MPIO_LIST ARGUMENTS, status)); }
#define MPIO_NONBLOCKING(Name, name, PARAMETERS, ARGUMENTS)                                         \
    Request Name PARAMETERS                                                                         \
    {                                                                                               \
        MPIO_RETURN(MPI_Request, MPI_REQUEST_NULL, MPI_File_##name(handle, MPIO_LIST ARGUMENTS, &result)); \
    }
#define MPIO_COLLECTIVE(Name, name, Buffer, PARAMETERS, ARGUMENTS)                                  \
    MPIO_BLOCKING(Name, name, PARAMETERS, ARGUMENTS)                                                \
    void Name##_begin PARAMETERS { MPIO_INVOKE(MPI_File_##name##_begin(handle, MPIO_LIST ARGUMENTS)); } \
    MPIO_BLOCKING(Name##_end, name##_end, (Buffer buf), (buf))

/* All methods of one direction: Read, Read_at, Iread, Read_all_begin and so on. */
#define MPIO_DIRECTION(Name, name, Buffer, DATA, DATA_AT)                                           \
    MPIO_BLOCKING(Name, name, DATA, (buf, count, type))                                             \
    MPIO_BLOCKING(Name##_shared, name##_shared, DATA, (buf, count, type))                           \
    MPIO_BLOCKING(Name##_at, name##_at, DATA_AT, (offset, buf, count, type))                        \
    MPIO_NONBLOCKING(I##name, i##name, DATA, (buf, count, type))                                    \
    MPIO_NONBLOCKING(I##name##_shared, i##name##_shared, DATA, (buf, count, type))                  \
    MPIO_NONBLOCKING(I##name##_at, i##name##_at, DATA_AT, (offset, buf, count, type))               \
    MPIO_COLLECTIVE(Name##_all, name##_all, Buffer, DATA, (buf, count, type))                       \
    MPIO_COLLECTIVE(Name##_ordered, name##_ordered, Buffer, DATA, (buf, count, type))               \
    MPIO_COLLECTIVE(Name##_at_all, name##_at_all, Buffer, DATA_AT, (offset, buf, count, type))

    MPIO_DIRECTION(Read, read, void *, (void *buf, int count, const Datatype &type),
                   (Offset offset, void *buf, int count, const Datatype &type))
    MPIO_DIRECTION(Write, write, const void *, (const void *buf, int count, const Datatype &type),
                   (Offset offset, const void *buf, int count, const Datatype &type))

#undef MPIO_LIST
#undef MPIO_BLOCKING
#undef MPIO_NONBLOCKING
#undef MPIO_COLLECTIVE
#undef MPIO_DIRECTION
};

typedef void Datarep_extent_function(const Datatype &datatype, Aint &file_extent, void *extra_state);
typedef void Datarep_conversion_function(void *userbuf, Datatype &datatype, int count, void *filebuf,
                                         Offset position, void *extra_state);

namespace detail {

/* Presents C++ functions to the C library. One that throws has failed. */
struct Datarep {
    Datarep_conversion_function *reader, *writer;
    Datarep_extent_function *extent;
    void *state;

    template <Datarep_conversion_function *Datarep::*function>
    static int convert(void *userbuf, MPI_Datatype handle, int count, void *filebuf, Offset position, void *self)
    try {
        const Datarep &datarep = *static_cast<Datarep *>(self);
        Datatype type(handle);
        (datarep.*function)(userbuf, type, count, filebuf, position, datarep.state);
        return MPI_SUCCESS;
    } catch (...) {
        return MPI_ERR_CONVERSION;
    }

    static int measure(MPI_Datatype type, Aint *file_extent, void *self)
    try {
        const Datarep &datarep = *static_cast<Datarep *>(self);
        datarep.extent(type, *file_extent, datarep.state);
        return MPI_SUCCESS;
    } catch (...) {
        return MPI_ERR_CONVERSION;
    }
};

} // namespace detail

inline void Register_datarep(const char *name, Datarep_conversion_function *reader,
                             Datarep_conversion_function *writer, Datarep_extent_function *extent, void *extra_state)
{
    using detail::Datarep;
    const Datarep functions = {reader, writer, extent, extra_state};
    MPI_Datarep_conversion_function *from_file = Datarep::convert<&Datarep::reader>;
    MPI_Datarep_conversion_function *to_file = Datarep::convert<&Datarep::writer>;
    /* A representation lasts as long as the process. */
    MPIO_INVOKE(MPI_Register_datarep(name, reader ? from_file : 0, writer ? to_file : 0, extent ? Datarep::measure : 0,
                                   new Datarep(functions)));
}

} // namespace MPI

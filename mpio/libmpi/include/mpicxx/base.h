/* What every class of the C++ binding is built on, and the functions outside classes. */

namespace MPI {

typedef MPI_Aint Aint;
typedef MPI_Offset Offset;
typedef MPI_Fint Fint;

namespace detail {

template <class C> class Handle {
  public:
    operator C() const { return handle; }

  protected:
    Handle(C value) : handle(value) {}
    C handle;
};

/* No exception may pass through the C library. An error handler, which may throw, is therefore
 * noted when the library calls it, and run when the library has returned. */
struct Deferred {
    void (*run)(Deferred &);
    void (*handler)();
    MPI_Comm comm;
    MPI_File file;
    int code;
};

struct Thread {
    int depth; /* the calls of this binding that have not returned */
    Deferred deferred;
};

inline Thread &this_thread()
{
    static __thread Thread thread;
    return thread;
}

inline void enter()
{
    this_thread().depth++;
    this_thread().deferred.run = 0;
}

inline void leave(int)
{
    Deferred deferred = this_thread().deferred;
    this_thread().depth--;
    this_thread().deferred.run = 0;
    if (deferred.run)
        deferred.run(deferred);
}

#define MPIO_INVOKE(call) (MPI::detail::enter(), MPI::detail::leave(call))

/* The body of a method that returns what the call puts in `result`. */
#define MPIO_RETURN(type, initial, call) \
    type result = initial;               \
    MPIO_INVOKE(call);                     \
    return result

/* The C library passes a callback nothing that says which C++ function it stands for. So each
 * function gets a slot, with a C callback of its own. Null means that all 32 are taken. */
template <class Kind, int N = 0> struct Slots {
    static typename Kind::Function *function;

    static typename Kind::Callback *claim(typename Kind::Function *wanted)
    {
        typename Kind::Function *none = 0;
        typename Kind::Function *owner = __sync_val_compare_and_swap(&function, none, wanted);
        if (owner && owner != wanted)
            return Slots<Kind, N + 1>::claim(wanted);
        return wanted ? &Kind::template relay<Slots> : 0;
    }
};

template <class Kind, int N> typename Kind::Function *Slots<Kind, N>::function;

template <class Kind> struct Slots<Kind, 32> {
    static typename Kind::Callback *claim(typename Kind::Function *) { return 0; }
};

} // namespace detail

class Info : public detail::Handle<MPI_Info> {
  public:
    Info(MPI_Info info = MPI_INFO_NULL) : detail::Handle<MPI_Info>(info) {}

    static Info Create() { MPIO_RETURN(MPI_Info, MPI_INFO_NULL, MPI_Info_create(&result)); }
    Info Dup() const { MPIO_RETURN(MPI_Info, MPI_INFO_NULL, MPI_Info_dup(handle, &result)); }
    void Free() { MPIO_INVOKE(MPI_Info_free(&handle)); }

    void Set(const char *key, const char *value) { MPIO_INVOKE(MPI_Info_set(handle, key, value)); }
    void Delete(const char *key) { MPIO_INVOKE(MPI_Info_delete(handle, key)); }
    bool Get(const char *key, int valuelen, char *value) const
    {
        MPIO_RETURN(int, 0, MPI_Info_get(handle, key, valuelen, value, &result));
    }
    bool Get_valuelen(const char *key, int &valuelen) const
    {
        MPIO_RETURN(int, 0, MPI_Info_get_valuelen(handle, key, &valuelen, &result));
    }
    int Get_nkeys() const { MPIO_RETURN(int, 0, MPI_Info_get_nkeys(handle, &result)); }
    void Get_nthkey(int n, char *key) const { MPIO_INVOKE(MPI_Info_get_nthkey(handle, n, key)); }
};

inline void Init() { MPIO_INVOKE(MPI_Init(0, 0)); }
inline void Init(int &argc, char **&argv) { MPIO_INVOKE(MPI_Init(&argc, &argv)); }
inline int Init_thread(int required) { MPIO_RETURN(int, 0, MPI_Init_thread(0, 0, required, &result)); }
inline int Init_thread(int &argc, char **&argv, int required)
{
    MPIO_RETURN(int, 0, MPI_Init_thread(&argc, &argv, required, &result));
}
inline void Finalize() { MPIO_INVOKE(MPI_Finalize()); }
inline bool Is_initialized() { MPIO_RETURN(int, 0, MPI_Initialized(&result)); }
inline bool Is_finalized() { MPIO_RETURN(int, 0, MPI_Finalized(&result)); }
inline bool Is_thread_main() { MPIO_RETURN(int, 0, MPI_Is_thread_main(&result)); }
inline int Query_thread() { MPIO_RETURN(int, 0, MPI_Query_thread(&result)); }

inline double Wtime() { return MPI_Wtime(); }
inline double Wtick() { return MPI_Wtick(); }
inline void Get_version(int &version, int &subversion) { MPIO_INVOKE(MPI_Get_version(&version, &subversion)); }
inline void Get_processor_name(char *name, int &length) { MPIO_INVOKE(MPI_Get_processor_name(name, &length)); }

inline Aint Get_address(const void *location) { MPIO_RETURN(Aint, 0, MPI_Get_address(location, &result)); }
inline void *Alloc_mem(Aint size, const Info &info) { MPIO_RETURN(void *, 0, MPI_Alloc_mem(size, info, &result)); }
inline void Free_mem(void *base) { MPIO_INVOKE(MPI_Free_mem(base)); }

} // namespace MPI

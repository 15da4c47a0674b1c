/* Exceptions and error handlers of the C++ binding. */

namespace MPI {

inline int Get_error_class(int code) { MPIO_RETURN(int, MPI_ERR_UNKNOWN, MPI_Error_class(code, &result)); }
inline void Get_error_string(int code, char *text, int &length) { MPIO_INVOKE(MPI_Error_string(code, text, &length)); }
inline int Add_error_class() { MPIO_RETURN(int, MPI_ERR_UNKNOWN, MPI_Add_error_class(&result)); }
inline int Add_error_code(int error_class) { MPIO_RETURN(int, MPI_ERR_UNKNOWN, MPI_Add_error_code(error_class, &result)); }
inline void Add_error_string(int code, const char *text) { MPIO_INVOKE(MPI_Add_error_string(code, text)); }

class Exception {
  public:
    Exception(int error_code) : code(error_code), error_class(MPI_ERR_UNKNOWN)
    {
        int length;
        text[0] = 0;
        MPI_Error_class(code, &error_class);
        MPI_Error_string(code, text, &length);
    }

    int Get_error_code() const { return code; }
    int Get_error_class() const { return error_class; }
    const char *Get_error_string() const { return text; }

  private:
    int code, error_class;
    char text[MPI_MAX_ERROR_STRING];
};

namespace detail {
/* The handle of ERRORS_THROW_EXCEPTIONS, which the C library never sees. */
const MPI_Errhandler THROWING = 0x54000002;
} // namespace detail

class Errhandler : public detail::Handle<MPI_Errhandler> {
  public:
    Errhandler(MPI_Errhandler errhandler = MPI_ERRHANDLER_NULL) : detail::Handle<MPI_Errhandler>(errhandler) {}

    void Free()
    {
        if (handle == detail::THROWING)
            handle = MPI_ERRHANDLER_NULL;
        else
            MPIO_INVOKE(MPI_Errhandler_free(&handle));
    }
};

namespace detail {

/* The error handlers of one class. `Object` is the class, `C` its handle, `place` where a
 * deferred call keeps that, and `create` the C function that makes a handler. */
template <class Object, class C, C Deferred::*place, int (*create)(void (*)(C *, int *, ...), MPI_Errhandler *)>
struct Handlers {
    typedef void Function(Object &, int *, ...);
    typedef void Callback(C *, int *, ...);

    static Errhandler make(Function *function)
    {
        MPIO_RETURN(MPI_Errhandler, MPI_ERRHANDLER_NULL, create(Slots<Handlers>::claim(function), &result));
    }

    static MPI_Errhandler to_c(MPI_Errhandler handler)
    {
        if (handler != THROWING)
            return handler;
        static const bool is_made = create(defer_throw, &thrower) == MPI_SUCCESS;
        return is_made ? thrower : MPI_ERRHANDLER_NULL;
    }

    static Errhandler from_c(MPI_Errhandler handler)
    {
        if (handler != thrower)
            return handler;
        MPI_Errhandler_free(&handler);
        return THROWING;
    }

    template <class Slot> static void relay(C *object, int *code, ...)
    {
        Deferred call = Deferred();
        call.run = run;
        call.handler = reinterpret_cast<void (*)()>(Slot::function);
        call.*place = *object;
        call.code = *code;
        if (this_thread().depth > 0)
            this_thread().deferred = call;
        else
            run(call);
    }

  private:
    static MPI_Errhandler thrower;

    static void run(Deferred &call)
    {
        Object object(call.*place);
        reinterpret_cast<Function *>(call.handler)(object, &call.code);
    }

    static void throw_now(Deferred &call) { throw Exception(call.code); }

    /* A call of the C binding just returns the code. */
    static void defer_throw(C *, int *code, ...)
    {
        this_thread().deferred.run = throw_now;
        this_thread().deferred.code = *code;
    }
};

template <class Object, class C, C Deferred::*place, int (*create)(void (*)(C *, int *, ...), MPI_Errhandler *)>
MPI_Errhandler Handlers<Object, C, place, create>::thrower;

} // namespace detail
} // namespace MPI

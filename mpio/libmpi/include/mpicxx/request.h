/* Statuses and requests of the C++ binding. */

namespace MPI {

class Status {
  public:
    Status() : status() {}
    Status(const MPI_Status &value) : status(value) {}
    operator MPI_Status() const { return status; }
    operator MPI_Status *() { return &status; }

    int Get_count(const Datatype &type) const { MPIO_RETURN(int, 0, MPI_Get_count(&status, type, &result)); }
    int Get_elements(const Datatype &type) const { MPIO_RETURN(int, 0, MPI_Get_elements(&status, type, &result)); }
    bool Is_cancelled() const { MPIO_RETURN(int, 0, MPI_Test_cancelled(&status, &result)); }
    int Get_source() const { return status.MPI_SOURCE; }
    int Get_tag() const { return status.MPI_TAG; }
    int Get_error() const { return status.MPI_ERROR; }

    void Set_elements(const Datatype &type, int count) { MPIO_INVOKE(MPI_Status_set_elements(&status, type, count)); }
    void Set_cancelled(bool cancelled) { MPIO_INVOKE(MPI_Status_set_cancelled(&status, cancelled)); }
    void Set_source(int source) { status.MPI_SOURCE = source; }
    void Set_tag(int tag) { status.MPI_TAG = tag; }
    void Set_error(int error) { status.MPI_ERROR = error; }

  private:
    MPI_Status status;
};

namespace detail {

/* The last argument of a method that has a form with a Status, or an array of them, and a form
 * without. */
class Optional {
  public:
    Optional() : status(MPI_STATUS_IGNORE) {}
    Optional(Status &one) : status(one) {}
    Optional(Status *many) : status(reinterpret_cast<MPI_Status *>(many)) {}
    operator MPI_Status *() const { return status; }

  private:
    MPI_Status *status;
};

} // namespace detail

class Request : public detail::Handle<MPI_Request> {
    typedef detail::Optional Optional;

  public:
    Request(MPI_Request request = MPI_REQUEST_NULL) : detail::Handle<MPI_Request>(request) {}

    void Wait(Optional status = Optional()) { MPIO_INVOKE(MPI_Wait(&handle, status)); }
    bool Test(Optional status = Optional()) { MPIO_RETURN(int, 0, MPI_Test(&handle, &result, status)); }
    bool Get_status(Optional status = Optional()) const
    {
        MPIO_RETURN(int, 0, MPI_Request_get_status(handle, &result, status));
    }
    void Cancel() const
    {
        MPI_Request copy = handle;
        MPIO_INVOKE(MPI_Cancel(&copy));
    }
    void Free() { MPIO_INVOKE(MPI_Request_free(&handle)); }

    static int Waitany(int count, Request requests[], Optional status = Optional())
    {
        MPIO_RETURN(int, MPI_UNDEFINED, MPI_Waitany(count, handles(requests), &result, status));
    }
    static bool Testany(int count, Request requests[], int &index, Optional status = Optional())
    {
        MPIO_RETURN(int, 0, MPI_Testany(count, handles(requests), &index, &result, status));
    }
    static void Waitall(int count, Request requests[], Optional statuses = Optional())
    {
        MPIO_INVOKE(MPI_Waitall(count, handles(requests), statuses));
    }
    static bool Testall(int count, Request requests[], Optional statuses = Optional())
    {
        MPIO_RETURN(int, 0, MPI_Testall(count, handles(requests), &result, statuses));
    }
    static int Waitsome(int count, Request requests[], int indices[], Optional statuses = Optional())
    {
        MPIO_RETURN(int, MPI_UNDEFINED, MPI_Waitsome(count, handles(requests), &result, indices, statuses));
    }
    static int Testsome(int count, Request requests[], int indices[], Optional statuses = Optional())
    {
        MPIO_RETURN(int, MPI_UNDEFINED, MPI_Testsome(count, handles(requests), &result, indices, statuses));
    }

  private:
    static MPI_Request *handles(Request requests[]) { return reinterpret_cast<MPI_Request *>(requests); }
};

} // namespace MPI

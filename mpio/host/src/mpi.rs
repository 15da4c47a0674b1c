//! The host's functions. The overlay calls only their `PMPI_` names, which profilers leave alone.

use std::{
    ffi::{c_char, c_int, c_void},
    io::{self, Write},
    process,
    sync::{LazyLock, OnceLock},
};

use mpio_base::{Class, Error, Result, ensure};

use crate::{
    abi::{Abi, Handle, Status},
    library::{Library, Symbol},
};

pub struct Mpi {
    pub library: Library,
    pub abi: Abi,
    pub byte: Handle,
    addresses: Addresses,
}

/// The interface of a library that can be a host, or why it cannot.
pub(crate) fn abi_of(library: &Library) -> Result<Abi> {
    let path = &library.path;
    ensure!(!library.is_mpio(), Other, "{path} is mpio's own MPI, which cannot be a host");
    let Some(abi) = Abi::of(library) else {
        let message = format!(
            "{path} has none of the binary interfaces that mpio knows: those of MPICH, Open MPI and \
             the MPI 5 standard"
        );
        return Err(Error::new(Class::Other, message));
    };
    for name in FUNCTIONS.iter().filter(|name| !OPTIONAL.iter().any(|part| name.contains(part))) {
        ensure!(library.function(name).is_some(), Other, "{path} lacks {name}, which mpio needs");
    }
    Ok(abi)
}

/// Parts of the names of the functions that came after MPI 3, or that only one host has.
const OPTIONAL: [&str; 6] =
    ["ession", "from_group", "get_envelope_c", "get_contents_c", "MPIX_", "opal_"];

/// The host. [`load::check`](crate::load::check) must have found one.
#[inline]
pub fn mpi() -> &'static Mpi {
    static MPI: LazyLock<Mpi> = LazyLock::new(|| {
        let library = Library::find().expect("a host has been found");
        let abi = abi_of(&library).expect("the host has been checked");
        Mpi { library, byte: abi.datatype("MPI_BYTE"), abi, addresses: Addresses::default() }
    });
    &MPI
}

fn complain(message: &str) {
    // There is nowhere else to say it.
    let _ = io::stderr().write_all(format!("mpio: {message}\n").as_bytes());
}

fn die(message: &str) -> ! {
    complain(message);
    process::exit(1)
}

impl Mpi {
    pub fn has(&self, name: &str) -> bool {
        self.library.function(name).is_some()
    }

    /// # Safety
    /// `F` is the type of a pointer to that function.
    #[inline]
    pub unsafe fn function<F>(&self, cache: &OnceLock<usize>, name: &str) -> F {
        let address = cache.get().copied().unwrap_or_else(|| self.look_up(cache, name));
        // SAFETY: as the caller promises.
        unsafe { std::mem::transmute_copy(&address) }
    }

    #[cold]
    fn look_up(&self, cache: &OnceLock<usize>, name: &str) -> usize {
        let missing = || die(&format!("{} has no {name}", self.library.path));
        let find =
            || self.library.function(name).map_or_else(missing, |at: Symbol| at.addr().get());
        *cache.get_or_init(find)
    }

    #[inline]
    pub fn check(&self, name: &str, code: c_int) -> Result<()> {
        if code == 0 { Ok(()) } else { Err(self.failure(name, code)) }
    }

    #[cold]
    fn failure(&self, name: &str, code: c_int) -> Error {
        let mut number = 0;
        if name != "PMPI_Error_class" && self.error_class(code, &mut number).is_err() {
            number = 0;
        }
        let is_it =
            |class: &Class| self.abi.classes.name(number) == class.name().get("MPI_ERR_".len()..);
        let class = Class::ALL.iter().copied().find(is_it).unwrap_or(Class::Other);
        Error::new(class, format!("the host's {} failed: {}", &name[1..], class.text()))
    }

    /// Collective. Unlike a duplicate, it has none of the program's attributes, whose callbacks
    /// would run on whichever thread frees it.
    pub fn private_copy(&self, comm: Handle) -> Result<Handle> {
        let mut group = result(|group| self.comm_group(comm, group))?;
        let copy = result(|copy| self.comm_create(comm, group, copy));
        self.group_free(&mut group).and(copy)
    }

    /// Ends the job.
    pub fn fail(&self, message: &str) -> ! {
        complain(message);
        // This returns only if it cannot end the others.
        let _ = self.abort(self.abi.comm_world, 1);
        process::exit(1)
    }

    /// For failures of the transport, from which there is no way back.
    pub fn insist<T>(&self, outcome: Result<T>) -> T {
        outcome.unwrap_or_else(|error| self.fail(&error.message))
    }
}

/// Runs a call that has one result.
#[inline]
pub fn result<T: Default>(call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

pub type CopyAttribute =
    extern "C" fn(Handle, c_int, *mut c_void, *mut c_void, *mut c_void, &mut c_int) -> c_int;
pub type DeleteAttribute = unsafe extern "C" fn(Handle, c_int, *mut c_void, *mut c_void) -> c_int;

/// The copy function of an attribute that duplicates do not inherit.
pub extern "C" fn no_copy(
    _: Handle,
    _: c_int,
    _: *mut c_void,
    _: *mut c_void,
    _: *mut c_void,
    is_copied: &mut c_int,
) -> c_int {
    *is_copied = 0;
    0
}

/// The delete function of an attribute that is a box.
///
/// # Safety
/// `value` is a `Box<T>` that nothing else owns.
pub unsafe extern "C" fn drop_box<T>(
    _: Handle,
    _: c_int,
    value: *mut c_void,
    _: *mut c_void,
) -> c_int {
    // SAFETY: the key that has this function takes only such boxes.
    drop(unsafe { Box::from_raw(value.cast::<T>()) });
    0
}

pub type Reduce = unsafe extern "C" fn(*const c_void, *mut c_void, &c_int, *const c_void);

/// The functions of a generalized request, which all take its state first.
pub type Query = unsafe extern "C" fn(*const c_void, *mut c_int) -> c_int;
pub type Free = unsafe extern "C" fn(*const c_void) -> c_int;
pub type Cancel = extern "C" fn(*const c_void, c_int) -> c_int;
pub type WaitAll = unsafe extern "C" fn(c_int, *const *const c_void, f64, *mut c_int) -> c_int;

/// The cancel function of a generalized request that cannot be cancelled.
pub extern "C" fn no_cancel(_: *const c_void, _: c_int) -> c_int {
    0
}

/// A result that is a `Handle` must start as zero, for a host may set only its low half.
macro_rules! functions {
    ($($({$unsafe:tt})? fn $method:ident = $name:ident($($argument:ident: $type:ty),*);)*) => {
        const FUNCTIONS: &[&str] = &[$(stringify!($name)),*];

        #[derive(Default)]
        struct Addresses {
            $($method: OnceLock<usize>,)*
        }

        #[allow(clippy::too_many_arguments, clippy::missing_safety_doc)]
        impl Mpi {$(
            #[inline]
            pub $($unsafe)? fn $method(&self, $($argument: $type),*) -> Result<()> {
                type Function = unsafe extern "C" fn($($type),*) -> c_int;
                let name = stringify!($name);
                // SAFETY: this is the function's signature, and handles are the host's to check.
                // One that takes raw pointers is unsafe, and its caller follows the standard.
                let code = unsafe { self.function::<Function>(&self.addresses.$method, name)($($argument),*) };
                self.check(name, code)
            }
        )*}
    };
}

functions! {
    fn init = PMPI_Init(argc: Option<&mut c_int>, argv: Option<&mut usize>);
    fn init_thread = PMPI_Init_thread(argc: Option<&mut c_int>, argv: Option<&mut usize>, level: c_int, given: &mut c_int);
    fn finalize = PMPI_Finalize();
    fn initialized = PMPI_Initialized(flag: &mut c_int);
    fn finalized = PMPI_Finalized(flag: &mut c_int);
    fn query_thread = PMPI_Query_thread(level: &mut c_int);
    fn abort = PMPI_Abort(comm: Handle, code: c_int);
    fn processor_name = PMPI_Get_processor_name(name: &mut [u8; 512], len: &mut c_int);

    fn session_init = PMPI_Session_init(info: Handle, handler: Handle, session: &mut Handle);
    fn session_finalize = PMPI_Session_finalize(session: &mut Handle);
    {unsafe} fn group_of_set = PMPI_Group_from_session_pset(
        session: Handle, name: *const c_char, group: &mut Handle);
    {unsafe} fn comm_of_group = PMPI_Comm_create_from_group(
        group: Handle, tag: *const c_char, info: Handle, handler: Handle, new: &mut Handle);

    fn comm_rank = PMPI_Comm_rank(comm: Handle, rank: &mut c_int);
    fn comm_size = PMPI_Comm_size(comm: Handle, size: &mut c_int);
    fn comm_is_inter = PMPI_Comm_test_inter(comm: Handle, flag: &mut c_int);
    fn comm_create = PMPI_Comm_create(comm: Handle, group: Handle, new: &mut Handle);
    fn comm_split = PMPI_Comm_split(comm: Handle, color: c_int, key: c_int, new: &mut Handle);
    fn comm_split_type = PMPI_Comm_split_type(
        comm: Handle, kind: c_int, key: c_int, info: Handle, new: &mut Handle);
    fn comm_free = PMPI_Comm_free(comm: &mut Handle);
    fn comm_group = PMPI_Comm_group(comm: Handle, group: &mut Handle);
    fn group_union = PMPI_Group_union(first: Handle, second: Handle, new: &mut Handle);
    fn group_free = PMPI_Group_free(group: &mut Handle);
    fn comm_keyval = PMPI_Comm_create_keyval(
        copy: CopyAttribute, delete: DeleteAttribute, key: &mut c_int, state: usize);
    fn comm_get_attr = PMPI_Comm_get_attr(
        comm: Handle, key: c_int, value: &mut *mut c_void, is_set: &mut c_int);
    {unsafe} fn comm_set_attr = PMPI_Comm_set_attr(comm: Handle, key: c_int, value: *mut c_void);

    {unsafe} fn allgather = PMPI_Allgather(
        mine: *const u8, len: c_int, of: Handle, all: *mut u8, each: c_int, as_: Handle, comm: Handle);
    {unsafe} fn allgatherv = PMPI_Allgatherv(
        mine: *const u8, len: c_int, of: Handle, all: *mut u8, lens: *const c_int,
        starts: *const c_int, as_: Handle, comm: Handle);
    {unsafe} fn allreduce = PMPI_Allreduce(
        mine: *const u8, all: *mut u8, count: c_int, of: Handle, op: Handle, comm: Handle);
    {unsafe} fn broadcast = PMPI_Bcast(
        bytes: *mut u8, len: c_int, of: Handle, root: c_int, comm: Handle);
    fn op_create = PMPI_Op_create(function: Reduce, is_commutative: c_int, op: &mut Handle);
    fn op_free = PMPI_Op_free(op: &mut Handle);
    {unsafe} fn isend = PMPI_Isend(
        bytes: *const u8, len: c_int, of: Handle, to: c_int, tag: c_int, comm: Handle,
        request: &mut Handle);
    {unsafe} fn irecv = PMPI_Irecv(
        bytes: *mut u8, len: c_int, of: Handle, from: c_int, tag: c_int, comm: Handle,
        request: &mut Handle);
    fn improbe = PMPI_Improbe(
        from: c_int, tag: c_int, comm: Handle, flag: &mut c_int, message: &mut Handle,
        status: &mut Status);
    {unsafe} fn imrecv = PMPI_Imrecv(
        bytes: *mut u8, len: c_int, of: Handle, message: &mut Handle, request: &mut Handle);
    fn test = PMPI_Test(request: &mut Handle, flag: &mut c_int, status: &mut Status);
    fn cancel = PMPI_Cancel(request: &mut Handle);
    fn request_free = PMPI_Request_free(request: &mut Handle);
    fn get_count = PMPI_Get_count(status: &Status, of: Handle, count: &mut c_int);
    {unsafe} fn status_set_elements = PMPI_Status_set_elements_x(
        status: *mut c_int, of: Handle, count: i64);
    {unsafe} fn status_set_cancelled = PMPI_Status_set_cancelled(status: *mut c_int, flag: c_int);
    {unsafe} fn grequest_start = PMPI_Grequest_start(
        query: Query, free: Free, cancel: Cancel, state: *const c_void, request: &mut Handle);
    {unsafe} fn polled_grequest_start = PMPIX_Grequest_start(
        query: Query, free: Free, cancel: Cancel, poll: Query, wait: WaitAll, state: *const c_void,
        request: &mut Handle);
    fn grequest_complete = PMPI_Grequest_complete(request: Handle);
    fn register_progress = opal_progress_register(callback: extern "C" fn() -> c_int);

    fn info_create = PMPI_Info_create(info: &mut Handle);
    fn info_count = PMPI_Info_get_nkeys(info: Handle, count: &mut c_int);
    fn info_key = PMPI_Info_get_nthkey(info: Handle, index: c_int, key: &mut [u8; 512]);
    {unsafe} fn info_get = PMPI_Info_get(
        info: Handle, key: *const u8, room: c_int, value: *mut u8, is_set: &mut c_int);
    {unsafe} fn info_set = PMPI_Info_set(info: Handle, key: *const c_char, value: *const c_char);

    fn error_class = PMPI_Error_class(code: c_int, class: &mut c_int);
    fn error_string = PMPI_Error_string(code: c_int, text: &mut [u8; 1024], len: &mut c_int);
    fn add_error_code = PMPI_Add_error_code(class: c_int, code: &mut c_int);
    {unsafe} fn add_error_string = PMPI_Add_error_string(code: c_int, text: *const c_char);
    fn create_errhandler = PMPI_Comm_create_errhandler(function: extern "C" fn(), new: &mut Handle);
    fn set_errhandler = PMPI_Comm_set_errhandler(comm: Handle, handler: Handle);
    fn get_errhandler = PMPI_Comm_get_errhandler(comm: Handle, handler: &mut Handle);
    fn errhandler_free = PMPI_Errhandler_free(handler: &mut Handle);

    fn type_commit = PMPI_Type_commit(datatype: &mut Handle);
    fn type_contiguous = PMPI_Type_contiguous(count: c_int, of: Handle, new: &mut Handle);
    fn type_free = PMPI_Type_free(datatype: &mut Handle);
    fn type_size = PMPI_Type_size_x(datatype: Handle, size: &mut i64);
    fn type_extent = PMPI_Type_get_extent(datatype: Handle, lower: &mut i64, extent: &mut i64);
    fn type_envelope = PMPI_Type_get_envelope(
        datatype: Handle, ints: &mut c_int, addresses: &mut c_int, types: &mut c_int,
        combiner: &mut c_int);
    fn type_envelope_c = PMPI_Type_get_envelope_c(
        datatype: Handle, ints: &mut i64, addresses: &mut i64, counts: &mut i64, types: &mut i64,
        combiner: &mut c_int);
    {unsafe} fn type_contents = PMPI_Type_get_contents(
        datatype: Handle, ints: c_int, addresses: c_int, types: c_int, to_ints: *mut c_int,
        to_addresses: *mut i64, to_types: *mut usize);
    {unsafe} fn type_contents_c = PMPI_Type_get_contents_c(
        datatype: Handle, ints: i64, addresses: i64, counts: i64, types: i64, to_ints: *mut c_int,
        to_addresses: *mut i64, to_counts: *mut i64, to_types: *mut usize);
    fn type_keyval = PMPI_Type_create_keyval(
        copy: CopyAttribute, delete: DeleteAttribute, key: &mut c_int, state: usize);
    fn type_get_attr = PMPI_Type_get_attr(
        datatype: Handle, key: c_int, value: &mut *mut c_void, is_set: &mut c_int);
    {unsafe} fn type_set_attr = PMPI_Type_set_attr(datatype: Handle, key: c_int, value: *mut c_void);
}

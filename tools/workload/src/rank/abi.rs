//! The functions and predefined handles of the rank's MPI.
//!
//! Names are looked up in the whole process, as a linked program's are, so that a preloaded library
//! such as mpio's overlay comes first.

use std::ffi::{c_char, c_int, c_void};

use anyhow::{Context, Result, bail};
use mpio_base::loader::Scope;
use mpio_host::{
    abi::{Abi, Family},
    environment,
    library::Library,
};

/// MPICH's handles are ints and Open MPI's are pointers. On the 64-bit little-endian machines
/// that mpio runs on, both travel in one register or stack slot, with an int in its first half.
pub type Handle = isize;
type Text = *const c_char;
type Ints = *const c_int;

/// The form of `MPI_File_write` and its like. The last argument is a status or a request.
pub type Transfer = unsafe extern "C" fn(Handle, *mut f64, c_int, Handle, *mut Handle) -> c_int;

macro_rules! functions {
    ($($name:ident($($argument:ty),*);)* [$($transfer:ident)*]) => {
        #[allow(non_snake_case)]
        pub struct Functions {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> c_int,)*
            $(pub $transfer: Transfer,)*
        }

        impl Functions {
            pub fn find() -> Result<Self> {
                // SAFETY: the types are those that the MPI standard gives these names.
                Ok(unsafe {
                    Self {
                        $($name: find(stringify!($name))?,)*
                        $($transfer: find(stringify!($transfer))?,)*
                    }
                })
            }
        }
    };
}

functions! {
    MPI_Init(*mut c_int, *mut c_void);
    MPI_Finalize();
    MPI_Abort(Handle, c_int);
    MPI_Error_string(c_int, *mut u8, *mut c_int);
    MPI_Comm_rank(Handle, *mut c_int);
    MPI_Comm_size(Handle, *mut c_int);
    MPI_Comm_split(Handle, c_int, c_int, *mut Handle);
    MPI_Comm_free(*mut Handle);
    MPI_Barrier(Handle);
    MPI_Bcast(*mut u8, c_int, Handle, c_int, Handle);
    MPI_Allreduce(*const u64, *mut u64, c_int, Handle, Handle, Handle);
    MPI_Wait(*mut Handle, *mut Handle);
    MPI_Type_create_hvector(c_int, c_int, isize, Handle, *mut Handle);
    MPI_Type_create_hindexed(c_int, Ints, *const isize, Handle, *mut Handle);
    MPI_Type_create_subarray(c_int, Ints, Ints, Ints, c_int, Handle, *mut Handle);
    MPI_Type_create_struct(c_int, Ints, *const isize, *const c_void, *mut Handle);
    MPI_Type_create_resized(Handle, isize, isize, *mut Handle);
    MPI_Type_commit(*mut Handle);
    MPI_Type_free(*mut Handle);
    MPI_Info_create(*mut Handle);
    MPI_Info_set(Handle, Text, Text);
    MPI_Info_get_nkeys(Handle, *mut c_int);
    MPI_Info_get_nthkey(Handle, c_int, *mut u8);
    MPI_Info_get(Handle, *const u8, c_int, *mut u8, *mut c_int);
    MPI_Info_free(*mut Handle);
    MPI_File_open(Handle, Text, c_int, Handle, *mut Handle);
    MPI_File_close(*mut Handle);
    MPI_File_set_view(Handle, i64, Handle, Handle, Text, Handle);
    MPI_File_get_info(Handle, *mut Handle);
    MPI_File_set_info(Handle, Handle);
    MPI_File_seek(Handle, i64, c_int);
    MPI_File_seek_shared(Handle, i64, c_int);
    MPI_File_get_size(Handle, *mut i64);
    MPI_File_set_size(Handle, i64);
    MPI_File_preallocate(Handle, i64);
    MPI_File_set_atomicity(Handle, c_int);
    MPI_File_sync(Handle);
    [MPI_File_read MPI_File_read_all MPI_File_read_shared MPI_File_read_ordered MPI_File_iread_all
     MPI_File_write MPI_File_write_all MPI_File_write_shared MPI_File_write_ordered
     MPI_File_iwrite_all]
}

pub struct Constants {
    pub is_open_mpi: bool,
    pub world: Handle,
    pub alone: Handle,
    pub byte: Handle,
    pub double: Handle,
    pub uint64: Handle,
    pub max: Handle,
    pub sum: Handle,
    pub order_c: c_int,
}

impl Constants {
    pub fn of(library: &Library) -> Result<Self> {
        let Some(abi) = Abi::of(library).filter(|it| !matches!(it.family, Family::Standard)) else {
            bail!("{} has the binary interface neither of MPICH nor of Open MPI", library.path)
        };
        let datatype = |name| abi.datatype(name).0 as Handle;
        let op =
            |name, mpichs| library.variable(name).map_or(mpichs, |it| it.addr().get() as Handle);
        Ok(Self {
            is_open_mpi: !abi.is_narrow,
            world: abi.comm_world.0 as Handle,
            alone: abi.comm_self.0 as Handle,
            byte: datatype("MPI_BYTE"),
            double: datatype("MPI_DOUBLE"),
            uint64: datatype("MPI_UINT64_T"),
            max: op("ompi_mpi_op_max", 0x5800_0001),
            sum: op("ompi_mpi_op_sum", 0x5800_0003),
            order_c: abi.orders[0],
        })
    }
}

/// # Safety
/// `T` is the type of that function.
pub unsafe fn find<T>(name: &str) -> Result<T> {
    // SAFETY: the caller vouches for the type.
    unsafe { Scope::GLOBAL.function(name) }.with_context(|| format!("the MPI has no {name}"))
}

/// Whether the overlay is loaded, and not switched off.
pub fn has_overlay() -> bool {
    Scope::of_library(c"libmpio_overlay.so").is_some() && !environment::is_disabled()
}

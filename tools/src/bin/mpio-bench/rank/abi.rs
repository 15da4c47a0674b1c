//! Loads an MPI library, and finds its functions and predefined handles.

use std::{
    ffi::{c_char, c_int, c_void},
    path::PathBuf,
};

use anyhow::{Result, bail};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};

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
            fn find(scope: &Library) -> Result<Self> {
                // SAFETY: the types are those that the MPI standard gives these names.
                Ok(unsafe {
                    Self {
                        $($name: *scope.get(stringify!($name).as_bytes())?,)*
                        $($transfer: *scope.get(stringify!($transfer).as_bytes())?,)*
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
    MPI_Get_library_version(*mut u8, *mut c_int);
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
    fn find(scope: &Library) -> Self {
        let address = |name: &str| {
            // SAFETY: the symbol is only taken for its address.
            let symbol = unsafe { scope.get::<*mut c_void>(format!("ompi_mpi_{name}").as_bytes()) };
            symbol.ok().map(|symbol| symbol.into_raw() as Handle)
        };
        let is_open_mpi = address("comm_world").is_some();
        Self {
            is_open_mpi,
            world: address("comm_world").unwrap_or(0x4400_0000),
            alone: address("comm_self").unwrap_or(0x4400_0001),
            byte: address("byte").unwrap_or(0x4c00_010d),
            double: address("double").unwrap_or(0x4c00_080b),
            uint64: address("uint64_t").unwrap_or(0x4c00_083e),
            max: address("op_max").unwrap_or(0x5800_0001),
            sum: address("op_sum").unwrap_or(0x5800_0003),
            order_c: if is_open_mpi { 0 } else { 56 },
        }
    }
}

/// Loads the first of the files that can be, for the life of the process.
///
/// Names are then looked up in the whole process, as a linked program's are, so that a preloaded
/// library such as mpio's overlay comes first.
pub fn load(candidates: &[PathBuf]) -> Result<(Functions, Constants)> {
    let mut reasons = Vec::new();
    for path in candidates {
        // SAFETY: an MPI library is made to be loaded, and it is never unloaded.
        match unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_GLOBAL) } {
            Ok(library) => {
                library.into_raw();
                let scope = Library::this();
                return Ok((Functions::find(&scope)?, Constants::find(&scope)));
            }
            Err(error) => reasons.push(error.to_string()),
        }
    }
    bail!("cannot load the launcher's MPI; give its folder with --mpi ({})", reasons.join("; "))
}

/// A further function of the MPI that has been loaded.
///
/// # Safety
/// `T` is the type of that function.
pub unsafe fn find<T: Copy>(name: &str) -> Result<T> {
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    Ok(*unsafe { Library::this().get(name.as_bytes())? })
}

/// Whether `mpio over` started this process.
pub fn has_overlay() -> bool {
    // SAFETY: this loads nothing, and closing it undoes only this call's reference.
    unsafe { Library::open(Some("libmpio_overlay.so"), RTLD_LAZY | libc::RTLD_NOLOAD).is_ok() }
}

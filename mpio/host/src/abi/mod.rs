//! The binary interfaces of hosts. They differ only in numbers, so each adapter is a table.

mod mpich;
mod open_mpi;
mod standard;

use std::ffi::c_int;

use mpio_base::Class;

use crate::library::Library;

/// Any handle of the host: a pointer, or an `int` in the low half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(pub usize);

/// Room for the `MPI_Status` of any host.
#[derive(Default)]
#[repr(C, align(8))]
pub struct Status(pub [c_int; 8]);

/// Where a host's status has its public fields, in `int`s.
pub struct StatusLayout {
    /// The tag and the error follow the source.
    pub source: usize,
    pub len: usize,
    /// The address `MPI_STATUS_IGNORE`, which is `MPI_STATUSES_IGNORE` too.
    pub ignore: usize,
}

/// The binary interfaces that mpio knows.
#[derive(Clone, Copy)]
pub enum Family {
    Mpich,
    OpenMpi { file_null: Handle },
    Standard,
}

pub struct Abi {
    /// Whether handles are `int`s.
    pub is_narrow: bool,
    pub family: Family,
    pub status: StatusLayout,
    pub comm_null: Handle,
    pub comm_world: Handle,
    pub comm_self: Handle,
    pub info_null: Handle,
    pub datatype_null: Handle,
    pub errors_return: Handle,
    /// `MPI_ERRORS_ARE_FATAL` and `MPI_ERRORS_ABORT`.
    pub errors_fatal: [Handle; 2],
    /// The function that makes an integer of an error handler, unless it is one.
    pub errhandler_to_integer: Option<&'static str>,
    pub any_source: c_int,
    pub any_tag: c_int,
    pub comm_type_shared: c_int,
    pub thread_multiple: c_int,
    /// `MPI_ORDER_` + `C` and `FORTRAN`.
    pub orders: [c_int; 2],
    /// `MPI_DISTRIBUTE_` + `NONE`, `BLOCK` and `CYCLIC`.
    pub distributions: [c_int; 3],
    pub default_argument: c_int,
    /// Bytes, with the terminator.
    pub max_info_key: usize,
    pub max_info_value: usize,
    pub max_error_string: usize,
    pub combiners: Numbering,
    pub classes: Numbering,
    /// The predefined datatypes, by the names of their constants.
    pub datatypes: Vec<(String, Handle)>,
}

/// Names of constants without their common prefix. Each is one more than the one before, unless it
/// is given as `NAME=HEX`.
#[derive(Clone, Copy)]
pub struct Numbering(&'static str);

impl Numbering {
    fn iter(self) -> impl Iterator<Item = (&'static str, u32)> {
        self.0.split_whitespace().scan(0, |next, word| {
            let given = |(name, hex)| Some((name, u32::from_str_radix(hex, 16).ok()?));
            let (name, number) = word.split_once('=').and_then(given).unwrap_or((word, *next));
            *next = number + 1;
            Some((name, number))
        })
    }

    pub fn name(self, number: c_int) -> Option<&'static str> {
        self.iter().find(|entry| entry.1 == number as u32).map(|entry| entry.0)
    }

    fn number(self, name: &str) -> Option<c_int> {
        self.iter().find(|entry| entry.0 == name).map(|entry| entry.1 as c_int)
    }

    fn datatypes(self) -> Vec<(String, Handle)> {
        self.iter().map(|(name, number)| (format!("MPI_{name}"), Handle(number as usize))).collect()
    }
}

/// The combiners as MPI 3 left them, which MPICH and Open MPI number from different starts.
macro_rules! classic_combiners {
    ($named:literal) => {
        Numbering(concat!(
            $named,
            " DUP CONTIGUOUS VECTOR HVECTOR HVECTOR INDEXED HINDEXED HINDEXED INDEXED_BLOCK STRUCT \
             STRUCT SUBARRAY DARRAY F90_REAL F90_COMPLEX F90_INTEGER RESIZED HINDEXED_BLOCK"
        ))
    };
}
use classic_combiners;

impl Abi {
    pub fn of(library: &Library) -> Option<Self> {
        // It exports the function by which the standard interface is known, but only to refuse it.
        if library.is_mpio() {
            return mpich::adapt(library);
        }
        [standard::adapt, open_mpi::adapt, mpich::adapt]
            .into_iter()
            .find_map(|adapt| adapt(library))
    }

    /// A predefined datatype that every MPI has.
    pub fn datatype(&self, name: &str) -> Handle {
        self.datatypes.iter().find(|entry| entry.0 == name).map(|entry| entry.1).unwrap_or_default()
    }

    /// Clears what a register held above an `int` argument.
    #[inline]
    pub fn clean(&self, handle: Handle) -> Handle {
        if self.is_narrow { Handle(handle.0 as u32 as usize) } else { handle }
    }

    /// Handles as a C array of them.
    pub fn pack(&self, handles: &[Handle]) -> Vec<usize> {
        let join = |part: &[Handle]| part.iter().rfold(0, |word, handle| word << 32 | handle.0);
        handles.chunks(1 + usize::from(self.is_narrow)).map(join).collect()
    }

    /// The first `count` handles of a C array.
    pub fn unpack(&self, words: &[usize], count: usize) -> Vec<Handle> {
        let word = |index: usize| match self.is_narrow {
            true => words[index / 2] >> (index % 2 * 32),
            false => words[index],
        };
        (0..count).map(|index| self.clean(Handle(word(index)))).collect()
    }

    /// A class that the host lacks becomes `MPI_ERR_ARG`.
    pub fn class_number(&self, class: Class) -> c_int {
        let number = |class: Class| self.classes.number(&class.name()["MPI_ERR_".len()..]);
        number(class).or_else(|| number(Class::Arg)).expect("every host has this class")
    }
}

//! Fortran array sections that are not contiguous, such as `a(1, :)`.
//!
//! MPI defines a call on one as if the section were copied to a contiguous buffer, and copied back
//! when the operation is complete. The Fortran library does just that with these functions.

use std::{collections::BTreeMap, ffi::c_int, ptr, sync::Arc};

use mpio_base::{Class, Error, Result};
use mpio_file_abi::{In, export, guard};
use mpio_layout::{Buffer, Constructor, Datatype, Primitive, Unit};
use parking_lot::Mutex;

/// The sections of the split collective call that is active on a file, by its Fortran handle.
static SPLIT: Mutex<BTreeMap<c_int, Arc<Sections>>> = Mutex::new(BTreeMap::new());

struct Section {
    array: Buffer,
    element_len: usize,
    /// What the operation works on. It never moves.
    staged: Vec<u8>,
    /// The contents before the operation. It is empty if the operation only reads.
    before: Vec<u8>,
}

/// The sections of one call.
#[derive(Default)]
pub struct Sections(Mutex<Vec<Section>>);

/// The Fortran library's variable for the sections of a call, which starts as a null pointer.
pub type Staged = Option<Arc<Sections>>;

fn zeros(len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let refusal = |_| Error::new(Class::NoMem, "no memory for the copy of an array section");
    bytes.try_reserve_exact(len).map_err(refusal)?;
    bytes.resize(len, 0);
    Ok(bytes)
}

impl Section {
    /// Each axis is an extent, and a stride in bytes.
    ///
    /// # Safety
    /// The program lends that array for as long as the section is used.
    unsafe fn new(
        base: *mut u8,
        element_len: i64,
        axes: &[[i64; 2]],
        is_written: bool,
    ) -> Result<Self> {
        let element = Constructor::Contiguous { count: element_len, of: Primitive::Byte.into() };
        let repeat = |of, &[count, stride]: &[i64; 2]| {
            Datatype::new(Constructor::Vector { count, len: 1, stride, unit: Unit::Bytes, of })
        };
        let datatype = axes.iter().try_fold(Datatype::new(element)?, repeat)?;
        // SAFETY: the datatype describes the array.
        let (array, len) = (unsafe { Buffer::new(base, 1, &datatype) }?, datatype.size() as usize);
        let (staged, before) = (zeros(len)?, zeros(if is_written { len } else { 0 })?);
        let mut section = Self { array, element_len: element_len as usize, staged, before };
        section.copy_in();
        Ok(section)
    }

    fn copy_in(&mut self) {
        self.array.pack(0, &mut self.staged);
        let len = self.before.len();
        self.before.copy_from_slice(&self.staged[..len]);
    }

    /// Writes only the elements that the operation has changed. It may have used only part of the
    /// section, and the program or another operation may have changed the rest meanwhile.
    fn copy_out(&mut self) {
        let (len, end) = (self.element_len, self.before.len());
        let is_changed = |&at: &usize| self.staged[at..at + len] != self.before[at..at + len];
        let mut elements = (0..end).step_by(len);
        while let Some(start) = elements.find(is_changed) {
            let stop = elements.find(|at| !is_changed(at)).unwrap_or(end);
            self.array.unpack(start as u64, &self.staged[start..stop]);
        }
        self.before.copy_from_slice(&self.staged[..end]);
    }
}

impl Sections {
    pub fn copy_in(&self) {
        self.0.lock().iter_mut().for_each(Section::copy_in);
    }

    pub fn copy_out(&self) {
        self.0.lock().iter_mut().for_each(Section::copy_out);
    }
}

export! {
    prefix "MPIO_";

    /// Returns the contiguous copy of an array. Without memory it returns null, which fails the
    /// call that it is passed to.
    fn Section_open(
        sections: &mut Staged, base: *mut u8, element_len: i64, rank: c_int,
        axes: In<[i64; 2]> [rank], is_written: c_int,
    ) -> *mut u8 {
        // SAFETY: the arguments come from the compiler's descriptor of a buffer.
        let make = || unsafe { Section::new(base, element_len, axes.get()?, is_written != 0) };
        guard(make).map_or(ptr::null_mut(), |mut section| {
            let staged = section.staged.as_mut_ptr();
            sections.get_or_insert_default().0.lock().push(section);
            staged
        })
    }

    /// Ends the sections of a call that is complete.
    fn Section_close(sections: &mut Staged) -> () {
        sections.take().inspect(|sections| sections.copy_out());
    }

    fn Section_begin(sections: &mut Staged, file: c_int) -> () {
        SPLIT.lock().extend(sections.take().map(|sections| (file, sections)));
    }

    fn Section_end(file: c_int) -> () {
        SPLIT.lock().remove(&file).inspect(|sections| sections.copy_out());
    }
}

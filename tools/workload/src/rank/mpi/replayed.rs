//! The further calls that a replay makes: groups, recorded datatypes, and every access routine.

use std::ffi::{CString, c_int};

use anyhow::{Context, Result, ensure};
use mpio_record::{Completion, Node, Pointer, Routine, Shape, View, Whence};

use super::{Datatype, File, Group, Info, Mpi, Status};
use crate::rank::abi::{self, Handle};

const UNDEFINED: c_int = -32766;
/// MPI's block lengths are C ints, so longer blocks are cut into these.
const LONGEST_BLOCK: u64 = 1 << 30;

type At = unsafe extern "C" fn(Handle, i64, *mut u8, c_int, Handle, *mut Handle) -> c_int;
type Pointed = unsafe extern "C" fn(Handle, *mut u8, c_int, Handle, *mut Handle) -> c_int;
type BeginAt = unsafe extern "C" fn(Handle, i64, *mut u8, c_int, Handle) -> c_int;
type Begin = unsafe extern "C" fn(Handle, *mut u8, c_int, Handle) -> c_int;
type End = unsafe extern "C" fn(Handle, *mut u8, *mut Handle) -> c_int;

/// A read or write routine of the loaded MPI.
#[derive(Clone, Copy)]
pub enum Function {
    At(At, Completion),
    Pointed(Pointed, Completion),
    BeginAt(BeginAt, End),
    Begin(Begin, End),
}

impl Function {
    pub fn find(routine: Routine) -> Result<Self> {
        let name = routine.to_string();
        let end = name.replace("_begin", "_end");
        // SAFETY: the types are those that the MPI standard gives these names.
        Ok(unsafe {
            match (routine.completion, routine.pointer) {
                (Completion::Split, Pointer::Explicit) => {
                    Self::BeginAt(abi::find(&name)?, abi::find(&end)?)
                }
                (Completion::Split, _) => Self::Begin(abi::find(&name)?, abi::find(&end)?),
                (completion, Pointer::Explicit) => Self::At(abi::find(&name)?, completion),
                (completion, _) => Self::Pointed(abi::find(&name)?, completion),
            }
        })
    }
}

/// An access that is under way.
pub enum Pending {
    Request(Handle),
    Split(End, Handle, *mut u8),
}

/// The etype and the filetype of a view, where they are not plain bytes.
pub struct ViewTypes<'a>([Option<Datatype<'a>>; 2]);

impl Mpi {
    /// Collective in the whole job. Returns the group on its members.
    pub fn group(&self, members: &[u32]) -> Result<Option<Group>> {
        let (place, mut handle) = (members.iter().position(|&it| it as usize == self.rank), 0);
        let (colour, key) = place.map_or((UNDEFINED, 0), |place| (0, place as c_int));
        call!(self, MPI_Comm_split(self.constants.world, colour, key, &mut handle))?;
        Ok(place.map(|_| Group(self.received(handle))))
    }

    /// Collective in a group that [`Mpi::group`] has made.
    pub fn dissolve(&self, mut group: Group) -> Result<()> {
        call!(self, MPI_Comm_free(&mut group.0))
    }

    pub fn max_in(&self, group: Group, value: u64) -> Result<u64> {
        self.reduce(group, value, self.constants.max)
    }

    fn own(&self, handle: Handle) -> Datatype<'_> {
        Datatype { mpi: self, handle: self.received(handle), first: 0, extent: u64::MAX }
    }

    /// A committed datatype of bytes.
    pub fn shaped(&self, shape: &Shape) -> Result<Datatype<'_>> {
        let mut datatype = shape.fold(|node, children| self.node(node, &children))?;
        datatype.commit().map(|()| datatype)
    }

    fn node(&self, node: &Node, children: &[Datatype]) -> Result<Datatype<'_>> {
        let (byte, mut handle) = (self.constants.byte, 0);
        match *node {
            Node::Blocks(ref blocks) => {
                let pieces = Node::placed(blocks).flat_map(|(offset, len)| {
                    (0..len).step_by(LONGEST_BLOCK as usize).map(move |done| {
                        (offset as isize + done as isize, (len - done).min(LONGEST_BLOCK) as c_int)
                    })
                });
                let (starts, lengths): (Vec<_>, Vec<_>) = pieces.unzip();
                let (count, starts, lengths) =
                    (starts.len().try_into()?, starts.as_ptr(), lengths.as_ptr());
                call!(self, MPI_Type_create_hindexed(count, lengths, starts, byte, &mut handle))?;
            }
            Node::Repeat { count, stride } => {
                let count =
                    count.try_into().context("a datatype has more than 2^31 blocks in a row")?;
                let (stride, child) = (stride as isize, children[0].handle);
                call!(self, MPI_Type_create_hvector(count, 1, stride, child, &mut handle))?;
            }
            Node::Join(ref offsets) => {
                let starts = Vec::from_iter(offsets.iter().map(|&offset| offset as isize));
                let (types, ones): (Vec<_>, Vec<_>) =
                    children.iter().map(|it| (it.handle, 1)).unzip();
                let narrow = Vec::from_iter(types.iter().map(|&handle| handle as c_int));
                let types = if self.constants.is_open_mpi {
                    types.as_ptr().cast()
                } else {
                    narrow.as_ptr().cast()
                };
                let (count, ones, starts) =
                    (ones.len().try_into()?, ones.as_ptr(), starts.as_ptr());
                call!(self, MPI_Type_create_struct(count, ones, starts, types, &mut handle))?;
            }
        }
        Ok(self.own(handle))
    }

    pub fn view_types(&self, view: &View) -> Result<ViewTypes<'_>> {
        let block = |len| Shape::of(&mpio_layout::Layout::block(0, len), 1);
        ensure!(view.etype_size <= LONGEST_BLOCK, "an etype has more than 1GiB");
        let etype =
            (view.etype_size != 1).then(|| self.shaped(&block(view.etype_size))).transpose()?;
        let is_etype =
            |it: &Shape| *it == block(view.etype_size) && view.extent as u64 == view.etype_size;
        let Some(shape) = view.filetype.as_deref().filter(|shape| !is_etype(shape)) else {
            return Ok(ViewTypes([etype, None]));
        };
        let (tile, mut handle) = (shape.fold(|node, children| self.node(node, &children))?, 0);
        call!(self, MPI_Type_create_resized(tile.handle, 0, view.extent as isize, &mut handle))?;
        let mut filetype = self.own(handle);
        filetype.commit()?;
        Ok(ViewTypes([etype, Some(filetype)]))
    }

    pub fn finish(&self, pending: Pending) -> Result<()> {
        let mut status = Status::default();
        match pending {
            Pending::Request(mut request) => {
                call!(self, MPI_Wait(&mut request, status.as_mut_ptr()))
            }
            Pending::Split(end, file, memory) => {
                // SAFETY: these are the file and the memory of the call that began it.
                self.check(unsafe { end(file, memory, status.as_mut_ptr()) })
            }
        }
    }
}

impl File<'_> {
    /// Moves one item of a datatype, or else so many bytes.
    ///
    /// # Safety
    /// Those bytes at `memory` are lent to the library until it returns, and until what it returns
    /// is finished. The file stays open as long.
    pub unsafe fn access(
        &self,
        function: Function,
        offset: i64,
        memory: *mut u8,
        items: Result<&Datatype, c_int>,
    ) -> Result<Option<Pending>> {
        let (count, datatype) = match items {
            Ok(datatype) => (1, datatype.handle),
            Err(bytes) => (bytes, self.mpi.constants.byte),
        };
        let (file, mut outcome) = (self.handle, Status::default());
        let out = outcome.as_mut_ptr();
        // SAFETY: the caller vouches for the memory, and `outcome` has room for a status or a request.
        self.mpi.check(unsafe {
            match function {
                Function::At(call, _) => call(file, offset, memory, count, datatype, out),
                Function::Pointed(call, _) => call(file, memory, count, datatype, out),
                Function::BeginAt(begin, _) => begin(file, offset, memory, count, datatype),
                Function::Begin(begin, _) => begin(file, memory, count, datatype),
            }
        })?;
        Ok(match function {
            Function::At(_, completion) | Function::Pointed(_, completion) => {
                (completion == Completion::Nonblocking).then_some(Pending::Request(outcome[0]))
            }
            Function::BeginAt(_, end) | Function::Begin(_, end) => {
                Some(Pending::Split(end, file, memory))
            }
        })
    }

    /// A registered data representation becomes the native one.
    pub fn set_recorded_view(&self, view: &View, types: &ViewTypes, info: &Info) -> Result<()> {
        let etype = types.0[0].as_ref().map_or(self.mpi.constants.byte, |it| it.handle);
        let filetype = types.0[1].as_ref().map_or(etype, |it| it.handle);
        let is_known = ["internal", "external32"].contains(&&*view.datarep);
        let datarep = CString::new(if is_known { &view.datarep } else { "native" })?;
        let (start, datarep) = (view.start as i64, datarep.as_ptr());
        call!(
            self.mpi,
            MPI_File_set_view(self.handle, start, etype, filetype, datarep, info.handle)
        )
    }

    pub fn set_info(&self, info: &Info) -> Result<()> {
        call!(self.mpi, MPI_File_set_info(self.handle, info.handle))
    }

    pub fn seek(&self, offset: u64) -> Result<()> {
        call!(self.mpi, MPI_File_seek(self.handle, offset as i64, whence(Whence::Start)))
    }

    pub fn seek_shared(&self, offset: i64, from: Whence) -> Result<()> {
        call!(self.mpi, MPI_File_seek_shared(self.handle, offset, whence(from)))
    }

    pub fn set_size(&self, size: u64) -> Result<()> {
        call!(self.mpi, MPI_File_set_size(self.handle, size as i64))
    }

    pub fn preallocate(&self, size: u64) -> Result<()> {
        call!(self.mpi, MPI_File_preallocate(self.handle, size as i64))
    }

    pub fn set_atomicity(&self, is_atomic: bool) -> Result<()> {
        call!(self.mpi, MPI_File_set_atomicity(self.handle, is_atomic.into()))
    }

    pub fn ask_size(&self) -> Result<()> {
        call!(self.mpi, MPI_File_get_size(self.handle, &mut 0))
    }
}

/// MPICH and Open MPI have the same values.
fn whence(whence: Whence) -> c_int {
    [600, 602, 604][whence as usize]
}

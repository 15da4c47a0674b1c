//! A short collective write of interleaved blocks, which the ranks then read back.

use std::{path::Path, sync::Arc};

use anyhow::{Result, ensure};
use mpio_base::block_on;
use mpio_drivers::Drivers;
use mpio_engine::{
    Access, Coordination, Diagnosis, Direction, File, Mode, Open, Position, View, hints::Hints,
};
use mpio_layout::{Buffer, Constructor, Datatype, Layout, Primitive, Unit};

use super::Job;

/// No multiple of a page, so that neighbours share pages.
const BLOCK: usize = 1000;
const BLOCKS: usize = 256;

pub struct Trial {
    pub diagnosis: Diagnosis,
    /// Those in effect.
    pub hints: Hints,
    /// What was done, in words.
    pub written: Result<String>,
}

impl Trial {
    /// Collective. It works in a new file beside the named one, and deletes that.
    pub fn run(job: &Job, beside: &Path, hints: Hints) -> Result<Self> {
        let number = job.combine(fastrand::u64(..), |first, _| first)?;
        let name = beside.with_file_name(format!(".mpio-doctor-{number:016x}")).into();
        let mode = Mode { read_write: true, create: true, exclusive: true, ..Mode::default() };
        let (comm, open) = (job.channel()?, Open { name, mode, hints });
        let opening = File::open(Arc::clone(&comm), Arc::new(Drivers), Ok(open.clone()));
        let file = block_on(comm.bell(), opening)?;
        let (diagnosis, hints) = (file.diagnose(), file.hints());
        let written = write_and_check(job, &file, diagnosis.is_shared);
        let closed = file.close().wait();
        if job.rank == 0 || !diagnosis.is_shared {
            // Another rank of this node may have been first.
            let _ = File::delete(&Drivers, &open.name, Hints::default());
        }
        Ok(Self { diagnosis, hints, written: written.and_then(|it| Ok(closed.map(|()| it)?)) })
    }
}

fn write_and_check(job: &Job, file: &File, is_shared: bool) -> Result<String> {
    let bytes_of = |rank: usize| {
        let mut bytes = vec![0; BLOCK * BLOCKS];
        fastrand::Rng::with_seed(rank as u64).fill(&mut bytes);
        bytes
    };
    transfer(job, file, (Direction::Write, job.rank), &mut bytes_of(job.rank))?;
    file.sync().wait()?;
    let (writer, mut read) =
        ((job.rank + usize::from(is_shared)) % job.size, vec![0; BLOCK * BLOCKS]);
    transfer(job, file, (Direction::Read, writer), &mut read)?;
    let wrong = read.iter().zip(bytes_of(writer)).filter(|(got, want)| **got != *want).count();
    let wrong = job.combine(wrong as u64, u64::saturating_add)?;
    ensure!(wrong == 0, "{wrong} bytes were read back wrong");
    Ok(format!("{} bytes were written, synced and read back right", BLOCK * BLOCKS * job.size))
}

/// Reads or writes the blocks of one rank.
fn transfer(
    job: &Job,
    file: &File,
    (direction, owner): (Direction, usize),
    bytes: &mut [u8],
) -> Result<()> {
    let filetype = Datatype::new(Constructor::Vector {
        count: BLOCKS as i64,
        len: BLOCK as i64,
        stride: (BLOCK * job.size) as i64,
        unit: Unit::Bytes,
        of: Primitive::Byte.into(),
    })?;
    let view = View { displacement: Some((BLOCK * owner) as i64), filetype, ..View::default() };
    file.set_view(view, Hints::default()).wait()?;
    // SAFETY: the slice is borrowed until the transfer has ended.
    let buffer =
        Ok(unsafe { Buffer::bytes(bytes.as_mut_ptr(), Layout::block(0, bytes.len() as u64)) }?);
    let (position, coordination) = (Position::At(0), Coordination::Collective);
    file.transfer(Access { direction, position, coordination, buffer, converter: None })?;
    Ok(())
}

//! Short transfers and interruptions, which regular files seldom give.

use std::{
    fs::File,
    io::{Read, Write},
    os::fd::{AsFd, BorrowedFd},
    thread,
    time::Duration,
};

use rustix::io::Errno;

use super::*;

fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|n| (n % 251) as u8).collect()
}

/// Admits to a few bytes of each call, or to an interruption, until it fails at an offset.
struct Grudging {
    fails_at: u64,
}

impl Mover for Grudging {
    fn execute(&self, runs: &mut [Run<'_>]) {
        let mut rng = fastrand::Rng::with_seed(7);
        for run in runs {
            while run.advance(match rng.usize(..40) {
                _ if run.offset() >= self.fails_at => Err(Errno::NOSPC.into()),
                0..8 => Err(Errno::INTR.into()),
                most => posix::attempt(run).map(|moved| moved.min(most)),
            }) {}
        }
    }

    fn longest_run(&self, _: Direction) -> u64 {
        1024
    }
}

/// Moves adjacent pieces from offset 0, and returns where reading ended.
fn adjacent<B: Buffer>(
    mover: &dyn Mover,
    fd: BorrowedFd<'_>,
    buffers: impl Iterator<Item = B>,
) -> io::Result<u64> {
    let (mut batch, mut offset, mut ends) = (Batch::new(mover, B::DIRECTION), 0, [u64::MAX]);
    for bytes in buffers {
        let piece = Piece { offset, bytes };
        offset = piece.end();
        batch.push(Port::cached(0, fd), piece);
    }
    batch.execute(&mut ends).map_err(|failure| failure.error)?;
    Ok(ends[0])
}

#[test]
fn short_and_interrupted_calls_are_continued() {
    let (mut file, data) = (tempfile::tempfile().unwrap(), pattern(5000));
    let mover = Grudging { fails_at: u64::MAX };
    adjacent(&mover, file.as_fd(), data.chunks(13)).unwrap();
    let mut stored = Vec::new();
    file.read_to_end(&mut stored).unwrap();
    assert_eq!(stored, data);

    let mut back = vec![0; 6000];
    assert_eq!(adjacent(&mover, file.as_fd(), back.chunks_mut(29)).unwrap(), 5000);
    assert_eq!(back[..5000], data);
}

#[test]
fn an_error_after_a_short_write_is_reported() {
    let (file, data) = (tempfile::tempfile().unwrap(), pattern(5000));
    let error = adjacent(&Grudging { fails_at: 3000 }, file.as_fd(), data.chunks(13)).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::StorageFull);
}

#[test]
fn a_write_that_moves_nothing_is_an_error() {
    let file = File::open("/dev/null").unwrap();
    let piece = Piece { offset: 0, bytes: &[1u8][..] };
    let slice = &mut piece.bytes.into_raw();
    let mut run = Run::alone(file.as_fd(), Direction::Write, (piece.offset, slice));
    assert!(!run.advance(Ok(0)));
    assert_eq!(run.end().unwrap_err().kind(), io::ErrorKind::WriteZero);
}

/// A pipe completes each request with whatever has trickled in.
#[test]
fn rings_resubmit_short_completions() {
    for kind in [Kind::Uring, Kind::TokioUring] {
        let Ok(ring) = Transfer::ring(kind, &Hints::default()) else {
            assert!(!mpio_tests::rings_work(), "rings are allowed here");
            continue;
        };
        let ((reader, mut writer), data) = (io::pipe().unwrap(), pattern(1000));
        let mut back = vec![0; 1100];
        thread::scope(|scope| {
            let drops = data.chunks(77);
            scope.spawn(move || {
                for bytes in drops {
                    writer.write_all(bytes).unwrap();
                    thread::sleep(Duration::from_millis(1));
                }
            });
            assert_eq!(adjacent(&*ring.mover, reader.as_fd(), back.chunks_mut(50)).unwrap(), 1000);
        });
        assert_eq!(back[..1000], data);
    }
}

//! The lowest layer: a driver, which may be opened only when its rank first touches the file.

use std::{io, sync::OnceLock};

use mpio_base::{Error, Result};
use parking_lot::Mutex;

use super::{Advice, Completion, Layer, Request};
use crate::driver::{Direction, Driver, Piece, Writeback};

type Opener = Box<dyn Fn() -> io::Result<Box<dyn Driver>> + Send>;

pub(crate) struct Deferred {
    driver: OnceLock<Box<dyn Driver>>,
    opener: Mutex<Option<Opener>>,
}

impl Deferred {
    pub fn open(driver: Box<dyn Driver>) -> Self {
        Self { driver: driver.into(), opener: Mutex::new(None) }
    }

    pub fn later(opener: Opener) -> Self {
        Self { driver: OnceLock::new(), opener: Mutex::new(Some(opener)) }
    }

    #[inline]
    pub fn if_open(&self) -> Option<&dyn Driver> {
        self.driver.get().map(|driver| &**driver)
    }

    /// After a failure, the next use tries again.
    #[cold]
    fn open_now(&self) -> Result<&dyn Driver> {
        let opener = self.opener.lock();
        if let (None, Some(open)) = (self.driver.get(), &*opener) {
            let driver = open().map_err(|error| Error::from(error).during("open"))?;
            self.driver.get_or_init(|| driver);
        }
        Ok(self.if_open().expect("there is a driver or a way to open one"))
    }
}

impl Layer for Deferred {
    #[inline(always)]
    fn submit<'a>(&'a self, request: Request<'a, '_>) -> Completion<'a> {
        Completion::Done(self.perform(request))
    }
}

impl Deferred {
    #[inline(always)]
    fn perform(&self, request: Request<'_, '_>) -> Result<u64> {
        let driver = match (self.if_open(), &request) {
            (Some(driver), _) => driver,
            (None, Request::Evict | Request::Close) => return Ok(0),
            (None, _) => self.open_now()?,
        };
        match request {
            Request::Read(pieces) => {
                driver.read(pieces).map_err(|error| at(pieces[0].offset, error))
            }
            Request::Write(pieces, advice) => write(driver, pieces, advice),
            request => control(driver, request),
        }
    }
}

#[inline(always)]
fn write(driver: &dyn Driver, pieces: &[Piece<&[u8]>], advice: Advice) -> Result<u64> {
    if advice.dense_until > 0 {
        driver.reserve(Piece::span(pieces), advice.dense_until);
    }
    driver.write(pieces).map_err(|error| at(pieces[0].offset, error))?;
    if advice.writeback != Writeback::No {
        driver.write_back(Piece::span(pieces), advice.writeback);
    }
    Ok(0)
}

fn control(driver: &dyn Driver, request: Request<'_, '_>) -> Result<u64> {
    let locks = || driver.locks().ok_or(io::Error::from(io::ErrorKind::Unsupported));
    let blame = |error| Error::from(error).during("lock");
    match request {
        Request::Read(_) | Request::Write(..) => unreachable!("transfers have their own way"),
        Request::Reread(Piece { offset, bytes }) => {
            return driver.reread(Piece { offset, bytes }).map_err(|error| at(offset, error));
        }
        Request::Map(window, writeback, copy) => {
            let Some(mapping) = driver.mapping() else { return Ok(0) };
            let is_done = mapping.copy(window, copy).map_err(|it| at(window.span.start, it))?;
            if is_done && window.direction == Direction::Write {
                driver.write_back(window.span.clone(), writeback);
            }
            return Ok(is_done.into());
        }
        Request::Size => return Ok(driver.size()?),
        Request::Resize(size) => driver.set_size(size)?,
        Request::Allocate(size) => driver.preallocate(size)?,
        Request::Sync => driver.sync()?,
        Request::Flush | Request::Push => driver.flush()?,
        Request::Refresh => driver.refresh()?,
        Request::RefreshAtOpen => driver.refresh_at_open()?,
        Request::Evict => driver.evict()?,
        Request::Close => driver.close()?,
        Request::Announce(direction, ranges) => {
            return Ok(driver.lock_ahead().is_some_and(|it| it.announce(direction, ranges)).into());
        }
        Request::Lock(range, kind) => {
            return locks()?.try_lock(range, kind).map(u64::from).map_err(blame);
        }
        Request::Unlock(range) => locks()?.unlock(range).map_err(blame)?,
        Request::FindHolder(range, kind, holder) => {
            *holder = locks()?.holder(range, kind).map_err(blame)?;
        }
        Request::Modify(_) | Request::Yield | Request::Fence(_) | Request::Unfence => {}
    }
    Ok(0)
}

#[cold]
fn at(offset: u64, error: io::Error) -> Error {
    Error::from(error).during(format_args!("from byte {offset}"))
}

//! The lowest layer: a driver that is opened when its rank first touches the file.

use std::{io, sync::OnceLock};

use mpio_base::{Error, Result};
use parking_lot::Mutex;

use crate::driver::Driver;

type Opener = Box<dyn Fn() -> io::Result<Box<dyn Driver>> + Send>;

pub(crate) struct Deferred {
    driver: OnceLock<Box<dyn Driver>>,
    opener: Mutex<Option<Opener>>,
    /// That of the file as this node sees it.
    pub inode: Option<u64>,
}

impl Deferred {
    pub fn open(driver: Box<dyn Driver>) -> Self {
        Self { inode: driver.inode(), driver: driver.into(), opener: Mutex::new(None) }
    }

    pub fn later(inode: Option<u64>, opener: Opener) -> Self {
        Self { driver: OnceLock::new(), opener: Mutex::new(Some(opener)), inode }
    }

    #[inline]
    pub fn get(&self) -> Result<&dyn Driver> {
        self.if_open().map_or_else(|| self.open_now(), Ok)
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

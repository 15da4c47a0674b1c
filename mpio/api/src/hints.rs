//! Hints, which change how fast a file is read and written and how a new one is stored.

use std::{collections::BTreeMap, fmt};

use mpio_base::Class;
use mpio_drivers::hints::{DIRECT_READ, DIRECT_WRITE, DRIVER, STRIPING_FACTOR};
use mpio_engine::hints::{Ignored, Key};

use crate::{Error, Result};

/// A set of hints; `mpio hints` lists them all. They take precedence over the environment.
///
/// An unknown name, or a value out of range, fails the call that the hints are given to.
///
/// ```
/// use mpio::{Hints, Switch};
///
/// let hints = Hints::new().cb_nodes(2).cb_write(Switch::Enable).with("cb_buffer_size", "4MiB");
/// assert_eq!(hints.get("romio_cb_write"), Some("enable"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hints(BTreeMap<String, String>);

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$help:meta])* $variant:ident $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$help])* $variant,)*
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(match self {
                    $(Self::$variant => $word,)*
                })
            }
        }
    };
}

words! {
    /// Whether a method is used.
    Switch {
        /// Where mpio expects it to be faster.
        Automatic "automatic",
        /// Wherever it is safe.
        Enable "enable",
        /// Never.
        Disable "disable",
    }
}

words! {
    /// What moves the bytes. A prefix of the file's name, such as `stripe:`, takes precedence.
    Driver {
        /// The one that suits the file system.
        Automatic "automatic",
        /// Plain system calls.
        Posix "posix",
        /// System calls with the locks that NFS needs.
        Nfs "nfs",
        /// io_uring.
        Uring "uring",
        /// io_uring through the crate `tokio-uring`.
        TokioUring "tokio-uring",
        /// A folder of objects, over which the file is striped.
        Stripe "stripe",
        /// The Lustre file system.
        Lustre "lustre",
    }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $method:ident($type:ty) $key:expr;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $method(self, value: $type) -> Self {
            self.with($key.name(), value)
        }
    )*};
}

fn normal(name: &str) -> String {
    name.trim().to_ascii_lowercase()
}

impl Hints {
    /// No hints.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets any hint by its name.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.0.insert(normal(name), value.to_string());
        self
    }

    setters! {
        /// The most bytes that an aggregator moves at a time.
        cb_buffer_size(u64) Key::CbBufferSize;
        /// The most aggregators. It counts at open only.
        cb_nodes(usize) Key::CbNodes;
        /// `romio_cb_read`: whether collective reads go through aggregators.
        cb_read(Switch) Key::CbRead;
        /// `romio_cb_write`: whether collective writes go through aggregators.
        cb_write(Switch) Key::CbWrite;
        /// `romio_ds_read`: whether reads with holes are sieved.
        ds_read(Switch) Key::DsRead;
        /// `romio_ds_write`: whether writes with holes are sieved.
        ds_write(Switch) Key::DsWrite;
        /// `mpio_driver`. It counts at open only, as do those below.
        driver(Driver) DRIVER.key();
        /// The bytes of one stripe of a new striped file.
        striping_unit(u64) Key::StripingUnit;
        /// The number of targets of a new striped file.
        striping_factor(usize) STRIPING_FACTOR.key();
        /// Whether reads bypass the page cache.
        direct_read(bool) DIRECT_READ.key();
        /// Whether writes bypass the page cache.
        direct_write(bool) DIRECT_WRITE.key();
    }

    /// The value of a hint, if it is set.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&normal(name)).map(String::as_str)
    }

    /// The names and values, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(crate) fn reported(hints: &mpio_engine::hints::Hints) -> Self {
        hints.iter().fold(Self::new(), |all, (key, value)| all.with(key.name(), value))
    }

    /// Hints that are only ever reported pass, so that one file's hints can open another.
    pub(crate) fn parse(&self) -> Result<mpio_engine::hints::Hints> {
        let hints = mpio_engine::hints::Hints::from_pairs(&self.0);
        match hints.ignored().iter().find(|reason| !matches!(reason, Ignored::Fixed(_))) {
            Some(reason) => Err(Error::new(Class::InfoValue, reason.to_string())),
            None => Ok(hints),
        }
    }
}

//! The names of the drivers, and how a user asks for one.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

/// The values of the hint `mpio_driver`.
pub(crate) const NAMES: &[&str] =
    &["automatic", "posix", "ufs", "nfs", "uring", "tokio-uring", "stripe", "lustre"];

/// ROMIO's other drivers. Their file systems can all be mounted, so their prefixes leave the choice
/// to mpio.
const ROMIO_PREFIXES: [&str; 8] =
    ["daos", "gpfs", "ime", "panfs", "pvfs2", "quobyte", "testfs", "xfs"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Posix,
    Nfs,
    Uring,
    TokioUring,
    Stripe,
    Lustre,
}

/// What the user asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    Automatic,
    /// A hint, which gives way where the driver cannot serve.
    Hint(Kind),
    /// A prefix, which makes that an error.
    Prefix(Kind),
}

impl Choice {
    pub fn from_hint(value: Option<&str>) -> Self {
        let kind = value.and_then(|word| Kind::named(word.as_bytes()));
        kind.map_or(Choice::Automatic, Choice::Hint)
    }

    /// Whether the user wants plain system calls, whatever the file system has to offer.
    pub fn is_generic(self) -> bool {
        matches!(self.kind(), Some(Kind::Posix | Kind::Nfs))
    }

    pub fn kind(self) -> Option<Kind> {
        match self {
            Choice::Automatic => None,
            Choice::Hint(kind) | Choice::Prefix(kind) => Some(kind),
        }
    }
}

impl Kind {
    const ALL: [Kind; 6] =
        [Kind::Posix, Kind::Nfs, Kind::Uring, Kind::TokioUring, Kind::Stripe, Kind::Lustre];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Posix => "posix",
            Kind::Nfs => "nfs",
            Kind::Uring => "uring",
            Kind::TokioUring => "tokio-uring",
            Kind::Stripe => "stripe",
            Kind::Lustre => "lustre",
        }
    }

    fn named(word: &[u8]) -> Option<Kind> {
        let word = if word.eq_ignore_ascii_case(b"ufs") { b"posix" } else { word };
        Kind::ALL.into_iter().find(|kind| word.eq_ignore_ascii_case(kind.name().as_bytes()))
    }
}

/// The driver that a name's prefix asks for, and the path.
pub(crate) fn split_prefix(name: &OsStr) -> (Option<Kind>, &Path) {
    let bytes = name.as_bytes();
    if let Some(colon) = bytes.iter().position(|&byte| byte == b':') {
        let (word, path) = (&bytes[..colon], OsStr::from_bytes(&bytes[colon + 1..]));
        let kind = Kind::named(word);
        if kind.is_some()
            || ROMIO_PREFIXES.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()))
        {
            return (kind, Path::new(path));
        }
    }
    (None, Path::new(name))
}

//! Single files that go to the host's own I/O, by a hint or by the prefix of their name.

use std::{
    env,
    ffi::{OsStr, c_int},
    os::unix::ffi::OsStrExt,
};

use mpio_engine::hints::{Hints, Key};
use mpio_file_abi::{FileHandle, Host, OnFile, Out, enter};
use mpio_host::{
    abi::{Family, Handle},
    mpi::mpi,
};

use crate::{
    aside::{call_hidden, in_host, is_aside},
    host::Overlay,
};

/// The drivers that reach their storage without a mount.
const OF_ROMIO: &[&str] = &["daos:", "ime:", "pvfs2:", "quobyte:", "testfs:"];
const OF_OMPIO: &[&str] = &["ime:", "pvfs2:"];

pub fn is_wanted(name: &OsStr, hints: &Hints) -> bool {
    let picks_romio =
        || env::var("OMPI_MCA_io").is_ok_and(|it| it.starts_with("romio") || it == "^ompio");
    let is_ompio = matches!(mpi().abi.family, Family::OpenMpi { .. }) && !picks_romio();
    let has = |prefix: &&str| {
        name.as_bytes()
            .get(..prefix.len())
            .is_some_and(|it| it.eq_ignore_ascii_case(prefix.as_bytes()))
    };
    hints.flag(Key::HostIo) || if is_ompio { OF_OMPIO } else { OF_ROMIO }.iter().any(has)
}

/// Runs a call of the host, and gives its failure to the handler that the program has set with mpio.
pub fn reported(target: OnFile<Overlay>, call: impl FnOnce() -> c_int) -> c_int {
    match in_host(call) {
        0 => 0,
        code => target.notify(code, code),
    }
}

/// `open` is the host's, which leaves its handle in `out`.
pub fn open(open: impl FnOnce() -> c_int, out: Out<FileHandle>) -> c_int {
    let mut wrap = || {
        let inner = out.get()?;
        if matches!(mpi().abi.family, Family::OpenMpi { .. }) {
            relay_failed_requests(inner)?;
        }
        out.set(Overlay::files().wrap(inner)?)
    };
    match in_host(open) {
        0 => enter("MPI_File_open", &mut wrap, &OnFile::<Overlay>::null),
        code => OnFile::<Overlay>::null().notify(code, code),
    }
}

/// Open MPI gives the failure of a request to its file's handler, in the call that completes it.
fn relay_failed_requests(file: FileHandle) -> mpio_base::Result<()> {
    type Relay = extern "C-unwind" fn(&FileHandle, &mut c_int);
    extern "C-unwind" fn relay(inner: &FileHandle, code: &mut c_int) {
        // The failure of a file routine is reported when that has returned.
        if let Some(file) = Overlay::files().outer(*inner).filter(|_| !is_aside()) {
            *code = OnFile::<Overlay>::new(file).notify(*code, *code);
        }
    }
    let mut handler = Handle(0);
    let (function, made): (Relay, _) = (relay, &raw mut handler);
    // SAFETY: the signatures are the standard's, and the host has opened the file.
    unsafe {
        let code = call_hidden!("PMPI_File_create_errhandler", (function: Relay, made: *mut Handle) -> c_int);
        mpi().check("PMPI_File_create_errhandler", code)?;
        let code =
            call_hidden!("PMPI_File_set_errhandler", (file: FileHandle, handler: Handle) -> c_int);
        mpi().check("PMPI_File_set_errhandler", code)?;
    }
    mpi().errhandler_free(&mut handler)
}

/// `close` is the host's. Gives `None` for a file of mpio's.
pub fn close(close: impl FnOnce() -> c_int, variable: Out<FileHandle>) -> Option<c_int> {
    let file = variable.get().ok()?;
    let inner = Overlay::files().inner(file)?;
    variable.set(inner).ok()?;
    let code = reported(OnFile::new(file), close);
    match variable.get() == Ok(inner) {
        true => variable.set(file).ok()?,
        false => Overlay::files().forget(file),
    }
    Some(code)
}

/// Sends a file routine to mpio or to the host. Its arguments are those of
/// [`direct`](mpio_file_abi::direct).
macro_rules! route {
    ($name:ident, $symbol:expr, $body:ident($($argument:ident: $type:ty),*) -> $output:ty) => {{
        $crate::aside::step_aside!($symbol, ($($argument: $type),*) -> $output);
        // SAFETY: these are the program's arguments to the same function, with the host's file.
        let _host = |$($argument: $type),*| unsafe {
            $crate::aside::call_hidden!($symbol, ($($argument: $type),*) -> $output)
        };
        $crate::hosted::route!(@$name $body _host $($argument)*)
    }};
    (@File_open $body:ident $host:ident $comm:tt $name:tt $mode:tt $info:tt $out:tt) => {
        match $body($comm, $name, $mode, $info, $out) {
            mpio_file_abi::DECLINED => {
                $crate::hosted::open(|| $host($comm, $name, $mode, $info, $out), $out)
            }
            code => code,
        }
    };
    (@File_delete $body:ident $host:ident $name:tt $info:tt) => {
        match $body($name, $info) {
            mpio_file_abi::DECLINED => {
                $crate::hosted::reported(mpio_file_abi::OnFile::null(), || $host($name, $info))
            }
            code => code,
        }
    };
    (@File_close $body:ident $host:ident $variable:tt) => {
        $crate::hosted::close(|| $host($variable), $variable).unwrap_or_else(|| $body($variable))
    };
    // A routine whose first argument is called `file` goes to the I/O that has the file open.
    (@$name:ident $body:ident $host:ident $first:tt $($rest:tt)*) => {
        $crate::hosted::route!(#$first $first $body $host $($rest)*)
    };
    (#file $file:tt $body:ident $host:ident $($rest:tt)*) => {
        match <$crate::host::Overlay as mpio_file_abi::Host>::files().inner($file) {
            Some(inner) => {
                $crate::hosted::reported(mpio_file_abi::OnFile::new($file), || $host(inner, $($rest),*))
            }
            None => $body($file, $($rest),*),
        }
    };
    (#$other:tt $first:tt $body:ident $host:ident $($rest:tt)*) => {
        $body($first, $($rest),*)
    };
}

pub(crate) use route;

//! MPI_T, the tool information interface.
//!
//! Its calls work before `MPI_Init` and after `MPI_Finalize`, and return their own codes, which
//! go to no error handler. One lock covers all of its state.

mod category;
mod control;
mod event;
mod performance;

use std::{
    collections::BTreeMap,
    ffi::{c_char, c_int},
    sync::atomic::{AtomicUsize, Ordering},
};

use mpio_base::Error;
use mpio_engine::hints::Key;
use mpio_file_abi::{Out, OutArray, Raise, Text, export};
use parking_lot::{Mutex, MutexGuard};

use crate::constants::THREAD_MULTIPLE;

const VERBOSITY_USER_BASIC: c_int = 221;
const BIND_NO_OBJECT: c_int = 9700;

/// `MPI_T_ERR_…`
#[derive(Clone, Copy)]
enum Code {
    NotInitialized = 60,
    InvalidIndex = 62,
    InvalidHandle = 64,
    InvalidSession = 67,
    SetNotNow = 68,
    SetNever = 69,
    InvalidName = 73,
    Invalid = 74,
}

type Result<T = ()> = std::result::Result<T, Code>;

/// A null pointer, or another bad argument.
impl From<Error> for Code {
    fn from(_: Error) -> Self {
        Code::Invalid
    }
}

/// Hands the code to the caller.
struct Caller;

impl Raise for Caller {
    type Error = Code;

    fn raise(self, _: &'static str, code: Code) -> c_int {
        code as c_int
    }
}

/// C holds it as a pointer. It is a serial number, so a freed one is never valid again.
type Handle = usize;
const NULL: Handle = 0;

fn new_handle() -> Handle {
    static NEXT: AtomicUsize = AtomicUsize::new(0x7001_0000);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

struct State {
    /// The calls of `MPI_T_init_thread` that no `MPI_T_finalize` has matched.
    users: u64,
    controls: BTreeMap<Handle, Key>,
    sessions: BTreeMap<Handle, performance::Session>,
}

const UNUSED: State = State { users: 0, controls: BTreeMap::new(), sessions: BTreeMap::new() };
static STATE: Mutex<State> = Mutex::new(UNUSED);

fn state() -> Result<MutexGuard<'static, State>> {
    Some(STATE.lock()).filter(|state| state.users > 0).ok_or(Code::NotInitialized)
}

/// The entry of a table at an index from C.
fn entry<T>(table: &[T], index: c_int) -> Result<&T> {
    drop(state()?);
    usize::try_from(index).ok().and_then(|index| table.get(index)).ok_or(Code::InvalidIndex)
}

/// Answers a call that asks for a number.
fn answer(out: Out<c_int>, number: usize) -> Result {
    drop(state()?);
    Ok(out.fit(number)?)
}

/// Answers a call that asks for the index of a name.
fn find<T>(table: &[T], name: Text, index: Out<c_int>, is: impl Fn(&T, &str) -> bool) -> Result {
    drop(state()?);
    let name = name.string()?;
    answer(index, table.iter().position(|entry| is(entry, &name)).ok_or(Code::InvalidName)?)
}

/// Sets a result of a `get_info` call, any of which may be null.
fn offer<T: Copy>(out: Out<T>, value: T) {
    drop(out.set(value));
}

/// The room in a string argument, given its length argument, which may be null.
fn room(len: Out<c_int>) -> c_int {
    len.get().unwrap_or(0)
}

/// Returns a string by MPI_T's convention. Without room, `len` gets the room that it needs.
fn offer_text(buffer: OutArray<c_char>, len: Out<c_int>, text: &str) {
    let written = (buffer.room() > 0).then(|| buffer.set_text(text).ok()).flatten();
    offer(len, written.unwrap_or(text.len()) as c_int + 1);
}

export! {
    fn T_init_thread(required: c_int, provided: Out<c_int>) [Caller] {
        provided.set(required.clamp(0, THREAD_MULTIPLE))?;
        STATE.lock().users += 1;
        Ok(())
    }

    fn T_finalize() [Caller] {
        let mut state = state()?;
        state.users -= 1;
        if state.users == 0 {
            *state = UNUSED;
        }
        Ok(())
    }
}

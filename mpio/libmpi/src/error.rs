//! Error codes. The low seven bits of one are its class, and the rest find its message.

use std::{
    collections::{BTreeMap, VecDeque},
    ffi::c_int,
    sync::atomic::{AtomicI32, Ordering},
};

use mpio_base::{Class, Error, Result, ensure};
use mpio_file_abi::Out;
use parking_lot::Mutex;

pub const MAX_ERROR_STRING: usize = 512;
const LAST_CODE: c_int = 0x3fff_ffff;
const LAST_CLASS: c_int = 81;
const CLASS_MASK: c_int = 0x7f;
/// Older codes keep only their class.
const MESSAGES_KEPT: usize = 4096;

static MESSAGES: Mutex<VecDeque<(c_int, String)>> = Mutex::new(VecDeque::new());
/// The class and the text of each class and code that the program has added.
static ADDED: Mutex<BTreeMap<c_int, (c_int, Vec<u8>)>> = Mutex::new(BTreeMap::new());
pub static LAST_USED_CODE: AtomicI32 = AtomicI32::new(LAST_CODE);

pub fn class_number(class: Class) -> c_int {
    use Class::*;
    match class {
        Buffer => 1,
        Count => 2,
        Type => 3,
        Tag => 4,
        Comm => 5,
        Rank => 6,
        Root => 7,
        Group => 8,
        Op => 9,
        Topology => 10,
        Dims => 11,
        Arg => 12,
        Truncate => 14,
        Other => 15,
        Intern => 16,
        InStatus => 17,
        Pending => 18,
        Request => 19,
        Access => 20,
        Amode => 21,
        BadFile => 22,
        Conversion => 23,
        DupDatarep => 24,
        FileExists => 25,
        FileInUse => 26,
        File => 27,
        Info => 28,
        InfoKey => 29,
        InfoValue => 30,
        InfoNoKey => 31,
        Io => 32,
        NoMem => 34,
        NotSame => 35,
        NoSpace => 36,
        NoSuchFile => 37,
        Quota => 39,
        ReadOnly => 40,
        UnsupportedDatarep => 43,
        UnsupportedOperation => 44,
        Win => 45,
        Base => 46,
        LockType => 47,
        Keyval => 48,
        RmaSync => 50,
        Size => 51,
        Disp => 52,
        Assert => 53,
        RmaRange => 55,
        RmaFlavor => 58,
        ValueTooLarge => 77,
        Errhandler => 80,
    }
}

fn class_named(number: c_int) -> Option<Class> {
    Class::ALL.iter().copied().find(|&class| class_number(class) == number)
}

/// A code that carries the error's message.
pub fn code(call: &str, error: &Error) -> c_int {
    let mut messages = MESSAGES.lock();
    let last = messages.back().map_or(0, |(code, _)| code & !CLASS_MASK);
    let serial = (last + CLASS_MASK + 1) & LAST_CODE;
    let code = serial.max(CLASS_MASK + 1) | class_number(error.class);
    if messages.len() == MESSAGES_KEPT {
        messages.pop_front();
    }
    messages.push_back((code, format!("{call}: {error} ({})", error.class.name())));
    code
}

pub fn class_of(code: c_int) -> Result<c_int> {
    let predefined =
        Some(code & CLASS_MASK).filter(|&class| class <= LAST_CLASS && (class > 0 || code == 0));
    let class = match code {
        LAST_CODE => Some(LAST_CODE),
        0..LAST_CODE => predefined,
        _ => ADDED.lock().get(&code).map(|(class, _)| *class),
    };
    class.ok_or_else(|| Error::new(Class::Arg, format!("{code} is not an error code")))
}

pub fn text(code: c_int) -> Result<Vec<u8>> {
    let class = class_of(code)?;
    if let Some((_, text)) = ADDED.lock().get(&code) {
        return Ok(text.clone());
    }
    let kept =
        MESSAGES.lock().iter().rfind(|(other, _)| *other == code).map(|(_, text)| text.clone());
    let general = || match class_named(class) {
        Some(class) => format!("{} ({})", class.text(), class.name()),
        None if class == 0 => "no error".into(),
        None => format!("error of class {class}"),
    };
    Ok(kept.unwrap_or_else(general).into())
}

/// Turns what a function of the program returned into a result.
pub fn check_callback(name: &str, code: c_int) -> Result<()> {
    if code == 0 {
        return Ok(());
    }
    let class = class_of(code).ok().and_then(class_named).unwrap_or(Class::Other);
    Err(Error::new(class, format!("the program's {name} function returned {code}")))
}

/// Adds a code to `class`. Without a class, adds a new class.
pub fn add(class: Option<c_int>, result: Out<c_int>) -> Result<()> {
    result.check()?;
    let code = LAST_USED_CODE.fetch_add(1, Ordering::Relaxed) + 1;
    ADDED.lock().insert(code, (class.unwrap_or(code), Vec::new()));
    result.set(code)
}

pub fn set_text(code: c_int, text: &[u8]) -> Result<()> {
    ensure!(text.len() < MAX_ERROR_STRING, Arg, "the text is longer than MPI_MAX_ERROR_STRING");
    let mut added = ADDED.lock();
    let unknown = || Error::new(Class::Arg, format!("the program has not added the code {code}"));
    added.get_mut(&code).ok_or_else(unknown)?.1 = text.into();
    Ok(())
}

pub fn remove(code: c_int, is_class: bool) -> Result<()> {
    let mut added = ADDED.lock();
    let found = added.get(&code).is_some_and(|(class, _)| (*class == code) == is_class);
    ensure!(found, Arg, "the program has not added {code} as such");
    let members = added.values().filter(|(class, _)| *class == code).count();
    ensure!(members <= 1, Arg, "the class {code} still has codes");
    added.remove(&code);
    Ok(())
}

//! `mpio cc`, `mpio c++` and `mpio fc`: the system's compilers, with mpio's headers and library.

use std::{
    env,
    ffi::{OsStr, OsString},
    io::{self, Write},
    os::unix::ffi::OsStrExt,
    path::Path,
    process::Command,
};

use anyhow::Result;
use mpio_tools::bundle::Bundle;

use crate::gfortran::Gfortran;

/// How build systems ask a wrapper for its command line.
const SHOW: [&str; 5] = ["-show", "-compile-info", "-link-info", "-compile_info", "-link_info"];
/// With these the compiler stops before it links.
const NO_LINK: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];

pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    pub fn compiler(&self) -> OsString {
        // Not `CC`, which is often this very command.
        let (variable, usual) = match self {
            Self::C => ("MPIO_CC", "cc"),
            Self::Cxx => ("MPIO_CXX", "c++"),
            Self::Fortran => ("MPIO_FC", "gfortran"),
        };
        env::var_os(variable).filter(|it| !it.is_empty()).unwrap_or(usual.into())
    }
}

pub fn run(language: Language, mut args: Vec<OsString>) -> Result<()> {
    let is_among = |options: &[&str], arg: &OsString| options.iter().any(|option| arg == option);
    let show = args.extract_if(.., |arg| is_among(&SHOW, arg)).count() > 0;
    // Given a library and nothing else, a compiler would try to link it.
    let has_input = args.iter().any(|arg| arg == "-" || !arg.as_bytes().starts_with(b"-"));
    let links = (show || has_input) && !args.iter().any(|arg| is_among(&NO_LINK, arg));

    let (compiler, bundle) = (language.compiler(), Bundle::for_compiler()?);
    let mut command = Command::new(&compiler);
    let is_fortran = matches!(language, Language::Fortran);
    if let Some(gfortran) = is_fortran.then(|| Gfortran::detect(&compiler)).flatten() {
        // With `mpif.h` a program passes buffers of any type to one procedure.
        command.arg("-fallow-argument-mismatch").arg(joined("-I", &gfortran.modules(&bundle)?));
    }
    command.arg(joined("-I", &bundle.include_dir()));
    command.args(links.then(|| joined("-L", &bundle.lib_dir()))).args(args);
    if links {
        if bundle.is_temporary() {
            eprintln!("mpio: without a cache folder, the program will start only by `mpio run`");
        } else {
            // `-Wl,` would split the path at commas.
            command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(bundle.lib_dir());
        }
        command.args(is_fortran.then_some("-lmpifort")).arg("-lmpi");
    }
    if show { print(&command) } else { crate::become_program(command) }
}

fn joined(option: &str, folder: &Path) -> OsString {
    OsString::from_iter([option.as_ref(), folder.as_os_str()])
}

fn print(command: &Command) -> Result<()> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let mut line = words.map(quoted).collect::<Vec<_>>().join(&b' ');
    line.push(b'\n');
    Ok(io::stdout().write_all(&line)?)
}

/// Quotes a word for a shell in the one way that CMake reads too, as in `-I"/a b"`.
fn quoted(word: &OsStr) -> Vec<u8> {
    let word = word.as_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"+,-./:=@_".contains(byte);
    if !word.is_empty() && word.iter().all(is_plain) {
        return word.into();
    }
    let (option, rest) = word.split_at(if matches!(word, [b'-', b'I' | b'L', ..]) { 2 } else { 0 });
    [option, b"\"", &escaped(rest, b"\"$\\`"), b"\""].concat()
}

/// Puts a backslash before each of the `special` bytes.
pub fn escaped(text: &[u8], special: &[u8]) -> Vec<u8> {
    let escape = |&byte| special.contains(&byte).then_some(b'\\').into_iter().chain([byte]);
    text.iter().flat_map(escape).collect()
}

//! A site's hints by folder: a TOML file with a table for each folder. Hints before the first table
//! hold everywhere.

use std::{
    env,
    ops::Range,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue},
};

use super::{Hints, Ignored, Source, excerpt, sources::read_settings};

/// Names another file than the usual one.
pub const SITE_VARIABLE: &str = "MPIO_SITE_FILE";
const USUAL_FILE: &str = "/etc/mpio.toml";

static SITE: LazyLock<Site> = LazyLock::new(|| {
    let named = env::var_os(SITE_VARIABLE).filter(|path| !path.is_empty());
    let path = named.as_ref().map_or(Path::new(USUAL_FILE), Path::new);
    match read_settings(path, named.is_some()) {
        Some(Ok(text)) => Site::parse(path, &text),
        Some(Err(reason)) => Site { everywhere: Hints::only_ignored(reason), ..Site::default() },
        None => Site::default(),
    }
});

#[derive(Default)]
struct Site {
    path: PathBuf,
    /// It also has the mistakes of the whole file.
    everywhere: Hints,
    /// A folder comes before those that it lies in.
    folders: Vec<(PathBuf, Hints)>,
}

/// The hints for the file at an absolute path, or for all files.
pub(super) fn sources(file: Option<&Path>) -> Vec<Source> {
    let Site { path, everywhere, folders } = &*SITE;
    let mut sources = Vec::new();
    if let Some(file) = file.filter(|_| !folders.is_empty()) {
        let real = resolve(file);
        // A folder is looked up only if the file's name passes through it, since any other may be
        // on a mount that hangs.
        let holds = |folder: &Path| {
            real.starts_with(folder)
                || file.starts_with(folder) && real.starts_with(resolve(folder))
        };
        let matching = folders.iter().filter(|(folder, _)| holds(folder));
        sources.extend(matching.map(|(it, hints)| (format!("{path:?} for {it:?}"), hints.clone())));
    }
    if *everywhere != Hints::default() {
        sources.push((format!("{path:?}"), everywhere.clone()));
    }
    sources
}

/// The folders that the site's file names.
pub fn site_folders() -> impl Iterator<Item = &'static Path> {
    SITE.folders.iter().map(|(folder, _)| folder.as_path())
}

/// A path without symbolic links. Its last part need not exist.
fn resolve(path: &Path) -> PathBuf {
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.into())
}

impl Site {
    fn parse(path: &Path, text: &str) -> Self {
        let mut site = Self { path: path.into(), ..Self::default() };
        let mut mistakes = Vec::new();
        match DeTable::parse(text) {
            // The hints after a broken heading would be taken for those of another folder.
            Err(error) => {
                let reason = format!("{}, and so the whole file", error.message());
                mistakes.push((error.span().unwrap_or_default(), reason));
            }
            Ok(table) => {
                for (key, value) in table.get_ref() {
                    match value.get_ref() {
                        DeValue::Table(table) if key.get_ref().starts_with('/') => {
                            let mut hints = Hints::default();
                            mistakes
                                .extend(table.iter().filter_map(|it| set(&mut hints, it, text)));
                            site.folders.push((key.get_ref().as_ref().into(), hints));
                        }
                        DeValue::Table(_) => {
                            let name = excerpt(key.get_ref());
                            mistakes.push((key.span(), format!("{name:?} is no absolute path")));
                        }
                        _ => mistakes.extend(set(&mut site.everywhere, (key, value), text)),
                    }
                }
            }
        }
        site.folders.sort_by(|first, second| second.0.cmp(&first.0));
        let breaks: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        for (span, reason) in mistakes {
            let line = 1 + breaks.partition_point(|&at| at < span.start);
            let reason = format!("line {line} of {path:?}: {reason}");
            site.everywhere.ignore(Ignored::Malformed(reason));
        }
        site
    }
}

/// Gives the place and the cause of a mistake.
fn set(
    hints: &mut Hints,
    (name, value): (&Spanned<DeString<'_>>, &Spanned<DeValue<'_>>),
    text: &str,
) -> Option<(Range<usize>, String)> {
    let word = match value.get_ref() {
        DeValue::String(word) => word,
        DeValue::Integer(number) if number.radix() != 16 && number.radix() != 2 => number.as_str(),
        _ => &text[value.span()],
    };
    hints.set(name.get_ref(), word).err().map(|reason| (name.span(), reason.to_string()))
}

//! The comment lines in which a test program says how to run it, such as `// ranks: 1 4`.

use std::{fs, path::Path};

/// The words of the program's comment line that starts with `name`.
pub fn directive(program: &Path, name: &str) -> Option<Vec<String>> {
    let text = fs::read_to_string(program).expect("the source is readable");
    let start = format!("// {name}:");
    let words = text.lines().find_map(|line| line.strip_prefix(&start))?;
    Some(words.split_whitespace().map(String::from).collect())
}

/// The sizes of the program's jobs.
pub fn job_sizes(program: &Path) -> Vec<usize> {
    let sizes =
        directive(program, "ranks").unwrap_or_else(|| panic!("no `// ranks:` in {program:?}"));
    sizes.iter().map(|ranks| ranks.parse().expect("a size is a number")).collect()
}

/// Whether the program's lines `// on:` and `// not on:` let it run on a setup.
pub fn runs_on(program: &Path, setup: &str) -> bool {
    let names = |name| directive(program, name).map(|setups| setups.iter().any(|it| it == setup));
    names("on").unwrap_or(true) && !names("not on").unwrap_or(false)
}

/// Whether a program needs the hint `mpio_strict` on a setup.
pub fn is_strict_on(path: &Path, setup: &str) -> bool {
    directive(path, "strict on").is_some_and(|names| names.iter().any(|name| name == setup))
}

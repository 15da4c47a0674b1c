//! Finds the commit, in a checkout or in what `git archive` has made of one.

use std::process::Command;

/// `git archive` puts the commit here, because `.gitattributes` asks for that.
const ARCHIVED: &str = "$Format:%h$";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for moves_with_head in ["HEAD", "logs/HEAD"] {
        let path = git(&["--git-path", moves_with_head]);
        if let Some(path) = path.filter(|path| std::path::Path::new(path).exists()) {
            println!("cargo::rerun-if-changed={path}");
        }
    }
    let archived = if ARCHIVED.starts_with('$') { "unknown commit" } else { ARCHIVED };
    let commit = git(&["--short=7", "HEAD"]);
    println!("cargo::rustc-env=MPIO_COMMIT={}", commit.as_deref().unwrap_or(archived));
}

/// Naming the repository keeps git from finding one that merely lies above these sources.
fn git(question: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    let answer = git.args(["--git-dir=../../.git", "rev-parse"]).args(question).output().ok()?;
    answer.status.success().then(|| String::from_utf8_lossy(&answer.stdout).trim().into())
}

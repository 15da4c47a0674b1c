//! Manual pages, made from the definitions of the commands.

use std::path::Path;

use anyhow::Result;
use clap::Command;
use clap_mangen::Man;

use crate::bundle::replace_file;

/// Writes a page for a command and for each of its subcommands under a prefix.
pub fn install(command: Command, prefix: &Path) -> Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    install_as(command.get_name(), &command, prefix)
}

fn install_as(name: &str, command: &Command, prefix: &Path) -> Result<()> {
    let mut page = Vec::new();
    Man::new(command.clone().display_name(name))
        .title(name.to_uppercase())
        .source(format!("mpio {}", env!("CARGO_PKG_VERSION")))
        .render(&mut page)?;
    replace_file(&prefix.join(format!("share/man/man1/{name}.1")), &page, 0o644)?;
    let mut subcommands = command.get_subcommands();
    subcommands.try_for_each(|it| install_as(&format!("{name}-{}", it.get_name()), it, prefix))
}

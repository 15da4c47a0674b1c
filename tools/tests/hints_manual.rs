//! The manual's table of hints is that of the engine and the drivers.

use std::{env, fs};

// Linking the drivers adds their hints to the table.
use mpio_drivers as _;
use mpio_engine::hints::{Hint, Key};

#[test]
fn the_manual_lists_every_hint_as_it_is() {
    let mut table =
        String::from("| Hint | Values | Default | Scope | Meaning |\n|---|---|---|---|---|\n");
    for key in Key::all() {
        let Hint { name, kind, default, scope, help } = key.hint();
        let (default, scope) = (default.unwrap_or("–"), format!("{scope:?}").to_lowercase());
        table += &format!("| `{name}` | {kind} | {default} | {scope} | {help} |\n");
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/hints.md");
    let manual = fs::read_to_string(path).unwrap();
    let wanted = manual[..manual.find("| Hint |").unwrap()].to_owned() + &table;
    if env::var_os("UPDATE_MANUAL").is_some() {
        fs::write(path, &wanted).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == wanted, "run this test with UPDATE_MANUAL=1");
}

//! Text made of the pieces that hints are made of, through both parsers and into an open.

use fastrand::Rng;
use mpio_engine::hints::{Hints, Key, Kind, MAX_VALUE_LEN, Value};

use crate::{fuzz, number, pick, views};

const MARKS: &[&str] = &[
    "",
    " ",
    "\t",
    "=",
    ";",
    "\n",
    "\r\n",
    "\r",
    "#",
    ":",
    ",",
    "*",
    "+",
    "-",
    ".",
    "\0",
    "\u{feff}",
    "\u{a0}",
    "\u{2028}",
    "\u{212a}",
    "é",
    "９",
    "🦀",
    "\u{1b}[2J",
];
const WORDS: &[&str] = &[
    "enable",
    "DISABLE",
    "automatic",
    "true",
    "False",
    "even",
    "aligned",
    "cyclic",
    "posix",
    "k",
    "MiB",
    "g",
    "T",
    "0x10",
    "1e3",
    "0777",
    "*:*",
    "node0:",
    "18446744073709551615",
    "99999999999999999999999",
];

fn piece(random: &mut Rng) -> String {
    match random.u8(..40) {
        0 => pick(random, MARKS).repeat(MAX_VALUE_LEN + 1),
        1..4 => random.char(..).into(),
        4..10 => pick(random, MARKS).into(),
        10..24 => pick(random, WORDS).into(),
        _ => number(random).to_string(),
    }
}

fn text(random: &mut Rng, gap: &str, end: &str) -> String {
    let entry = |random: &mut Rng| {
        let mut parts =
            [pick(random, Key::all()).name(), gap, &piece(random), "", end].map(String::from);
        if random.bool() {
            parts[random.usize(..5)] += &piece(random);
        }
        parts.concat()
    };
    (0..random.usize(..60)).map(|_| entry(random)).collect()
}

/// Returns the hints that were taken, without the complaints.
fn check(parsed: &Hints) -> Hints {
    for reason in parsed.ignored().iter().map(ToString::to_string) {
        assert!(reason.len() < 1000 && !reason.contains(char::is_control), "{reason:?}");
    }
    let mut taken = Hints::default();
    for (key, value) in Key::all().iter().filter_map(|&key| Some((key, parsed.given(key)?))) {
        if let (Kind::Bytes { least, most } | Kind::Count { least, most }, Value::Number(number)) =
            (key.hint().kind, value)
        {
            assert!((least..=most).contains(number));
        }
        // What `MPI_File_get_info` reports can be given again.
        assert_eq!(taken.set(key.name(), &value.to_string()), Ok(key));
        assert_eq!(taken.given(key), Some(value));
    }
    taken
}

#[test]
fn hints_are_ignored_or_usable() {
    fuzz(2000, |random| {
        let listed = check(&Hints::from_list(&text(random, "=", ";")));
        let mut hints = listed.over(check(&Hints::from_file_text(&text(random, " ", "\n"))));
        // Large buffers take the memory that they ask for.
        for key in [Key::CbBufferSize, Key::ReadBufferSize, Key::WriteBufferSize] {
            hints.insert(key, Value::Number(hints.number(key).unwrap().min(1 << 16)));
        }
        views::exercise(random, hints);
    });
}

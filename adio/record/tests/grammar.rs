//! The grammar in the docs decodes the samples of each version as the crate does.

use std::{collections::BTreeMap, fs, path::Path};

use mpio_record::Reader;

/// For each rule, the words of each alternative.
type Grammar = BTreeMap<String, Vec<Vec<String>>>;

fn grammar() -> Grammar {
    let page = include_str!("../../../docs/recordings.md");
    let rules = page.split("```").nth(1).unwrap().replace("\n    ", " ");
    let words = |text: &str| text.split_whitespace().map(String::from).collect();
    let rules = rules.lines().filter_map(|line| line.split_once(" = "));
    rules.map(|(name, rest)| (name.into(), rest.split('|').map(words).collect())).collect()
}

struct Decoder<'a> {
    grammar: &'a Grammar,
    version: u32,
    bytes: &'a [u8],
    /// Each alternative and each field with a plain value, as `Debug` would show it.
    seen: Vec<String>,
}

impl<'a> Decoder<'a> {
    fn take(&mut self, len: usize) -> &'a [u8] {
        self.bytes.split_off(..len).unwrap()
    }

    fn fixed(&mut self, len: usize) -> u64 {
        self.take(len).iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn number(&mut self) -> u64 {
        match self.fixed(1) {
            mark @ 251.. => self.fixed(2 << (mark - 251)),
            small => small,
        }
    }

    fn decode(&mut self, kind: &str) {
        if let Some(item) = kind.strip_suffix(['?', '*']) {
            return (0..self.number()).for_each(|_| self.decode(item));
        }
        let value = match (kind, self.grammar.get(kind).map(Vec::as_slice)) {
            ("u", _) => self.number().to_string(),
            ("i", _) => {
                [self.number()].map(|it| (it >> 1) as i64 ^ -((it & 1) as i64))[0].to_string()
            }
            ("flag", _) => (self.fixed(1) == 1).to_string(),
            ("text", _) => {
                let len = self.number() as usize;
                format!("{:?}", str::from_utf8(self.take(len)).unwrap())
            }
            (_, Some([fields])) => return self.fields(fields),
            (_, alternatives) => {
                let words = &alternatives.unwrap()[self.number() as usize];
                self.seen.push(words[0].clone());
                return self.fields(&words[1..]);
            }
        };
        self.seen.push(value);
    }

    fn fields(&mut self, fields: &[String]) {
        for (name, kind) in fields.iter().map(|field| field.split_once(':').unwrap()) {
            if self.version > 1 || !name.ends_with('+') {
                self.decode(kind);
            }
        }
    }

    /// What it has seen comes in this text, whole and in order.
    fn check(&mut self, mut text: &str) {
        for value in self.seen.drain(..) {
            let is_whole = |&(at, _): &(usize, &str)| {
                text[..at].ends_with([' ', '(', '['])
                    && text[at + value.len()..].starts_with([',', ' ', ')', ']', '('])
            };
            let found = text.match_indices(&value).find(is_whole);
            text = &text[found.unwrap_or_else(|| panic!("no {value} in {text}")).0 + value.len()..];
        }
    }
}

#[test]
fn the_documented_grammar_decodes_each_version() {
    let (grammar, fixtures) =
        (grammar(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures"));
    for version in 1..=mpio_record::VERSION {
        for entry in fs::read_dir(fixtures.join(format!("record-v{version}"))).unwrap() {
            let bytes = fs::read(entry.unwrap().path()).unwrap();
            let mut reader = Reader::new(&bytes[..]).unwrap();
            let mut file = Decoder { grammar: &grammar, version, bytes: &bytes, seen: Vec::new() };
            assert_eq!((file.take(8), file.fixed(4)), (&b"mpio-rec"[..], version.into()));
            let mut is_first = true;
            while !file.bytes.is_empty() {
                let (len, checksum) = (file.fixed(4), file.fixed(4));
                let mut frame =
                    Decoder { bytes: file.take(len as usize), seen: Vec::new(), ..file };
                assert_eq!(u64::from(crc32fast::hash(frame.bytes)), checksum);
                if std::mem::take(&mut is_first) {
                    frame.decode("Process");
                    frame.check(&format!("{:?}", reader.process));
                }
                let mut start = 0_u64;
                while !frame.bytes.is_empty() {
                    frame.decode("Call");
                    let call = reader.next().unwrap().unwrap();
                    start = start.wrapping_add_signed(frame.seen.remove(0).parse().unwrap());
                    assert_eq!(call.start, start);
                    frame.check(&format!("{call:?}"));
                }
            }
            assert!(reader.next().is_none());
        }
    }
}

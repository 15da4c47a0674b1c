//! Hints: typed settings, read from text.

mod patterns;
mod site;
mod sources;
mod table;
mod value;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt, ptr,
    sync::{Arc, LazyLock},
};

use bincode::{Decode, Encode};
use parking_lot::Mutex;

pub use site::{SITE_VARIABLE, site_folders};
pub use sources::{MAX_FILE_LEN, Source, control, is_profiled, read_text, set_control, sources};
pub use table::{DRIVER_HINTS, Hint, Key, Kind, Scope};
pub(crate) use value::parse_host_list;
pub use value::{MAX_VALUE_LEN, Switch, Value, parse_size};

static DEFAULTS: LazyLock<Vec<Option<Value>>> = LazyLock::new(|| {
    let parse = |hint: &Hint| hint.kind.parse(hint.default?);
    Key::all().iter().map(|key| parse(key.hint())).collect()
});

/// Why a hint was not taken.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, thiserror::Error)]
pub enum Ignored {
    /// MPI lets programs pass hints meant for other libraries, so this deserves no warning.
    #[error("unknown hint {0:?}")]
    Unknown(String),
    #[error("hint {0} cannot be set at this point")]
    Fixed(String),
    #[error("{0}")]
    Malformed(String),
    #[error("hint {0} is not honoured: {1}")]
    Unmet(String, String),
}

/// The hints that were given, and those that were given but not taken. The rest have their
/// defaults. Clones share them until one is changed, since each view carries its file's hints.
#[derive(Clone, Default, Encode, Decode)]
pub struct Hints(Option<Arc<Entries>>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
struct Entries {
    values: BTreeMap<Key, Value>,
    ignored: Vec<Ignored>,
}

impl PartialEq for Hints {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.entries(), other.entries()) || self.entries() == other.entries()
    }
}

impl Eq for Hints {}

impl fmt::Debug for Hints {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries().fmt(out)
    }
}

impl Hints {
    fn entries(&self) -> &Entries {
        static NONE: Entries = Entries { values: BTreeMap::new(), ignored: Vec::new() };
        self.0.as_deref().unwrap_or(&NONE)
    }

    fn entries_mut(&mut self) -> &mut Entries {
        Arc::make_mut(self.0.get_or_insert_default())
    }

    fn ignore(&mut self, reason: Ignored) {
        self.entries_mut().ignored.push(reason);
    }

    /// Takes what it can from names and values, and notes the rest as ignored.
    pub fn from_pairs<N: AsRef<str>, V: AsRef<str>>(
        pairs: impl IntoIterator<Item = (N, V)>,
    ) -> Self {
        let mut hints = Self::default();
        for (name, text) in pairs {
            hints.offer(name.as_ref(), text.as_ref());
        }
        hints
    }

    /// Takes one more, or notes it as ignored.
    pub fn offer(&mut self, name: &str, text: &str) {
        if let Err(reason) = self.set(name, text) {
            self.ignore(reason);
        }
    }

    /// Sets a hint as a user spells it.
    pub fn set(&mut self, name: &str, text: &str) -> Result<Key, Ignored> {
        let key = Key::find(name).ok_or_else(|| Ignored::Unknown(excerpt(name)))?;
        let Hint { name, kind, scope, .. } = *key.hint();
        if scope == Scope::Report {
            return Err(Ignored::Fixed(name.into()));
        }
        let malformed =
            || Ignored::Malformed(format!("hint {name}={:?}: expected {kind}", excerpt(text)));
        self.insert(key, kind.parse(text).ok_or_else(malformed)?);
        Ok(key)
    }

    pub fn insert(&mut self, key: Key, value: Value) {
        self.entries_mut().values.insert(key, value);
    }

    /// Records what really holds for a file. If the hint asked for something else, it is noted as
    /// ignored. The values 0 and -1 ask for nothing in particular.
    pub fn settle(&mut self, key: Key, real: Option<Value>) {
        let is_met = match (self.given(key), &real) {
            (None | Some(Value::Number(0) | Value::Flag(false)), _)
            | (Some(Value::All), Some(_)) => true,
            (asked, real) => asked == real.as_ref() || asked == DEFAULTS[key.index()].as_ref(),
        };
        if !is_met {
            let found = real.as_ref().map(|real| format!("the file has {real}"));
            self.note_unmet(key, &found.unwrap_or("this storage has no such setting".into()));
        }
        match real {
            Some(value) => self.insert(key, value),
            None => self.remove(key),
        }
    }

    /// Notes why a hint that was given has no effect.
    pub fn note_unmet(&mut self, key: Key, reason: &str) {
        if let Some(asked) = self.given(key).map(|value| format!("{}={value}", key.name())) {
            self.ignore(Ignored::Unmet(asked, reason.into()));
        }
    }

    /// Whether collective writes lock ahead, by ROMIO's hint or else by Cray's.
    pub(crate) fn lock_ahead(&self) -> Switch {
        match (self.switch(Key::LockAheadWrite), self.number(Key::LockMode)) {
            (Switch::Automatic, Some(0)) => Switch::Disable,
            (Switch::Automatic, Some(2)) => Switch::Enable,
            (switch, _) => switch,
        }
    }

    pub fn remove(&mut self, key: Key) {
        self.entries_mut().values.remove(&key);
    }

    /// Puts these hints in front of `others`.
    pub fn over(self, mut others: Hints) -> Hints {
        let Some(mut own) = self.0.map(Arc::unwrap_or_clone) else { return others };
        let Entries { values, ignored } = others.entries_mut();
        values.append(&mut own.values);
        ignored.append(&mut own.ignored);
        ignored.sort();
        ignored.dedup();
        others
    }

    /// Takes in the hints of another rank. Returns a hint on which the two must agree and do not.
    pub(crate) fn merge(&mut self, other: Hints) -> Option<Key> {
        let differs = |(key, theirs): &(&Key, &Value)| {
            key.hint().scope != Scope::Rank && self.given(**key).is_some_and(|it| it != *theirs)
        };
        let conflict = other.entries().values.iter().find(differs).map(|(key, _)| *key);
        if other != Hints::default() {
            *self = std::mem::take(self).over(other);
        }
        conflict
    }

    /// Only the hints of one scope.
    pub(crate) fn within(&self, scope: Scope) -> Hints {
        let mut hints = Self::default();
        let values = self.entries().values.iter().filter(|(key, _)| key.hint().scope == scope);
        values.for_each(|(key, value)| hints.insert(*key, value.clone()));
        hints
    }

    /// All but the hints of one scope.
    pub(crate) fn without(&self, scope: Scope) -> Hints {
        let mut hints = self.clone();
        hints.entries_mut().values.retain(|key, _| key.hint().scope != scope);
        hints
    }

    /// Sets aside the hints that count only at open, unless they repeat what holds already.
    pub(crate) fn after_open(mut self, reported: &Hints, given: &Hints) -> Hints {
        for (&key, value) in &self.within(Scope::Open).entries().values {
            self.remove(key);
            if ![reported, given].iter().any(|hints| hints.get(key) == Some(value)) {
                self.ignore(Ignored::Fixed(key.name().into()));
            }
        }
        self
    }

    /// Whether these hints would change nothing for a file that has the others, and `in_effect` gives.
    pub(crate) fn repeat<'a>(
        &self,
        others: &Hints,
        in_effect: impl Fn(Key) -> Option<&'a Value>,
    ) -> bool {
        let is_known =
            |it: &Ignored| matches!(it, Ignored::Fixed(_)) || others.ignored().contains(it);
        self.entries().values.iter().all(|(key, value)| in_effect(*key) == Some(value))
            && self.ignored().iter().all(is_known)
    }

    /// Prints each complaint about a malformed hint, once in the life of the process.
    pub(crate) fn warn(&self) {
        static WARNED: Mutex<BTreeSet<Ignored>> = Mutex::new(BTreeSet::new());
        for reason in self.ignored().iter().filter(|reason| matches!(reason, Ignored::Malformed(_)))
        {
            if WARNED.lock().insert(reason.clone()) {
                mpio_base::stderr::warn(format_args!("ignoring {reason}"));
            }
        }
    }

    /// The value that was given, if any.
    pub fn given(&self, key: Key) -> Option<&Value> {
        self.entries().values.get(&key)
    }

    /// The value that was given, or else the default.
    pub fn get(&self, key: Key) -> Option<&Value> {
        self.given(key).or_else(|| DEFAULTS[key.index()].as_ref())
    }

    /// A size, a count or permissions.
    pub fn number(&self, key: Key) -> Option<u64> {
        match self.get(key)? {
            Value::Number(number) => Some(*number),
            Value::Permissions(bits) => Some(u64::from(*bits)),
            _ => None,
        }
    }

    pub fn flag(&self, key: Key) -> bool {
        self.get(key) == Some(&Value::Flag(true))
    }

    pub fn switch(&self, key: Key) -> Switch {
        match self.get(key) {
            Some(Value::Switch(switch)) => *switch,
            _ => Switch::Automatic,
        }
    }

    /// A choice, a host list or text.
    pub fn text(&self, key: Key) -> Option<&str> {
        match self.get(key)? {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Every hint that has a value, defaults included.
    pub fn iter(&self) -> impl Iterator<Item = (Key, &Value)> {
        Key::all().iter().filter_map(|&key| Some((key, self.get(key)?)))
    }

    pub fn ignored(&self) -> &[Ignored] {
        &self.entries().ignored
    }
}

/// As much of a user's text as belongs in a message.
fn excerpt(text: &str) -> String {
    text.trim().chars().take(80).collect()
}

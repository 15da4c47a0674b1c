//! Prints accounts for `MPIO_EXPLAIN`, and sums up those of a file that is opened again and again.

use std::collections::BTreeMap;

use mpio_base::stderr;
use parking_lot::Mutex;

use super::account::Account;

/// So many opens of one name get an account each, such as one to write and one to read back.
const SHOWN_OPENS: u64 = 2;
/// Of more names, those that have no sum yet are forgotten.
const MOST_NAMES: usize = 1024;

/// What an account is about.
#[derive(Clone)]
pub(crate) struct Heading {
    pub name: String,
    pub ranks: u32,
    /// The rest of the first line, and the second.
    pub setting: String,
    pub aggregators: String,
}

#[derive(Default)]
struct Repeats {
    opens: u64,
    /// That of the opens that were not shown.
    sum: Option<(Heading, Account)>,
}

static REPEATS: Mutex<BTreeMap<String, Repeats>> = Mutex::new(BTreeMap::new());

/// Takes the account of all ranks.
pub(super) fn closed(heading: &Heading, account: Account) {
    let mut all = REPEATS.lock();
    if all.len() >= MOST_NAMES && !all.contains_key(&heading.name) {
        all.retain(|_, repeats| repeats.sum.is_some());
        if all.len() > MOST_NAMES / 2 {
            print_sums(&mut all);
        }
    }
    let repeats = all.entry(heading.name.clone()).or_default();
    repeats.opens += 1;
    match &mut repeats.sum {
        _ if repeats.opens <= SHOWN_OPENS => print(heading, "", &account, heading.ranks),
        Some((_, sum)) => sum.join_open(account),
        none => *none = Some((heading.clone(), account)),
    }
}

/// Takes the account of the first rank, since the others are not at hand.
pub(super) fn left_open(heading: &Heading, account: &Account) {
    print(heading, " was left open; the calls of its first rank", account, 1);
}

pub(super) fn at_exit() {
    if let Some(mut all) = REPEATS.try_lock() {
        print_sums(&mut all);
    }
}

fn print_sums(all: &mut BTreeMap<String, Repeats>) {
    for Repeats { opens, sum } in std::mem::take(all).into_values() {
        if let Some((heading, account)) = sum {
            let remark =
                format!(" was opened {opens} times; the sum of all but the first {SHOWN_OPENS}");
            print(&heading, &remark, &account, heading.ranks);
        }
    }
}

fn print(heading: &Heading, remark: &str, account: &Account, ranks: u32) {
    let Heading { name, setting, aggregators, .. } = heading;
    let lines = [aggregators.clone()].into_iter().chain(account.describe(ranks));
    let lines: String = lines.map(|line| format!("mpio:   {line}\n")).collect();
    stderr::print(&format!("mpio: {name:?}{remark}: {setting}\n{lines}"));
}

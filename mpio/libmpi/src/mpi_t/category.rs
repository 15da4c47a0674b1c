//! MPI_T's categories: one for the hints, one for the counters, and one that holds both.

use std::{
    ffi::{c_char, c_int},
    sync::LazyLock,
};

use mpio_engine::{hints::Key, stats::Counter};
use mpio_file_abi::{Out, OutArray, Text, export, length};

use super::{Caller, Result, answer, entry, find, offer, offer_text, room};

/// Its members are the first so many of each kind.
struct Category {
    name: &'static str,
    help: &'static str,
    controls: usize,
    counters: usize,
    categories: usize,
}

const EMPTY: Category = Category { name: "", help: "", controls: 0, counters: 0, categories: 0 };
static CATEGORIES: LazyLock<[Category; 3]> = LazyLock::new(|| {
    [
        Category {
            name: "mpio_hints",
            help: "The hints for the files that this process opens next.",
            controls: Key::all().len(),
            ..EMPTY
        },
        Category {
            name: "mpio_performance",
            help: "What this process has done in all files, and how long it took.",
            counters: Counter::ALL.len(),
            ..EMPTY
        },
        Category { name: "mpio", help: "MPI-IO.", categories: 2, ..EMPTY },
    ]
});

fn list(
    index: c_int,
    len: c_int,
    members: OutArray<c_int>,
    count: fn(&Category) -> usize,
) -> Result {
    let count = count(entry(&*CATEGORIES, index)?);
    Ok(members.fill(0..count.min(length(len)?) as c_int)?)
}

export! {
    fn T_category_get_num(count: Out<c_int>) [Caller] { answer(count, CATEGORIES.len()) }
    fn T_category_changed(stamp: Out<c_int>) [Caller] { answer(stamp, 0) }

    fn T_category_get_index(name: Text, index: Out<c_int>) [Caller] {
        find(&*CATEGORIES, name, index, |category, name| category.name == name)
    }

    fn T_category_get_info(
        index: c_int, name: Out<c_char> [room(name_len)], name_len: Out<c_int>,
        help: Out<c_char> [room(help_len)], help_len: Out<c_int>, controls: Out<c_int>,
        counters: Out<c_int>, categories: Out<c_int>,
    ) [Caller] {
        let category = entry(&*CATEGORIES, index)?;
        offer_text(name, name_len, category.name);
        offer_text(help, help_len, category.help);
        offer(controls, category.controls as c_int);
        offer(counters, category.counters as c_int);
        offer(categories, category.categories as c_int);
        Ok(())
    }

    fn T_category_get_cvars(index: c_int, len: c_int, members: Out<c_int> [len]) [Caller] {
        list(index, len, members, |category| category.controls)
    }

    fn T_category_get_pvars(index: c_int, len: c_int, members: Out<c_int> [len]) [Caller] {
        list(index, len, members, |category| category.counters)
    }

    fn T_category_get_categories(index: c_int, len: c_int, members: Out<c_int> [len]) [Caller] {
        list(index, len, members, |category| category.categories)
    }

    fn T_category_get_events(index: c_int, len: c_int, members: Out<c_int> [len]) [Caller] {
        list(index, len, members, |_| 0)
    }

    fn T_category_get_num_events(index: c_int, count: Out<c_int>) [Caller] {
        entry(&*CATEGORIES, index).and_then(|_| answer(count, 0))
    }
}

//! Groups.

use std::ffi::c_int;

use mpio_base::{Class, Result, ensure};
use mpio_core::Group as Members;
use mpio_file_abi::{Array, In, Out, Table, export};

use crate::{
    constants::{IDENT, PROC_NULL, SIMILAR, UNEQUAL, or_undefined},
    errhandler::NoObject,
    handle::{Group, prefix},
    process::process,
};

const EMPTY: Group = Group(0x4800_0000);

static GROUPS: Table<Members> = Table::new(prefix(Group::NULL.0), Class::Group, "group");

/// The first rank, the last and the stride.
type Triple = [c_int; 3];

impl Group {
    pub fn new(members: Members) -> Result<Self> {
        if members.size() == 0 { Ok(EMPTY) } else { GROUPS.insert(members).map(Self) }
    }

    pub fn give(members: Members, result: Out<Self>) -> Result<()> {
        result.check()?;
        result.set(Self::new(members)?)
    }

    pub fn get(self) -> Result<Members> {
        if self == EMPTY { Ok(Members::default()) } else { GROUPS.get(self.0) }
    }

    fn listed(self, n: c_int, ranks: Array<c_int>) -> Result<Members> {
        self.get()?.include(list(&ranks, n)?.iter().map(|&rank| rank.into()))
    }

    fn ranged(self, n: c_int, ranges: Array<Triple>) -> Result<Members> {
        let ranges = list(&ranges, n)?.iter().map(|range| range.map(i64::from));
        for [first, last, stride] in ranges.clone() {
            let leads_there = stride != 0 && (last - first) * stride.signum() >= 0;
            ensure!(leads_there, Arg, "a stride of {stride} does not lead from {first} to {last}");
        }
        self.get()?.include(ranges.flat_map(|[first, last, stride]| {
            (0..=(last - first) / stride).map(move |step| first + step * stride)
        }))
    }
}

fn list<T>(array: &Array<T>, n: c_int) -> Result<&[T]> {
    ensure!(n >= 0, Arg, "the number of ranks is negative ({n})");
    array.get()
}

pub fn compare(a: &Members, b: &Members) -> c_int {
    match a == b {
        true => IDENT,
        false if a.size() == b.size() && a.is_subset(b) => SIMILAR,
        false => UNEQUAL,
    }
}

export! {
    fn Group_size(group: Group, size: Out<c_int>) [NoObject] { size.fit(group.get()?.size()) }

    fn Group_rank(group: Group, rank: Out<c_int>) [NoObject] {
        rank.set(or_undefined(group.get()?.rank_of(process()?.world().rank())))
    }

    fn Group_compare(group1: Group, group2: Group, result: Out<c_int>) [NoObject] {
        result.set(compare(&group1.get()?, &group2.get()?))
    }

    fn Group_translate_ranks(
        group1: Group, n: c_int, ranks1: In<c_int> [n], group2: Group, ranks2: Out<c_int> [n],
    ) [NoObject] {
        let (from, to) = (group1.get()?, group2.get()?);
        let translate = |&rank: &c_int| match rank {
            PROC_NULL => Ok(PROC_NULL),
            _ => Ok(or_undefined(to.rank_of(from.members()[from.rank(rank.into())?]))),
        };
        let translated = list(&ranks1, n)?.iter().map(translate).collect::<Result<Vec<_>>>()?;
        ranks2.fill(translated.into_iter())
    }

    fn Group_union(group1: Group, group2: Group, newgroup: Out<Group>) [NoObject] {
        Group::give(group1.get()?.union(&group2.get()?), newgroup)
    }

    fn Group_intersection(group1: Group, group2: Group, newgroup: Out<Group>) [NoObject] {
        Group::give(group1.get()?.intersection(&group2.get()?), newgroup)
    }

    fn Group_difference(group1: Group, group2: Group, newgroup: Out<Group>) [NoObject] {
        Group::give(group1.get()?.difference(&group2.get()?), newgroup)
    }

    fn Group_incl(group: Group, n: c_int, ranks: In<c_int> [n], newgroup: Out<Group>) [NoObject] {
        Group::give(group.listed(n, ranks)?, newgroup)
    }

    fn Group_excl(group: Group, n: c_int, ranks: In<c_int> [n], newgroup: Out<Group>) [NoObject] {
        Group::give(group.get()?.difference(&group.listed(n, ranks)?), newgroup)
    }

    fn Group_range_incl(
        group: Group, n: c_int, ranges: In<Triple> [n], newgroup: Out<Group>,
    ) [NoObject] {
        Group::give(group.ranged(n, ranges)?, newgroup)
    }

    fn Group_range_excl(
        group: Group, n: c_int, ranges: In<Triple> [n], newgroup: Out<Group>,
    ) [NoObject] {
        Group::give(group.get()?.difference(&group.ranged(n, ranges)?), newgroup)
    }

    fn Group_free(group: Out<Group>) [NoObject] {
        if group.get()? != EMPTY {
            GROUPS.remove(group.get()?.0)?;
        }
        group.set(Group::NULL)
    }
}

//! CephFS's layouts, which are extended attributes in its kernel client and in ceph-fuse alike.
//!
//! Every object of a file lies on other servers, whatever its count of stripes. So the layout aligns
//! the file domains, but does not limit how many ranks write.

use std::{io, path::Path};

use mpio_engine::driver::{OpenMode, Profile};
use rustix::fs::{OFlags, XattrFlags, fgetxattr, fsetxattr};

use crate::{
    descriptor::Descriptor,
    layout::{Count, Layout, Opener, Striper, Wish},
};

const ATTRIBUTE: &str = "ceph.file.layout";
const MIN_UNIT: u64 = 64 << 10;
/// Servers refuse objects above 128 MiB by default, but only when they are written.
const MAX_UNIT: u64 = 64 << 20;

pub(crate) struct Ceph;

impl Striper for Ceph {
    fn create(
        &self,
        _: &Path,
        wish: &Wish,
        how: OpenMode,
        open: Opener<'_>,
    ) -> io::Result<Descriptor> {
        if !wish.is_hinted() {
            return open(how, OFlags::empty());
        }
        let file = match open(OpenMode { exclusive: true, ..how }, OFlags::empty()) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && !how.exclusive => {
                return open(how, OFlags::empty());
            }
            created => created?,
        };
        if let Some(request) = attribute(&file).and_then(|inherited| request(wish, &inherited)) {
            // A client may lack the right to set layouts. The file then keeps its folder's.
            let _ = fsetxattr(&file, ATTRIBUTE, request.as_bytes(), XattrFlags::empty());
        }
        Ok(file)
    }

    fn learn(&self, file: &Descriptor, _: &Path, profile: &mut Profile) -> Option<Layout> {
        let text = attribute(file)?;
        let (unit, count) = (field(&text, "stripe_unit")?, field(&text, "stripe_count")?);
        profile.unit = unit;
        Some(Layout { unit, count, first_target: None, ratio: 1 })
    }
}

fn attribute(file: &Descriptor) -> Option<String> {
    let mut text = [0; 1024];
    let len = fgetxattr(file, ATTRIBUTE, &mut text).ok()?;
    Some(String::from_utf8_lossy(&text[..len]).into())
}

fn field(text: &str, name: &str) -> Option<u64> {
    let value = text.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    value?.parse().ok().filter(|&number| number > 0)
}

/// An object must be a whole number of units. The pool stays as it is.
fn request(wish: &Wish, inherited: &str) -> Option<String> {
    let unit = wish.unit.map(|unit| unit.next_multiple_of(MIN_UNIT).min(MAX_UNIT));
    let unit = unit.or(field(inherited, "stripe_unit"))?;
    let count = match wish.count {
        Count::Exactly(count) => count,
        _ => field(inherited, "stripe_count")?,
    };
    let object = field(inherited, "object_size")?.next_multiple_of(unit);
    Some(format!("stripe_unit={unit} stripe_count={count} object_size={object}"))
}

#[cfg(test)]
mod tests {
    use mpio_engine::hints::Hints;

    use super::*;

    #[test]
    fn hints_become_a_layout_that_ceph_takes() {
        let inherited = "stripe_unit=4194304 stripe_count=2 object_size=4194304 pool=data";
        for (hints, [unit, count, object]) in [
            ("striping_unit=1m", [1 << 20, 2, 4 << 20]),
            ("striping_unit=3m;striping_factor=-1", [3 << 20, 2, 6 << 20]),
            ("striping_unit=100;striping_factor=8", [64 << 10, 8, 4 << 20]),
            ("striping_unit=4g", [64 << 20, 2, 64 << 20]),
            ("striping_factor=3", [4 << 20, 3, 4 << 20]),
        ] {
            let wanted = format!("stripe_unit={unit} stripe_count={count} object_size={object}");
            assert_eq!(request(&Wish::new(&Hints::from_list(hints), 1), inherited), Some(wanted));
        }
    }
}

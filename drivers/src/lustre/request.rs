//! Choosing the layout of a new file.

use super::{
    ANY_TARGET, Description, EVERY_TARGET, MAGIC_SPECIFIC, MAGIC_V1, MAGIC_V3, OVERSTRIPING, RAID0,
};
use crate::layout::{Count, Wish};

const MIN_UNIT: u64 = 64 << 10;
const MAX_STRIPES: u64 = 2000;

/// A zero leaves the choice to the file system.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Request {
    pub pattern: u32,
    pub unit: u32,
    pub count: u16,
    pub first_target: u16,
    pub pool: Vec<u8>,
    /// The target of each stripe, unless Lustre is to choose.
    pub targets: Vec<u32>,
}

impl Request {
    /// What to ask for, the best first, in a folder with this default and these targets. With
    /// none, the default stays.
    pub fn for_wish(
        wish: &Wish,
        default: &Description,
        targets: &[u32],
        random: usize,
    ) -> Vec<Self> {
        let available = if targets.is_empty() { MAX_STRIPES } else { targets.len() as u64 };
        let for_nodes = wish.nodes.clamp(1, available).min(MAX_STRIPES);
        let mut plain = Self {
            pattern: RAID0,
            unit: default.unit,
            count: for_nodes as u16,
            first_target: default.first_target,
            pool: default.pool.clone(),
            targets: Vec::new(),
        };
        if !wish.is_hinted() {
            let is_narrow = default.is_plain && u64::from(default.count) < for_nodes;
            return Vec::from_iter(is_narrow.then_some(plain));
        }
        let unit = wish.unit.map(|unit| unit.next_multiple_of(MIN_UNIT).min((1 << 32) - MIN_UNIT));
        plain.unit = unit.map_or(default.unit, |unit| unit as u32);
        plain.first_target = wish.first_target.map_or(ANY_TARGET, |index| index as u16);
        let stripes = match wish.count {
            Count::Exactly(count) => count,
            Count::Unsaid if wish.ratio > 1 => for_nodes * wish.ratio,
            Count::OnEveryTarget if wish.ratio > 1 => available * wish.ratio,
            Count::Default if wish.ratio > 1 => available.min(default.count.into()) * wish.ratio,
            Count::Default => return vec![Self { count: 0, ..plain }],
            // As in ROMIO, a layout that names no count gets every target, rather than the file
            // system's default, which is usually one.
            Count::Unsaid | Count::OnEveryTarget => {
                return vec![Self { count: EVERY_TARGET, ..plain }];
            }
        };
        let stripes = stripes.clamp(1, MAX_STRIPES);
        let distinct = stripes.div_ceil(wish.ratio).min(available);
        plain.count = distinct as u16;
        let mut requests = Vec::new();
        let over = Self { pattern: RAID0 | OVERSTRIPING, count: stripes as u16, ..plain.clone() };
        // Lustre would spread the stripes over as many targets as it can.
        if distinct < stripes.min(targets.len() as u64) {
            let first = targets.iter().position(|&it| it == u32::from(plain.first_target));
            let first = first.unwrap_or(random % targets.len());
            let target = |stripe| targets[(first + stripe % distinct as usize) % targets.len()];
            let targets: Vec<_> = (0..stripes as usize).map(target).collect();
            requests.push(Self { first_target: targets[0] as u16, targets, ..over.clone() });
        }
        requests.extend((distinct < stripes).then_some(over));
        requests.push(plain);
        requests
    }

    /// A `lov_user_md_v1`, or a `lov_user_md_v3` if it names a pool or targets.
    pub fn encode(&self) -> Vec<u8> {
        let magic = match (&self.targets[..], &self.pool[..]) {
            ([], []) => MAGIC_V1,
            ([], _) => MAGIC_V3,
            _ => MAGIC_SPECIFIC,
        };
        let fields: [&[u8]; 7] = [
            &magic.to_ne_bytes(),
            &self.pattern.to_ne_bytes(),
            &[0; 16],
            &self.unit.to_ne_bytes(),
            &self.count.to_ne_bytes(),
            &self.first_target.to_ne_bytes(),
            &self.pool,
        ];
        let mut bytes = fields.concat();
        bytes.resize(if magic == MAGIC_V1 { 32 } else { 48 }, 0);
        for target in &self.targets {
            bytes.extend([0; 20].into_iter().chain(target.to_ne_bytes()));
        }
        bytes
    }
}

//! Reading and writing the selected bytes of one window.

use std::ops::Range;

use mpio_base::Result;
use mpio_layout::Layout;

use super::coverage::Mask;
use crate::{
    driver::Direction,
    independent,
    plan::{Holes, Plan},
    store::Store,
};

/// Returns the offset below which the window is valid after a read.
pub(super) async fn transfer(
    store: &Store,
    plan: &Plan,
    window: &Range<u64>,
    mask: &Mask,
    bytes: &mut [u8],
) -> Result<u64> {
    // The window is a buffer for sieving already, so a read takes the small holes into it.
    let (plan, bridge) = match plan.direction {
        Direction::Read => (Plan { holes: Holes::Skip, ..*plan }, plan.read_through),
        Direction::Write => (*plan, 0),
    };
    let places = Layout::from_blocks(mask.blocks(bridge))?;
    let blocks = places.clone().shifted(window.start as i64)?;
    let moved = independent::transfer_blocks(store, &plan, blocks.clone(), (bytes, places)).await?;
    Ok(if moved < blocks.size() { blocks.offset_at(moved) as u64 } else { window.end })
}

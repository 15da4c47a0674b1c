//! Changing byte order while copying. The loops compile to vector shuffles.

#[inline(always)]
pub(super) fn swap(width: usize, from: &[u8], to: &mut [u8]) {
    assert!(from.len() == to.len() && from.len().is_multiple_of(width));
    macro_rules! numbers {
        ($number:ty) => {
            for (from, to) in from.as_chunks().0.iter().zip(to.as_chunks_mut().0) {
                *to = <$number>::from_ne_bytes(*from).to_be_bytes();
            }
        };
    }
    match width {
        1 => to.copy_from_slice(from),
        2 => numbers!(u16),
        4 => numbers!(u32),
        8 => numbers!(u64),
        16 => numbers!(u128),
        _ => unreachable!("no primitive is {width} bytes wide"),
    }
}

//! Datatypes against a naive flattener, and at their limits.

mod flat;
mod limits;
mod random;

use flat::Flat;
use mpio_layout::{Buffer, Datatype, Order, Primitive};
use proptest::{prelude::*, test_runner::RngSeed};

fn tiled(datatype: &Datatype, count: i64) -> Flat {
    let mut flat = Flat::default();
    flat.push(&Flat::of(datatype, false), count, 0);
    flat
}

fn range_of(len: usize, (a, b): (usize, usize)) -> std::ops::Range<usize> {
    let (a, b) = (a % (len + 1), b % (len + 1));
    a.min(b)..a.max(b)
}

/// Memory that holds every offset, and the index of offset 0 in it.
fn memory_for(offsets: &[i64], fill: impl Fn(usize) -> u8) -> (Vec<u8>, i64) {
    let origin = -offsets.iter().copied().min().unwrap_or(0);
    ((0..(offsets.iter().max().unwrap_or(&0) + origin + 1) as usize).map(fill).collect(), origin)
}

fn buffer(memory: &mut [u8], origin: i64, count: i64, datatype: &Datatype) -> Buffer {
    // SAFETY: `memory_for` made room for the datatype, and each test drops the buffer first.
    unsafe {
        Buffer::new(memory.as_mut_ptr().wrapping_offset(origin as isize), count, datatype).unwrap()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn bounds_and_offsets_match_the_type_map(datatype in random::datatype(), external: bool) {
        let flat = Flat::of(&datatype, external);
        let size_of = if external { Primitive::external_size } else { Primitive::size };
        let datatype = if external { datatype.in_file(&mut |primitive| Ok(size_of(primitive))).unwrap() } else { datatype };
        let (bytes, layout) = (flat.bytes(size_of), datatype.layout());
        prop_assert_eq!((datatype.lower_bound(), datatype.extent()), flat.bounds());
        prop_assert_eq!(&(0..layout.size()).map(|position| layout.offset_at(position)).collect::<Vec<_>>(), &bytes);
        prop_assert_eq!(layout.bounds(), *bytes.iter().min().unwrap_or(&0)..bytes.iter().max().map_or(0, |last| last + 1));
        prop_assert_eq!(layout.order() == Order::Ascending, bytes.is_sorted_by(|a, b| a < b));
        if flat.elements.is_sorted_by_key(|element| element.1) {
            prop_assert_ne!(layout.order(), Order::Unordered);
        }
    }

    #[test]
    fn runs_and_windows_match_the_type_map(datatype in random::datatype(), count in 0..4i64, ends: (usize, usize)) {
        let (bytes, layout) = (tiled(&datatype, count).bytes(Primitive::size), datatype.tiled(count).unwrap());
        let (range, mut got) = (range_of(bytes.len(), ends), Vec::new());
        layout.runs(range.start as u64..range.end as u64, &mut |runs| runs.for_each(|at, len| got.extend(at..at + len as i64)));
        prop_assert_eq!(&got[..], &bytes[range]);
        layout.runs(0..layout.size(), &mut |runs| {
            runs.for_each(|at, len| assert!((at as u64 | len).trailing_zeros() >= layout.alignment_bits()));
        });
        if layout.order() == Order::Ascending {
            let widest = bytes.windows(2).map(|pair| pair[1] - pair[0] - 1).max();
            prop_assert_eq!(layout.widest_gap(), widest.unwrap_or(0) as u64);
            for offset in layout.bounds().start - 2..layout.bounds().end.min(layout.bounds().start + 3000) + 2 {
                prop_assert_eq!(layout.position_at(offset), bytes.partition_point(|&at| at < offset) as u64);
            }
        }
    }

    #[test]
    fn copying_between_layouts_moves_only_their_bytes(from in random::datatype(), to in random::datatype(), ends: (usize, usize)) {
        let (sources, targets) = (tiled(&from, 5).bytes(Primitive::size), tiled(&to, 5).bytes(Primitive::size));
        let range = range_of(sources.len().min(targets.len()), ends);
        let (mut source, origin) = memory_for(&sources, |i| (i % 251) as u8);
        let (mut target, target_origin) = memory_for(&targets, |_| 255);
        let mut want = target.clone();
        for (position, from) in sources[range.clone()].iter().enumerate() {
            want[(targets[position] + target_origin) as usize] = source[(from + origin) as usize];
        }
        let target_buffer = buffer(&mut target, target_origin, 5, &to);
        let stream = range.start as u64..range.end as u64;
        // SAFETY: the target has room for its layout.
        unsafe { buffer(&mut source, origin, 5, &from).copy_to(stream, target_buffer.layout(), target_buffer.base(), 0) };
        prop_assert_eq!(target, want);
    }

    #[test]
    fn external32_converts_any_range_of_elements(datatype in random::datatype(), count in 1..40i64, ends: (usize, usize)) {
        let flat = tiled(&datatype, count);
        let range = range_of(flat.elements.len(), ends);
        let before = &flat.elements[..range.start];
        let position = before.iter().map(|(primitive, _)| primitive.external_size()).sum();
        let totals = datatype.signature().prefix(|totals| totals.external, position);
        prop_assert_eq!((totals.elements, totals.native), (before.len() as u64, before.iter().map(|(p, _)| p.size()).sum()));

        let (mut memory, origin) = memory_for(&flat.bytes(Primitive::size), |_| 0);
        let (mut external, mut want) = (Vec::new(), memory.clone());
        for &(primitive, at) in &flat.elements[range.clone()] {
            let (at, width) = ((at + origin) as usize, primitive.width().min(primitive.external_size()) as usize);
            want[at..at + primitive.size() as usize].fill(0);
            for i in 0..primitive.external_size() as usize {
                external.push(external.len() as u8 % 128);
                want[at + i / width * width + (width - 1 - i % width)] = external[external.len() - 1];
            }
        }
        let buffer = buffer(&mut memory, origin, count, &datatype);
        buffer.unpack_external(position, &external).unwrap();
        if buffer.layout().order() == Order::Ascending {
            let mut again = vec![0; external.len()];
            buffer.pack_external(position, &mut again).unwrap();
            prop_assert_eq!(again, external);
        }
        prop_assert_eq!(memory, want);
    }
}

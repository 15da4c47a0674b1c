//! What is written is read back, and damage costs only what follows it.

use mpio_layout::{ArrayOrder, Constructor, Datatype, Layout, Primitive, Slice, Unit};
use mpio_record::{Action, Call, Damage, Frame, Process, Reader, Shape, Tiling, View, header};

fn call(index: u64) -> Call {
    // A nonblocking call ends after some that started later.
    let start = (1 << 60) + (index ^ 1) * 1000;
    Call { nanoseconds: index, ..Call::new(1, start, Action::Seek(index)) }
}

/// Three frames of four calls, and where the header and each of them ends.
fn recording() -> (Vec<u8>, Vec<usize>) {
    let (host, program) = ("host".into(), "program".into());
    let process = Process { job: 7, rank: 3, host, program, start: 1, libraries: Vec::new() };
    let (mut bytes, mut frame) = (header(&process), Frame::default());
    let mut ends = vec![bytes.len()];
    for first in [0, 4, 8] {
        (first..first + 4).for_each(|index| frame.push(&call(index)));
        bytes.extend(frame.sealed());
        frame.clear(0);
        ends.push(bytes.len());
    }
    (bytes, ends)
}

/// How many calls are read, all of which must be right, and what stopped that.
fn read(bytes: &[u8]) -> (usize, Option<Damage>) {
    let mut count = 0;
    let damage = Reader::new(bytes).and_then(|mut reader| {
        reader.try_for_each(|found| {
            assert_eq!(found?, call(count as u64));
            count += 1;
            Ok(())
        })
    });
    (count, damage.err())
}

#[test]
fn a_file_that_is_cut_anywhere_gives_its_whole_frames() {
    let (bytes, ends) = recording();
    for len in 0..=bytes.len() {
        let (count, damage) = read(&bytes[..len]);
        assert_eq!(count, 4 * ends[1..].partition_point(|&end| end <= len));
        assert_eq!(matches!(damage, Some(Damage::Cut(_))), !ends.contains(&len), "{len}");
    }
}

#[test]
fn any_changed_bit_is_noticed_and_spares_the_frames_before_it() {
    let (bytes, ends) = recording();
    for bit in 0..8 * bytes.len() {
        let mut changed = bytes.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        let (count, damage) = read(&changed);
        assert_eq!(count, 4 * ends[1..].partition_point(|&end| end <= bit / 8));
        assert_eq!(matches!(damage.unwrap(), Damage::Version(_)), (8..12).contains(&(bit / 8)));
    }
}

fn offsets(layout: &Layout) -> Vec<i64> {
    (0..layout.size()).map(|it| layout.offset_at(it) - layout.offset_at(0)).collect()
}

fn subarray(size: i64) -> Datatype {
    let (slices, of) = (vec![Slice { size, len: size / 2, start: 1 }; 3], Primitive::Int.into());
    Datatype::new(Constructor::Subarray { slices, order: ArrayOrder::C, of }).unwrap()
}

fn scattered(of: Datatype) -> Datatype {
    let blocks = [(2, 900), (1, -40), (3, 5000), (1, 9000)];
    Datatype::new(Constructor::indexed(blocks, Unit::Bytes, of)).unwrap()
}

#[test]
fn a_shape_keeps_every_byte_in_its_place() {
    let list = scattered(Primitive::Short.into());
    for datatype in [subarray(4), list.clone(), scattered(subarray(4)), scattered(list)] {
        let shape = Shape::of(datatype.layout(), Shape::MOST_IN_MEMORY);
        assert!(shape.is_exact);
        assert_eq!(offsets(shape.datatype().unwrap().layout()), offsets(datatype.layout()));
    }
}

#[test]
fn a_regular_shape_is_small_and_one_beyond_the_limit_keeps_its_size() {
    assert!(Shape::of(subarray(1 << 16).layout(), 4).is_exact);
    let datatype = scattered(Primitive::Short.into());
    let shape = Shape::of(datatype.layout(), 4);
    assert_eq!((shape.is_exact, shape.datatype().unwrap().size()), (false, datatype.size()));
}

#[test]
fn a_selection_runs_on_through_the_tiles_of_its_view() {
    let layout = Layout::from_blocks([0..4, 6..8]).unwrap();
    let filetype = Some(Shape::of(&layout, 8).into());
    let view = View { start: 7, etype_size: 2, filetype, extent: 10, datarep: "native".into() };
    let first = Tiling::default().then(&view).unwrap();
    let second = first.then(&View { start: 100, filetype: None, ..view }).unwrap();
    let (selection, mut blocks) = (second.select(4, 6).unwrap(), Vec::new());
    selection.blocks(|block| blocks.push(block));
    assert_eq!(blocks, [112..114, 116..118, 120..122]);
    let held = Vec::from_iter((0..200).filter(|&offset| selection.contains(offset)));
    assert_eq!(held, [112, 113, 116, 117, 120, 121]);
    assert!(second.select(u64::MAX, 1).is_none() && second.select(0, u64::MAX).is_none());
}

//! Views, selections in memory, positions and options.

use std::{fs, io::SeekFrom};

use mpio::{
    Distribution::{Block, Cyclic},
    Driver, Element, File, Hints, OpenOptions, Position, Selection, Switch, View,
};

use crate::{numbers, run};

#[test]
fn a_darray_is_written_by_its_owners_and_read_back_as_subarrays() {
    run(6, |world| {
        let rank = world.rank();
        let owner = |cell: &u32| (cell / 10 / 4 * 3 + cell % 10 / 2 % 3) as usize;
        let mine = Selection::<u32>::darray(&[7, 10], &[Block, Cyclic(2)], &[2, 3], rank).unwrap();
        let cells: Vec<u32> = (0..70).filter(|cell| owner(cell) == rank).collect();
        let mut file = File::create(world, "data").unwrap();
        file.set_hints(&Hints::new().cb_write(Switch::Enable).cb_buffer_size(48)).unwrap();
        file.set_view(mine.view()).unwrap();
        assert_eq!(file.write_all(0, &cells), Ok(mine.len()));
        assert_eq!(numbers::<u32>("data"), Vec::from_iter(0..70));

        let (corner, mut four) = (11 * rank as u32, [0_u32; 4]);
        let square = Selection::<u32>::subarray(&[7, 10], &[rank..rank + 2, rank..rank + 2]);
        file.set_view(square.unwrap().view()).unwrap();
        assert_eq!(file.read_all(0, &mut four), Ok(4));
        assert_eq!(four, [0, 1, 10, 11].map(|cell| corner + cell));
    });
}

#[test]
fn selections_leave_the_rest_of_the_file_and_of_memory_alone() {
    run(2, |world| {
        let mut file = File::create(world, "data").unwrap();
        file.write_all(0, &[9_u8; 13]).unwrap();
        let (rank, base) = (world.rank(), 100 * world.rank() as u8);
        let thirds = Selection::<u8>::strided(rank..rank + 1, 3, 2).unwrap();
        file.set_view(thirds.view().starting_at(1)).unwrap();
        let shuffled = Selection::indexed([4..6, 0..1, 3..3, 2..3], 6).unwrap();
        file.write_all(0, &shuffled.of([0, 1, 2, 3, 4, 5].map(|i| base + i))).unwrap();
        assert_eq!(fs::read("data").unwrap(), [9, 4, 104, 9, 5, 105, 9, 0, 100, 9, 2, 102, 9]);

        let mut memory = vec![77; 7];
        assert_eq!(file.read(1, &mut shuffled.of(&mut memory)), Ok(3));
        assert_eq!(memory, [base + 2, 77, 77, 77, base + 5, base, 77]);
    });
}

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Point([i16; 2], i16);

impl Element for Point {
    type Scalar = i16;
}

#[test]
fn external32_stores_each_number_of_a_record_big_endian() {
    run(2, |world| {
        let (mut file, rank) = (File::create(world, "data").unwrap(), world.rank());
        file.set_view(View::of::<Point>().external32()).unwrap();
        file.write_all(rank as u64, &[Point([0x102, -2], rank as i16)]).unwrap();
        assert_eq!(fs::read("data").unwrap(), [1, 2, 255, 254, 0, 0, 1, 2, 255, 254, 0, 1]);
        let mut points = [Point([0; 2], 7); 2];
        assert_eq!(file.read(1, &mut points), Ok(1));
        assert_eq!(points, [Point([0x102, -2], 1), Point([0; 2], 7)]);
    });
}

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable, Element)]
#[repr(C)]
struct Particle {
    mass: f64,
    place: Point,
    flags: [u8; 2],
    tags: [Tagged<i32>; 8],
}

/// Being packed, it has no gap after its first field and none at its end.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable, Element)]
#[repr(C, packed)]
struct Tagged<T>(u8, T);

impl Particle {
    fn numbered(number: usize) -> Self {
        let (place, tag) =
            (Point([0x102, -2], number as i16), Tagged(9, 0x0a0b_0c00 + number as i32));
        Self { mass: number as f64 + 0.5, place, flags: [3, 4], tags: [tag; 8] }
    }

    fn external32(number: usize) -> Vec<u8> {
        let (mass, low) = ((number as f64 + 0.5).to_be_bytes(), number as u8);
        [&mass[..], &[1, 2, 255, 254, 0, low, 3, 4], &[9, 10, 11, 12, low].repeat(8)].concat()
    }
}

#[test]
fn external32_converts_each_field_of_a_derived_record() {
    run(2, |world| {
        let (mut file, rank) = (File::create(world, "data").unwrap(), world.rank());
        let mine = Selection::<Particle>::strided(rank..rank + 1, 2, 3).unwrap();
        let all = Vec::from_iter((0..6).map(Particle::numbered));
        file.set_view(mine.view().external32()).unwrap();
        assert_eq!(file.write_all(0, &mine.of(&all)), Ok(3));
        assert_eq!(
            fs::read("data").unwrap(),
            Vec::from_iter((0..6).flat_map(Particle::external32))
        );

        let mut pairs = [[Particle::numbered(99); 2]; 3];
        file.set_view(View::of::<[Particle; 2]>().external32()).unwrap();
        assert_eq!(file.read_all(1, &mut pairs), Ok(2));
        assert_eq!(pairs.as_flattened()[..4], all[2..]);

        file.set_view(View::of::<Particle>()).unwrap();
        assert_eq!(file.write_all(3 * rank as u64, &all[3 * rank..][..3]), Ok(3));
        assert_eq!(numbers::<Particle>("data"), all);
    });
}

#[test]
fn file_pointers_count_elements_and_ordered_calls_go_by_rank() {
    run(3, |world| {
        let (mut file, rank) = (File::create(world, "data").unwrap(), world.rank());
        file.set_view(View::of::<u64>()).unwrap();
        file.write_all(Position::Shared, &vec![rank as u64; rank + 1]).unwrap();
        assert_eq!(file.shared_position(), Ok(6));
        world.barrier().unwrap();
        file.write(Position::Shared, &[10 + rank as u64]).unwrap();
        file.sync().unwrap();
        let mut all = numbers::<u64>("data");
        all[6..].sort();
        assert_eq!(all, [0, 1, 1, 2, 2, 2, 10, 11, 12]);

        let mut two = [0_u64; 2];
        file.seek(SeekFrom::End(-7)).unwrap();
        file.read(Position::Individual, &mut two).unwrap();
        assert_eq!((two, file.position()), ([1, 2], Ok(4)));
        file.seek_shared(SeekFrom::Start(0)).unwrap();
        file.read_all(Position::Shared, &mut two).unwrap();
        assert_eq!(two, [[0, 1], [1, 2], [2, 2]][rank]);
    });
}

#[test]
fn options_append_truncate_and_delete() {
    run(2, |world| {
        let mut file = File::create(world, "data").unwrap();
        file.preallocate(9).unwrap();
        assert_eq!(file.size(), Ok(9));
        file.set_size(2).unwrap();
        file.close().unwrap();

        let mut file = OpenOptions::new().write(true).append(true).open(world, "data").unwrap();
        file.set_atomic(true).unwrap();
        file.write_all(Position::Shared, &[world.rank() as u8 + 1]).unwrap();
        file.close().unwrap();
        assert_eq!(fs::read("data").unwrap(), [0, 0, 1, 2]);

        assert_eq!(File::create(world, "data").unwrap().size(), Ok(0));
        let file = OpenOptions::new().read(true).delete_on_close(true).open(world, "data");
        file.unwrap().close().unwrap();
        assert!(!fs::exists("data").unwrap());
    });
}

#[test]
fn typed_hints_are_the_ones_reported_and_those_can_open_another_file() {
    run(2, |world| {
        let hints = Hints::new().driver(Driver::Stripe).striping_factor(3).striping_unit(1 << 16);
        let hints = hints.cb_nodes(1).cb_read(Switch::Disable).ds_read(Switch::Enable);
        let hints = hints.ds_write(Switch::Disable).direct_read(false).direct_write(false);
        let mut reported = hints.clone();
        for name in ["first", "second"] {
            let file =
                OpenOptions::new().write(true).create(true).hints(reported).open(world, name);
            reported = file.as_ref().unwrap().hints();
            hints.iter().for_each(|(name, value)| assert_eq!(reported.get(name), Some(value)));
            file.unwrap().close().unwrap();
        }
        if world.rank() == 0 {
            File::delete("first").unwrap();
            assert!(!fs::exists("first").unwrap());
        }
    });
}

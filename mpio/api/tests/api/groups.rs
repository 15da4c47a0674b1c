//! Communicators and their collectives.

use mpio::{ErrorKind, File, Position, Reduce};

use crate::{numbers, run};

#[test]
fn collectives_move_and_combine_values() {
    run(3, |world| {
        let rank = world.rank();
        let mut pairs = [[rank as f32; 2]; 5];
        world.broadcast(2, &mut pairs).unwrap();
        assert_eq!(pairs, [[2.0; 2]; 5]);
        assert_eq!(world.broadcast(3, &mut pairs).unwrap_err().kind(), ErrorKind::InvalidInput);
        assert_eq!(
            world.all_gather(&vec![rank as u64; rank]).unwrap(),
            [vec![], vec![1], vec![2, 2]]
        );
        for (how, expected) in
            [(Reduce::Sum, [0, 125]), (Reduce::Min, [-1, 127]), (Reduce::Max, [1, 127])]
        {
            let mut values = [rank as i8 - 1, i8::MAX];
            world.all_reduce(how, &mut values).unwrap();
            assert_eq!(values, expected);
        }
    });
}

#[test]
fn each_group_of_a_split_has_its_own_file() {
    run(5, |world| {
        let (rank, color) = (world.rank() as i32, world.rank() % 2);
        let mut group = world.split(color as u32, -rank).unwrap();
        assert_eq!(group.size(), 3 - color);
        let mut file = File::create(&mut group, color.to_string()).unwrap();
        file.write_all(Position::Shared, &[rank]).unwrap();
        file.close().unwrap();
        world.barrier().unwrap();
        assert_eq!((numbers::<i32>("0"), numbers::<i32>("1")), (vec![4, 2, 0], vec![3, 1]));
    });
}

#[test]
fn ranks_that_keep_each_others_shared_pointers_do_not_wait_for_each_other() {
    run(2, |world| {
        let rank = world.rank() as i32;
        let files = [1, -1].map(|order| {
            let mut group = world.split(0, order * rank).unwrap();
            File::create(&mut group, order.to_string()).unwrap()
        });
        let kept_by_the_other = &files[1 - rank as usize];
        for number in 0..1000 {
            world.barrier().unwrap();
            let (written, _) = kept_by_the_other.start_write(Position::Shared, [number]).wait();
            assert_eq!(written.unwrap(), 1);
        }
        files.into_iter().for_each(|file| file.close().unwrap());
        for name in ["1", "-1"] {
            assert_eq!(numbers::<i32>(name), Vec::from_iter(0..1000));
        }
    });
}

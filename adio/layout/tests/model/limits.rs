//! Huge, deep and malformed datatypes.

use mpio_layout::{Constructor, Datatype, Error, MAX_DEPTH, Primitive, Result, Unit};

fn vector(count: i64, len: i64, stride: i64, of: Datatype) -> Result<Datatype> {
    Datatype::new(Constructor::Vector { count, len, stride, unit: Unit::Extents, of })
}

#[test]
fn a_trillion_blocks_are_searched_without_flattening() {
    let datatype = vector(1 << 40, 1, 3, Primitive::Double.into()).unwrap();
    assert_eq!(datatype.layout().offset_at((8 << 39) + 5), (24 << 39) + 5);
    assert_eq!(datatype.layout().position_at((24 << 39) + 20), (8 << 39) + 8);
}

#[test]
fn bad_arguments_name_their_cause() {
    let int = || Datatype::from(Primitive::Int);
    assert_eq!(vector(-1, 1, 1, int()).unwrap_err().to_string(), "the count is negative (-1)");
    assert_eq!(vector(1 << 61, 1, 1, int()).unwrap_err(), Error::Overflow);
    assert_eq!(vector(2, 1, i64::MIN, int()).unwrap_err(), Error::Overflow);
}

#[test]
fn pairs_are_padded_in_memory_and_packed_in_a_file() {
    let pair = Datatype::predefined("MPI_SHORT_INT").unwrap();
    assert_eq!((pair.size(), pair.extent(), pair.layout().offset_at(2)), (6, 8, 4));
    assert_eq!(Datatype::predefined("MPI_DOUBLE_INT").unwrap().extent(), 16);
    assert_eq!(pair.in_file(&mut |primitive| Ok(primitive.external_size())).unwrap().extent(), 6);
}

fn structure(types: Vec<Datatype>, second: i64) -> Result<Datatype> {
    let (lens, displacements) = (vec![1, 1].into(), vec![0, second].into());
    Datatype::new(Constructor::Struct { lens, displacements, types })
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_past_it() {
    let mut datatype = Datatype::from(Primitive::Int);
    for depth in 1..=i64::from(MAX_DEPTH) {
        let member = if depth % 2 == 0 { Primitive::Int } else { Primitive::Short };
        datatype = structure(vec![datatype, member.into()], 8 * depth).unwrap();
    }
    let mut blocks = 0;
    let in_file = datatype.in_file(&mut |_| Ok(1)).unwrap();
    in_file.layout().runs(0..in_file.size(), &mut |runs| runs.for_each(|_, _| blocks += 1));
    assert_eq!(blocks, MAX_DEPTH + 1);
    assert_eq!(
        datatype.signature().resized(&mut |_| Ok(1)).unwrap().totals().external,
        u64::from(blocks)
    );
    assert_eq!(Datatype::new(Constructor::Dup(datatype)).unwrap_err(), Error::TooDeep);
}

#[test]
fn shared_parts_do_not_multiply_the_work() {
    let mut datatype = Datatype::from(Primitive::Int);
    for _ in 0..50 {
        let with_tail = structure(vec![datatype.clone(), Primitive::Long.into()], 0).unwrap();
        datatype = structure(vec![datatype, with_tail], 1).unwrap();
    }
    let elements = datatype.signature().totals().elements;
    assert_eq!(elements, (1 << 51) - 1);
    assert_eq!(datatype.in_file(&mut |_| Ok(2)).unwrap().size(), 2 * elements);
    assert_eq!(
        datatype.signature().resized(&mut |_| Ok(2)).unwrap().totals().external,
        2 * elements
    );
}

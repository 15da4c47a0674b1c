//! The naive model: a datatype as the standard's type map, element by element.

use mpio_layout::{ArrayOrder, Constructor, Datatype, Distribution, Primitive, Unit};

#[derive(Clone, Debug, Default)]
pub struct Flat {
    pub elements: Vec<(Primitive, i64)>,
    markers: Option<(i64, i64)>,
    data: Option<(i64, i64)>,
}

fn widen(bounds: &mut Option<(i64, i64)>, other: Option<(i64, i64)>, by: i64) {
    if let Some((lower, upper)) = other {
        let (low, high) = bounds.unwrap_or((lower + by, upper + by));
        *bounds = Some((low.min(lower + by), high.max(upper + by)));
    }
}

impl Flat {
    pub fn bounds(&self) -> (i64, i64) {
        let (lower, upper) = self.markers.or(self.data).unwrap_or_default();
        (lower, upper - lower)
    }

    pub fn push(&mut self, other: &Flat, len: i64, displacement: i64) {
        for by in (0..len).map(|i| displacement + i * other.bounds().1) {
            self.elements
                .extend(other.elements.iter().map(|&(primitive, at)| (primitive, at + by)));
            widen(&mut self.markers, other.markers, by);
            widen(&mut self.data, other.data, by);
        }
    }

    fn pad(&mut self) {
        let alignment = self.elements.iter().map(|(primitive, _)| primitive.width() as i64).max();
        if let (Some((lower, upper)), Some(alignment)) = (&mut self.data, alignment) {
            *upper += (*lower - *upper).rem_euclid(alignment);
        }
    }

    fn array(
        of: &Flat,
        sizes: Vec<i64>,
        order: ArrayOrder,
        owns: impl Fn(usize, i64) -> bool,
    ) -> Flat {
        let (mut flat, total) = (Flat::default(), sizes.iter().product::<i64>());
        let mut fastest_first: Vec<usize> = (0..sizes.len()).collect();
        if order == ArrayOrder::C {
            fastest_first.reverse();
        }
        for cell in 0..total {
            let mut rest = cell;
            let is_owned = fastest_first.iter().all(|&i| {
                let index = rest % sizes[i];
                rest /= sizes[i];
                owns(i, index)
            });
            flat.push(of, is_owned.into(), cell * of.bounds().1);
        }
        Flat { markers: Some((0, total * of.bounds().1)), ..flat }
    }

    /// In memory, or with `external` as the type lies in an external32 file.
    pub fn of(datatype: &Datatype, external: bool) -> Flat {
        let children: Vec<Flat> =
            datatype.constructor().children().iter().map(|of| Flat::of(of, external)).collect();
        let scale = |unit: &Unit| if *unit == Unit::Bytes { 1 } else { children[0].bounds().1 };
        let mut flat = Flat::default();
        match datatype.constructor() {
            &Constructor::Primitive(primitive) => {
                flat.elements.push((primitive, 0));
                flat.data = Some((
                    0,
                    if external { primitive.external_size() } else { primitive.size() } as i64,
                ));
            }
            Constructor::Pair(_) | Constructor::Marker(_) => {
                unreachable!("they have their own tests")
            }
            Constructor::Dup(_) => flat = children[0].clone(),
            Constructor::Contiguous { count, .. } => flat.push(&children[0], *count, 0),
            Constructor::Vector { count, len, stride, unit, .. } => {
                (0..*count).for_each(|i| flat.push(&children[0], *len, i * stride * scale(unit)));
            }
            Constructor::Indexed { lens, displacements, unit, .. } => {
                lens.iter()
                    .zip(displacements.iter())
                    .for_each(|(len, at)| flat.push(&children[0], len, at * scale(unit)));
            }
            Constructor::IndexedBlock { len, displacements, unit, .. } => {
                displacements.iter().for_each(|at| flat.push(&children[0], *len, at * scale(unit)));
            }
            Constructor::Struct { lens, displacements, .. } => {
                let members = children.iter().zip(lens.iter()).zip(displacements.iter());
                members.for_each(|((child, len), at)| flat.push(child, len, at));
                if !external {
                    flat.pad();
                }
            }
            Constructor::Subarray { slices, order, .. } => {
                flat = Flat::array(
                    &children[0],
                    slices.iter().map(|slice| slice.size).collect(),
                    *order,
                    |i, index| (slices[i].start..slices[i].start + slices[i].len).contains(&index),
                );
            }
            Constructor::Darray { rank, dimensions, order, .. } => {
                flat = Flat::array(
                    &children[0],
                    dimensions.iter().map(|d| d.size).collect(),
                    *order,
                    |i, index| {
                        let d = dimensions[i];
                        let coordinate = rank
                            / dimensions[i + 1..].iter().map(|d| d.ranks).product::<i64>()
                            % d.ranks;
                        let block = match d.distribution {
                            Distribution::None => d.size,
                            Distribution::Block => {
                                d.argument.unwrap_or((d.size + d.ranks - 1) / d.ranks)
                            }
                            Distribution::Cyclic => d.argument.unwrap_or(1),
                        };
                        index / block % d.ranks == coordinate
                    },
                );
            }
            Constructor::Resized { lower_bound, extent, .. } => {
                flat = Flat {
                    markers: Some((*lower_bound, lower_bound + extent)),
                    ..children[0].clone()
                };
            }
        }
        flat
    }

    /// The offset of each byte of the stream.
    pub fn bytes(&self, size_of: fn(Primitive) -> u64) -> Vec<i64> {
        self.elements
            .iter()
            .flat_map(|&(primitive, at)| at..at + size_of(primitive) as i64)
            .collect()
    }
}

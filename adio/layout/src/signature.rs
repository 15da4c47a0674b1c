//! Which primitives a datatype holds, in order, and how much room they take in memory and in a file.

use std::{collections::HashMap, ops::Range, sync::Arc};

use crate::{Primitive, Result, product, sum};

/// The length of a stretch of a signature, by three measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub elements: u64,
    /// Bytes when packed in memory.
    pub native: u64,
    /// Bytes in external32, or in the representation given to [`Signature::resized`].
    pub external: u64,
}

impl Totals {
    fn times(self, n: u64) -> Self {
        Self { elements: self.elements * n, native: self.native * n, external: self.external * n }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            elements: self.elements + other.elements,
            native: self.native + other.native,
            external: self.external + other.external,
        }
    }
}

/// `count` copies of one unit.
#[derive(Clone, Debug)]
pub struct Signature {
    count: u64,
    each: Totals,
    unit: Unit,
}

#[derive(Clone, Debug)]
enum Unit {
    Primitive(Primitive),
    /// Parts that are not empty, each with what comes before it.
    Parts(Arc<[(Totals, Signature)]>),
}

impl Signature {
    pub(crate) fn of(primitive: Primitive) -> Self {
        let each =
            Totals { elements: 1, native: primitive.size(), external: primitive.external_size() };
        Self { count: 1, each, unit: Unit::Primitive(primitive) }
    }

    /// That of so many plain bytes.
    pub fn bytes(len: u64) -> Result<Self> {
        Self::of(Primitive::Byte).repeated(len as i64)
    }

    #[inline(always)]
    pub(crate) fn repeated(&self, count: i64) -> Result<Self> {
        let Totals { native, external, .. } = self.totals();
        product(native.max(external) as i64, count)?;
        Ok(Self { count: self.count * count as u64, ..self.clone() })
    }

    pub(crate) fn joined(signatures: impl Iterator<Item = Result<Self>>) -> Result<Self> {
        let (mut parts, mut each) = (Vec::<(Totals, Self)>::new(), Totals::default());
        for signature in signatures {
            let signature = signature?;
            let totals = signature.totals();
            match parts.last_mut() {
                _ if signature.count == 0 => {}
                Some((_, last)) if last.has_unit_of(&signature) => last.count += signature.count,
                _ => parts.push((each, signature)),
            }
            sum(each.native.max(each.external) as i64, totals.native.max(totals.external) as i64)?;
            each = each.plus(totals);
        }
        Ok(match &parts[..] {
            [] => Self { count: 0, ..Self::of(Primitive::Byte) },
            [(_, only)] => only.clone(),
            _ => Self { count: 1, each, unit: Unit::Parts(parts.into()) },
        })
    }

    fn has_unit_of(&self, other: &Self) -> bool {
        match (&self.unit, &other.unit) {
            (Unit::Primitive(a), Unit::Primitive(b)) => a == b,
            (Unit::Parts(a), Unit::Parts(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// The same primitives with other external sizes, which must be positive.
    pub fn resized(&self, size_of: &mut dyn FnMut(Primitive) -> Result<u64>) -> Result<Self> {
        self.resized_once(size_of, &mut HashMap::new())
    }

    /// Parts can be shared many times over, so each is resized only once.
    fn resized_once(
        &self,
        size_of: &mut dyn FnMut(Primitive) -> Result<u64>,
        done: &mut HashMap<*const (), Self>,
    ) -> Result<Self> {
        let one = match &self.unit {
            _ if self.count == 0 => return Ok(self.clone()),
            Unit::Primitive(primitive) => Self {
                each: Totals { external: size_of(*primitive)?, ..self.each },
                ..Self::of(*primitive)
            },
            Unit::Parts(parts) => {
                let key = Arc::as_ptr(parts).cast();
                if !done.contains_key(&key) {
                    let joined = Self::joined(
                        parts.iter().map(|(_, part)| part.resized_once(size_of, done)),
                    )?;
                    done.insert(key, joined);
                }
                done[&key].clone()
            }
        };
        one.repeated(self.count as i64)
    }

    pub fn totals(&self) -> Totals {
        self.each.times(self.count)
    }

    /// The primitive, if the signature holds just one kind. An empty one may name any.
    pub fn uniform(&self) -> Option<Primitive> {
        match self.unit {
            Unit::Primitive(primitive) => Some(primitive),
            Unit::Parts(_) => None,
        }
    }

    /// The longest prefix of whole elements that is at most `limit` by one measure. The signature
    /// is taken to repeat without end.
    pub fn prefix(&self, measure: fn(Totals) -> u64, limit: u64) -> Totals {
        let whole = self.each.times(limit / measure(self.each));
        let rest = limit - measure(whole);
        match &self.unit {
            Unit::Primitive(_) => whole,
            Unit::Parts(parts) => {
                let (before, part) =
                    &parts[parts.partition_point(|(before, _)| measure(*before) <= rest) - 1];
                whole.plus(*before).plus(part.prefix(measure, rest - measure(*before)))
            }
        }
    }

    /// Yields a range of elements as runs of one primitive each, with their lengths.
    pub fn runs<E>(
        &self,
        elements: Range<u64>,
        visit: &mut impl FnMut(Primitive, u64) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let parts = match &self.unit {
            _ if elements.is_empty() => return Ok(()),
            Unit::Primitive(primitive) => return visit(*primitive, elements.end - elements.start),
            Unit::Parts(parts) => parts,
        };
        let (mut from, mut left) =
            (elements.start % self.each.elements, elements.end - elements.start);
        let first = parts.partition_point(|(before, _)| before.elements <= from) - 1;
        from -= parts[first].0.elements;
        for (_, part) in parts[first..].iter().chain(parts.iter().cycle()) {
            let taken = left.min(part.totals().elements - from);
            part.runs(from..from + taken, visit)?;
            (from, left) = (0, left - taken);
            if left == 0 {
                break;
            }
        }
        Ok(())
    }
}

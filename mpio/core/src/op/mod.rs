//! Reductions: which operation suits which datatype, and applying one.

mod kernels;
#[cfg(target_arch = "x86_64")]
mod long_double;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod quad;

use std::sync::Arc;

use bincode::{Decode, Encode};
use mpio_base::{Class, Error, Result};
use mpio_layout::{Constructor, Datatype, Pair, Primitive};

use crate::Span;

/// The predefined operations, in the order of their handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Op {
    Max,
    Min,
    Sum,
    Prod,
    Land,
    Band,
    Lor,
    Bor,
    Lxor,
    Bxor,
    MinLoc,
    MaxLoc,
    /// Only for one-sided calls, as is the next.
    Replace,
    NoOp,
}

impl Op {
    pub const ALL: [Op; 14] = {
        use Op::*;
        [Max, Min, Sum, Prod, Land, Band, Lor, Bor, Lxor, Bxor, MinLoc, MaxLoc, Replace, NoOp]
    };
}

/// The predefined datatype that another is made of, as its index among its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) enum Element {
    Primitive(usize),
    Pair(usize),
}

impl Element {
    #[inline(always)]
    pub fn of(datatype: &Datatype) -> Result<Self> {
        match datatype.constructor() {
            Constructor::Primitive(primitive) => Ok(Self::Primitive(*primitive as usize)),
            _ => Self::of_compound(datatype),
        }
    }

    fn of_compound(datatype: &Datatype) -> Result<Self> {
        let mut first = datatype;
        while let Some(child) = first.constructor().children().first() {
            first = child;
        }
        let pair = match first.constructor() {
            Constructor::Pair(pair) => Pair::ALL.iter().position(|other| other == pair),
            _ => None,
        };
        let primitive = datatype.signature().uniform().map(|primitive| primitive as usize);
        pair.map(Self::Pair)
            .filter(|pair| datatype.size().is_multiple_of(pair.size() as u64))
            .or(primitive.map(Self::Primitive))
            .ok_or_else(|| Error::new(Class::Op, "a predefined operation needs values of one kind"))
    }

    /// Bytes when packed.
    pub fn size(self) -> usize {
        match self {
            Self::Primitive(index) => Primitive::ALL[index].size() as usize,
            Self::Pair(index) => {
                (Pair::ALL[index].value.size() + Pair::ALL[index].index.size()) as usize
            }
        }
    }

    #[inline(always)]
    pub fn kernel(self, op: Op) -> Result<kernels::Kernel> {
        let kernel = match self {
            Self::Primitive(index) => kernels::for_primitive(op, Primitive::ALL[index]),
            Self::Pair(index) => kernels::for_pair(op, Pair::ALL[index]),
        };
        kernel.ok_or_else(|| {
            let name = match self {
                Self::Primitive(index) => Primitive::ALL[index].name(),
                Self::Pair(index) => Pair::ALL[index].name,
            };
            let op = format!("{op:?}").to_uppercase();
            Error::new(Class::Op, format!("MPI_{op} does not apply to {name}"))
        })
    }
}

/// Takes the addresses of the lower and the upper operand, and leaves the result in the upper.
type Function = Arc<dyn Fn(*mut u8, *mut u8) + Send + Sync>;

/// An operation on a certain number of items.
pub struct Reduction(Kind);

enum Kind {
    /// Works on packed bytes.
    Predefined { op: Op, kernel: kernels::Kernel, len: usize },
    /// Works on items as they lie in the program's memory.
    Custom { function: Function, count: i64, datatype: Datatype },
}

impl Reduction {
    #[inline(always)]
    pub fn predefined(op: Op, count: i64, datatype: &Datatype) -> Result<Self> {
        let kernel = Element::of(datatype)?.kernel(op)?;
        let len = i64::try_from(i128::from(datatype.size()) * i128::from(count)).ok();
        let len = len.and_then(|len| usize::try_from(len).ok());
        let len =
            len.ok_or_else(|| Error::new(Class::Count, format!("the count {count} is invalid")))?;
        Ok(Self(Kind::Predefined { op, kernel, len }))
    }

    /// `function` takes the addresses of `count` items from lower ranks and of as many from higher
    /// ones, and leaves the result in the latter.
    ///
    /// # Safety
    /// Each span used with this reduction was made with this count and datatype.
    pub unsafe fn custom(
        function: impl Fn(*mut u8, *mut u8) + Send + Sync + 'static,
        count: i64,
        datatype: Datatype,
    ) -> Self {
        Self(Kind::Custom { function: Arc::new(function), count, datatype })
    }

    /// Sets `upper` to `lower` combined with it.
    pub fn apply(&self, lower: &Span, upper: &Span) -> Result<()> {
        if self.can_work_in(lower) && self.can_work_in(upper) {
            self.combine(lower, upper);
        } else {
            let result = upper.snapshot()?;
            self.combine(&lower.snapshot()?, &result);
            upper.copy_from(&result);
        }
        Ok(())
    }

    /// The same on all ranks that give the same operation.
    pub(crate) fn number(&self) -> u8 {
        match self.0 {
            Kind::Predefined { op, .. } => op as u8,
            Kind::Custom { .. } => u8::MAX,
        }
    }

    /// Whether swapping the operands changes no result. The larger of a NaN and a number, or of
    /// two zeros, depends on their order.
    pub(crate) fn is_symmetric(&self) -> bool {
        use Op::*;
        matches!(self.0, Kind::Predefined { op, .. } if !matches!(op, Max | Min | MaxLoc | MinLoc))
    }

    pub(crate) fn can_work_in(&self, span: &Span) -> bool {
        matches!(self.0, Kind::Custom { .. }) || span.contiguous().is_some()
    }

    pub(crate) fn scratch(&self) -> Result<Span> {
        match &self.0 {
            Kind::Predefined { len, .. } => Span::scratch(*len),
            Kind::Custom { count, datatype, .. } => Span::scratch_for(*count, datatype),
        }
    }

    pub(crate) fn combine(&self, lower: &Span, upper: &Span) {
        match &self.0 {
            _ if upper.is_empty() => {}
            Kind::Predefined { kernel, .. } => {
                let (from, into) =
                    lower.contiguous().zip(upper.contiguous()).expect("operands are packed");
                // SAFETY: both spans have that many bytes.
                unsafe { kernel(from, into, lower.len().min(upper.len())) }
            }
            Kind::Custom { function, datatype, .. } => {
                function(lower.origin(datatype), upper.origin(datatype));
            }
        }
    }
}

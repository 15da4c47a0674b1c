//! Reduction operations.

use std::ffi::c_int;

use mpio_base::{Class, Error, Result, ensure};
use mpio_core::{Op as Predefined, Reduction, Span};
use mpio_file_abi::{Out, Table, export, length};

use crate::{
    buffer::{Address, Items, Source},
    errhandler::NoObject,
    handle::{Op, Type, prefix},
};

const FIRST_PREDEFINED: c_int = 0x5800_0001;

static OPS: Table<Custom> = Table::new(prefix(Op::NULL.0), Class::Op, "operation");

type Function<C> = unsafe extern "C" fn(*mut u8, *mut u8, *mut C, *mut Type);
type UserFunction<C> = Option<Function<C>>;

#[derive(Clone, Copy)]
enum Form {
    Plain(Function<c_int>),
    Large(Function<i64>),
}

impl From<Function<c_int>> for Form {
    fn from(function: Function<c_int>) -> Self {
        Self::Plain(function)
    }
}

impl From<Function<i64>> for Form {
    fn from(function: Function<i64>) -> Self {
        Self::Large(function)
    }
}

#[derive(Clone, Copy)]
struct Custom {
    form: Form,
    commutes: bool,
}

impl Form {
    /// Calls the function on `count` items, as many at a time as it can count.
    ///
    /// # Safety
    /// Both addresses hold that many items of `datatype`, `extent` apart.
    unsafe fn call(
        self,
        [lower, upper]: [*mut u8; 2],
        mut count: i64,
        mut datatype: Type,
        extent: i64,
    ) {
        match self {
            // SAFETY: the program registered it for such arguments.
            Self::Large(function) => unsafe { function(lower, upper, &mut count, &mut datatype) },
            Self::Plain(function) => {
                for first in (0..count).step_by(c_int::MAX as usize) {
                    let mut len = c_int::try_from(count - first).unwrap_or(c_int::MAX);
                    let [lower, upper] =
                        [lower, upper].map(|base| base.wrapping_offset((first * extent) as isize));
                    // SAFETY: as above.
                    unsafe { function(lower, upper, &mut len, &mut datatype) };
                }
            }
        }
    }
}

impl Op {
    #[inline]
    pub fn predefined(self) -> Option<Predefined> {
        Predefined::ALL.get(self.0.wrapping_sub(FIRST_PREDEFINED) as usize).copied()
    }

    /// Decodes a reduction of `input`, of which this rank gets `results` items in `output`.
    #[inline(always)]
    pub fn operands(
        self,
        input: Items,
        output: Items,
        results: i64,
    ) -> Result<(Reduction, Span, Span)> {
        let input = if input.is_in_place() { output } else { input };
        // SAFETY: both spans are made here from the items of the call.
        let reduction = unsafe { self.reduction(input.count(), input.datatype()) }?;
        Ok((reduction, input.span()?, output.first(results).span()?))
    }

    /// # Safety
    /// The reduction is used only with spans of this count and datatype.
    #[inline(always)]
    unsafe fn reduction(self, count: i64, handle: Type) -> Result<Reduction> {
        let (count, datatype) = (length(count)? as i64, handle.committed()?);
        if let Some(op) = self.predefined() {
            return Reduction::predefined(op, count, &datatype);
        }
        let (form, datatype) = (OPS.get(self.0)?.form, datatype.into_owned());
        let kept = datatype.clone();
        let function = move |lower, upper| {
            // The program may have freed its handle since it started a nonblocking call.
            let stand_in = handle.get().is_err().then(|| Type::of(&kept)).and_then(Result::ok);
            // SAFETY: the reduction passes on the items of its spans.
            unsafe { form.call([lower, upper], count, stand_in.unwrap_or(handle), kept.extent()) };
            drop(stand_in.map(Type::free));
        };
        // SAFETY: callers make their spans from these items.
        Ok(unsafe { Reduction::custom(function, count, datatype) })
    }
}

export! {
    fn Op_create<Count>(function: UserFunction<Count>, commute: c_int, op: Out<Op>) [NoObject] {
        op.check()?;
        let function = function.ok_or_else(|| Error::new(Class::Arg, "the function is null"))?;
        op.set(Op(OPS.insert(Custom { form: function.into(), commutes: commute != 0 })?))
    }

    fn Op_free(op: Out<Op>) [NoObject] {
        ensure!(op.get()?.predefined().is_none(), Op, "a predefined operation cannot be freed");
        OPS.remove(op.get()?.0)?;
        op.set(Op::NULL)
    }

    fn Op_commutative(op: Op, commute: Out<c_int>) [NoObject] {
        let commutes = match op.predefined() {
            Some(op) => !matches!(op, Predefined::Replace | Predefined::NoOp),
            None => OPS.get(op.0)?.commutes,
        };
        commute.set(commutes.into())
    }

    fn Reduce_local<Count>(
        inbuf: Source {count, datatype}, inoutbuf: Address {count, datatype}, count: Count,
        datatype: Type, op: Op,
    ) [NoObject] {
        let (reduction, _, output) = op.operands(inbuf, inoutbuf, count.into())?;
        reduction.apply(&inbuf.span()?, &output)
    }
}

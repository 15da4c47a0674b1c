//! Packing into a program's own buffer, natively or in external32.

use mpio_base::{Class, Error, Result, ensure};
use mpio_file_abi::{Out, Text, export, length};

use crate::{
    buffer::{Address, Source},
    constants::{Bytes, or_undefined},
    errhandler::NoObject,
    handle::{Comm, Type},
};

/// Lends `convert` the next `len` bytes of a packed buffer, and moves the position past them.
fn advance<C: Copy + Into<i64> + TryFrom<i64>>(
    (packed, size, position): (*mut u8, C, Out<C>),
    len: u64,
    convert: impl FnOnce(*mut [u8]) -> mpio_layout::Result<()>,
) -> Result<()> {
    let (size, start) = (length(size)? as i64, position.get()?.into());
    ensure!((0..=size).contains(&start), Arg, "the position {start} is outside the buffer");
    let room = size - start;
    ensure!(len <= room as u64, Truncate, "{len} bytes are needed, but the buffer has {room} left");
    if len > 0 {
        ensure!(!packed.is_null(), Buffer, "the packed buffer is null");
        convert(std::ptr::slice_from_raw_parts_mut(
            packed.wrapping_add(start as usize),
            len as usize,
        ))?;
    }
    position.fit(start + len as i64)
}

fn check_datarep(datarep: Text) -> Result<()> {
    let name = datarep.string()?;
    ensure!(
        name == "external32",
        UnsupportedDatarep,
        "only \"external32\" can be packed, not {name:?}"
    );
    Ok(())
}

fn total(count: impl Into<i64>, each: u64) -> Result<i64> {
    let total = (length(count)? as i64).checked_mul(each as i64);
    total.ok_or_else(|| Error::new(Class::Count, "the packed size is too large"))
}

export! {
    fn Pack<Count>(
        inbuf: Source {incount, datatype}, incount: Count, datatype: Type, outbuf: *mut u8,
        outsize: Count, position: Out<Count>, comm: Comm,
    ) [comm] {
        let items = comm.get().and_then(|_| inbuf.buffer())?;
        advance((outbuf, outsize, position), items.size(), |packed| {
            // SAFETY: the program passed them as its output.
            items.pack(0, unsafe { &mut *packed });
            Ok(())
        })
    }

    fn Unpack<Count>(
        inbuf: *mut u8, insize: Count, position: Out<Count>, outbuf: Address {outcount, datatype},
        outcount: Count, datatype: Type, comm: Comm,
    ) [comm] {
        let items = comm.get().and_then(|_| outbuf.buffer())?;
        advance((inbuf, insize, position), items.size(), |packed| {
            // SAFETY: the program passed them as its input.
            items.unpack(0, unsafe { &*packed });
            Ok(())
        })
    }

    fn Pack_size<Count>(incount: Count, datatype: Type, comm: Comm, size: Out<Count>) [comm] {
        comm.get()?;
        size.set(or_undefined(Some(total(incount, datatype.datatype()?.size())?)))
    }

    fn Pack_external<Count>(
        datarep: Text, inbuf: Source {incount, datatype}, incount: Count, datatype: Type,
        outbuf: *mut u8, outsize: Bytes, position: Out<Bytes>,
    ) [NoObject] {
        let items = check_datarep(datarep).and_then(|()| inbuf.buffer())?;
        advance((outbuf, outsize, position), items.signature().totals().external, |packed| {
            // SAFETY: the program passed them as its output.
            items.pack_external(0, unsafe { &mut *packed })
        })
    }

    fn Unpack_external<Count>(
        datarep: Text, inbuf: *mut u8, insize: Bytes, position: Out<Bytes>,
        outbuf: Address {outcount, datatype}, outcount: Count, datatype: Type,
    ) [NoObject] {
        let items = check_datarep(datarep).and_then(|()| outbuf.buffer())?;
        advance((inbuf, insize, position), items.signature().totals().external, |packed| {
            // SAFETY: the program passed them as its input.
            items.unpack_external(0, unsafe { &*packed })
        })
    }

    fn Pack_external_size<Count>(
        datarep: Text, incount: Count, datatype: Type, size: Out<Bytes>,
    ) [NoObject] {
        check_datarep(datarep)?;
        size.set(total(incount, datatype.datatype()?.signature().totals().external)?)
    }
}

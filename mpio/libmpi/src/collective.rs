//! The collective calls, blocking and nonblocking.

use std::ffi::c_int;

use mpio_base::{Class, Error, Result};
use mpio_core::{Call, Collective, Communicator, Reduction, Span};
use mpio_file_abi::{In, Out, export, length};

use crate::{
    buffer::{Address, Source},
    environment::process,
    handle::{Comm, Op, Request, Type},
};

/// Exports both forms of each collective. Its body checks the arguments, with the communicator
/// under the name in square brackets, and gives a function from a [`Collective`] to the operation.
macro_rules! collectives {
    ($(
        fn $blocking:ident / $nonblocking:ident $(<$($wide:ident),+>)?
        ($($argument:ident: $type:ty),* $(,)?) [$comm:ident, $call:ident] $body:block
    )*) => {$(export! {
        fn $blocking $(<$($wide),+>)? ($($argument: $type,)* comm: Comm) [comm] {
            let $comm = &comm.get()?.core;
            let operation = $body;
            process()?.block_on(Call::$call, operation($comm.collective(Call::$call)))
        }

        fn $nonblocking $(<$($wide),+>)? ($($argument: $type,)* comm: Comm, request: Out<Request>) [comm] {
            Request::start(request, comm.get()?.into_owned(), || {
                let $comm = &comm.get()?.core;
                let operation = $body;
                Ok(process()?.start(operation($comm.collective(Call::$call))))
            })
        }
    })*};
}

fn root_of(comm: &Communicator, root: c_int) -> Result<usize> {
    comm.group().rank(root.into()).map_err(|error| Error::new(Class::Root, error.message))
}

/// The same count for each rank, one after another.
fn even(
    comm: &Communicator,
    buffer: Address,
    count: impl Into<i64>,
    datatype: Type,
) -> Result<Vec<Span>> {
    let count = count.into();
    buffer.parts((0..comm.size() as i64).map(|rank| (count, count.saturating_mul(rank))), datatype)
}

fn numbers<T: Copy + Into<i64>>(comm: &Communicator, array: &In<T>) -> Result<Vec<i64>> {
    Ok(array.slice(comm.size() as i64)?.iter().map(|&number| number.into()).collect())
}

/// A count and a displacement in items for each rank.
fn varied<C: Copy + Into<i64>>(
    comm: &Communicator,
    buffer: Address,
    (counts, displacements): (In<C>, In<C>),
    datatype: Type,
) -> Result<Vec<Span>> {
    buffer.parts(numbers(comm, &counts)?.into_iter().zip(numbers(comm, &displacements)?), datatype)
}

/// A count, a displacement in bytes and a datatype for each rank.
fn typed<C: Copy + Into<i64>>(
    comm: &Communicator,
    buffer: Address,
    (counts, offsets): (In<C>, In<C>),
    types: In<Type>,
) -> Result<Vec<Span>> {
    let places = numbers(comm, &counts)?.into_iter().zip(numbers(comm, &offsets)?);
    let part = |((count, offset), datatype): (_, &Type)| match count {
        0 => Ok(Span::EMPTY),
        _ => buffer.span_at(offset, count, &*datatype.committed()?),
    };
    places.zip(types.slice(comm.size() as i64)?).map(part).collect()
}

/// The root, this rank's own part, and on the root those of all ranks.
fn rooted(
    comm: &Communicator,
    root: c_int,
    (buffer, count, datatype): (Address, impl Into<i64>, Type),
    parts: impl FnOnce() -> Result<Vec<Span>>,
) -> Result<(usize, Option<Span>, Vec<Span>)> {
    let root = root_of(comm, root)?;
    if comm.rank() == root {
        Ok((root, buffer.unless_in_place(count, datatype)?, parts()?))
    } else {
        Ok((root, Some(buffer.span(count, datatype)?), Vec::new()))
    }
}

fn unless_in_place(
    buffer: Address,
    parts: impl FnOnce() -> Result<Vec<Span>>,
) -> Result<Option<Vec<Span>>> {
    (!buffer.is_in_place()).then(parts).transpose()
}

/// The reduction, its input and its output.
#[inline(always)]
fn operands(
    (input, output): (Source, Address),
    (count, output_count): (i64, i64),
    datatype: Type,
    op: Op,
) -> Result<(Reduction, Span, Span)> {
    let input = if input.is_in_place() { output } else { input };
    Ok((
        op.reduction(count, datatype)?,
        input.span(count, datatype)?,
        output.span(output_count, datatype)?,
    ))
}

/// Adds the bytes that each rank gets.
fn scattered_operands(
    comm: &Communicator,
    buffers: (Source, Address),
    counts: Vec<i64>,
    datatype: Type,
    op: Op,
) -> Result<(Reduction, Span, Span, Vec<usize>)> {
    let add = |total: i64, &count| length(count).map(|_| total.saturating_add(count));
    let total = counts.iter().try_fold(0, add)?;
    let (how, input, output) = operands(buffers, (total, counts[comm.rank()]), datatype, op)?;
    let size = datatype.committed()?.size() as usize;
    Ok((how, input, output, counts.into_iter().map(|count| count as usize * size).collect()))
}

collectives! {
    fn Barrier / Ibarrier() [_comm, Barrier] { Collective::barrier }

    fn Bcast / Ibcast<Count>(
        buffer: Address, count: Count, datatype: Type, root: c_int,
    ) [comm, Broadcast] {
        let (bytes, root) = (buffer.span(count, datatype)?, root_of(comm, root)?);
        move |call: Collective| call.broadcast(bytes, root)
    }

    fn Gather / Igather<Count>(
        sendbuf: Source, sendcount: Count, sendtype: Type,
        recvbuf: Address, recvcount: Count, recvtype: Type, root: c_int,
    ) [comm, Gather] {
        let parts = || even(comm, recvbuf, recvcount, recvtype);
        let (root, mine, parts) = rooted(comm, root, (sendbuf, sendcount, sendtype), parts)?;
        move |call: Collective| call.gather(mine, parts, root)
    }

    fn Gatherv / Igatherv<Count, Disp>(
        sendbuf: Source, sendcount: Count, sendtype: Type,
        recvbuf: Address, recvcounts: In<Count>, displs: In<Disp>, recvtype: Type, root: c_int,
    ) [comm, Gather] {
        let parts = || varied(comm, recvbuf, (recvcounts, displs), recvtype);
        let (root, mine, parts) = rooted(comm, root, (sendbuf, sendcount, sendtype), parts)?;
        move |call: Collective| call.gather(mine, parts, root)
    }

    fn Scatter / Iscatter<Count>(
        sendbuf: Source, sendcount: Count, sendtype: Type,
        recvbuf: Address, recvcount: Count, recvtype: Type, root: c_int,
    ) [comm, Scatter] {
        let parts = || even(comm, sendbuf, sendcount, sendtype);
        let (root, mine, parts) = rooted(comm, root, (recvbuf, recvcount, recvtype), parts)?;
        move |call: Collective| call.scatter(parts, mine, root)
    }

    fn Scatterv / Iscatterv<Count, Disp>(
        sendbuf: Source, sendcounts: In<Count>, displs: In<Disp>, sendtype: Type,
        recvbuf: Address, recvcount: Count, recvtype: Type, root: c_int,
    ) [comm, Scatter] {
        let parts = || varied(comm, sendbuf, (sendcounts, displs), sendtype);
        let (root, mine, parts) = rooted(comm, root, (recvbuf, recvcount, recvtype), parts)?;
        move |call: Collective| call.scatter(parts, mine, root)
    }

    fn Allgather / Iallgather<Count>(
        sendbuf: Source, sendcount: Count, sendtype: Type,
        recvbuf: Address, recvcount: Count, recvtype: Type,
    ) [comm, AllGather] {
        let mine = sendbuf.unless_in_place(sendcount, sendtype)?;
        let parts = even(comm, recvbuf, recvcount, recvtype)?;
        move |call: Collective| call.all_gather(mine, parts)
    }

    fn Allgatherv / Iallgatherv<Count, Disp>(
        sendbuf: Source, sendcount: Count, sendtype: Type,
        recvbuf: Address, recvcounts: In<Count>, displs: In<Disp>, recvtype: Type,
    ) [comm, AllGather] {
        let mine = sendbuf.unless_in_place(sendcount, sendtype)?;
        let parts = varied(comm, recvbuf, (recvcounts, displs), recvtype)?;
        move |call: Collective| call.all_gather(mine, parts)
    }

    fn Alltoall / Ialltoall<Count>(
        sendbuf: Source, sendcount: Count, sendtype: Type,
        recvbuf: Address, recvcount: Count, recvtype: Type,
    ) [comm, AllToAll] {
        let sends = unless_in_place(sendbuf, || even(comm, sendbuf, sendcount, sendtype))?;
        let parts = even(comm, recvbuf, recvcount, recvtype)?;
        move |call: Collective| call.all_to_all(sends, parts)
    }

    fn Alltoallv / Ialltoallv<Count, Disp>(
        sendbuf: Source, sendcounts: In<Count>, sdispls: In<Disp>, sendtype: Type,
        recvbuf: Address, recvcounts: In<Count>, rdispls: In<Disp>, recvtype: Type,
    ) [comm, AllToAll] {
        let sends =
            unless_in_place(sendbuf, || varied(comm, sendbuf, (sendcounts, sdispls), sendtype))?;
        let parts = varied(comm, recvbuf, (recvcounts, rdispls), recvtype)?;
        move |call: Collective| call.all_to_all(sends, parts)
    }

    fn Alltoallw / Ialltoallw<Count, Disp>(
        sendbuf: Source, sendcounts: In<Count>, sdispls: In<Disp>, sendtypes: In<Type>,
        recvbuf: Address, recvcounts: In<Count>, rdispls: In<Disp>, recvtypes: In<Type>,
    ) [comm, AllToAll] {
        let sends =
            unless_in_place(sendbuf, || typed(comm, sendbuf, (sendcounts, sdispls), sendtypes))?;
        let parts = typed(comm, recvbuf, (recvcounts, rdispls), recvtypes)?;
        move |call: Collective| call.all_to_all(sends, parts)
    }

    fn Reduce / Ireduce<Count>(
        sendbuf: Source, recvbuf: Address, count: Count, datatype: Type, op: Op, root: c_int,
    ) [comm, Reduce] {
        let (root, count) = (root_of(comm, root)?, count.into());
        let (recvbuf, results) = if comm.rank() == root { (recvbuf, count) } else { (sendbuf, 0) };
        let (how, input, output) = operands((sendbuf, recvbuf), (count, results), datatype, op)?;
        move |call: Collective| call.reduce(how, input, output, root)
    }

    fn Allreduce / Iallreduce<Count>(
        sendbuf: Source, recvbuf: Address, count: Count, datatype: Type, op: Op,
    ) [_comm, AllReduce] {
        let (how, input, output) =
            operands((sendbuf, recvbuf), (count.into(), count.into()), datatype, op)?;
        move |call: Collective| call.all_reduce(how, input, output)
    }

    fn Scan / Iscan<Count>(
        sendbuf: Source, recvbuf: Address, count: Count, datatype: Type, op: Op,
    ) [_comm, Scan] {
        let (how, input, output) =
            operands((sendbuf, recvbuf), (count.into(), count.into()), datatype, op)?;
        move |call: Collective| call.scan(how, input, output)
    }

    fn Exscan / Iexscan<Count>(
        sendbuf: Source, recvbuf: Address, count: Count, datatype: Type, op: Op,
    ) [comm, ExclusiveScan] {
        let counts = (count.into(), if comm.rank() == 0 { 0 } else { count.into() });
        let (how, input, output) = operands((sendbuf, recvbuf), counts, datatype, op)?;
        move |call: Collective| call.exclusive_scan(how, input, output)
    }

    fn Reduce_scatter / Ireduce_scatter<Count>(
        sendbuf: Source, recvbuf: Address, recvcounts: In<Count>, datatype: Type, op: Op,
    ) [comm, ReduceScatter] {
        let counts = numbers(comm, &recvcounts)?;
        let (how, input, output, lens) =
            scattered_operands(comm, (sendbuf, recvbuf), counts, datatype, op)?;
        move |call: Collective| call.reduce_scatter(how, input, output, lens)
    }

    fn Reduce_scatter_block / Ireduce_scatter_block<Count>(
        sendbuf: Source, recvbuf: Address, recvcount: Count, datatype: Type, op: Op,
    ) [comm, ReduceScatter] {
        let counts = vec![recvcount.into(); comm.size()];
        let (how, input, output, lens) =
            scattered_operands(comm, (sendbuf, recvbuf), counts, datatype, op)?;
        move |call: Collective| call.reduce_scatter(how, input, output, lens)
    }
}

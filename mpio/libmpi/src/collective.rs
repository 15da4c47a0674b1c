//! The collective calls, blocking and nonblocking.

use std::ffi::c_int;

use mpio_base::{Class, Error, Result};
use mpio_core::{Call, Collective, Reduction, Span};
use mpio_file_abi::{In, Out, export, length};

use crate::{
    buffer::{Address, Items, Lent, Parts, Source},
    comm::CommObject,
    handle::{Comm, Op, Request, Type},
    process::process,
};

/// Exports the blocking and the nonblocking form of each collective. The square brackets name the
/// communicator argument, which comes last. The body checks the other arguments, and returns a
/// function from a [`Collective`] to the operation.
macro_rules! collectives {
    ($(
        fn $blocking:ident / $nonblocking:ident $(<$($wide:ident),+>)? ($($arguments:tt)*)
        [$comm:ident, $call:ident] $body:block
    )*) => {$(export! {
        fn $blocking $(<$($wide),+>)? ($($arguments)* $comm: Comm) [$comm] {
            let $comm = $comm.get()?;
            let operation = $body;
            process()?.block_on(Call::$call, operation($comm.core.collective(Call::$call)))
        }

        fn $nonblocking $(<$($wide),+>)? (
            $($arguments)* $comm: Comm, request: Out<Request>,
        ) [$comm] {
            let $comm = $comm.get()?;
            Request::start(request, $comm.errors.clone(), || {
                let operation = $body;
                Ok(process()?.start(operation($comm.core.collective(Call::$call))))
            })
        }
    })*};
}

pub(crate) use collectives;

fn root_of(comm: &CommObject, root: c_int) -> Result<usize> {
    comm.core.group().rank(root.into()).map_err(|error| Error::new(Class::Root, error.message))
}

/// Decodes a gather or a scatter: the root, this rank's own part, and on the root all parts.
fn rooted(
    comm: &CommObject,
    root: c_int,
    mine: Items,
    all: Lent<impl Parts>,
) -> Result<(usize, Option<Span>, Vec<Span>)> {
    let root = root_of(comm, root)?;
    if comm.core.rank() == root {
        Ok((root, mine.unless_in_place()?, all.parts()?))
    } else {
        Ok((root, Some(mine.span()?), Vec::new()))
    }
}

fn unless_in_place(buffer: Lent<impl Parts>) -> Result<Option<Vec<Span>>> {
    (!buffer.is_in_place()).then(|| buffer.parts()).transpose()
}

/// Decodes a reduce-scatter in which rank `i` gets `counts[i]` items.
///
/// # Safety
/// The buffers are those of such a call.
unsafe fn scattered(
    comm: &CommObject,
    (input, output): (Source, Address),
    counts: Vec<i64>,
    datatype: Type,
    op: Op,
) -> Result<(Reduction, Span, Span, Vec<usize>)> {
    let add = |total: i64, &count| length(count).map(|_| total.saturating_add(count));
    let (total, mine) = (counts.iter().try_fold(0, add)?, counts[comm.core.rank()]);
    let room = if input.is_in_place() { total } else { mine };
    // SAFETY: the input holds the items of all ranks. The output does so only if it is the input.
    let buffers =
        unsafe { (input.with_shape((total, datatype)), output.with_shape((room, datatype))) };
    let (how, input, output) = op.operands(buffers.0, buffers.1, mine)?;
    let size = datatype.committed()?.size() as usize;
    Ok((how, input, output, counts.into_iter().map(|count| count as usize * size).collect()))
}

collectives! {
    fn Barrier / Ibarrier() [comm, Barrier] { Collective::barrier }

    fn Bcast / Ibcast<Count>(
        buffer: Address {count, datatype}, count: Count, datatype: Type, root: c_int,
    ) [comm, Broadcast] {
        let (bytes, root) = (buffer.span()?, root_of(&comm, root)?);
        move |call: Collective| call.broadcast(bytes, root)
    }

    fn Gather / Igather<Count>(
        sendbuf: Source {sendcount, sendtype}, sendcount: Count, sendtype: Type,
        recvbuf: Address {comm.ranks(), recvcount, recvtype}, recvcount: Count, recvtype: Type,
        root: c_int,
    ) [comm, Gather] {
        let (root, mine, parts) = rooted(&comm, root, sendbuf, recvbuf)?;
        move |call: Collective| call.gather(mine, parts, root)
    }

    fn Gatherv / Igatherv<Count, Disp>(
        sendbuf: Source {sendcount, sendtype}, sendcount: Count, sendtype: Type,
        recvbuf: Address {recvcounts, displs, recvtype}, recvcounts: In<Count> [comm.ranks()],
        displs: In<Disp> [comm.ranks()], recvtype: Type, root: c_int,
    ) [comm, Gather] {
        let (root, mine, parts) = rooted(&comm, root, sendbuf, recvbuf)?;
        move |call: Collective| call.gather(mine, parts, root)
    }

    fn Scatter / Iscatter<Count>(
        sendbuf: Source {comm.ranks(), sendcount, sendtype}, sendcount: Count, sendtype: Type,
        recvbuf: Address {recvcount, recvtype}, recvcount: Count, recvtype: Type, root: c_int,
    ) [comm, Scatter] {
        let (root, mine, parts) = rooted(&comm, root, recvbuf, sendbuf)?;
        move |call: Collective| call.scatter(parts, mine, root)
    }

    fn Scatterv / Iscatterv<Count, Disp>(
        sendbuf: Source {sendcounts, displs, sendtype}, sendcounts: In<Count> [comm.ranks()],
        displs: In<Disp> [comm.ranks()], sendtype: Type,
        recvbuf: Address {recvcount, recvtype}, recvcount: Count, recvtype: Type, root: c_int,
    ) [comm, Scatter] {
        let (root, mine, parts) = rooted(&comm, root, recvbuf, sendbuf)?;
        move |call: Collective| call.scatter(parts, mine, root)
    }

    fn Allgather / Iallgather<Count>(
        sendbuf: Source {sendcount, sendtype}, sendcount: Count, sendtype: Type,
        recvbuf: Address {comm.ranks(), recvcount, recvtype}, recvcount: Count, recvtype: Type,
    ) [comm, AllGather] {
        let (mine, parts) = (sendbuf.unless_in_place()?, recvbuf.parts()?);
        move |call: Collective| call.all_gather(mine, parts)
    }

    fn Allgatherv / Iallgatherv<Count, Disp>(
        sendbuf: Source {sendcount, sendtype}, sendcount: Count, sendtype: Type,
        recvbuf: Address {recvcounts, displs, recvtype}, recvcounts: In<Count> [comm.ranks()],
        displs: In<Disp> [comm.ranks()], recvtype: Type,
    ) [comm, AllGather] {
        let (mine, parts) = (sendbuf.unless_in_place()?, recvbuf.parts()?);
        move |call: Collective| call.all_gather(mine, parts)
    }

    fn Alltoall / Ialltoall<Count>(
        sendbuf: Source {comm.ranks(), sendcount, sendtype}, sendcount: Count, sendtype: Type,
        recvbuf: Address {comm.ranks(), recvcount, recvtype}, recvcount: Count, recvtype: Type,
    ) [comm, AllToAll] {
        let (sends, parts) = (unless_in_place(sendbuf)?, recvbuf.parts()?);
        move |call: Collective| call.all_to_all(sends, parts)
    }

    fn Alltoallv / Ialltoallv<Count, Disp>(
        sendbuf: Source {sendcounts, sdispls, sendtype}, sendcounts: In<Count> [comm.ranks()],
        sdispls: In<Disp> [comm.ranks()], sendtype: Type,
        recvbuf: Address {recvcounts, rdispls, recvtype}, recvcounts: In<Count> [comm.ranks()],
        rdispls: In<Disp> [comm.ranks()], recvtype: Type,
    ) [comm, AllToAll] {
        let (sends, parts) = (unless_in_place(sendbuf)?, recvbuf.parts()?);
        move |call: Collective| call.all_to_all(sends, parts)
    }

    fn Alltoallw / Ialltoallw<Count, Disp>(
        sendbuf: Source {sendcounts, sdispls, sendtypes}, sendcounts: In<Count> [comm.ranks()],
        sdispls: In<Disp> [comm.ranks()], sendtypes: In<Type> [comm.ranks()],
        recvbuf: Address {recvcounts, rdispls, recvtypes}, recvcounts: In<Count> [comm.ranks()],
        rdispls: In<Disp> [comm.ranks()], recvtypes: In<Type> [comm.ranks()],
    ) [comm, AllToAll] {
        let (sends, parts) = (unless_in_place(sendbuf)?, recvbuf.parts()?);
        move |call: Collective| call.all_to_all(sends, parts)
    }

    fn Reduce / Ireduce<Count>(
        sendbuf: Source {count, datatype}, recvbuf: Address {count, datatype}, count: Count,
        datatype: Type, op: Op, root: c_int,
    ) [comm, Reduce] {
        let root = root_of(&comm, root)?;
        let (recvbuf, results) =
            if comm.core.rank() == root { (recvbuf, count.into()) } else { (sendbuf, 0) };
        let (how, input, output) = op.operands(sendbuf, recvbuf, results)?;
        move |call: Collective| call.reduce(how, input, output, root)
    }

    fn Allreduce / Iallreduce<Count>(
        sendbuf: Source {count, datatype}, recvbuf: Address {count, datatype}, count: Count,
        datatype: Type, op: Op,
    ) [comm, AllReduce] {
        let (how, input, output) = op.operands(sendbuf, recvbuf, count.into())?;
        move |call: Collective| call.all_reduce(how, input, output)
    }

    fn Scan / Iscan<Count>(
        sendbuf: Source {count, datatype}, recvbuf: Address {count, datatype}, count: Count,
        datatype: Type, op: Op,
    ) [comm, Scan] {
        let (how, input, output) = op.operands(sendbuf, recvbuf, count.into())?;
        move |call: Collective| call.scan(how, input, output)
    }

    fn Exscan / Iexscan<Count>(
        sendbuf: Source {count, datatype}, recvbuf: Address {count, datatype}, count: Count,
        datatype: Type, op: Op,
    ) [comm, ExclusiveScan] {
        let results = if comm.core.rank() == 0 { 0 } else { count.into() };
        let (how, input, output) = op.operands(sendbuf, recvbuf, results)?;
        move |call: Collective| call.exclusive_scan(how, input, output)
    }

    fn Reduce_scatter / Ireduce_scatter<Count>(
        sendbuf: Source, recvbuf: Address, recvcounts: In<Count> [comm.ranks()], datatype: Type,
        op: Op,
    ) [comm, ReduceScatter] {
        let counts = recvcounts.get()?.iter().map(|&count| count.into()).collect();
        // SAFETY: these are the call's own arguments.
        let (how, input, output, lens) =
            unsafe { scattered(&comm, (sendbuf, recvbuf), counts, datatype, op) }?;
        move |call: Collective| call.reduce_scatter(how, input, output, lens)
    }

    fn Reduce_scatter_block / Ireduce_scatter_block<Count>(
        sendbuf: Source, recvbuf: Address, recvcount: Count, datatype: Type, op: Op,
    ) [comm, ReduceScatter] {
        let counts = vec![recvcount.into(); comm.core.size()];
        // SAFETY: these are the call's own arguments.
        let (how, input, output, lens) =
            unsafe { scattered(&comm, (sendbuf, recvbuf), counts, datatype, op) }?;
        move |call: Collective| call.reduce_scatter(how, input, output, lens)
    }
}

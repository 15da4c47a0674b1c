//! The collectives that move data as it is. `None` for a rank's own part means that it is in place.

use mpio_base::Result;

use super::Collective;
use crate::{Span, runtime::current};

/// With more ranks than this, messages between all pairs cost more than a detour through one.
const FEW_RANKS: usize = 4;
/// The most bytes that take that detour.
const SHORT: usize = 256 << 10;

impl Collective {
    pub async fn barrier(mut self) -> Result<()> {
        let (rank, size) = self.place();
        if current().crowded && size > FEW_RANKS {
            // Ranks that share a core should each be woken only once.
            self.gather_to(0, Some(&Span::EMPTY), &vec![Span::EMPTY; size]).await;
            self.scatter_from(0, &vec![Span::EMPTY; size], Some(&Span::EMPTY)).await;
            return self.end();
        }
        for distance in powers_below(size) {
            let (to, from) = ((rank + distance) % size, (rank + size - distance) % size);
            self.send_and_receive((to, &Span::EMPTY), (from, &Span::EMPTY)).await;
        }
        self.end()
    }

    pub async fn broadcast(mut self, bytes: Span, root: usize) -> Result<()> {
        self.mark_root(root);
        self.spread(root, &bytes).await;
        self.end()
    }

    /// Only the root gives `parts`, one for each rank.
    pub async fn gather(mut self, mine: Option<Span>, parts: Vec<Span>, root: usize) -> Result<()> {
        self.mark_root(root);
        self.gather_to(root, mine.as_ref(), &parts).await;
        self.end()
    }

    /// Only the root gives `parts`, one for each rank.
    pub async fn scatter(
        mut self,
        parts: Vec<Span>,
        mine: Option<Span>,
        root: usize,
    ) -> Result<()> {
        self.mark_root(root);
        self.scatter_from(root, &parts, mine.as_ref()).await;
        self.end()
    }

    pub async fn all_gather(mut self, mine: Option<Span>, parts: Vec<Span>) -> Result<()> {
        let (rank, size) = self.place();
        mine.inspect(|mine| self.copy(mine, &parts[rank]));
        let total = parts.iter().map(Span::len).fold(0, usize::saturating_add);
        if size <= FEW_RANKS || total > SHORT {
            self.exchange(|_| &parts[rank], &parts).await;
            return self.end();
        }
        let packed = Span::owning(vec![0; total]);
        let places = divide(&packed, parts.iter().map(Span::len));
        self.gather_to(0, Some(&parts[rank]), &places).await;
        self.spread(0, &packed).await;
        parts.iter().zip(&places).for_each(|(part, place)| part.copy_from(place));
        self.end()
    }

    pub async fn all_to_all(mut self, sends: Option<Vec<Span>>, parts: Vec<Span>) -> Result<()> {
        let sends = sends.map_or_else(|| parts.iter().map(Span::snapshot).collect(), Ok)?;
        let rank = self.comm.rank();
        self.copy(&sends[rank], &parts[rank]);
        self.exchange(|to| &sends[to], &parts).await;
        self.end()
    }

    /// Sends and receives one part for each edge of a topology. If several edges join the same two
    /// ranks, their parts match in the order in which they are listed.
    pub async fn exchange_with_neighbors(
        mut self,
        sends: Vec<(usize, Span)>,
        receives: Vec<(usize, Span)>,
    ) -> Result<()> {
        let receives = receives.iter().map(|(from, into)| self.start_receive(*from, into));
        let sends = sends.iter().map(|(to, bytes)| self.start_send(*to, bytes));
        self.finish_all(receives.chain(sends).collect()).await;
        self.end()
    }

    /// The other ranks, starting with the next, so that not all turn to the same one first.
    fn others(&self) -> impl Iterator<Item = usize> + use<> {
        let (rank, size) = self.place();
        (rank + 1..size).chain(0..rank)
    }

    async fn exchange<'a>(&mut self, part_for: impl Fn(usize) -> &'a Span, parts: &[Span]) {
        let sends = self.others().map(|to| self.start_send(to, part_for(to)));
        let receives = self.others().map(|from| self.start_receive(from, &parts[from]));
        self.finish_all(sends.chain(receives).collect()).await;
    }

    async fn gather_to(&mut self, root: usize, mine: Option<&Span>, parts: &[Span]) {
        if self.comm.rank() != root {
            return self.send(root, mine.unwrap_or(&Span::EMPTY)).await;
        }
        let receives = self.others().map(|from| self.start_receive(from, &parts[from])).collect();
        mine.inspect(|mine| self.copy(mine, &parts[root]));
        self.finish_all(receives).await;
    }

    pub(super) async fn scatter_from(&mut self, root: usize, parts: &[Span], mine: Option<&Span>) {
        if self.comm.rank() != root {
            let receive = self.start_receive(root, mine.unwrap_or(&Span::EMPTY));
            return self.check(receive.finished().await, 0);
        }
        let sends = self.others().map(|to| self.start_send(to, &parts[to])).collect();
        mine.inspect(|mine| self.copy(&parts[root], mine));
        self.finish_all(sends).await;
    }

    /// Down a binomial tree.
    pub(super) async fn spread(&mut self, root: usize, bytes: &Span) {
        let (rank, size) = self.place();
        let node = (rank + size - root) % size;
        let mut reach = size;
        if node != 0 {
            reach = 1 << node.trailing_zeros();
            self.receive((rank + size - reach) % size, bytes).await;
        }
        for distance in powers_below(reach.min(size - node)).rev() {
            self.send((rank + distance) % size, bytes).await;
        }
    }
}

/// 1, 2, 4 and so on.
pub fn powers_below(limit: usize) -> impl DoubleEndedIterator<Item = usize> {
    (0..limit.next_power_of_two().trailing_zeros()).map(|exponent| 1 << exponent)
}

/// Cuts a span into consecutive parts.
pub fn divide(whole: &Span, lens: impl Iterator<Item = usize>) -> Vec<Span> {
    let part = |start: &mut usize, len| {
        *start += len;
        Some(whole.part(*start - len..*start))
    };
    lens.scan(0, part).collect()
}

//! Blocking collectives on plain bytes, which need no `unsafe`.

use mpio_base::Result;

use crate::{Call, Communicator, Span, runtime::current};

impl Communicator {
    pub fn barrier(&self) -> Result<()> {
        current().block_on(Call::Barrier, self.collective(Call::Barrier).barrier())
    }

    /// Collective. The ranks of each color make one communicator, ordered by key.
    pub fn split(&self, color: Option<u32>, key: i32) -> Result<Option<Self>> {
        let mine = [color.map_or(-1, i64::from), key.into()].map(i64::to_ne_bytes);
        let all = self.all_gather_equal(Call::Split, mine.as_flattened())?;
        let (words, _) = all.as_chunks();
        let mut ranks: Vec<_> =
            (0..self.size()).filter(|rank| color.is_some() && words[2 * rank] == mine[0]).collect();
        ranks.sort_by_key(|rank| i64::from_ne_bytes(words[2 * rank + 1]));
        self.create(&ranks.into_iter().map(|rank| self.group().members()[rank]).collect())
    }

    /// Gives every rank the root's bytes.
    pub(crate) fn broadcast_bytes(&self, root: usize, bytes: &[u8]) -> Result<Vec<u8>> {
        let broadcast = |bytes: Vec<u8>| {
            let bytes = Span::owning(bytes);
            let broadcast = self.collective(Call::Broadcast).broadcast(bytes.clone(), root);
            current().block_on(Call::Broadcast, broadcast).map(|()| bytes.to_vec())
        };
        let len = broadcast(bytes.len().to_ne_bytes().into())?;
        let len = usize::from_ne_bytes(len.as_chunks().0[0]);
        broadcast(if self.rank() == root { bytes.into() } else { vec![0; len] })
    }

    /// Gives every rank the bytes of each, which may differ in length.
    pub fn all_gather_bytes(&self, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        let lens = self.all_gather_equal(Call::AllGather, &bytes.len().to_ne_bytes())?;
        let room = |&len| Span::owning(vec![0; usize::from_ne_bytes(len)]);
        let parts: Vec<_> = lens.as_chunks().0.iter().map(room).collect();
        let mine = Some(Span::owning(bytes.into()));
        let gather = self.collective(Call::AllGather).all_gather(mine, parts.clone());
        current().block_on(Call::AllGather, gather)?;
        Ok(parts.iter().map(Span::to_vec).collect())
    }

    /// Joins bytes of one length from all ranks.
    pub(crate) fn all_gather_equal(&self, call: Call, bytes: &[u8]) -> Result<Vec<u8>> {
        let len = bytes.len();
        let all = Span::owning(bytes.repeat(self.size()));
        let parts = (0..self.size()).map(|rank| all.part(rank * len..(rank + 1) * len)).collect();
        current().block_on(call, self.collective(call).all_gather(None, parts))?;
        Ok(all.to_vec())
    }
}

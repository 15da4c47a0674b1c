//! The collectives that combine data. Operands always meet in the order of their ranks, so results
//! are the same on every rank and in every run. `input` may be the same memory as `output`.

use mpio_base::Result;

use super::{
    Collective,
    movement::{divide, powers_below},
};
use crate::{Reduction, Span};

/// Pairwise exchange takes half the steps of a tree, but makes every rank work in each.
const MOST_RANKS_PAIRWISE: usize = 8;

impl Collective {
    /// Only the root's `output` is used.
    pub async fn reduce(
        mut self,
        how: Reduction,
        input: Span,
        output: Span,
        root: usize,
    ) -> Result<()> {
        self.mark_root(root);
        let total = self.reduce_to_first(&how, &input).await?;
        match self.comm.rank() {
            0 if root == 0 => output.copy_from(&total),
            0 => self.send(root, &total).await,
            rank if rank == root => self.receive(0, &output).await,
            _ => {}
        }
        self.end()
    }

    pub async fn all_reduce(mut self, how: Reduction, input: Span, output: Span) -> Result<()> {
        let (rank, size) = self.place();
        if !size.is_power_of_two() || size > MOST_RANKS_PAIRWISE {
            let total = self.reduce_to_first(&how, &input).await?;
            if rank == 0 {
                output.copy_from(&total);
            }
            self.spread(0, &output).await;
            return self.end();
        }
        let mut total = self.begin(&how, &input)?;
        for distance in powers_below(size) {
            let peer = rank ^ distance;
            let is_free = how.can_work_in(&output) && !output.is(&total);
            let next = if is_free { output.clone() } else { how.scratch()? };
            if peer > rank || how.is_symmetric() {
                self.send_and_receive((peer, &total), (peer, &next)).await;
                self.combine(&how, &total, &next);
            } else {
                let theirs = how.scratch()?;
                self.send_and_receive((peer, &total), (peer, &theirs)).await;
                next.copy_from(&total);
                self.combine(&how, &theirs, &next);
            }
            total = next;
        }
        if !output.is(&total) {
            output.copy_from(&total);
        }
        self.end()
    }

    /// `lens` has the bytes of the result that each rank gets.
    pub async fn reduce_scatter(
        mut self,
        how: Reduction,
        input: Span,
        output: Span,
        lens: Vec<usize>,
    ) -> Result<()> {
        let total = self.reduce_to_first(&how, &input).await?;
        // The total may still be the input, which the output may overlap.
        let total = if self.comm.size() == 1 { total.snapshot()? } else { total };
        self.scatter_from(0, &divide(&total, lens.into_iter()), Some(&output)).await;
        self.end()
    }

    pub async fn scan(mut self, how: Reduction, input: Span, output: Span) -> Result<()> {
        let (through_mine, _) = self.prefixes(&how, &input).await?;
        output.copy_from(&through_mine);
        self.end()
    }

    pub async fn exclusive_scan(mut self, how: Reduction, input: Span, output: Span) -> Result<()> {
        let (_, before_mine) = self.prefixes(&how, &input).await?;
        before_mine.inspect(|before_mine| output.copy_from(before_mine));
        self.end()
    }

    /// Gives the input in a form that can be combined.
    #[inline(always)]
    fn begin(&mut self, how: &Reduction, input: &Span) -> Result<Span> {
        self.mark |= u32::from(how.number()) << 8;
        if how.can_work_in(input) { Ok(input.clone()) } else { input.snapshot() }
    }

    /// After an error the operands may be anything, and must not reach a program's function.
    fn combine(&self, how: &Reduction, lower: &Span, upper: &Span) {
        if self.error.is_none() {
            how.combine(lower, upper);
        }
    }

    /// Up a binomial tree. The result is the total only on rank 0.
    async fn reduce_to_first(&mut self, how: &Reduction, input: &Span) -> Result<Span> {
        let (rank, size) = self.place();
        let mut total = self.begin(how, input)?;
        for distance in powers_below(size) {
            if rank & distance != 0 {
                self.send(rank - distance, &total).await;
                break;
            }
            if rank + distance < size {
                let next = how.scratch()?;
                self.receive(rank + distance, &next).await;
                self.combine(how, &total, &next);
                total = next;
            }
        }
        Ok(total)
    }

    /// The total up to this rank, with and without it. Each step doubles how far back they reach.
    async fn prefixes(&mut self, how: &Reduction, input: &Span) -> Result<(Span, Option<Span>)> {
        let (rank, size) = self.place();
        let (with, mut without) = (how.scratch()?, None);
        with.copy_from(&self.begin(how, input)?);
        for distance in powers_below(size) {
            let earlier = how.scratch()?;
            let send = (rank + distance < size).then(|| self.start_send(rank + distance, &with));
            if rank >= distance {
                self.receive(rank - distance, &earlier).await;
            }
            self.finish_all(send.into_iter().collect()).await;
            if rank >= distance {
                self.combine(how, &earlier, &with);
                match &without {
                    Some(without) => self.combine(how, &earlier, without),
                    None => without = Some(earlier),
                }
            }
        }
        Ok((with, without))
    }
}

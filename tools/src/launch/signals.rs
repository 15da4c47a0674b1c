//! The signals that the launcher passes on to its job.

use std::{future::poll_fn, io, mem::MaybeUninit, ptr, task::Poll};

use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind};

/// The signals that ask for the job to end.
pub(super) const ENDING: [Signal; 4] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT];
const OTHERS: [Signal; 4] = [Signal::USR1, Signal::USR2, Signal::TSTP, Signal::CONT];

pub(super) struct Signals(Vec<(Signal, unix::Signal)>);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        let listen = |it: Signal| Ok((it, unix::signal(SignalKind::from_raw(it.as_raw()))?));
        ENDING
            .into_iter()
            .chain(OTHERS)
            .filter(is_wanted)
            .map(listen)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub async fn next(&mut self) -> Signal {
        poll_fn(|context| {
            let mut streams = self.0.iter_mut();
            let arrived =
                streams.find_map(|(it, s)| s.poll_recv(context).is_ready().then_some(*it));
            arrived.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

/// The numbers of the signals that ask this process to end.
pub fn ending_signals() -> impl Iterator<Item = i32> {
    ENDING.into_iter().filter(is_wanted).map(Signal::as_raw)
}

fn is_wanted(signal: &Signal) -> bool {
    *signal != Signal::HUP || !under_nohup()
}

fn under_nohup() -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: without a new action this only fills in `action`, for which zeros are valid too.
    unsafe {
        libc::sigaction(libc::SIGHUP, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

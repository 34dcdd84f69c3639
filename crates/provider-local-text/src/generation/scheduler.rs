//! The queue of a model's requests, and the thread that works through it.
//!
//! The thread lives only while some request can go on. Whatever may let one go on wakes it: a new
//! request, a reader that has caught up, or one that has left.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::mpsc;

use super::decoder::{Decoder, Step};
use crate::error::Error;

/// How many deltas decoding may get ahead of its reader before it feels the backpressure.
pub(super) const LEAD: usize = 8;

/// One forward pass at a time in the whole process, first come first served. Each uses every core, so
/// two at once would be slower than one after the other.
static CORES: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// The requests that are under way. This hides the type of the network.
pub(super) trait Running: Send {
    /// Takes the requests that there is room for from the front of the queue.
    fn admit(&mut self, queue: &mut VecDeque<Job>);

    /// Does one forward pass, if any request can go on. Returns whether anything has changed.
    /// `is_wanted` says that others are waiting, so a slow reader can't be waited for.
    fn step(&mut self, is_wanted: bool) -> bool;

    /// Drops the requests and the caches.
    fn clear(&mut self);
}

pub(super) struct Scheduler {
    inbox: Mutex<Inbox>,
    running: Mutex<Box<dyn Running>>,
}

#[derive(Default)]
struct Inbox {
    queue: VecDeque<Job>,
    has_thread: bool,
    /// Whether it has been woken since the thread last looked.
    has_news: bool,
}

/// A request, on the model's side.
pub(super) struct Job {
    pub(super) decoder: Decoder,
    steps: mpsc::UnboundedSender<Result<Step, Error>>,
    unread: Arc<AtomicUsize>,
}

/// A request, on its own side.
pub(super) struct Steps {
    steps: mpsc::UnboundedReceiver<Result<Step, Error>>,
    unread: Arc<AtomicUsize>,
    scheduler: Arc<Scheduler>,
}

impl Scheduler {
    pub(super) fn new(running: impl Running + 'static) -> Self {
        Self { inbox: Mutex::default(), running: Mutex::new(Box::new(running)) }
    }

    pub(super) fn submit(self: Arc<Self>, decoder: Decoder) -> Result<Steps, Error> {
        let ((sender, steps), unread) = (mpsc::unbounded_channel(), Arc::default());
        self.inbox().queue.push_back(Job { decoder, steps: sender, unread: Arc::clone(&unread) });
        self.wake()?;
        Ok(Steps { steps, unread, scheduler: self })
    }

    fn wake(self: &Arc<Self>) -> Result<(), Error> {
        let mut inbox = self.inbox();
        inbox.has_news = true;
        if !inbox.has_thread {
            let scheduler = Arc::clone(self);
            std::thread::Builder::new().spawn(move || scheduler.work()).map_err(Error::failed)?;
            inbox.has_thread = true;
        }
        Ok(())
    }

    fn work(&self) {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let round = catch_unwind(AssertUnwindSafe(|| {
                let _cores = CORES.blocking_lock();
                let is_wanted = {
                    let mut inbox = self.inbox();
                    inbox.has_news = false;
                    inbox.queue.retain(|job| !job.is_abandoned());
                    running.admit(&mut inbox.queue);
                    !inbox.queue.is_empty()
                };
                running.step(is_wanted)
            }));
            // After a panic, the requests that were under way fail, and the queue goes on.
            if round.inspect_err(|_| running.clear()).unwrap_or(true) {
                continue;
            }
            let mut inbox = self.inbox();
            if !inbox.has_news {
                inbox.has_thread = false;
                return;
            }
        }
    }

    fn inbox(&self) -> MutexGuard<'_, Inbox> {
        self.inbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps the thread from starting on anything.
    #[cfg(test)]
    pub(super) fn hold(&self) -> impl Sized {
        self.running.lock()
    }

    #[cfg(test)]
    pub(super) fn is_resting(&self) -> bool {
        !self.inbox().has_thread
    }
}

impl Job {
    pub(super) fn is_abandoned(&self) -> bool {
        self.steps.is_closed()
    }

    pub(super) fn is_ahead(&self) -> bool {
        self.unread.load(Ordering::SeqCst) >= LEAD
    }

    pub(super) fn send(&self, step: Result<Step, Error>) {
        self.unread.fetch_add(1, Ordering::SeqCst);
        let _ = self.steps.send(step);
    }
}

impl Steps {
    /// The next step that has a delta or the outcome.
    pub(super) async fn next(&mut self) -> Result<Step, Error> {
        let step = self.steps.recv().await.ok_or_else(|| Error::failed("its thread panicked"))?;
        if self.unread.fetch_sub(1, Ordering::SeqCst) == LEAD {
            self.scheduler.wake()?;
        }
        step
    }
}

impl Drop for Steps {
    /// Has the request's place given to the next, even if the thread was waiting for this reader.
    fn drop(&mut self) {
        let is_finished = self.steps.is_closed();
        self.steps.close();
        if !is_finished {
            let _ = self.scheduler.wake();
        }
    }
}

//! The queue of a model's requests, and the thread that works through it.
//!
//! The thread lives only while some request can go on. Whatever may let one go on wakes it: a new
//! request, a reader that has caught up, or one that has left.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::mpsc;

use super::decoder::Decoder;
use super::output::Update;
use super::probe::Round;
use crate::error::Error;

/// How many deltas decoding may get ahead of its reader before it feels the backpressure.
pub(super) const MAX_UNREAD: usize = 8;

/// One forward pass at a time in the whole process, first come first served. Each uses every core, so
/// two at once would be slower than one after the other.
static FORWARD_PASS: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// The requests that are under way. This hides the type of the network.
pub(super) trait Batcher: Send {
    /// Takes the requests that fit from the front of the queue.
    fn admit(&mut self, queue: &mut VecDeque<Job>);

    /// Does one forward pass, if any request can go on. Returns whether anything has changed.
    /// `has_waiting` says that others are waiting, so a slow reader can't be waited for.
    fn step(&mut self, has_waiting: bool) -> bool;

    /// Takes a round of probes.
    fn admit_round(&mut self, round: Round);

    /// Does one forward pass of probes, if there are any. Returns whether there were.
    fn step_rounds(&mut self) -> bool;

    /// Drops the requests and the caches.
    fn clear(&mut self);
}

pub(super) struct Scheduler {
    queue: Mutex<Queue>,
    running: Mutex<Box<dyn Batcher>>,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    rounds: Vec<Round>,
    has_thread: bool,
    /// Whether it has been woken since the thread last looked.
    is_woken: bool,
}

/// A request, on the model's side.
pub(super) struct Job {
    pub(super) decoder: Decoder,
    updates: mpsc::UnboundedSender<Result<Update, Error>>,
    unread: Arc<AtomicUsize>,
}

/// A request, on its own side.
pub(super) struct Updates {
    updates: mpsc::UnboundedReceiver<Result<Update, Error>>,
    unread: Arc<AtomicUsize>,
    scheduler: Arc<Scheduler>,
}

impl Scheduler {
    pub(super) fn new(running: impl Batcher + 'static) -> Self {
        Self { queue: Mutex::default(), running: Mutex::new(Box::new(running)) }
    }

    pub(super) fn submit(self: Arc<Self>, decoder: Decoder) -> Result<Updates, Error> {
        let ((sender, updates), unread) = (mpsc::unbounded_channel(), Arc::default());
        self.queue().jobs.push_back(Job { decoder, updates: sender, unread: Arc::clone(&unread) });
        self.wake()?;
        Ok(Updates { updates, unread, scheduler: self })
    }

    pub(super) fn probe(self: &Arc<Self>, round: Round) -> Result<(), Error> {
        self.queue().rounds.push(round);
        self.wake()
    }

    fn wake(self: &Arc<Self>) -> Result<(), Error> {
        let mut queue = self.queue();
        queue.is_woken = true;
        if !queue.has_thread {
            let scheduler = Arc::clone(self);
            std::thread::Builder::new().spawn(move || scheduler.work()).map_err(Error::failed)?;
            queue.has_thread = true;
        }
        Ok(())
    }

    fn work(&self) {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let round = isolate(|| {
                let _cores = FORWARD_PASS.blocking_lock();
                let has_waiting = {
                    let mut queue = self.queue();
                    queue.is_woken = false;
                    queue.jobs.retain(|job| !job.is_abandoned());
                    running.admit(&mut queue.jobs);
                    queue.rounds.drain(..).for_each(|round| running.admit_round(round));
                    !queue.jobs.is_empty()
                };
                Ok(running.step(has_waiting) | running.step_rounds())
            });
            // If the batch itself has panicked, the requests in it fail, and the queue goes on.
            if round.inspect_err(|_| running.clear()).unwrap_or(true) {
                continue;
            }
            let mut queue = self.queue();
            if !queue.is_woken {
                queue.has_thread = false;
                return;
            }
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps the thread from starting on anything.
    #[cfg(test)]
    pub(super) fn hold(&self) -> impl Sized {
        self.running.lock()
    }

    #[cfg(test)]
    pub(super) fn is_idle(&self) -> bool {
        !self.queue().has_thread
    }
}

/// Turns a panic into an error, so that it ends one request and not the model's thread.
pub(super) fn isolate<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(panicked()))
}

fn panicked() -> Error {
    Error::failed("generation panicked")
}

impl Job {
    pub(super) fn is_abandoned(&self) -> bool {
        self.updates.is_closed()
    }

    pub(super) fn is_ahead(&self) -> bool {
        self.unread.load(Ordering::SeqCst) >= MAX_UNREAD
    }

    pub(super) fn send(&self, update: Result<Update, Error>) {
        self.unread.fetch_add(1, Ordering::SeqCst);
        let _ = self.updates.send(update);
    }
}

impl Updates {
    /// The next update that has a delta or the outcome.
    pub(super) async fn next(&mut self) -> Result<Update, Error> {
        let update = self.updates.recv().await.ok_or_else(panicked)?;
        if self.unread.fetch_sub(1, Ordering::SeqCst) == MAX_UNREAD {
            self.scheduler.wake()?;
        }
        update
    }
}

impl Drop for Updates {
    /// Has the request's slot given to the next, even if the thread was waiting for this reader.
    fn drop(&mut self) {
        let is_finished = self.updates.is_closed();
        self.updates.close();
        if !is_finished {
            let _ = self.scheduler.wake();
        }
    }
}

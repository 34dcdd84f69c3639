//! A queue for what one run may use at a time, such as the speaker, in the order of the calls.

use std::collections::BTreeSet;

use tokio::sync::watch;

/// Holds the numbers of the tickets that are out.
#[derive(Default)]
pub(crate) struct Queue(watch::Sender<BTreeSet<u64>>);

/// A place in the queue, given up when dropped.
pub(crate) struct Ticket {
    queue: watch::Sender<BTreeSet<u64>>,
    number: u64,
}

impl Queue {
    pub(crate) fn join(&self) -> Ticket {
        let mut number = 0;
        self.0.send_if_modified(|waiting| {
            number = waiting.last().map_or(0, |last| last + 1);
            waiting.insert(number);
            false
        });
        Ticket { queue: self.0.clone(), number }
    }
}

impl Ticket {
    /// Waits until all earlier tickets have been given up.
    pub(crate) async fn turn(&self) {
        let mut queue = self.queue.subscribe();
        let first = queue.wait_for(|waiting| waiting.first() == Some(&self.number)).await;
        first.expect("the ticket keeps the queue's sender");
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.queue.send_if_modified(|waiting| waiting.remove(&self.number));
    }
}

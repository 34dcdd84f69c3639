//! Delivering text: as events in a stream, at the end in a `run`.

use nearside_contracts::TextOutput;

use super::Run;
use super::attempt::{Delivered, Failure};
use super::feed::{Feed, Next};
use crate::provider::{Completion, Piece};

pub(super) async fn deliver(run: &mut Run, feed: &mut Feed) -> Result<Delivered, Failure> {
    let completion = relay(run, feed).await?;
    if !completion.calls.is_empty() {
        return Err(Failure::mismatch("it called a tool where text was asked for"));
    }
    let output = TextOutput::new(std::mem::take(&mut run.outbox.text)).into();
    Ok(Delivered { output, completion, claim: None })
}

/// Passes the provider's text to the outbox, until it is complete.
pub(super) async fn relay(run: &mut Run, feed: &mut Feed) -> Result<Completion, Failure> {
    run.outbox.text.clear();
    loop {
        match feed.next(run.budget).await? {
            Next::Piece(Piece::Text(delta)) => {
                begin(run);
                run.outbox.delta(delta).await;
            }
            Next::Piece(Piece::Snapshot(text)) => {
                begin(run);
                run.outbox.snapshot(text).await;
            }
            Next::Piece(Piece::Audio(_) | Piece::Media { .. }) => {
                return Err(Failure::mismatch("it produced sound where text was asked for"));
            }
            Next::Piece(Piece::Calling) => run.budget.stop(),
            Next::Done(completion) => return Ok(completion),
        }
    }
}

/// Text that has begun is never cut off, but only a stream's has reached the caller.
fn begin(run: &mut Run) {
    if run.outbox.is_stream() { run.commit() } else { run.budget.stop() }
}

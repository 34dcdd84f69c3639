//! Delivering a chat's answer. Text goes out as it comes; JSON and tool calls only once they are
//! whole and checked. So an answer that is nothing but calls can still fall back in a stream.

use nearside_contracts::ChatInput;

use super::attempt::{Delivered, Failure};
use super::feed::Feed;
use super::{Run, text};

pub(super) async fn deliver(
    run: &mut Run,
    feed: &mut Feed,
    chat: &ChatInput,
) -> Result<Delivered, Failure> {
    let completion = text::relay(run, feed).await?;
    let checked = run.expectation.check(chat, &run.outbox.text, &completion);
    let mut output = checked.map_err(|misfit| Failure::mismatch(feed.redact(&misfit)))?;
    if run.outbox.is_stream() {
        run.commit();
        for call in output.tool_calls.iter().flatten() {
            run.outbox.tool_call(call.clone()).await;
        }
        if let Some(json) = &output.json {
            run.outbox.json(json.clone()).await;
        }
    }
    output.text = std::mem::take(&mut run.outbox.text);
    Ok(Delivered { output: output.into(), completion, claim: None })
}

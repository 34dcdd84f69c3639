//! `chat`: the next turn of a conversation, which is text, JSON or tool calls.

mod answer;
mod provider;
mod rules;
#[cfg_attr(not(feature = "structured-output"), path = "no_validator.rs")]
mod validator;

use nearside_contracts::{
    ChatOutput, ChatRequest, JsonOutputEvent, JsonPayload, RouteTask, TaskOutput, ToolCallEvent,
};

pub use self::provider::{ChatPiece, RawCall};
use self::rules::Validators;
use crate::attempt::{Delivery, Failure};
use crate::kind::Kind;
use crate::limits::Limits;
use crate::validation::Issues;

pub(crate) struct Chat(Validators);

impl Kind for Chat {
    type Request = ChatRequest;

    const STREAMS_TEXT: bool = true;

    fn validate(request: &ChatRequest, _: &Limits, issues: &mut Issues) -> Self {
        Self(Validators::new(&request.chat, issues))
    }

    fn require(request: &ChatRequest, task: &mut RouteTask) {
        task.tools = request.chat.involves_tools().then_some(true);
        task.structured_output = request.chat.response_format.is_some().then_some(true);
    }

    async fn deliver(
        &self,
        request: &ChatRequest,
        delivery: Delivery<'_, ChatRequest>,
    ) -> Result<TaskOutput, Failure> {
        Ok(self.answer(request, delivery).await?.into())
    }
}

impl Chat {
    /// Text goes out as it comes; JSON and tool calls only once they are whole and checked. So an answer
    /// that is nothing but calls can still fall back in a stream.
    pub(super) async fn answer(
        &self,
        request: &ChatRequest,
        mut delivery: Delivery<'_, ChatRequest>,
    ) -> Result<ChatOutput, Failure> {
        delivery.run.outbox.text.clear();
        let mut calls = Vec::new();
        while let Some(piece) = delivery.next().await? {
            match piece {
                ChatPiece::Text(text) if text.is_empty() => {}
                ChatPiece::Text(text) => {
                    delivery.begin_output();
                    delivery.run.outbox.delta(text).await;
                }
                // An empty one, before there is anything to take back.
                ChatPiece::Snapshot(text)
                    if text.is_empty() && delivery.feed.first_output.is_none() => {}
                ChatPiece::Snapshot(text) => {
                    delivery.begin_output();
                    delivery.run.outbox.snapshot(text).await;
                }
                ChatPiece::Calling => delivery.run.budget.stop(),
                ChatPiece::Call(call) => calls.push(call),
            }
        }
        let (text, completion) = (&delivery.run.outbox.text, delivery.completion());
        let checked = self.0.check(&request.chat, text, &calls, completion);
        let mut output =
            checked.map_err(|fault| Failure::mismatch(delivery.feed.keys.redact(&fault)))?;
        if delivery.run.outbox.is_stream() {
            delivery.commit();
            let outbox = &mut delivery.run.outbox;
            for call in output.tool_calls.iter().flatten() {
                outbox.send(ToolCallEvent::new, call.clone()).await;
            }
            if let Some(json) = &output.json {
                outbox.send(JsonOutputEvent::new, JsonPayload::new(json.clone())).await;
            }
        }
        output.text = std::mem::take(&mut delivery.run.outbox.text);
        Ok(output)
    }
}

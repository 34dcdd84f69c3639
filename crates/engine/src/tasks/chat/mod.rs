//! `chat`: the next turn of a conversation, which is text, JSON or tool calls.

mod answer;
mod logprobs;
mod provider;
mod rules;
mod unfinished;

use nearside_contracts::{
    ChatOutput, ChatRequest, ContentPayload, JsonOutputEvent, JsonPayload, ReasoningDeltaEvent,
    RouteTask, TaskOutput, ToolCallEvent,
};

use self::logprobs::Logprobs;
pub use self::provider::{ChatPiece, RawCall};
use self::rules::Validators;
use crate::attempt::{Delivery, Failure};
use crate::kind::Kind;
use crate::limits::Limits;
use crate::provider::{Attempt, Completion};
use crate::validation::Issues;

pub(crate) struct Chat(Validators);

impl Kind for Chat {
    type Request = ChatRequest;

    const STREAMS_TEXT: bool = true;

    fn is_slow_to_validate(request: &ChatRequest) -> bool {
        let mut tools = request.chat.tools.iter().flatten();
        request.chat.response_schema().is_some() || tools.any(|tool| tool.parameters.is_some())
    }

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
        let (mut calls, mut reasoning) = (Vec::new(), None::<String>);
        let mut logprobs = Logprobs::new(&request.chat);
        let streams_reasoning =
            request.chat.stream_reasoning == Some(true) && delivery.run.outbox.is_stream();
        while let Some(piece) = delivery.next().await? {
            match piece {
                ChatPiece::Text(text) | ChatPiece::Reasoning(text) if text.is_empty() => {}
                ChatPiece::Reasoning(text) => {
                    reasoning.get_or_insert_default().push_str(&text);
                    if streams_reasoning {
                        delivery.commit();
                        delivery
                            .run
                            .outbox
                            .send(ReasoningDeltaEvent::new, ContentPayload::new(text))
                            .await;
                    }
                }
                ChatPiece::Text(text) => {
                    delivery.begin_output();
                    delivery.run.outbox.delta(logprobs.attach(text)).await;
                }
                // An empty one, before there is anything to take back.
                ChatPiece::Snapshot(text)
                    if text.is_empty() && delivery.feed.first_output.is_none() => {}
                ChatPiece::Snapshot(text) => {
                    delivery.begin_output();
                    logprobs.retract();
                    delivery.run.outbox.snapshot(logprobs.attach(text)).await;
                }
                ChatPiece::Logprobs(tokens) => logprobs.add(tokens),
                ChatPiece::Calling => delivery.run.budget.stop(),
                ChatPiece::Call(call) => calls.push(call),
            }
        }
        let (logprobs, warning) = logprobs.finish(&delivery.run.outbox.text);
        delivery.warn(warning);
        let (text, completion) = (&delivery.run.outbox.text, delivery.completion());
        let mut output = match self.0.check(&request.chat, text, &calls, completion) {
            Ok(output) => output,
            Err(fault) => {
                return Err(unfinished::failure(request, &fault, reasoning, logprobs, delivery));
            }
        };
        (output.reasoning, output.logprobs) = (reasoning, logprobs);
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

/// For `chat`.
impl Attempt {
    /// Holds an answer against the request as the engine will, with the tool calls that are in
    /// `completion`. So a provider that has not sent its answer yet can try again. An error says what
    /// does not fit, and repeats no value.
    pub fn check_answer(&self, text: &str, completion: &Completion) -> Result<(), String> {
        let chat = self.chat().ok_or("the request is not a chat")?;
        let pieces = completion.last_pieces.iter().filter_map(|piece| piece.downcast_ref());
        let calls = pieces.filter_map(|piece| {
            if let ChatPiece::Call(call) = piece { Some(call.clone()) } else { None }
        });
        // A shorthand has no schemas.
        let none = Validators::default();
        let validators = self.kind.downcast_ref().map_or(&none, |Chat(validators)| validators);
        validators.check(chat, text, &calls.collect::<Vec<_>>(), completion).map(drop)
    }
}

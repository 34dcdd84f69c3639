//! `text_to_text`: a shorthand for a chat with no tools and no response format.

use nearside_contracts::{
    ChatInput, ChatRequest, ChatRole, Message, NonEmptyVec, TaskKind, TaskOutput, TaskRequest,
    TextOutput,
};

use super::chat::Chat;
use crate::attempt::{Delivery, Failure};
use crate::kind::Kind;
use crate::limits::Limits;
use crate::validation::Issues;

pub(crate) struct Text(Chat);

impl Kind for Text {
    type Request = ChatRequest;

    const KIND: TaskKind = TaskKind::TextToText;
    const STREAMS_TEXT: bool = true;

    fn expand(request: &TaskRequest) -> Option<TaskRequest> {
        let earlier = request.messages().into_iter().flatten().map(|turn| match turn.role {
            ChatRole::System => Message::system(turn.content.as_str()),
            ChatRole::User => Message::user(turn.content.as_str()),
            ChatRole::Assistant => Message::assistant(turn.content.as_str()),
            _ => unreachable!("the contract has no other role"),
        });
        let prompt = request.prompt().map(|prompt| Message::user(prompt.as_str()));
        let messages = NonEmptyVec::new(earlier.chain(prompt).collect());
        let messages = messages.expect("a valid request has a prompt or messages");
        let mut chat = ChatRequest::new(ChatInput::new(messages));
        chat.request_id = request.request_id().cloned();
        chat.model_profile = request.model_profile().cloned();
        chat.generation = request.generation().cloned();
        chat.constraints = request.constraints().cloned();
        chat.preferences = request.preferences().cloned();
        chat.telemetry = request.telemetry().cloned();
        chat.auth_context_ref = request.auth_context_ref().cloned();
        Some(chat.into())
    }

    fn validate(request: &ChatRequest, limits: &Limits, issues: &mut Issues) -> Self {
        Self(Chat::validate(request, limits, issues))
    }

    async fn deliver(
        &self,
        request: &ChatRequest,
        delivery: Delivery<'_, ChatRequest>,
    ) -> Result<TaskOutput, Failure> {
        Ok(TextOutput::new(self.0.answer(request, delivery).await?.text).into())
    }
}

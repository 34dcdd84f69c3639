//! A chat that has been translated, as a request to the engine.

use nearside_engine::Engine;
use nearside_engine::contracts::{
    ChatInput, ChatMessage, ChatRequest, ChatRole, GenerationOptions, Message, NonEmptyVec,
    TaskKind, TaskRequest, TextRequest, ToolChoice, ToolMode,
};

use super::fields::FieldNames;
use super::models::{self, serves};
use crate::context::Context;
use crate::error::ApiError;

pub(crate) struct Question {
    pub(crate) request: TaskRequest,
    /// What the client calls its parts.
    pub(crate) fields: &'static FieldNames,
}

impl Question {
    /// The request goes to the providers that `model` stands for, under the constraints of the headers.
    pub(crate) fn new(
        context: &Context,
        model: &str,
        request: impl Into<TaskRequest>,
        fields: &'static FieldNames,
    ) -> Result<Self, ApiError> {
        let mut request = request.into();
        *request.model_profile_mut() = models::profile(&context.shared, model)?;
        request.constraints_mut().clone_from(&context.constraints);
        Ok(Self { request, fields })
    }

    pub(crate) fn chat(
        context: &Context,
        model: &str,
        chat: ChatInput,
        generation: GenerationOptions,
        fields: &'static FieldNames,
    ) -> Result<Self, ApiError> {
        let request: TaskRequest = match as_text(&context.shared.engine, &chat) {
            Some(text) => TextRequest::from_messages(text).with_generation(generation).into(),
            None => ChatRequest::new(chat).with_generation(generation).into(),
        };
        Self::new(context, model, request, fields)
    }
}

/// A chat of these messages.
pub(crate) fn chat_of(messages: Vec<Message>, fields: &FieldNames) -> Result<ChatInput, ApiError> {
    let messages = NonEmptyVec::new(messages);
    Ok(ChatInput::new(messages.map_err(|_| ApiError::invalid(fields.messages, "needs a message"))?))
}

/// An application's own provider may declare only `text_to_text`, and would be passed by for `chat`.
/// So where there is one, a chat that is only text is asked as that.
fn as_text(engine: &Engine, chat: &ChatInput) -> Option<NonEmptyVec<ChatMessage>> {
    let is_plain = chat.tools.is_none()
        && chat.response_format.is_none()
        && chat.logprobs.is_none()
        && matches!(
            chat.tool_choice,
            None | Some(ToolChoice::String(ToolMode::Auto | ToolMode::None))
        );
    let lacks_chat = |it| serves(it, TaskKind::TextToText) && !serves(it, TaskKind::Chat);
    if !is_plain || !engine.descriptors().any(lacks_chat) {
        return None;
    }
    let messages = chat.messages.iter().map(plain).collect::<Option<_>>()?;
    Some(NonEmptyVec::new(messages).expect("each message gave one"))
}

/// The message as `text_to_text` has it, if it is only text. That has no member for a name.
fn plain(message: &Message) -> Option<ChatMessage> {
    let (role, name, content) = match message {
        Message::System(it) => (ChatRole::System, &it.name, &it.content),
        Message::User(it) => (ChatRole::User, &it.name, &it.content),
        Message::Assistant(it) if message.calls().is_empty() => {
            (ChatRole::Assistant, &it.name, it.content.as_ref()?)
        }
        Message::Assistant(_) | Message::Tool(_) => return None,
        _ => unreachable!("no API has another role"),
    };
    let content =
        name.as_ref().map_or_else(|| content.clone(), |name| format!("{name}: {content}"));
    ChatMessage::try_new(role, content).ok()
}

//! A chat as its providers see it.

use nearside_contracts::{
    ChatInput, ChatRequest, ChatRole, GenerationOptions, JsonObject, OutputDelivery, ProviderType,
    TaskKind, TaskRequest, TokenLogprob,
};

use crate::provider::{Attempt, Completion, Declaration, TaskType, Turn};
use crate::strings;

/// A part of the answer to a chat.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ChatPiece {
    /// Text to append.
    Text(String),
    /// Text that replaces all before it.
    Snapshot(String),
    /// More of the reasoning that comes before the answer.
    Reasoning(String),
    /// The tokens that the next text completes, for a chat that has `logprobs`.
    Logprobs(Vec<TokenLogprob>),
    /// The model has begun a tool call, so the limits on the wait for output stop running.
    Calling,
    /// A whole tool call.
    Call(RawCall),
}

/// A tool call as the model wrote it. The engine parses and checks it.
#[derive(Clone, Debug)]
pub struct RawCall {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) arguments: String,
    pub(super) provider_data: Option<JsonObject>,
}

impl RawCall {
    /// `arguments` are JSON text. An `id` that is empty or already in use is replaced.
    pub fn new(
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<String>,
    ) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into(), provider_data: None }
    }

    /// Attaches what the provider needs back with this call in later turns, such as a signature.
    #[must_use]
    pub fn with_provider_data(self, data: JsonObject) -> Self {
        Self { provider_data: Some(data), ..self }
    }
}

impl TaskType for ChatRequest {
    const KIND: TaskKind = TaskKind::Chat;

    type Piece = ChatPiece;

    fn of(request: &TaskRequest) -> Option<&Self> {
        if let TaskRequest::Chat(request) = request { Some(request) } else { None }
    }

    fn is_output(piece: &ChatPiece) -> bool {
        match piece {
            ChatPiece::Text(text) | ChatPiece::Snapshot(text) => !text.is_empty(),
            ChatPiece::Reasoning(_) | ChatPiece::Logprobs(_) => false,
            ChatPiece::Calling | ChatPiece::Call(_) => true,
        }
    }
}

/// For `chat` and `text_to_text`.
impl Attempt {
    /// The conversation, with any tools, tool choice and response format.
    pub fn chat(&self) -> Option<&ChatInput> {
        Some(&ChatRequest::of(&self.expanded)?.chat)
    }

    /// The turns of the conversation, oldest first. A prompt is the last.
    pub fn turns(&self) -> impl Iterator<Item = Turn<'_>> + Send {
        self.chat().into_iter().flat_map(|chat| &chat.messages).map(Turn::of)
    }

    /// The roles and words of the [`turns`](Self::turns), which is all of them for a provider that
    /// does not declare [`tools`](Declaration::tools).
    pub fn conversation(&self) -> impl Iterator<Item = (ChatRole, &str)> + Send {
        self.turns().filter_map(Turn::without_tools)
    }

    /// The generation options, if the request has any.
    pub fn generation(&self) -> Option<&GenerationOptions> {
        self.request().generation()
    }

    /// Appends to the answer.
    pub async fn text(&self, delta: impl Into<String>) {
        let delta = delta.into();
        if !delta.is_empty() {
            self.send::<ChatRequest>(ChatPiece::Text(delta)).await;
        }
    }

    /// Appends to the reasoning. Unless the caller has it streamed, the limits on the wait for output
    /// keep running.
    pub async fn reasoning(&self, delta: impl Into<String>) {
        let delta = delta.into();
        if !delta.is_empty() {
            self.send::<ChatRequest>(ChatPiece::Reasoning(delta)).await;
        }
    }

    /// Gives the tokens that the next text completes, for a chat that has `logprobs`.
    /// [`PendingTokens`](crate::provider::PendingTokens) works out which those are.
    pub async fn logprobs(&self, tokens: Vec<TokenLogprob>) {
        if !tokens.is_empty() {
            self.send::<ChatRequest>(ChatPiece::Logprobs(tokens)).await;
        }
    }

    /// Replaces the answer so far.
    pub async fn snapshot(&self, text: impl Into<String>) {
        self.send::<ChatRequest>(ChatPiece::Snapshot(text.into())).await;
    }

    /// Says that the model has begun a tool call, so that the limits on the wait for output stop
    /// running. The calls themselves go into the [`Completion`](Completion::with_tool_call).
    pub async fn calling(&self) {
        self.send::<ChatRequest>(ChatPiece::Calling).await;
    }
}

/// For `chat`.
impl Completion {
    /// Adds a tool call, as [`RawCall::new`] describes it.
    pub fn with_tool_call(
        self,
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<String>,
    ) -> Self {
        self.with_call(RawCall::new(id, name, arguments))
    }

    /// Adds a tool call.
    pub fn with_call(self, call: RawCall) -> Self {
        self.with_piece::<ChatRequest>(ChatPiece::Call(call))
    }
}

/// For `chat` and `text_to_text`.
impl Declaration {
    /// Declares a provider of `text_to_text`. Only a `Local` one is taken to keep data on the device.
    pub fn text(id: impl Into<String>, placement: ProviderType) -> Self {
        let (inputs, outputs) = (ChatRequest::INPUTS, [OutputDelivery::Inline]);
        Self::new(id.into(), placement, TaskKind::TextToText, inputs, &outputs)
    }

    /// Says that a provider of text serves `chat` as it does `text_to_text`. Requests with tools or a
    /// response format still pass it by.
    pub fn chat(self) -> Self {
        self.edit(|descriptor| {
            let Some(tasks) = &mut descriptor.task_capabilities else { return };
            let find = |kind: TaskKind| tasks.iter().find(|task| *task.kind == *kind.as_str());
            if let (Some(text), None) = (find(TaskKind::TextToText), find(TaskKind::Chat)) {
                let mut chat = text.clone();
                chat.kind = strings::non_empty(TaskKind::Chat.as_str());
                descriptor.tasks.push(chat.kind.clone());
                tasks.push(chat);
            }
        })
    }

    /// Says that it serves [`chat`](Self::chat), with tools.
    pub fn tools(self) -> Self {
        self.chat().edit(|descriptor| descriptor.supports.tools = true)
    }

    /// Says that it serves [`chat`](Self::chat), with a response format.
    pub fn structured_output(self) -> Self {
        self.chat().edit(|descriptor| descriptor.supports.structured_output = true)
    }
}

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use nearside_contracts::{
    ChatInput, ChatRole, ControlId, GenerationOptions, ProviderVoice, SpeechDelivery, SpeechInput,
    TaskRequest,
};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::Turn;
use crate::audio::Audio;
use crate::controls::Controls;
use crate::host::Secret;
use crate::keys::Keys;

/// Output on its way from a provider to the run.
pub(crate) enum Piece {
    Text(String),
    Snapshot(String),
    /// The model has begun a tool call, which will come whole with the completion.
    Calling,
    Audio(Audio),
    Media {
        media_type: String,
        bytes: Vec<u8>,
    },
}

/// One provider's turn at a request: what it is asked, and where its output goes.
///
/// The methods that take output wait while the consumer is behind. Once the engine has given up on
/// the attempt they never return, and the future that called them is dropped.
pub struct Attempt {
    pub(crate) request: Arc<TaskRequest>,
    pub(crate) voice: Option<ProviderVoice>,
    pub(crate) keys: Keys,
    pub(crate) controls: Controls,
    pub(crate) deadline: Option<Instant>,
    pub(crate) pieces: mpsc::Sender<Piece>,
}

impl Attempt {
    /// The request, already validated.
    pub fn request(&self) -> &TaskRequest {
        &self.request
    }

    /// The turns of a `text_to_text` or a `chat` request, oldest first. A prompt is the last.
    pub fn turns(&self) -> impl Iterator<Item = Turn<'_>> + Send {
        let request = self.request();
        let messages = request.messages().into_iter().flatten();
        let messages = messages.map(|message| Turn::plain(message.role, &message.content));
        let prompt = request.prompt().map(|prompt| Turn::plain(ChatRole::User, prompt));
        messages
            .chain(prompt)
            .chain(self.chat().into_iter().flat_map(|it| &it.messages).map(Turn::of))
    }

    /// The roles and words of the [`turns`](Self::turns), which is all of them for a provider that
    /// does not declare [`tools`](super::Declaration::tools).
    pub fn conversation(&self) -> impl Iterator<Item = (ChatRole, &str)> + Send {
        self.turns().filter_map(Turn::without_tools)
    }

    /// What a `chat` request has beyond its turns: tools, a tool choice and a response format.
    pub fn chat(&self) -> Option<&ChatInput> {
        let TaskRequest::Chat(request) = self.request() else { return None };
        Some(&request.chat)
    }

    /// The generation options of a `text_to_text` or a `chat` request, if it has any.
    pub fn generation(&self) -> Option<&GenerationOptions> {
        self.request.generation()
    }

    /// What a speech request wants spoken.
    pub fn speech(&self) -> Option<&SpeechInput> {
        let TaskRequest::TextToSpeech(request) = self.request() else { return None };
        Some(&request.speech)
    }

    /// Whether the speech will be played, which needs [`audio`](Self::audio), or kept as a file.
    pub fn delivery(&self) -> Option<&SpeechDelivery> {
        let TaskRequest::TextToSpeech(request) = self.request() else { return None };
        Some(&request.delivery)
    }

    /// Whether the request wants an artifact and would take one of this type.
    pub fn accepts(&self, media_type: &str) -> bool {
        matches!(self.delivery(), Some(SpeechDelivery::Artifact(delivery))
            if crate::artifacts::accepts(delivery, media_type))
    }

    /// The voice that routing chose from the provider's catalog. `None` if it lists none.
    pub fn voice(&self) -> Option<&ProviderVoice> {
        self.voice.as_ref()
    }

    /// This provider's key in the request's auth context.
    pub fn secret(&self) -> Option<&Secret> {
        self.keys.key.as_ref()
    }

    /// A secret that this provider [requires](super::Declaration::requires_secret), from the same context.
    pub fn named_secret(&self, name: &str) -> Option<&Secret> {
        self.keys.named(name)
    }

    /// The value to apply for a [control](super::Declaration::control), which is within the declared
    /// range. `None` if the request does not ask for it.
    pub fn control(&self, id: ControlId) -> Option<f64> {
        self.controls.value(id)
    }

    /// What remains of the request's time budget. The engine enforces it either way.
    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Appends to the answer.
    pub async fn text(&self, delta: impl Into<String>) {
        let delta = delta.into();
        if !delta.is_empty() {
            self.send(Piece::Text(delta)).await;
        }
    }

    /// Replaces the answer so far.
    pub async fn snapshot(&self, text: impl Into<String>) {
        self.send(Piece::Snapshot(text.into())).await;
    }

    /// Says that the model has begun a tool call, so that the limits on the wait for output stop
    /// running. The calls themselves go into the [`Completion`](super::Completion::with_tool_call).
    pub async fn calling(&self) {
        self.send(Piece::Calling).await;
    }

    /// Appends sound, which the engine plays or packs into a WAV file. All pieces of an attempt must
    /// have one format.
    pub async fn audio(&self, audio: Audio) {
        if !audio.samples().is_empty() {
            self.send(Piece::Audio(audio)).await;
        }
    }

    /// Appends bytes to an artifact that is already encoded, such as `audio/mpeg`. An attempt uses
    /// either this, with one media type, or [`audio`](Self::audio).
    pub async fn media(&self, media_type: impl Into<String>, bytes: impl Into<Vec<u8>>) {
        let (media_type, bytes) = (media_type.into(), bytes.into());
        if !bytes.is_empty() {
            self.send(Piece::Media { media_type, bytes }).await;
        }
    }

    async fn send(&self, piece: Piece) {
        if self.pieces.send(piece).await.is_err() {
            std::future::pending::<()>().await;
        }
    }
}

impl fmt::Debug for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attempt").field("voice", &self.voice).finish_non_exhaustive()
    }
}

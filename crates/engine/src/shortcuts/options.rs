//! The options of a shortcut, and the requests that they go into.

use std::num::NonZeroU64;
use std::time::Duration;

use nearside_contracts::{
    ChatMessage, CloudPolicy, Constraints, EmbedInput, EmbedRequest, Escalation, ExtractExample,
    ExtractInput, ExtractRequest, Factor, Fraction, GenerationOptions, JsonObject, NonEmptyString,
    NonEmptyVec, OptimizeFor, Overflow, PassageChars, PlaybackControls, Preferences, Privacy,
    Purpose, RelativeControl, RerankInput, RerankRequest, SpeechControls, SpeechDelivery,
    SpeechInput, SpeechRequest, Temperature, TextRequest, TranscribeInput, TranscribeRequest,
    ValidationIssue, VolumeControl, non_empty,
};

use crate::engine::Engine;
use crate::error::Error;
use crate::strings;

/// An engine's shortcuts, with options. Keep one to use the same options again.
///
/// ```
/// # use nearside_engine::contracts::{Privacy, ProviderType};
/// # use nearside_engine::{Engine, testing::ScriptedProvider};
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let cloud = ScriptedProvider::text("cloud", ProviderType::Cloud);
/// # let engine = Engine::builder().provider(cloud).build()?;
/// let private = engine.options().privacy(Privacy::LocalRequired).max_tokens(200);
/// let summary = private.generate_text("Summarise my diary.").await;
/// # assert!(summary.is_err());
/// # Ok(())
/// # }
/// ```
///
/// A value that a request can't hold, such as a temperature of 3, makes the call fail as invalid.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(super) engine: Engine,
    pub(super) system: Option<String>,
    constraints: Option<Constraints>,
    preferences: Option<Preferences>,
    generation: Option<GenerationOptions>,
    controls: Option<SpeechControls>,
    pub(super) playback: Option<PlaybackControls>,
    examples: Vec<ExtractExample>,
    min_confidence: Option<Fraction>,
    escalation: Option<Escalation>,
    overflow: Option<Overflow>,
    max_chars: Option<PassageChars>,
    embedding_model: Option<NonEmptyString>,
    dimensions: Option<NonZeroU64>,
    transcription: TranscribeInput,
    profile: Option<NonEmptyString>,
    auth_context: Option<NonEmptyString>,
    issues: Vec<ValidationIssue>,
}

/// Copies the options that every kind of request has.
macro_rules! routed {
    ($options:expr, $request:expr) => {{
        let (options, mut request) = ($options, $request);
        request.constraints.clone_from(&options.constraints);
        request.preferences.clone_from(&options.preferences);
        request.model_profile.clone_from(&options.profile);
        request.auth_context_ref.clone_from(&options.auth_context);
        if options.issues.is_empty() {
            Ok(request)
        } else {
            Err(Error::invalid(options.issues.clone()))
        }
    }};
}

impl Options {
    pub(super) fn new(engine: Engine) -> Self {
        Self {
            engine,
            system: None,
            constraints: None,
            preferences: None,
            generation: None,
            controls: None,
            playback: None,
            examples: Vec::new(),
            min_confidence: None,
            escalation: None,
            overflow: None,
            max_chars: None,
            embedding_model: None,
            dimensions: None,
            transcription: TranscribeInput::new(),
            profile: None,
            auth_context: None,
            issues: Vec::new(),
        }
    }

    /// The engine that these options are for.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Says where the data may go.
    pub fn privacy(mut self, privacy: Privacy) -> Self {
        self.constraints.get_or_insert_default().privacy = Some(privacy);
        self
    }

    /// Says whether a cloud provider may, or must, do the work.
    pub fn cloud(mut self, cloud: CloudPolicy) -> Self {
        self.constraints.get_or_insert_default().cloud = Some(cloud);
        self
    }

    /// Limits the wait until output begins.
    pub fn timeout(mut self, limit: Duration) -> Self {
        let millis = NonZeroU64::new(limit.as_millis().try_into().unwrap_or(u64::MAX));
        self.constraints.get_or_insert_default().timeout_ms = millis.or(Some(NonZeroU64::MIN));
        self
    }

    /// Says what to rank providers by.
    pub fn optimize_for(mut self, goal: OptimizeFor) -> Self {
        self.preferences.get_or_insert_default().optimize_for = Some(goal);
        self
    }

    /// Keeps to the providers of a profile.
    pub fn profile(mut self, name: &str) -> Self {
        self.profile = self.accept("/modelProfile", NonEmptyString::new(name));
        self
    }

    /// Uses the keys of an auth context.
    pub fn auth_context(mut self, name: &str) -> Self {
        self.auth_context = self.accept("/authContextRef", NonEmptyString::new(name));
        self
    }

    /// Asks a voice for this multiple of its own pace.
    pub fn speaking_rate(mut self, rate: f64) -> Self {
        let rate = self.accept("/speech/controls/speakingRate/value", Factor::new(rate));
        self.controls.get_or_insert_default().speaking_rate = rate.map(RelativeControl::new);
        self
    }

    /// Asks a voice for this multiple of its own pitch.
    pub fn pitch(mut self, pitch: f64) -> Self {
        let pitch = self.accept("/speech/controls/pitch/value", Factor::new(pitch));
        self.controls.get_or_insert_default().pitch = pitch.map(RelativeControl::new);
        self
    }

    /// Makes [`speak`](Self::speak) quieter: from 0, which is silent, to 1.
    pub fn volume(mut self, volume: f64) -> Self {
        let volume = self.accept("/delivery/playback/volume/value", Fraction::new(volume));
        self.playback.get_or_insert_default().volume = volume.map(VolumeControl::new);
        self
    }

    /// Gives the model instructions that come before the prompt. Speech has no use for them, nor
    /// for the options below.
    pub fn system(self, instructions: impl Into<String>) -> Self {
        Self { system: Some(instructions.into()), ..self }
    }

    /// From 0, which always takes the likeliest token, to 2.
    pub fn temperature(mut self, temperature: f64) -> Self {
        let temperature = self.accept("/generation/temperature", Temperature::new(temperature));
        self.generation.get_or_insert_default().temperature = temperature;
        self
    }

    /// Limits the length of the answer.
    pub fn max_tokens(mut self, tokens: u64) -> Self {
        let tokens = NonZeroU64::new(tokens).ok_or("must be at least 1");
        let tokens = self.accept("/generation/maxOutputTokens", tokens);
        self.generation.get_or_insert_default().max_output_tokens = tokens;
        self
    }

    /// Makes sampling repeatable, on providers that are able to.
    pub fn seed(mut self, seed: i64) -> Self {
        self.generation.get_or_insert_default().seed = Some(seed.into());
        self
    }

    /// Adds a worked example for extraction: a text, and the data in it.
    pub fn example(mut self, text: impl Into<String>, json: serde_json::Value) -> Self {
        self.examples.push(ExtractExample::new(text, json));
        self
    }

    /// Makes an extracted field doubtful below this confidence, from 0 to 1.
    pub fn min_confidence(mut self, confidence: f64) -> Self {
        self.min_confidence = self.accept("/extract/minConfidence", Fraction::new(confidence));
        self
    }

    /// Says who is asked again for an extraction's doubtful fields.
    pub fn escalation(self, escalation: Escalation) -> Self {
        Self { escalation: Some(escalation), ..self }
    }

    /// The request to extract data of a schema that is known only at run time, for [`Engine::run`].
    pub fn extract_request(
        &self,
        text: impl Into<String>,
        schema: JsonObject,
    ) -> Result<ExtractRequest, Error> {
        let mut input = ExtractInput::new(text, schema);
        input.instructions.clone_from(&self.system);
        input.examples = Some(self.examples.clone()).filter(|all| !all.is_empty());
        (input.min_confidence, input.escalation) = (self.min_confidence, self.escalation);
        let mut request = ExtractRequest::new(input);
        request.generation.clone_from(&self.generation);
        routed!(self, request)
    }

    /// Says what becomes of a text that is too long to embed or rerank. By default it is an error.
    pub fn overflow(self, overflow: Overflow) -> Self {
        Self { overflow: Some(overflow), ..self }
    }

    /// Has texts embedded or reranked in passages of at most this many characters, from 100.
    pub fn passages(mut self, max_chars: u64) -> Self {
        self.max_chars = self.accept("/embed/maxChars", PassageChars::new(max_chars));
        self.overflow(Overflow::Split)
    }

    /// Embeds only with this model, such as the one that made the vectors which are stored.
    pub fn embedding_model(mut self, name: &str) -> Self {
        self.embedding_model = self.accept("/embed/model", NonEmptyString::new(name));
        self
    }

    /// Keeps this many of each vector's numbers.
    pub fn dimensions(mut self, dimensions: u64) -> Self {
        self.dimensions = self
            .accept("/embed/dimensions", NonZeroU64::new(dimensions).ok_or("must be at least 1"));
        self
    }

    /// Says which language a recording is in, as a BCP 47 tag. Without it, that is detected.
    pub fn language(mut self, tag: &str) -> Self {
        self.transcription.language = self.accept("/transcribe/language", NonEmptyString::new(tag));
        self
    }

    /// Gives names and terms that may occur in a recording, spelled as they should be.
    pub fn vocabulary(mut self, terms: impl Into<String>) -> Self {
        self.transcription.prompt = Some(terms.into());
        self
    }

    /// Gives each word of a transcript its times.
    pub fn word_times(mut self) -> Self {
        self.transcription.word_times = Some(true);
        self
    }

    /// The request to transcribe, for [`Engine::stream`]. The recording has to be
    /// [attached](crate::Submission::attach).
    pub fn transcribe_request(&self) -> Result<TranscribeRequest, Error> {
        routed!(self, TranscribeRequest::new(self.transcription.clone()))
    }

    pub(super) fn embed_request(
        &self,
        texts: Vec<String>,
        purpose: Purpose,
    ) -> Result<EmbedRequest, Error> {
        let texts = texts
            .into_iter()
            .enumerate()
            .map(|(at, text)| required(&format!("/embed/texts/{at}"), text));
        let texts = NonEmptyVec::new(texts.collect::<Result<_, _>>()?)
            .map_err(|_| empty("/embed/texts"))?;
        let mut input = EmbedInput::new(texts).with_purpose(purpose);
        (input.overflow, input.max_chars) = (self.overflow, self.max_chars);
        (input.model, input.dimensions) = (self.embedding_model.clone(), self.dimensions);
        routed!(self, EmbedRequest::new(input))
    }

    pub(super) fn rerank_request(
        &self,
        query: String,
        documents: Vec<String>,
    ) -> Result<RerankRequest, Error> {
        let documents = NonEmptyVec::new(documents).map_err(|_| empty("/rerank/documents"))?;
        let mut input = RerankInput::new(required("/rerank/query", query)?, documents);
        (input.overflow, input.max_chars) = (self.overflow, self.max_chars);
        routed!(self, RerankRequest::new(input))
    }

    fn accept<T>(&mut self, path: &str, value: Result<T, impl ToString>) -> Option<T> {
        self.issues.retain(|issue| issue.path != path);
        let issue = |fault: String| ValidationIssue::new(path, strings::non_empty(fault));
        value.map_err(|fault| self.issues.push(issue(fault.to_string()))).ok()
    }

    pub(super) fn text_request(&self, prompt: String) -> Result<TextRequest, Error> {
        let mut request = TextRequest::from_prompt(required("/prompt", prompt)?);
        let system = self.system.as_ref().and_then(|text| NonEmptyString::new(text).ok());
        request.messages = system.map(|text| NonEmptyVec::of(ChatMessage::system(text)));
        request.generation.clone_from(&self.generation);
        routed!(self, request)
    }

    /// The chat's messages are the caller's to make, the system message included.
    #[cfg(feature = "structured-output")]
    pub(super) fn chat_request(
        &self,
        chat: nearside_contracts::ChatInput,
    ) -> Result<nearside_contracts::ChatRequest, Error> {
        let mut request = nearside_contracts::ChatRequest::new(chat);
        request.generation.clone_from(&self.generation);
        routed!(self, request)
    }

    pub(super) fn speech_request(
        &self,
        text: String,
        locale: &str,
        delivery: SpeechDelivery,
    ) -> Result<SpeechRequest, Error> {
        let mut speech =
            SpeechInput::new(required("/speech/text", text)?, required("/speech/locale", locale)?);
        speech.controls.clone_from(&self.controls);
        routed!(self, SpeechRequest::new(speech, delivery))
    }
}

fn required(path: &str, text: impl Into<String>) -> Result<NonEmptyString, Error> {
    NonEmptyString::new(text.into()).map_err(|_| empty(path))
}

fn empty(path: &str) -> Error {
    Error::invalid(vec![ValidationIssue::new(path, non_empty!("must not be empty"))])
}

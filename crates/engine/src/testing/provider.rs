use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use nearside_contracts::{
    ProviderDynamicCapabilities, ProviderType, ProviderVoice, TaskRequest, TokenLogprob,
};

use crate::audio::Audio;
use crate::host::Secret;
use crate::provider::{
    Attempt, Check, Completion, Declaration, Provider, ProviderError, async_trait,
};

/// One thing that a [`ScriptedProvider`] does. A script that runs out of steps completes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Step {
    /// Appends text.
    Text(String),
    /// Replaces the text.
    Snapshot(String),
    /// Gives the tokens that the next text completes.
    Logprobs(Vec<TokenLogprob>),
    /// Appends sound.
    Audio(Audio),
    /// Appends encoded bytes of a media type.
    Media(String, Vec<u8>),
    /// Lets time pass.
    Wait(Duration),
    /// Never goes on.
    Hang,
    /// Ends with this report.
    Complete(Completion),
    /// Ends with this error.
    Fail(ProviderError),
    /// Panics, without printing anything.
    Panic,
}

impl Step {
    /// Appends text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// Ends with one call of a tool, whose arguments are JSON text.
    pub fn tool_call(name: &str, arguments: &str) -> Self {
        Self::Complete(Completion::default().with_tool_call("", name, arguments))
    }
}

/// What a [`ScriptedProvider`] was given for one attempt.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// The request.
    pub request: TaskRequest,
    /// The bound voice.
    pub voice: Option<ProviderVoice>,
    /// The key.
    pub secret: Option<Secret>,
    /// What was left of the time budget.
    pub time_left: Option<Duration>,
}

/// A provider that follows a script and remembers its calls.
///
/// Clones share the scripts and the memory: keep one to look at, and give another to the engine.
#[derive(Clone, Debug)]
#[must_use]
pub struct ScriptedProvider {
    declaration: Declaration,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    scripts: Vec<Arc<[Step]>>,
    capabilities: Option<ProviderDynamicCapabilities>,
    calls: Vec<Call>,
    checks: usize,
    running: usize,
}

impl ScriptedProvider {
    /// A provider with any declaration.
    pub fn new(declaration: Declaration) -> Self {
        Self { declaration, state: Arc::default() }
    }

    /// A provider of text.
    pub fn text(id: impl Into<String>, placement: ProviderType) -> Self {
        Self::new(Declaration::text(id, placement))
    }

    /// A provider of text that also serves `chat`, with tools and response formats.
    pub fn chat(id: impl Into<String>, placement: ProviderType) -> Self {
        Self::new(Declaration::text(id, placement).tools().structured_output())
    }

    /// A provider of speech.
    pub fn speech(id: impl Into<String>, placement: ProviderType) -> Self {
        Self::new(Declaration::speech(id, placement))
    }

    /// Adds the script for the next call. The last one added also serves all later calls.
    pub fn plays(self, steps: impl IntoIterator<Item = Step>) -> Self {
        self.state().scripts.push(steps.into_iter().collect());
        self
    }

    /// Adds a script that answers with this text.
    pub fn says(self, text: impl Into<String>) -> Self {
        self.plays([Step::text(text)])
    }

    /// Sets what checks report from now on. Until then the provider is simply available.
    pub fn set_capabilities(&self, capabilities: ProviderDynamicCapabilities) {
        self.state().capabilities = Some(capabilities);
    }

    /// The attempts so far, oldest first.
    pub fn calls(&self) -> Vec<Call> {
        self.state().calls.clone()
    }

    /// How often it has been checked.
    pub fn checks(&self) -> usize {
        self.state().checks
    }

    /// How many attempts have neither ended nor been dropped.
    pub fn running(&self) -> usize {
        self.state().running
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn begin(&self, attempt: &Attempt) -> (Arc<[Step]>, Running<'_>) {
        let mut state = self.state();
        let script = state.scripts.get(state.calls.len()).or(state.scripts.last()).cloned();
        state.running += 1;
        state.calls.push(Call {
            request: attempt.request().clone(),
            voice: attempt.voice().cloned(),
            secret: attempt.secret().cloned(),
            time_left: attempt.time_left(),
        });
        (script.unwrap_or_default(), Running(self))
    }
}

struct Running<'a>(&'a ScriptedProvider);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.state().running -= 1;
    }
}

#[async_trait]
impl Provider for ScriptedProvider {
    fn declare(&self) -> Declaration {
        self.declaration.clone()
    }

    async fn check(&self, _: &Check) -> ProviderDynamicCapabilities {
        let mut state = self.state();
        state.checks += 1;
        state.capabilities.clone().unwrap_or_else(|| ProviderDynamicCapabilities::new(true))
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let (script, _running) = self.begin(attempt);
        for step in script.iter().cloned() {
            match step {
                Step::Text(text) => attempt.text(text).await,
                Step::Snapshot(text) => attempt.snapshot(text).await,
                Step::Logprobs(tokens) => attempt.logprobs(tokens).await,
                Step::Audio(audio) => attempt.audio(audio).await,
                Step::Media(media_type, bytes) => attempt.media(media_type, bytes).await,
                Step::Wait(duration) => tokio::time::sleep(duration).await,
                Step::Hang => std::future::pending().await,
                Step::Complete(completion) => return Ok(completion),
                Step::Fail(error) => return Err(error),
                Step::Panic => std::panic::resume_unwind(Box::new("the script says so")),
            }
        }
        Ok(Completion::default())
    }
}

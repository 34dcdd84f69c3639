//! The runtime, in the engine's terms.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use nearside_engine::contracts::{
    FinishReason, GenerationOptions, NonEmptyString, ProviderDynamicCapabilities,
    ProviderReadiness, ProviderTaskAvailability, ProviderType, TaskKind, Usage,
};
use nearside_engine::provider::{
    Attempt, Check, Completion, Declaration, Download, Preparation, Provider, ProviderError,
    Target, async_trait, unavailable,
};

use crate::LocalTextBuilder;
use crate::chat::Message;
use crate::error::Error;
use crate::generation::{Finish, Options};
use crate::model::Format;
use crate::runtime::{Runtime, State};

/// A provider of text that runs one model in this process. Clones share the loaded model.
#[derive(Clone)]
pub struct LocalText {
    pub(crate) id: String,
    pub(crate) auto_download: bool,
    pub(crate) runtime: Arc<Runtime>,
}

impl LocalText {
    /// The id of the built-in provider.
    pub const ID: &str = "local-text";

    /// The built-in provider, with the default model. It downloads only when a request allows it.
    pub fn new() -> Self {
        Self::builder(Self::ID).build()
    }

    /// Starts on a provider with this id.
    pub fn builder(id: impl Into<String>) -> LocalTextBuilder {
        LocalTextBuilder::new(id.into())
    }

    /// The path of the model's GGUF file, which a program such as `llama-server` can load too.
    ///
    /// Converts the model if need be, and downloads it if `auto_download` is on. Loads nothing.
    pub async fn gguf_path(&self) -> Result<PathBuf, ProviderError> {
        if self.auto_download {
            self.runtime.download(|_| ()).await?;
        }
        Ok(self.runtime.gguf().await?.1)
    }
}

impl Default for LocalText {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for LocalText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Runtime { model, backend, .. } = &*self.runtime;
        f.debug_struct("LocalText")
            .field("id", &self.id)
            .field("model", &model.name)
            .field("backend", backend)
            .finish_non_exhaustive()
    }
}

#[async_trait]
impl Provider for LocalText {
    fn declare(&self) -> Declaration {
        Declaration::text(&self.id, ProviderType::Local)
            .model(&self.runtime.model.name)
            .preparable()
            .auto_download(self.auto_download)
    }

    async fn check(&self, check: &Check) -> ProviderDynamicCapabilities {
        let readiness = match self.runtime.state(check.is_live()).await {
            Ok(State::Absent) => ProviderReadiness::NotPrepared,
            Ok(State::Downloading) => ProviderReadiness::Preparing,
            Ok(State::OnDisk) => ProviderReadiness::Cold,
            Ok(State::Loaded) => ProviderReadiness::Ready,
            Err(error) => return unavailable(error.to_string()),
        };
        let kind = NonEmptyString::new(TaskKind::TextToText.as_str());
        let task = kind.map(|kind| ProviderTaskAvailability::new(kind).with_readiness(readiness));
        ProviderDynamicCapabilities::new(true).with_task_capabilities(Vec::from_iter(task))
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let messages = attempt
            .conversation()
            .map(|(role, content)| Message { role: role.as_str(), content: content.to_owned() });
        let messages = self.runtime.model.conversation(messages.collect());
        let options = attempt.generation().map(options).unwrap_or_default();
        let generator = self.runtime.load().await?;
        let outcome = generator.generate(messages, options, |delta| attempt.text(delta)).await?;

        let reason = match outcome.finish {
            Finish::Stop => FinishReason::Stop,
            Finish::Length => FinishReason::Length,
        };
        let (input, output) = (outcome.prompt_tokens as u64, outcome.answer_tokens as u64);
        let usage = Usage::new()
            .with_input_tokens(input)
            .with_output_tokens(output)
            .with_total_tokens(input + output);
        Ok(Completion::new(reason).with_usage(usage).with_model(&self.runtime.model.name))
    }

    async fn download(&self, _target: &Target) -> Option<Download> {
        let Runtime { model, store, .. } = &*self.runtime;
        // An error here is one that `prepare` will meet too, and report.
        if store.open(&model.bundle).await.ok()?.is_some() {
            return None;
        }
        // Only the hub knows the size of a model that is not pinned.
        if model.format != Format::Pinned {
            return Some(Download::new(&model.name, store.dir().ok()?));
        }
        let plan = store.plan(&model.bundle).await.ok()??;
        Some(Download::new(plan.name, plan.destination).with_bytes(plan.total_bytes))
    }

    async fn prepare(&self, preparation: &Preparation) -> Result<(), ProviderError> {
        let progress = preparation.progress();
        if preparation.may_download() {
            self.runtime.download(|now| progress.downloading(now.done, Some(now.total))).await?;
        }
        progress.working();
        self.runtime.load().await?;
        Ok(())
    }

    async fn close(&self) {
        self.runtime.unload().await;
    }
}

fn options(generation: &GenerationOptions) -> Options {
    Options {
        max_tokens: generation
            .max_output_tokens
            .map(|limit| usize::try_from(limit.get()).unwrap_or(usize::MAX)),
        temperature: generation.temperature.map(|temperature| temperature.get()),
        top_p: generation.top_p.map(|top_p| top_p.get()),
        seed: generation.seed.map(|seed| seed.get() as u64),
        stop: generation.stop.clone().unwrap_or_default(),
    }
}

impl From<Error> for ProviderError {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Store(error) => Self::unavailable(message).with_retryable(error.is_retryable()),
            Error::NotPrepared(_) | Error::Unusable(_) => {
                Self::unavailable(message).with_retryable(false)
            }
            Error::Refused(_) => Self::mismatch(message),
            Error::Failed(_) => Self::internal(message),
        }
    }
}

//! The runtime, in the engine's terms.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use nearside_engine::contracts::{
    ExtractInput, FinishReason, GenerationOptions, NonEmptyString, ProviderDynamicCapabilities,
    ProviderReadiness, ProviderTaskAvailability, ProviderType, TaskKind, Usage, WarningCode,
};
use nearside_engine::provider::{
    Attempt, Check, Completion, Declaration, Download, Preparation, Provider, ProviderError,
    Target, async_trait, unavailable,
};

use crate::conversation::Conversation;
use crate::error::Error;
use crate::extracting::extract;
use crate::extraction::{Extraction, Observation};
use crate::files::ModelFiles;
use crate::generation::{Delta, Finish, Options, Outcome, Request};
use crate::model::Format;
use crate::runtime::{Runtime, State};

/// When a request that found the queue full may try again.
const BUSY_PAUSE: Duration = Duration::from_secs(2);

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

    /// The path of the model's GGUF file, which a program such as `llama-server` can load too.
    ///
    /// Converts the model if need be, and downloads it if `auto_download` is on. Loads nothing.
    pub async fn gguf_path(&self) -> Result<PathBuf, ProviderError> {
        if self.auto_download {
            self.runtime.download(|_| ()).await?;
        }
        Ok(self.runtime.convert().await?.gguf.remove(0))
    }

    /// Deletes the cache's copy of the weights as they were downloaded, if they have been converted.
    /// A folder of the user's own is left alone.
    pub async fn discard_original(&self) -> Result<(), ProviderError> {
        Ok(self.runtime.files.discard_original().await?)
    }

    /// What is measured about each field of an extraction, for calibrating its confidence.
    #[doc(hidden)]
    pub async fn observe(&self, input: &ExtractInput) -> Result<Vec<Observation>, ProviderError> {
        let Some(extraction) = Extraction::new(input, None) else { return Ok(Vec::new()) };
        let generator = self.runtime.load().await?;
        Ok(generator.probe(move |session| extraction.run(session, || ())).await?.observations)
    }
}

impl fmt::Debug for LocalText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ModelFiles { model, backend, .. } = &self.runtime.files;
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
            .tools()
            .structured_output()
            .model(&self.runtime.files.model.name)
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
        let kinds = [TaskKind::TextToText, TaskKind::Chat]
            .map(|kind| NonEmptyString::new(kind.as_str()).expect("a kind has a name"));
        let damage =
            (readiness == ProviderReadiness::NotPrepared).then(|| self.runtime.files.damage());
        let reason = damage.flatten().and_then(|it| NonEmptyString::new(it.to_string()).ok());
        let task = |kind| {
            let mut task = ProviderTaskAvailability::new(kind).with_readiness(readiness);
            task.reason.clone_from(&reason);
            task
        };
        let tasks: Vec<_> = kinds.map(task).into();
        ProviderDynamicCapabilities::new(true).with_task_capabilities(tasks)
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let permit = Some(Arc::new(self.runtime.admit()?));
        let (model, generator) = (&self.runtime.files.model, self.runtime.load().await?);
        // An extraction takes a long text in parts.
        let question = attempt.extraction();
        if question.is_none() {
            generator.chat.may_fit(attempt.turns())?;
        }
        let conversation = model.introduce(Conversation::of(attempt, generator.is_small));
        let options = attempt.generation().map(options).unwrap_or_default();
        let emit = |delta| async move {
            match delta {
                Delta::Text(text) => attempt.text(text).await,
                Delta::Reasoning(text) => attempt.reasoning(text).await,
                Delta::Logprobs(tokens) => attempt.logprobs(tokens).await,
                Delta::Withholding => attempt.calling().await,
            }
        };
        let check =
            |json: &str, outcome: &Outcome| attempt.check_answer(json, &completion(outcome));
        let request = Request { conversation, options, _permit: permit };
        if let Some(question) = question {
            return Ok(extract(generator, attempt, question, request)
                .await?
                .with_model(&model.name));
        }
        let outcome = generator.generate(request, emit, check).await?;
        Ok(completion(&outcome).with_model(&model.name))
    }

    async fn count_tokens(&self, attempt: &Attempt) -> Option<u64> {
        let generator = self.runtime.load().await.ok()?;
        generator.chat.may_fit(attempt.turns()).ok()?;
        let conversation = Conversation::of(attempt, generator.is_small);
        let tokens = generator.count(self.runtime.files.model.introduce(conversation)).await;
        Some(tokens.ok()? as u64)
    }

    fn queued(&self) -> u64 {
        self.runtime.queued() as u64
    }

    async fn verify(&self, _target: &Target) -> Result<(), ProviderError> {
        let ModelFiles { model, store, .. } = &self.runtime.files;
        let verified = store.verify(&model.bundle).await;
        if verified.is_err() {
            // What is in memory may have come from the damaged file.
            self.runtime.unload().await;
        }
        Ok(verified.map_err(Error::from)?)
    }

    async fn download(&self, _target: &Target) -> Option<Download> {
        let files @ ModelFiles { model, store, .. } = &self.runtime.files;
        // An error here is one that `prepare` will meet too, and report.
        if files.is_present(true).await.ok()? {
            return None;
        }
        let damage = files.damage().map(|damage| format!(" ({damage})"));
        let source = model.name.clone() + &damage.unwrap_or_default();
        // Only the hub knows the size of a model that is not pinned.
        if model.format != Format::Pinned {
            return Some(Download::new(source, store.dir().ok()?));
        }
        let plan = store.plan(&model.bundle).await.ok()??;
        Some(Download::new(source, plan.destination).with_bytes(plan.total_bytes))
    }

    async fn prepare(&self, preparation: &Preparation) -> Result<(), ProviderError> {
        let progress = preparation.progress();
        if preparation.may_download() {
            let report = |now: nearside_models::Progress<'_>| {
                if now.is_waiting {
                    progress.waiting(now.done, Some(now.total));
                } else {
                    progress.downloading(now.done, Some(now.total));
                }
            };
            self.runtime.download(report).await?;
        }
        progress.working();
        self.runtime.load().await?;
        Ok(())
    }

    async fn unload(&self) {
        self.runtime.unload().await;
    }

    async fn close(&self) {
        self.runtime.unload().await;
    }
}

fn completion(outcome: &Outcome) -> Completion {
    let mut completion = match outcome.finish {
        Finish::Stop => Completion::new(FinishReason::Stop),
        Finish::Length => Completion::new(FinishReason::Length),
        Finish::Cycle => Completion::new(FinishReason::Length).with_warning(
            WarningCode::Repetition,
            "The answer was ended early, because the model kept repeating itself.",
        ),
    };
    completion = outcome.stop_sequence.iter().fold(completion, Completion::with_stop_sequence);
    for call in &outcome.calls {
        completion = completion.with_tool_call("", &call.name, &call.arguments);
    }
    let (input, output) = (outcome.prompt_tokens as u64, outcome.answer_tokens as u64);
    let usage = Usage::new().with_input_tokens(input).with_output_tokens(output);
    completion.with_usage(usage.with_total_tokens(input + output))
}

fn options(generation: &GenerationOptions) -> Options {
    Options {
        max_tokens: generation
            .max_output_tokens
            .map(|limit| usize::try_from(limit.get()).unwrap_or(usize::MAX)),
        temperature: generation.temperature.map(|temperature| temperature.get()),
        top_p: generation.top_p.map(|top_p| top_p.get()),
        seed: generation.seed.map(|seed| seed.get() as u64),
        frequency_penalty: generation.frequency_penalty.map_or(0.0, |it| it.get() as f32),
        presence_penalty: generation.presence_penalty.map_or(0.0, |it| it.get() as f32),
        stop: generation.stop.clone().unwrap_or_default(),
    }
}

impl From<Error> for ProviderError {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Store(error) => {
                Self::unavailable(message).with_retryable(error.is_retryable()).with_source(error)
            }
            Error::NotPrepared(_) | Error::Damaged(_) | Error::Unusable(_) => {
                Self::unavailable(message).with_retryable(false)
            }
            Error::Refused(_) => Self::mismatch(message),
            Error::Misfit(_) => Self::output_mismatch(message),
            Error::TooLong(_) => Self::too_long(message),
            Error::Busy(_) => Self::busy(message, BUSY_PAUSE),
            Error::Failed(_) => Self::internal(message),
        }
    }
}

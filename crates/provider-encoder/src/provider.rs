//! A model's life cycle in the engine's terms: check, download, load, work and unload.

use std::fmt;
use std::sync::Arc;

use nearside_engine::contracts::{
    NonEmptyString, ProviderDynamicCapabilities, ProviderReadiness, ProviderTaskAvailability,
    ProviderType,
};
use nearside_engine::provider::{
    Attempt, Check, Completion, Declaration, Download, Preparation, Provider, ProviderError,
    Target, TaskType, async_trait, unavailable,
};
use nearside_models::{Bundle, Progress, Source, Store};
use nearside_transformer::Quantization;
use nearside_transformer::files::{CONFIG, TOKENIZER};

use crate::error::{of_model, of_store};
use crate::model::Model;
use crate::runtime::{Runtime, WEIGHTS};
use crate::task::Task;

/// A provider that runs one model in this process, for the task `T`.
#[must_use]
pub struct Local<T: Task> {
    id: String,
    auto_download: bool,
    pub(crate) task: T,
    runtime: Runtime<T::Loaded>,
    /// Each download in progress holds a clone.
    downloads: Arc<()>,
}

impl<T: Task> Local<T> {
    /// A provider with this id and the default model. This reads no file; whatever is wrong with a
    /// model shows in its check.
    pub fn new(id: impl Into<String>) -> Self {
        let runtime = Runtime::new(T::BUILT_IN.repository.to_owned(), pinned::<T>(), T::LOAD);
        Self {
            id: id.into(),
            auto_download: false,
            task: T::default(),
            runtime,
            downloads: Arc::default(),
        }
    }

    /// Chooses the model. The default's own name gives the default.
    pub fn model(mut self, model: Model) -> Self {
        let is_default = model == Model::hub(T::BUILT_IN.repository);
        let settings = T::SETTINGS
            .iter()
            .copied()
            .fold(Bundle::new(model.source).file(CONFIG), Bundle::optional);
        let all = settings.clone().file(TOKENIZER).safetensors(WEIGHTS);
        self.runtime.bundle = if is_default { pinned::<T>() } else { all };
        (self.runtime.name, self.runtime.settings) =
            (model.name, (!is_default).then_some(settings));
        self
    }

    /// Chooses where model files are kept. The default is [`Store::from_env`].
    pub fn store(mut self, store: Store) -> Self {
        self.runtime.store = store;
        self
    }

    /// Chooses what the weights are rounded to as they are loaded. The default is 8 bits.
    pub fn quantization(mut self, quantization: Quantization) -> Self {
        self.runtime.quantization = quantization;
        self
    }

    /// Lets the model be downloaded when it is first needed. Off by default.
    pub fn auto_download(self, auto_download: bool) -> Self {
        Self { auto_download, ..self }
    }

    /// An error is why the model can't work at all.
    async fn readiness(&self, is_thorough: bool) -> Result<ProviderReadiness, ProviderError> {
        let Runtime { store, bundle, settings, .. } = &self.runtime;
        if self.runtime.is_loaded() {
            return Ok(ProviderReadiness::Ready);
        } else if let Some(settings) = settings
            && let Some(files) = store.open(settings).await.map_err(of_store)?
        {
            T::CHECK(files.dir()).map_err(of_model)?;
        }
        let files = if is_thorough { store.open(bundle).await } else { store.find(bundle) };
        Ok(match files.map_err(of_store)? {
            Some(_) => ProviderReadiness::Cold,
            None if Arc::strong_count(&self.downloads) > 1 => ProviderReadiness::Preparing,
            None => ProviderReadiness::NotPrepared,
        })
    }
}

fn pinned<T: Task>() -> Bundle {
    let bundle = Bundle::new(Source::hub(T::BUILT_IN.repository, T::BUILT_IN.commit));
    T::BUILT_IN.files.iter().fold(bundle, |it, &(name, size, hash)| it.pinned(name, size, hash))
}

impl<T: Task> fmt::Debug for Local<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local")
            .field("id", &self.id)
            .field("model", &self.runtime.name)
            .finish_non_exhaustive()
    }
}

#[async_trait]
impl<T: Task> Provider for Local<T> {
    fn declare(&self) -> Declaration {
        Declaration::of::<T::Request>(&self.id, ProviderType::Local)
            .model(&self.runtime.name)
            .preparable()
            .auto_download(self.auto_download)
    }

    async fn check(&self, check: &Check) -> ProviderDynamicCapabilities {
        let readiness = match self.readiness(check.is_live()).await {
            Ok(readiness) => readiness,
            Err(error) => return unavailable(error.to_string()),
        };
        let kind = NonEmptyString::new(T::Request::KIND.as_str()).expect("a kind has a name");
        let mut task = ProviderTaskAvailability::new(kind).with_readiness(readiness);
        if readiness == ProviderReadiness::NotPrepared {
            task.reason =
                self.runtime.damage().and_then(|it| NonEmptyString::new(it.to_string()).ok());
        }
        ProviderDynamicCapabilities::new(true).with_task_capabilities(vec![task])
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        Ok(self.task.execute(&self.runtime, attempt).await?.with_model(&self.runtime.name))
    }

    async fn verify(&self, _: &Target) -> Result<(), ProviderError> {
        let verified = self.runtime.store.verify(&self.runtime.bundle).await;
        if verified.is_err() {
            self.runtime.unload().await;
        }
        verified.map_err(of_store)
    }

    async fn download(&self, _: &Target) -> Option<Download> {
        let Runtime { name, store, bundle, settings, .. } = &self.runtime;
        // An error here is one that `prepare` will meet too, and report.
        if store.open(bundle).await.ok()?.is_some() {
            return None;
        } else if settings.is_some() {
            return Some(Download::new(name, store.dir().ok()?));
        }
        let plan = store.plan(bundle).await.ok()??;
        Some(Download::new(name, plan.destination).with_bytes(plan.total_bytes))
    }

    async fn prepare(&self, preparation: &Preparation) -> Result<(), ProviderError> {
        let (Runtime { store, bundle, settings, .. }, progress) =
            (&self.runtime, preparation.progress());
        if preparation.may_download() {
            let _downloading = Arc::clone(&self.downloads);
            if let Some(settings) = settings {
                T::CHECK(store.fetch(settings, |_| ()).await.map_err(of_store)?.dir())
                    .map_err(of_model)?;
            }
            let report = |now: Progress<'_>| {
                if now.is_waiting {
                    progress.waiting(now.done, Some(now.total));
                } else {
                    progress.downloading(now.done, Some(now.total));
                }
            };
            store.fetch(bundle, report).await.map_err(of_store)?;
        }
        progress.working();
        self.runtime.step(|_, _| Ok(())).await
    }

    async fn unload(&self) {
        self.runtime.unload().await;
    }

    async fn close(&self) {
        self.runtime.unload().await;
    }
}

//! A model's way from the hub into memory.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nearside_models::{Files, Progress, Store};

use crate::backend::candle::Llama;
#[cfg(feature = "llama-cpp")]
use crate::backend::llama_cpp::{self, Gguf};
use crate::backend::{Backend, Network};
use crate::chat::Chat;
use crate::checkpoint::{GGUF, Settings, Tokenizer, convert};
use crate::error::{Error, unblock};
use crate::generation::Generator;
use crate::model::{Format, Model};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Absent,
    Downloading,
    OnDisk,
    Loaded,
}

pub(crate) struct Runtime {
    pub(crate) model: Model,
    pub(crate) store: Store,
    pub(crate) backend: Backend,
    /// The context window, unless the model's own is smaller.
    window: usize,
    generator: Mutex<Option<Arc<Generator>>>,
    /// Held while the model is loaded or freed.
    loading: Arc<tokio::sync::Mutex<()>>,
    /// Each download in progress holds a clone.
    downloads: Arc<()>,
}

impl Runtime {
    pub(crate) fn new(model: Model, store: Store, backend: Backend, window: usize) -> Self {
        Self {
            model,
            store,
            backend,
            window,
            generator: Mutex::default(),
            loading: Arc::default(),
            downloads: Arc::default(),
        }
    }

    /// An error is the reason why the model can't work. Only if `thorough` does it read weights, and
    /// then only those that were touched since their checksum was verified.
    pub(crate) async fn state(&self, thorough: bool) -> Result<State, Error> {
        if self.generator().is_some() {
            return Ok(State::Loaded);
        }
        self.check_backend()?;
        if let Format::Checkpoint { settings } = &self.model.format
            && let Some(files) = self.store.open(settings).await?
        {
            Settings::read(&files)?;
        }
        let bundle = &self.model.bundle;
        match if thorough { self.store.open(bundle).await? } else { self.store.find(bundle)? } {
            Some(files) => self.check_gguf(&files).map(|()| State::OnDisk),
            None if Arc::strong_count(&self.downloads) > 1 => Ok(State::Downloading),
            None => Ok(State::Absent),
        }
    }

    pub(crate) async fn download(&self, progress: impl FnMut(Progress<'_>)) -> Result<(), Error> {
        let _downloading = Arc::clone(&self.downloads);
        if let Format::Checkpoint { settings } = &self.model.format {
            Settings::read(&self.store.fetch(settings, |_| ()).await?)?;
        }
        self.store.fetch(&self.model.bundle, progress).await?;
        Ok(())
    }

    /// The model's files and its GGUF file, which is made if need be. It uses no network.
    pub(crate) async fn gguf(&self) -> Result<(Files, PathBuf), Error> {
        let files = self.store.open(&self.model.bundle).await?;
        let files = files.ok_or_else(|| Error::NotPrepared(self.model.name.clone()))?;
        let inputs = files.clone();
        let path = match &self.model.format {
            Format::Gguf { file } => files.path(file),
            Format::Pinned | Format::Checkpoint { .. } => {
                self.store.derive(&files, GGUF, move |draft| convert(&inputs, draft)).await?
            }
        };
        Ok((files, path))
    }

    /// The model in memory. It uses no network.
    pub(crate) async fn load(self: &Arc<Self>) -> Result<Arc<Generator>, Error> {
        let loading = Arc::clone(&self.loading).lock_owned().await;
        if let Some(generator) = self.generator().clone() {
            return Ok(generator);
        }
        self.check_backend()?;
        let (files, gguf) = self.gguf().await?;
        let runtime = Arc::clone(self);
        // Kept from within, so that a caller who gives up still leaves the model warm for the next.
        unblock(move || {
            let _loading = loading;
            let generator = Arc::new(runtime.read(&files, &gguf)?);
            *runtime.generator() = Some(Arc::clone(&generator));
            Ok(generator)
        })
        .await
    }

    pub(crate) async fn unload(&self) {
        let _loading = self.loading.lock().await;
        self.generator().take();
    }

    fn check_backend(&self) -> Result<(), Error> {
        match (self.backend, &self.model.format) {
            (Backend::Candle, Format::Gguf { .. }) => Err(Error::Unusable(
                "a GGUF file needs the llama.cpp backend, which comes with the llama-cpp feature"
                    .to_owned(),
            )),
            (Backend::Candle, _) => Ok(()),
            #[cfg(feature = "llama-cpp")]
            (Backend::LlamaCpp, _) => llama_cpp::check_processor(),
            #[cfg(not(feature = "llama-cpp"))]
            (Backend::LlamaCpp, _) => Err(not_built()),
        }
    }

    /// Tells the usual mistakes, such as a saved web page or a git pointer, from a model.
    fn check_gguf(&self, files: &Files) -> Result<(), Error> {
        let Format::Gguf { file } = &self.model.format else { return Ok(()) };
        let (path, mut magic) = (files.path(file), Vec::new());
        fs_err::File::open(&path)?.take(4).read_to_end(&mut magic)?;
        if magic == b"GGUF" {
            Ok(())
        } else {
            Err(Error::in_file(&path, "this is not a GGUF file"))
        }
    }

    fn read(&self, files: &Files, gguf: &Path) -> Result<Generator, Error> {
        #[cfg(feature = "llama-cpp")]
        if let Format::Gguf { .. } = self.model.format {
            let model = Gguf::load(gguf)?;
            let window = self.window.min(model.trained_window());
            let template = model.template().map_err(|cause| Error::in_file(gguf, cause))?;
            let network = Box::new(model.network(window)?);
            return Ok(Generator::new(Chat::new(template, model, window)?, network));
        }
        let settings = Settings::read(files)?;
        let tokenizer = Tokenizer::read(files, &settings)?;
        let window = self.window.min(settings.config.trained_window());
        let network: Box<dyn Network> = match self.backend {
            #[cfg(feature = "llama-cpp")]
            Backend::LlamaCpp => Box::new(Gguf::load(gguf)?.network(window)?),
            #[cfg(not(feature = "llama-cpp"))]
            Backend::LlamaCpp => return Err(not_built()),
            Backend::Candle => Box::new(Llama::load(gguf, &settings.config)?),
        };
        Ok(Generator::new(Chat::new(settings.template, tokenizer, window)?, network))
    }

    fn generator(&self) -> MutexGuard<'_, Option<Arc<Generator>>> {
        self.generator.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(not(feature = "llama-cpp"))]
fn not_built() -> Error {
    Error::Unusable("this build has no llama.cpp backend: turn on the llama-cpp feature".to_owned())
}

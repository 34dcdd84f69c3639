use std::num::NonZeroU32;
use std::sync::Arc;

use nearside_models::Store;

use crate::runtime::Runtime;
use crate::{Backend, LocalText, Model};

const DEFAULT_WINDOW: usize = 4096;

/// The settings of a [`LocalText`].
#[derive(Debug, Clone)]
#[must_use]
pub struct LocalTextBuilder {
    id: String,
    model: Model,
    store: Store,
    backend: Backend,
    window: usize,
    auto_download: bool,
}

impl LocalTextBuilder {
    pub(crate) fn new(id: String) -> Self {
        Self {
            id,
            model: Model::default(),
            store: Store::from_env(),
            backend: Backend::default(),
            window: DEFAULT_WINDOW,
            auto_download: false,
        }
    }

    /// Chooses the model.
    pub fn model(self, model: Model) -> Self {
        Self { model, ..self }
    }

    /// Chooses where model files are kept. The default is [`Store::from_env`].
    pub fn store(self, store: Store) -> Self {
        Self { store, ..self }
    }

    /// Chooses what runs the model.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Sets how many tokens a prompt and its answer may have together. The default is 4,096, and the
    /// model's own limit holds if it is lower. Memory grows with it.
    pub fn context_window(self, tokens: NonZeroU32) -> Self {
        Self { window: tokens.get() as usize, ..self }
    }

    /// Lets the model be downloaded when it is first needed. Off by default.
    pub fn auto_download(self, auto_download: bool) -> Self {
        Self { auto_download, ..self }
    }

    /// Makes the provider. This reads no file; whatever is wrong with the model shows in its check.
    pub fn build(self) -> LocalText {
        let Self { id, model, store, backend, window, auto_download } = self;
        LocalText {
            id,
            auto_download,
            runtime: Arc::new(Runtime::new(model, store, backend, window)),
        }
    }
}

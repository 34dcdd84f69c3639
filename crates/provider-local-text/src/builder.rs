use std::num::NonZeroU32;
use std::sync::Arc;

use nearside_models::Store;

use crate::runtime::Runtime;
use crate::shelf::Shelf;
use crate::{Backend, LocalText, Model, Quantization};

/// The settings of a [`LocalText`].
#[derive(Debug, Clone)]
#[must_use]
pub struct LocalTextBuilder {
    id: String,
    model: Model,
    store: Store,
    backend: Backend,
    window: Option<usize>,
    quantization: Option<Quantization>,
    keep_original: bool,
    auto_download: bool,
}

impl LocalTextBuilder {
    pub(crate) fn new(id: String) -> Self {
        Self {
            id,
            model: Model::default(),
            store: Store::from_env(),
            backend: Backend::default(),
            window: None,
            quantization: None,
            keep_original: false,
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

    /// Sets how many tokens a prompt and its answer may have together, up to the model's own limit.
    ///
    /// The default is that limit, or as many tokens as 4 GiB of KV cache hold if they are fewer, but
    /// at least 4,096. The memory is taken only as a conversation grows.
    pub fn context_window(self, tokens: NonZeroU32) -> Self {
        Self { window: Some(tokens.get() as usize), ..self }
    }

    /// Chooses what a checkpoint is converted to. The default is a conversion that the cache has,
    /// or else 8 bits. A GGUF file is run as it is.
    pub fn quantization(self, quantization: Quantization) -> Self {
        Self { quantization: Some(quantization), ..self }
    }

    /// Keeps the weights that it downloads once they are converted, so that another
    /// [`quantization`](Self::quantization) needs no download. Off by default: they are twice the
    /// size of their conversion.
    pub fn keep_original(self, keep_original: bool) -> Self {
        Self { keep_original, ..self }
    }

    /// Lets the model be downloaded when it is first needed. Off by default.
    pub fn auto_download(self, auto_download: bool) -> Self {
        Self { auto_download, ..self }
    }

    /// Makes the provider. This reads no file; whatever is wrong with the model shows in its check.
    pub fn build(self) -> LocalText {
        let Self { id, model, store, backend, window, quantization, keep_original, auto_download } =
            self;
        let shelf =
            |model| Shelf { model, store: store.clone(), backend, quantization, keep_original };
        let stand_in = model.stand_in.clone().map(|older| shelf(*older));
        LocalText {
            id,
            auto_download,
            runtime: Arc::new(Runtime::new(shelf(model), stand_in, window)),
        }
    }
}

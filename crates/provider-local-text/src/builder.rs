use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Arc;

use nearside_models::Store;

use crate::backend::Preference;
use crate::capacity::Capacity;
use crate::files::ModelFiles;
use crate::runtime::Runtime;
use crate::{Backend, LocalText, Model, Quantization};

/// The settings of a [`LocalText`].
#[derive(Debug, Clone)]
#[must_use]
pub struct LocalTextBuilder {
    id: String,
    files: ModelFiles,
    capacity: Capacity,
    auto_download: bool,
}

impl LocalText {
    /// The built-in provider, with the default model. It downloads only when a request allows it.
    pub fn new() -> Self {
        Self::builder(Self::ID).build()
    }

    /// Starts on a provider with this id.
    pub fn builder(id: impl Into<String>) -> LocalTextBuilder {
        let files = ModelFiles {
            model: Model::default(),
            store: Store::from_env(),
            backend: Preference::default(),
            quantization: None,
            keep_original: false,
        };
        LocalTextBuilder {
            id: id.into(),
            files,
            capacity: Capacity::default(),
            auto_download: false,
        }
    }
}

impl Default for LocalText {
    fn default() -> Self {
        Self::new()
    }
}

impl LocalTextBuilder {
    /// Chooses the model.
    pub fn model(self, model: Model) -> Self {
        Self { files: ModelFiles { model, ..self.files }, ..self }
    }

    /// Chooses where model files are kept. The default is [`Store::from_env`].
    pub fn store(self, store: Store) -> Self {
        Self { files: ModelFiles { store, ..self.files }, ..self }
    }

    /// Chooses what runs the model.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.files.backend.backend = Some(backend);
        self
    }

    /// Sets how many of the model's layers llama.cpp puts on a GPU. The default is all, and 0 keeps
    /// the model on the processor. It needs the feature `metal`, `cuda` or `vulkan`.
    pub fn gpu_layers(mut self, layers: u32) -> Self {
        self.files.backend.gpu_layers = Some(layers);
        self
    }

    /// Sets how many tokens a prompt and its answer may have together, up to the model's own limit.
    ///
    /// The default is that limit, or as many tokens as 4 GiB of KV cache hold if they are fewer, but
    /// at least 4,096. The memory is taken only as a conversation grows.
    pub fn context_window(mut self, tokens: NonZeroU32) -> Self {
        self.capacity.window = Some(tokens.get() as usize);
        self
    }

    /// Sets how many requests share a forward pass. The default is 4. llama.cpp takes one at a time.
    pub fn parallel(mut self, requests: NonZeroUsize) -> Self {
        self.capacity.parallel = requests;
        self
    }

    /// Sets how many more requests may wait for their turn. The default is 1,024. One that finds the
    /// queue full falls back to the next provider, or fails as `RateLimited`.
    pub fn max_queue(mut self, requests: usize) -> Self {
        self.capacity.queue = requests;
        self
    }

    /// Sets whether tokens are drafted from the text so far, which changes only the speed. They are by default.
    pub fn drafts(mut self, drafts: bool) -> Self {
        self.capacity.drafts = drafts;
        self
    }

    /// Sets the memory for the KV caches of requests that have ended, from which a later prompt that
    /// begins alike is continued. The default is 1 GiB. The latest is kept whatever its size.
    pub fn prefix_cache_bytes(mut self, bytes: u64) -> Self {
        self.capacity.prefix_cache_bytes = bytes.try_into().unwrap_or(usize::MAX);
        self
    }

    /// Chooses what a checkpoint is converted to. The default is a conversion that the cache has,
    /// or else 8 bits. A GGUF file is run as it is.
    pub fn quantization(mut self, quantization: Quantization) -> Self {
        self.files.quantization = Some(quantization);
        self
    }

    /// Keeps the weights that it downloads once they are converted, so that another
    /// [`quantization`](Self::quantization) needs no download. Off by default: they are twice the
    /// size of their conversion.
    pub fn keep_original(self, keep_original: bool) -> Self {
        Self { files: ModelFiles { keep_original, ..self.files }, ..self }
    }

    /// Lets the model be downloaded when it is first needed. Off by default.
    pub fn auto_download(self, auto_download: bool) -> Self {
        Self { auto_download, ..self }
    }

    /// Makes the provider. This reads no file; whatever is wrong with the model shows in its check.
    pub fn build(self) -> LocalText {
        let Self { id, files, capacity, auto_download } = self;
        LocalText { id, auto_download, runtime: Arc::new(Runtime::new(files, capacity)) }
    }
}

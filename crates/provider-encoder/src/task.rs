//! What sets the three providers apart.

use std::path::Path;

use nearside_engine::provider::{Attempt, Completion, ProviderError, TaskType};
use nearside_transformer::Error;

use crate::runtime::{Load, Runtime};

/// One kind of task, with its kind of model. Only this crate implements it.
pub trait Task: Default + Send + Sync + 'static {
    /// The id of the built-in provider, which is also its `kind` in a configuration file.
    const ID: &str;
    #[doc(hidden)]
    const BUILT_IN: BuiltIn;
    /// The small files that it reads, if the model has them, beside `config.json`.
    #[doc(hidden)]
    const SETTINGS: &[&str];

    #[doc(hidden)]
    type Request: TaskType;
    /// The model in memory.
    #[doc(hidden)]
    type Loaded: Send + Sync + 'static;

    /// Refuses a model from its small files.
    #[doc(hidden)]
    const CHECK: fn(&Path) -> Result<(), Error>;
    #[doc(hidden)]
    const LOAD: Load<Self::Loaded>;

    #[doc(hidden)]
    fn execute(
        &self,
        runtime: &Runtime<Self::Loaded>,
        attempt: &Attempt,
    ) -> impl Future<Output = Result<Completion, ProviderError>> + Send;
}

/// The default model. It is pinned, so that its results stay the same and the hub need not be trusted.
pub struct BuiltIn {
    pub(crate) repository: &'static str,
    pub(crate) commit: &'static str,
    /// Each file's name, size and SHA-256.
    pub(crate) files: &'static [(&'static str, u64, &'static str)],
}

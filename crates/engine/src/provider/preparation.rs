use std::path::PathBuf;

use nearside_contracts::{NonEmptyString, ProviderVoice};
use tokio::sync::watch;

/// What is to be made ready.
#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) task: NonEmptyString,
    pub(crate) voice: Option<ProviderVoice>,
}

impl Target {
    /// The task kind.
    pub fn task(&self) -> &str {
        &self.task
    }

    /// The voice from the provider's catalog. For speech, `None` means its default voice.
    pub fn voice(&self) -> Option<&ProviderVoice> {
        self.voice.as_ref()
    }
}

/// Files that a provider has yet to fetch, described for the person who will wait for them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Download {
    pub(crate) source: String,
    pub(crate) location: PathBuf,
    pub(crate) bytes: Option<u64>,
}

impl Download {
    /// A download of `source`, such as a model's name, into the folder `location`.
    pub fn new(source: impl Into<String>, location: impl Into<PathBuf>) -> Self {
        Self { source: source.into(), location: location.into(), bytes: None }
    }

    /// Gives its size, where that is known beforehand.
    pub fn with_bytes(self, bytes: u64) -> Self {
        Self { bytes: Some(bytes), ..self }
    }
}

/// A call to [`Provider::prepare`](super::Provider::prepare).
#[derive(Debug)]
pub struct Preparation {
    pub(crate) target: Target,
    pub(crate) may_download: bool,
    pub(crate) progress: Progress,
}

impl Preparation {
    /// What is to be made ready.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Whether the network may be used. If files turn out to be missing and it may not, fail.
    pub fn may_download(&self) -> bool {
        self.may_download
    }

    /// Where to report progress.
    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }
}

/// Takes progress reports from any thread. It never blocks: listeners get the latest one.
#[derive(Clone, Debug)]
pub struct Progress(pub(crate) watch::Sender<Stage>);

impl Progress {
    /// `completed` bytes of the whole download are here.
    pub fn downloading(&self, completed: u64, total: Option<u64>) {
        self.0.send_replace(Stage::Downloading { completed, total, is_waiting: false });
    }

    /// Like [`downloading`](Self::downloading), while it is another process that fetches the bytes.
    pub fn waiting(&self, completed: u64, total: Option<u64>) {
        self.0.send_replace(Stage::Downloading { completed, total, is_waiting: true });
    }

    /// Nothing more is being fetched; the provider is converting or loading.
    pub fn working(&self) {
        self.0.send_replace(Stage::Working);
    }
}

/// What a preparation is doing.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stage {
    Downloading { completed: u64, total: Option<u64>, is_waiting: bool },
    Working,
}

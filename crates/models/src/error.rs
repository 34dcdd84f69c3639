use std::io;
use std::path::PathBuf;

/// Why the store could not provide a file. No message holds the hub token.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A repository name, revision, file name, checksum, endpoint or shard index is malformed.
    #[error("{0}")]
    Invalid(String),
    /// The repository or the folder does not have a file that is needed.
    #[error("{file} was not found in {location}")]
    #[non_exhaustive]
    Missing {
        /// The file's name within its source.
        file: String,
        /// The repository and revision, or the folder.
        location: String,
    },
    /// The hub refused access.
    #[error(
        "access to {url} was refused (HTTP {status}{}): check the repository's name; \
         a private or gated one needs a token that may read it, from HF_TOKEN or `hf auth login`, \
         and HF_HUB_DISABLE_IMPLICIT_TOKEN withholds both",
        message.as_ref().map(|message| format!(": {message}")).unwrap_or_default()
    )]
    #[non_exhaustive]
    Denied {
        /// What was asked for.
        url: String,
        /// The HTTP status.
        status: u16,
        /// The hub's own message.
        message: Option<String>,
    },
    /// The connection could not be made, broke or stalled, or the hub is overloaded.
    #[error("could not download {url}: {cause}")]
    #[non_exhaustive]
    Network {
        /// What was asked for.
        url: String,
        /// What went wrong.
        cause: String,
        /// The HTTP status of a hub that stayed busy however often it was asked.
        status: Option<u16>,
    },
    /// The store may not use the network.
    #[error("{url} is not on this device, and {variable} forbids downloading it")]
    #[non_exhaustive]
    Offline {
        /// What would have been asked for.
        url: String,
        /// The environment variable that says so.
        variable: &'static str,
    },
    /// The hub gave an answer that can't be used.
    #[error("unexpected answer for {url}: {cause}")]
    #[non_exhaustive]
    Hub {
        /// What was asked for.
        url: String,
        /// What is wrong with the answer.
        cause: String,
    },
    /// The downloaded bytes are not the file that was expected. They were discarded.
    #[error("the download of {file} is corrupt and was discarded: {cause}")]
    #[non_exhaustive]
    Corrupt {
        /// The file's name within its source.
        file: String,
        /// What was expected and what came.
        cause: String,
    },
    /// A file in the cache is no longer what was downloaded or derived.
    #[error("{} is damaged: its contents don't match their checksum", path.display())]
    #[non_exhaustive]
    Damaged {
        /// The file, which has been deleted if the cache can be written to.
        path: PathBuf,
    },
    /// The platform has no cache folder for this user.
    #[error("the platform has no cache folder for models: set NEARSIDE_CACHE to one")]
    NoCacheFolder,
    /// A file could not be read or written. The message has its path.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// Whether the same call may succeed later with nothing changed on this device.
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Network { .. } | Self::Corrupt { .. })
    }
}

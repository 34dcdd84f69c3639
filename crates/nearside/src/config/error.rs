use std::fmt::{self, Display};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A mistake in a configuration. It gives the line's number and never the line, which may hold a key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError {
    path: Option<PathBuf>,
    line: Option<usize>,
    message: String,
}

impl ConfigError {
    pub(super) fn new(path: Option<&Path>, line: Option<usize>, message: &dyn Display) -> Self {
        Self { path: path.map(Path::to_owned), line, message: message.to_string() }
    }

    /// The file, if the configuration came from one.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The line of the mistake, from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// What is wrong, and the remedy.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{}", path.display())?,
            None => f.write_str("the configuration")?,
        }
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        write!(f, ": {}", self.message)
    }
}

impl std::error::Error for ConfigError {}

/// A mistake at a byte of the text.
pub(super) struct SpannedError {
    pub(super) offset: Option<usize>,
    pub(super) message: String,
}

impl SpannedError {
    pub(super) fn new(span: Range<usize>, message: impl Display) -> Self {
        Self { offset: Some(span.start), message: message.to_string() }
    }
}

impl From<toml::de::Error> for SpannedError {
    fn from(error: toml::de::Error) -> Self {
        // The error's `Display` would quote the line.
        Self { offset: error.span().map(|span| span.start), message: error.message().to_owned() }
    }
}

//! One document on its way in.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use nearside_contracts::JsonObject;
use nearside_documents::{self as documents, Document, Format, MAX_FILE_BYTES};

/// A document to extract from, or the reason why it can't be read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    /// The file that it is from, or whatever else its maker calls it.
    pub source: String,
    /// Its line in JSON Lines, or its row in CSV as a spreadsheet numbers it.
    pub row: Option<usize>,
    /// The id that its row gives it.
    pub id: Option<String>,
    /// Its text.
    pub document: Result<Document, InputError>,
    /// A schema for this document, in place of the request's.
    pub schema: Option<Arc<JsonObject>>,
}

/// Why an [`Input`] has no text.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// The file or folder can't be opened or read.
    #[error(transparent)]
    Io(Arc<io::Error>),
    /// The file's content is at fault.
    #[error(transparent)]
    Document(#[from] documents::Error),
    /// A table, or one of its rows, is at fault.
    #[error("{0}")]
    Table(String),
}

impl From<io::Error> for InputError {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

impl Input {
    /// A text that is at hand.
    pub fn text(source: impl Into<String>, text: impl Into<String>) -> Self {
        let document = Document::new(text);
        let is_empty = document.text.trim().is_empty();
        Self::new(source, if is_empty { Err(documents::Error::Empty.into()) } else { Ok(document) })
    }

    /// Reads one file as one document.
    pub fn file(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let document = open(path).and_then(|file| read(file, path, None));
        Self::new(path.display().to_string(), document)
    }

    /// Its source and row, as in `mails.csv:12`.
    pub fn place(&self) -> String {
        self.row.map_or_else(|| self.source.clone(), |row| format!("{}:{row}", self.source))
    }

    pub(super) fn new(source: impl Into<String>, document: Result<Document, InputError>) -> Self {
        Self { source: source.into(), row: None, id: None, document, schema: None }
    }
}

/// Opens a file that is one document, unless its size rules it out.
pub(super) fn open(path: &Path) -> Result<std::fs::File, InputError> {
    let file = std::fs::File::open(path)?;
    if file.metadata()?.len() > MAX_FILE_BYTES as u64 {
        return Err(documents::Error::FileTooLarge.into());
    }
    Ok(file)
}

pub(super) fn read(
    reader: impl Read,
    name: &Path,
    format: Option<Format>,
) -> Result<Document, InputError> {
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(documents::read(&bytes, format.map_or_else(|| Format::of(name, &bytes), Ok)?)?)
}

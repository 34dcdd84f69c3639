//! What reading gives, and its limits.

/// The size of the largest file that is read: 128 MiB.
pub const MAX_FILE_BYTES: usize = 128 << 20;
/// How much the compressed parts of a PDF or DOCX file may unpack to, without its pictures: 128 MiB.
pub const MAX_UNPACKED_BYTES: usize = 128 << 20;
/// The size of the longest text that a document may have: 16 MiB.
pub const MAX_TEXT_BYTES: usize = 16 << 20;

/// The text of a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Document {
    /// The text, whose lines end in `\n`.
    pub text: String,
    /// A sentence for each part of the file that the text lacks.
    pub warnings: Vec<String>,
}

impl Document {
    /// A document that is this text, whole.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), warnings: Vec::new() }
    }
}

/// Why a file has no text to give.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file holds nothing but white space or markup.
    #[error("the document has no text")]
    Empty,
    /// The file holds pictures in place of text.
    #[error("the {0} has no text, as is usual for a scan; run it through OCR first")]
    Scan(&'static str),
    /// The PDF has glyphs, but not the characters that they stand for.
    #[error(
        "the fonts of the PDF do not say which letters their glyphs are; run it through OCR first"
    )]
    UnmappedFonts,
    /// The file can't be opened without a password or a key.
    #[error("the {0} is encrypted; save a copy that is not")]
    Encrypted(&'static str),
    /// The file is not what its format demands.
    #[error("the {kind} is damaged: {cause}")]
    Damaged {
        /// What kind of file it is.
        kind: &'static str,
        /// What is wrong with it.
        cause: String,
    },
    /// The file is of a known format that is not read.
    #[error("the file is {0}, which is not read; save it as PDF, DOCX, HTML, EML or text")]
    Unsupported(&'static str),
    /// The bytes are not text in an encoding that can be told for certain.
    #[error(
        "line {line} is neither UTF-8 nor UTF-16 with a byte-order mark; save the file as UTF-8"
    )]
    Encoding {
        /// The first such line, from 1.
        line: usize,
    },
    /// The file is longer than [`MAX_FILE_BYTES`].
    #[error("the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    FileTooLarge,
    /// The file unpacks to more than [`MAX_UNPACKED_BYTES`].
    #[error("the file unpacks to more than the limit of {} MiB", MAX_UNPACKED_BYTES >> 20)]
    UnpacksTooLarge,
    /// The text is longer than [`MAX_TEXT_BYTES`].
    #[error("the text is over the limit of {} MiB", MAX_TEXT_BYTES >> 20)]
    TextTooLarge,
    /// The file has more of something than is read.
    #[error("the file is over the limit of {limit} {of}")]
    TooComplex {
        /// How many there may be.
        limit: usize,
        /// What is counted.
        of: &'static str,
    },
    /// The code that reads the format broke down on this file.
    #[error("reading the file failed, probably because it is damaged: {0}")]
    Panicked(String),
}

impl Error {
    pub(crate) fn damaged(kind: &'static str, cause: impl ToString) -> Self {
        Self::Damaged { kind, cause: cause.to_string() }
    }
}

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use nearside_contracts::ValidationIssue;

/// The size of the largest document or configuration that is read: 16 MiB.
pub const MAX_TEXT_BYTES: u64 = nearside_contracts::MAX_DOCUMENT_BYTES as u64;

/// Why a file's text could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The file itself could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The text is longer than [`MAX_TEXT_BYTES`].
    #[error("the text is over the limit of {} MiB", MAX_TEXT_BYTES >> 20)]
    TooLarge,
    /// The bytes are in an encoding that can't be told for certain.
    #[error(
        "line {line} is neither UTF-8 nor UTF-16 with a byte-order mark; save the file as UTF-8"
    )]
    #[non_exhaustive]
    Encoding {
        /// The first such line, from 1.
        line: usize,
    },
}

/// A request that can't be read is an invalid request.
impl From<ReadError> for nearside_engine::Error {
    fn from(error: ReadError) -> Self {
        let message = error.to_string().try_into().expect("every error has a message");
        Self::invalid(vec![ValidationIssue::new("", message)])
    }
}

/// Reads UTF-8, or UTF-16 that begins with a byte-order mark. The mark is left out.
pub fn read_text(reader: impl Read) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    as_utf8(reader).take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
    text(bytes, 1)
}

/// Reads like [`read_text`], a line at a time, and leaves out blank lines. The limit applies to each
/// line, and a line that is at fault does not end the reading.
pub fn read_lines(reader: impl Read) -> impl Iterator<Item = Result<String, ReadError>> {
    numbered_lines(reader).map(|(_, line)| line)
}

/// [`read_lines`], with the number of each line, from 1.
pub(crate) fn numbered_lines(
    reader: impl Read,
) -> impl Iterator<Item = (usize, Result<String, ReadError>)> {
    let (mut reader, mut number, mut is_mid_line) = (BufReader::new(as_utf8(reader)), 0, false);
    let mut next = move || {
        if is_mid_line {
            reader.skip_until(b'\n')?;
        }
        let mut bytes = Vec::new();
        if reader.by_ref().take(MAX_TEXT_BYTES + 1).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        number += 1;
        is_mid_line = bytes.pop_if(|last| *last == b'\n').is_none();
        text(bytes, number).map(Some)
    };
    (1..)
        .zip(std::iter::from_fn(move || next().transpose()))
        .filter(|(_, line)| !line.as_ref().is_ok_and(|line| line.trim().is_empty()))
}

pub(crate) fn as_utf8<R: Read>(reader: R) -> impl Read + use<R> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

fn text(bytes: Vec<u8>, first_line: usize) -> Result<String, ReadError> {
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(ReadError::TooLarge);
    }
    let error_after = |before: &[u8]| ReadError::Encoding {
        line: first_line + before.iter().filter(|byte| **byte == b'\n').count(),
    };
    let text = String::from_utf8(bytes)
        .map_err(|error| error_after(&error.as_bytes()[..error.utf8_error().valid_up_to()]))?;
    // UTF-16 without a mark passes for UTF-8 that is full of NULs.
    match text.find('\0') {
        Some(at) => Err(error_after(&text.as_bytes()[..at])),
        None => Ok(text),
    }
}

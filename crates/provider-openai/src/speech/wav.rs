//! The header of a WAV file, as servers that stream write it.

use nearside_engine::AudioFormat;
use nearside_engine::provider::ProviderError;

use super::layout::{Encoding, Layout};
use crate::limits::REPLY;

/// A server that streams writes its header before it knows the length, and puts 0 or a size from here up.
const PLACEHOLDER_SIZE: usize = 0x7fff_0000;
/// How a file starts. `?` is any byte.
const SIGNATURE: &[u8] = b"RIFF????WAVE";

/// Where the next file starts, or may start once more bytes are there, and whether it does.
pub(super) fn find_start(bytes: &[u8]) -> Option<(usize, bool)> {
    let agrees = |at: &usize| {
        bytes[*at..].iter().zip(SIGNATURE).all(|(byte, wanted)| byte == wanted || *wanted == b'?')
    };
    (0..bytes.len()).find(agrees).map(|at| (at, bytes.len() - at >= SIGNATURE.len()))
}

/// The length of the header and what it says, or `None` if more of it is to come.
pub(super) fn read_header(file: &[u8]) -> Result<Option<(usize, Layout)>, ProviderError> {
    let Some(start) = file.get(..12) else { return Ok(None) };
    if !start.starts_with(b"RIFF") || !start.ends_with(b"WAVE") {
        return Err(unreadable("the RIFF signature is missing"));
    }
    let (mut at, mut description) = (start.len(), None);
    while let Some(chunk) = file.get(at..).and_then(|rest| rest.get(..8)) {
        let (body, size) = (at + chunk.len(), number(&chunk[4..]));
        let end = body.saturating_add(size).saturating_add(size % 2);
        if chunk.starts_with(b"data") {
            let (format, encoding) =
                description.ok_or_else(|| unreadable("the samples come before their format"))?;
            // A size that is too small is believed only where it keeps something else, such as tags,
            // from being played: some servers give that of their first piece.
            let file_size = number(&start[4..8]).saturating_add(8);
            let something_follows = size > 0 && file_size < PLACEHOLDER_SIZE && end < file_size;
            // Some servers count the header among the samples.
            let due = if size <= REPLY.bytes() { size.saturating_sub(body) } else { 0 };
            let left = if something_follows { size } else { usize::MAX };
            return Ok(Some((body, Layout { format, encoding, left, due })));
        }
        if chunk.starts_with(b"fmt ") {
            let Some(fields) = file.get(body..end) else { break };
            description = Some(
                read_format(fields).ok_or_else(|| unreadable("the samples are not plain PCM"))?,
            );
        }
        at = end;
    }
    Ok(None)
}

fn read_format(fields: &[u8]) -> Option<(AudioFormat, Encoding)> {
    const INTEGER: usize = 1;
    const FLOAT: usize = 3;
    const EXTENSIBLE: usize = 0xfffe;
    let field = |at: usize, width: usize| fields.get(at..at + width).map(number);
    let tag = field(0, 2).filter(|tag| *tag != EXTENSIBLE).or(field(24, 2))?;
    let encoding = match (tag, field(14, 2)?) {
        (INTEGER, bits @ (16 | 24 | 32)) => Encoding::Integer(bits / 8),
        (FLOAT, 32) => Encoding::Float,
        _ => return None,
    };
    let channels = field(2, 2).filter(|channels| *channels > 0)?;
    Some((AudioFormat::new(field(4, 4)?.try_into().ok()?, channels.try_into().ok()?), encoding))
}

fn number(little_endian: &[u8]) -> usize {
    little_endian.iter().rev().fold(0, |number, byte| number << 8 | usize::from(*byte))
}

fn unreadable(cause: &str) -> ProviderError {
    ProviderError::internal(format!("the server's WAV file can't be read: {cause}"))
}

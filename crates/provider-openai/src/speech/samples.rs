//! Turning a WAV file or bare samples into sound as the bytes arrive.

use nearside_engine::provider::ProviderError;
use nearside_engine::{Audio, AudioFormat};

use crate::limits::WAV_HEADER;

/// What OpenAI's `pcm` is, unless the content type says otherwise.
pub(super) const DEFAULT_FORMAT: AudioFormat = AudioFormat::mono(24_000);
/// A server that streams writes its header before it knows the length, and puts 0 or a size from here up.
const PLACEHOLDER_SIZE: usize = 0x7fff_0000;

#[derive(Debug)]
pub(super) struct Decoder {
    /// Unknown until a WAV header has been read.
    layout: Option<Layout>,
    /// The header so far, or the start of a frame.
    pending: Vec<u8>,
}

#[derive(Debug)]
struct Layout {
    format: AudioFormat,
    encoding: Encoding,
    /// How many more bytes are samples.
    left: usize,
}

#[derive(Debug, Clone, Copy)]
enum Encoding {
    /// Signed, little-endian and at least two bytes wide.
    Integer {
        bytes: usize,
    },
    Float,
}

impl Decoder {
    pub(super) fn wav() -> Self {
        Self { layout: None, pending: Vec::new() }
    }

    /// For a content type such as `audio/pcm;rate=22050;channels=1`.
    pub(super) fn pcm(content_type: &str) -> Self {
        let parameter =
            |name: &str| content_type.split(';').find_map(|part| part.trim().strip_prefix(name));
        let rate = parameter("rate=")
            .and_then(|rate| rate.parse().ok())
            .unwrap_or(DEFAULT_FORMAT.sample_rate());
        let channels =
            parameter("channels=").and_then(|count| count.parse().ok()).filter(|count| *count > 0);
        let format = AudioFormat::new(rate, channels.unwrap_or(DEFAULT_FORMAT.channels()));
        let layout = Layout { format, encoding: Encoding::Integer { bytes: 2 }, left: usize::MAX };
        Self { layout: Some(layout), pending: Vec::new() }
    }

    /// Takes the next bytes, and returns the frames that they complete.
    pub(super) fn push(&mut self, bytes: &[u8]) -> Result<Option<Audio>, ProviderError> {
        self.pending.extend_from_slice(bytes);
        if self.layout.is_none()
            && let Some((length, layout)) = read_header(&self.pending)?
        {
            self.pending.drain(..length);
            self.layout = Some(layout);
        }
        let Some(Layout { format, encoding, left }) = &mut self.layout else {
            return WAV_HEADER.admit(self.pending.len()).map(|()| None);
        };

        self.pending.truncate(*left);
        let frame = encoding.width() * usize::from(format.channels());
        let whole = self.pending.len() - self.pending.len() % frame;
        let samples = self.pending[..whole]
            .chunks_exact(encoding.width())
            .map(|it| encoding.decode(it))
            .collect();
        self.pending.drain(..whole);
        *left -= whole;
        Ok((whole > 0).then(|| Audio::new(*format, samples)))
    }
}

impl Encoding {
    fn width(self) -> usize {
        match self {
            Self::Integer { bytes } => bytes,
            Self::Float => 4,
        }
    }

    fn decode(self, sample: &[u8]) -> i16 {
        match (self, sample) {
            (Self::Float, &[a, b, c, d]) => (f32::from_le_bytes([a, b, c, d]) * 32_768.0) as i16,
            (_, &[.., low, high]) => i16::from_le_bytes([low, high]),
            _ => 0,
        }
    }
}

/// The length of the header and what it says, or `None` if more of it is to come.
fn read_header(file: &[u8]) -> Result<Option<(usize, Layout)>, ProviderError> {
    let Some(start) = file.get(..12) else { return Ok(None) };
    if !start.starts_with(b"RIFF") || !start.ends_with(b"WAVE") {
        return Err(unreadable("it does not start as one"));
    }
    let (mut at, mut description) = (start.len(), None);
    while let Some(chunk) = file.get(at..).and_then(|rest| rest.get(..8)) {
        let (body, size) = (at + chunk.len(), number(&chunk[4..]));
        let end = body.saturating_add(size).saturating_add(size % 2);
        if chunk.starts_with(b"data") {
            let (format, encoding) =
                description.ok_or_else(|| unreadable("its samples come before their format"))?;
            // The size is believed only where it keeps something else, such as tags, from being played.
            let file_size = number(&start[4..8]).saturating_add(8);
            let something_follows = size > 0 && file_size < PLACEHOLDER_SIZE && end < file_size;
            return Ok(Some((
                body,
                Layout {
                    format,
                    encoding,
                    left: if something_follows { size } else { usize::MAX },
                },
            )));
        }
        if chunk.starts_with(b"fmt ") {
            let Some(fields) = file.get(body..end) else { break };
            description = Some(
                read_format(fields).ok_or_else(|| unreadable("its samples are not plain PCM"))?,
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
        (INTEGER, bits @ (16 | 24 | 32)) => Encoding::Integer { bytes: bits / 8 },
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

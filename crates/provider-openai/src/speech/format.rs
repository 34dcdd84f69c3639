//! The audio formats of the speech endpoint.

use mime::Mime;
use nearside_contracts::SpeechDelivery;
use nearside_planner::media_type_satisfies;
use serde::Serialize;

/// A value of `response_format`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Format {
    Wav,
    Mp3,
    Opus,
    Aac,
    Flac,
    /// Signed 16-bit little-endian samples with no header.
    Pcm,
}

/// The artifacts on offer, in the order of preference.
pub(super) const OFFERED: [(&str, Format); 7] = [
    ("audio/wav", Format::Wav),
    ("audio/mpeg", Format::Mp3),
    ("audio/ogg; codecs=opus", Format::Opus),
    ("audio/opus", Format::Opus),
    ("audio/aac", Format::Aac),
    ("audio/flac", Format::Flac),
    ("audio/pcm", Format::Pcm),
];

/// Enough of a file to hold its signature, and to tell samples from text.
pub(super) const SIGNATURE_BYTES: usize = 12;

impl Format {
    /// The formats that would do for a delivery, in the request's order.
    pub(super) fn wanted(delivery: &SpeechDelivery) -> Vec<Self> {
        let SpeechDelivery::Artifact(artifact) = delivery else { return vec![Self::Pcm] };
        let Some(media_types) = &artifact.media_types else { return vec![Self::Wav] };
        let serving = |wanted| {
            OFFERED.into_iter().filter(move |(offered, _)| media_type_satisfies(offered, wanted))
        };
        media_types.iter().flat_map(|wanted| serving(wanted)).map(|(_, format)| format).collect()
    }

    /// Whether the audio of several replies can be made into one file without encoding it anew.
    pub(super) fn joins(self) -> bool {
        !matches!(self, Self::Opus | Self::Flac)
    }

    pub(super) fn media_types(self) -> impl Iterator<Item = &'static str> {
        OFFERED.into_iter().filter_map(move |(name, format)| (format == self).then_some(name))
    }

    /// What a server really sent: some ignore `response_format`, and some label everything alike.
    /// `None` if it is not audio that can be named.
    pub(super) fn identify(start: &[u8], content_type: &Mime, asked: Self) -> Option<Self> {
        match (start, content_type.essence_str()) {
            _ if is_document(start) => None,
            ([b'R', b'I', b'F', b'F', ..], _) => Some(Self::Wav),
            ([b'O', b'g', b'g', b'S', ..], _) => Some(Self::Opus),
            ([b'f', b'L', b'a', b'C', ..], _) => Some(Self::Flac),
            (_, "audio/aac") => Some(Self::Aac),
            ([b'I', b'D', b'3', ..], _) | (_, "audio/mpeg" | "audio/mp3") => Some(Self::Mp3),
            (_, "audio/pcm") => Some(Self::Pcm),
            (_, "application/octet-stream") => Some(asked),
            _ => (content_type.type_() == mime::AUDIO).then_some(asked),
        }
    }
}

/// Whether it starts as JSON, a page or an event stream does. Some servers label their errors as audio.
fn is_document(start: &[u8]) -> bool {
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
    let mut bytes = start.iter().take(SIGNATURE_BYTES);
    matches!(
        start.trim_ascii_start(),
        [b'{' | b'[' | b'<', _, ..] | [b'd', b'a', b't', b'a', b':', ..]
    ) && bytes.all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}

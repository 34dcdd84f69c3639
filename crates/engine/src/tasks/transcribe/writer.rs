//! A transcript as text or as subtitles, written as its segments come.

use nearside_contracts::Segment;

/// Subtitles have lines of about this many characters.
const LINE_CHARS: usize = 42;

/// How a transcript is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TranscriptFormat {
    /// The words alone, on one line.
    Text,
    /// SubRip subtitles.
    Srt,
    /// WebVTT subtitles.
    Vtt,
}

/// Writes a transcript a segment at a time.
///
/// ```
/// use nearside_engine::contracts::Segment;
/// use nearside_engine::tasks::transcribe::{TranscriptFormat, TranscriptWriter};
///
/// let file = TranscriptWriter::whole(TranscriptFormat::Srt, &[Segment::new(500, 61_250, "Hello.")]);
/// assert_eq!(file, "1\n00:00:00,500 --> 00:01:01,250\nHello.\n\n");
/// ```
#[derive(Clone, Debug)]
pub struct TranscriptWriter {
    format: TranscriptFormat,
    count: usize,
    last: Option<char>,
}

impl TranscriptWriter {
    /// Starts a transcript.
    pub fn new(format: TranscriptFormat) -> Self {
        Self { format, count: 0, last: None }
    }

    /// A whole file.
    pub fn whole(format: TranscriptFormat, segments: &[Segment]) -> String {
        let mut writer = Self::new(format);
        String::from_iter(segments.iter().map(|segment| writer.add(segment))) + writer.finish()
    }

    /// What the next segment adds to the file.
    pub fn add(&mut self, Segment { start_ms, end_ms, text, .. }: &Segment) -> String {
        let (header, last) =
            (self.header(), std::mem::replace(&mut self.last, text.chars().last()));
        self.count += 1;
        let times = |point| format!("{} --> {}", clock(*start_ms, point), clock(*end_ms, point));
        match self.format {
            TranscriptFormat::Text => {
                let is_joined = last.is_none_or(is_unspaced) && text.starts_with(is_unspaced);
                [if last.is_none() || is_joined { "" } else { " " }, text].concat()
            }
            // SubRip has no escapes, so an arrow is changed until it can't be taken for a cue's times.
            TranscriptFormat::Srt => {
                format!("{}\n{}\n{}\n\n", self.count, times(','), lines(text).replace("-->", "–>"))
            }
            TranscriptFormat::Vtt => {
                let text =
                    lines(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
                format!("{header}{}\n{text}\n\n", times('.'))
            }
        }
    }

    /// What ends the file.
    pub fn finish(self) -> &'static str {
        if self.format == TranscriptFormat::Text && self.count > 0 { "\n" } else { self.header() }
    }

    fn header(&self) -> &'static str {
        if self.format == TranscriptFormat::Vtt && self.count == 0 { "WEBVTT\n\n" } else { "" }
    }
}

fn clock(ms: u64, point: char) -> String {
    let seconds = ms / 1000;
    format!(
        "{:02}:{:02}:{:02}{point}{:03}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60,
        ms % 1000
    )
}

/// The text in one line, or in two of about the same length.
fn lines(text: &str) -> String {
    let spaces = text
        .match_indices(' ')
        .map(|(at, _)| at)
        .filter(|_| text.chars().nth(LINE_CHARS).is_some());
    match spaces.min_by_key(|at| at.abs_diff(text.len() / 2)) {
        Some(at) => format!("{}\n{}", &text[..at], &text[at + 1..]),
        None => text.to_owned(),
    }
}

/// Whether it is of Chinese or Japanese, which put no space between sentences.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3000}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ff00}'..='\u{ff9f}')
}

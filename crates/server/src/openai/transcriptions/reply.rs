//! A transcript in each of OpenAI's formats.

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use nearside_engine::contracts::{Segment, TranscriptOutput};
use nearside_engine::tasks::transcribe::{TranscriptFormat, TranscriptWriter};
use serde::Serialize;

use crate::error::ApiError;
use crate::reply::json;

const PLAIN_TEXT: &str = "text/plain; charset=utf-8";

#[derive(Clone, Copy)]
pub(super) enum Format {
    Json,
    VerboseJson,
    Text,
    Srt,
    Vtt,
}

impl Format {
    pub(super) fn named(name: &str) -> Result<Self, ApiError> {
        Ok(match name {
            "json" => Self::Json,
            "verbose_json" => Self::VerboseJson,
            "text" => Self::Text,
            "srt" => Self::Srt,
            "vtt" => Self::Vtt,
            _ => {
                return Err(ApiError::unsupported(
                    "response_format",
                    "has to be `json`, `verbose_json`, `text`, `srt` or `vtt`",
                ));
            }
        })
    }
}

#[derive(Serialize)]
#[serde(tag = "type")]
pub(super) enum Streamed {
    #[serde(rename = "transcript.text.delta")]
    Delta { delta: String },
    #[serde(rename = "transcript.text.done")]
    Done { text: String },
}

#[derive(Serialize)]
struct Plain<'a> {
    text: &'a str,
    usage: Usage,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "duration")]
struct Usage {
    seconds: u64,
}

#[derive(Serialize)]
struct Verbose<'a> {
    task: &'static str,
    language: String,
    duration: f64,
    #[serde(flatten)]
    plain: Plain<'a>,
    segments: Vec<VerboseSegment>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    words: Vec<Word<'a>>,
}

#[derive(Serialize)]
struct VerboseSegment {
    id: usize,
    /// In hundredths of a second.
    seek: u64,
    start: f64,
    end: f64,
    text: String,
    /// Clients need the member. The ids would mean nothing without the model's tokenizer.
    tokens: [u32; 0],
    temperature: f64,
    compression_ratio: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    avg_logprob: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    no_speech_prob: Option<f64>,
}

#[derive(Serialize)]
struct Word<'a> {
    word: &'a str,
    start: f64,
    end: f64,
}

pub(super) fn whole(format: Format, transcript: &TranscriptOutput) -> Response {
    let written = |format, media_type| {
        ([(CONTENT_TYPE, media_type)], TranscriptWriter::whole(format, &transcript.segments))
            .into_response()
    };
    let duration =
        transcript.duration_ms.or(transcript.segments.last().map(|it| it.end_ms)).unwrap_or(0);
    let plain = Plain { text: &transcript.text, usage: Usage { seconds: duration.div_ceil(1000) } };
    match format {
        Format::Json => json(&plain),
        Format::Text => written(TranscriptFormat::Text, PLAIN_TEXT),
        Format::Srt => written(TranscriptFormat::Srt, PLAIN_TEXT),
        Format::Vtt => written(TranscriptFormat::Vtt, "text/vtt; charset=utf-8"),
        Format::VerboseJson => {
            let words =
                transcript.segments.iter().flat_map(|segment| segment.words.iter().flatten());
            json(&Verbose {
                task: "transcribe",
                language: transcript.language.as_deref().map(language_name).unwrap_or_default(),
                duration: seconds(duration),
                plain,
                segments: segments(&transcript.segments),
                words: words
                    .map(|it| Word {
                        word: &it.text,
                        start: seconds(it.start_ms),
                        end: seconds(it.end_ms),
                    })
                    .collect(),
            })
        }
    }
}

/// Their texts add up to the transcript's, as clients expect.
fn segments(segments: &[Segment]) -> Vec<VerboseSegment> {
    let mut writer = TranscriptWriter::new(TranscriptFormat::Text);
    let verbose = |(id, segment): (usize, &Segment)| {
        let compressed = miniz_oxide::deflate::compress_to_vec_zlib(segment.text.as_bytes(), 6);
        VerboseSegment {
            id,
            seek: segment.start_ms / 10,
            start: seconds(segment.start_ms),
            end: seconds(segment.end_ms),
            text: writer.add(segment),
            tokens: [],
            temperature: 0.0,
            compression_ratio: segment.text.len() as f64 / compressed.len() as f64,
            avg_logprob: segment.logprob.map(|it| it.get()),
            no_speech_prob: segment.no_speech.map(|it| it.get()),
        }
    };
    segments.iter().enumerate().map(verbose).collect()
}

/// As OpenAI gives it: `english`.
fn language_name(tag: &str) -> String {
    let language =
        isolang::Language::from_639_1(tag).or_else(|| isolang::Language::from_639_3(tag));
    language.map_or(tag, |it| it.to_name().trim_start_matches("Modern ")).to_lowercase()
}

fn seconds(ms: u64) -> f64 {
    ms as f64 / 1000.0
}

//! Transcription, through `/audio/transcriptions`.
//!
//! A file is sent as it is. One that is too large for that is decoded here, and its stretches of speech
//! are sent one by one.

use std::time::Duration;

use bytes::Bytes;
use nearside_audio::recording::{Recording, RecordingError, duration};
use nearside_contracts::{
    Fraction, LogProbability, NonEmptyString, Segment, TimedWord, TranscribeRequest,
    TranscriptionProgress, WarningCode,
};
use nearside_engine::provider::{Attempt, Completion, ProviderError, TypedAttempt};
use nearside_engine::tasks::transcribe::TranscribePiece;
use reqwest::multipart::{Form, Part};
use serde::Deserialize;

use crate::http::{Endpoint, Session};

/// OpenAI takes 25 MB.
const MAX_FILE_BYTES: u64 = 24_000_000;
/// As WAV, this is 9.6 MB.
const CLIP: Duration = Duration::from_secs(300);
/// Whisper's own sign of a text that it has made up: above the first, and below the second.
const NO_SPEECH: f64 = 0.6;
const LOGPROB: f64 = -1.0;

#[derive(Deserialize)]
struct Answer {
    text: String,
    language: Option<String>,
    segments: Option<Vec<AnswerSegment>>,
    words: Option<Vec<AnswerWord>>,
}

#[derive(Deserialize)]
struct AnswerSegment {
    start: f64,
    end: f64,
    text: String,
    avg_logprob: Option<f64>,
    no_speech_prob: Option<f64>,
    /// Where whisper.cpp has them.
    words: Option<Vec<AnswerWord>>,
}

#[derive(Deserialize)]
struct AnswerWord {
    start: f64,
    end: f64,
    word: String,
}

struct Upload {
    bytes: Bytes,
    extension: String,
    start: Duration,
    length: Duration,
}

struct Transcriber<'a> {
    session: &'a Session<'a>,
    attempt: TypedAttempt<'a, TranscribeRequest>,
    /// Newer models refuse the format that has times.
    has_times: bool,
}

pub(crate) async fn transcribe(
    session: &Session<'_>,
    attempt: &Attempt,
) -> Result<Completion, ProviderError> {
    let mut transcriber = Transcriber { session, attempt: attempt.typed()?, has_times: true };
    let (media, probed) = (attempt.inputs()[0].clone(), attempt.inputs()[0].clone());
    let recording = unblock(move || Recording::open(&probed)).await;
    if media.size() <= MAX_FILE_BYTES {
        let (extension, length) = match recording {
            Ok(recording) => (recording.extension(), Some(recording.duration())),
            // The server may know more formats.
            Err(RecordingError::Unknown | RecordingError::Unsupported(_)) => {
                (subtype(&media.media_type), None)
            }
            Err(error) => return Err(error.into()),
        };
        let extension = extension.to_owned();
        let bytes = unblock(move || media.read()).await.map_err(RecordingError::Io)?.into();
        transcriber.report(Duration::ZERO, length).await;
        transcriber
            .send(Upload {
                bytes,
                extension,
                start: Duration::ZERO,
                length: length.unwrap_or_default(),
            })
            .await?;
        transcriber.report(Duration::MAX, length).await;
    } else {
        let recording = recording?;
        let total = Some(recording.duration());
        let mut clips = unblock(move || recording.clips(CLIP)).await?;
        while !clips.is_done() {
            transcriber.report(clips.position(), total).await;
            let upload;
            (upload, clips) = unblock(move || {
                (
                    clips.advance().map(|clip| {
                        clip.map(|clip| Upload {
                            bytes: clip.to_wav().into(),
                            extension: "wav".to_owned(),
                            start: duration(clip.start()),
                            length: duration(clip.samples().len()),
                        })
                    }),
                    clips,
                )
            })
            .await;
            if let Some(upload) = upload? {
                transcriber.send(upload).await?;
            }
        }
        transcriber.report(Duration::MAX, total).await;
        clips
            .damage()
            .into_iter()
            .for_each(|message| attempt.warn(WarningCode::DamagedAudio, message));
    }
    if !transcriber.has_times {
        attempt.warn(
            WarningCode::OptionNotApplied,
            "The server gives no times, so a segment spans all that it was sent.",
        );
    }
    Ok(Completion::default())
}

impl Transcriber<'_> {
    async fn report(&self, done: Duration, total: Option<Duration>) {
        if let Some(total) = total {
            let [done, total] = [done.min(total), total].map(|it| it.as_millis() as u64);
            self.attempt
                .send(TranscribePiece::Progress(TranscriptionProgress::new(done, total)))
                .await;
        }
    }

    async fn send(&mut self, upload: Upload) -> Result<(), ProviderError> {
        let answer: Answer = loop {
            let add_form = |request: reqwest::RequestBuilder| request.multipart(self.form(&upload));
            let prompt = self.attempt.request().transcribe.prompt.as_ref();
            let bytes = upload.bytes.len() + prompt.map_or(0, String::len);
            match self
                .session
                .post_with(Endpoint::Transcriptions, bytes, &add_form)
                .await?
                .json()
                .await?
            {
                Ok(answer) => break answer,
                Err(reply)
                    if self.has_times
                        && reply.is_invalid_request()
                        && reply.mentions(&["response_format", "verbose_json"]) =>
                {
                    self.has_times = false;
                }
                Err(reply) => return Err(reply.into_error(self.session)),
            }
        };
        self.has_times &= answer.segments.is_some() || answer.text.trim().is_empty();
        let input = &self.attempt.request().transcribe;
        let language = answer.language.as_deref().and_then(language_tag).or(input.language.clone());
        for mut segment in answer.into_segments(&upload, input.word_times == Some(true)) {
            segment.language.clone_from(&language);
            self.attempt.send(TranscribePiece::Segment(segment)).await;
        }
        Ok(())
    }

    fn form(&self, upload: &Upload) -> Form {
        let (server, input) = (self.session.server, &self.attempt.request().transcribe);
        let format = if self.has_times { "verbose_json" } else { "json" };
        let mut fields =
            vec![("model", server.model.clone()), ("response_format", format.to_owned())];
        let language = input.language.as_ref().and_then(|tag| tag.split(['-', '_']).next());
        fields.extend(language.map(|language| ("language", language.to_ascii_lowercase())));
        fields.extend(input.prompt.clone().map(|prompt| ("prompt", prompt)));
        if self.has_times && input.word_times == Some(true) {
            fields
                .extend(["segment", "word"].map(|it| ("timestamp_granularities[]", it.to_owned())));
        }
        let added = server
            .options
            .body
            .form_fields()
            .filter(|(name, _)| fields.iter().all(|own| own.0 != *name));
        let all = Vec::from_iter(added).into_iter().chain(fields);
        let form = all.fold(Form::new().percent_encode_noop(), |form, (name, value)| {
            form.text(name.to_owned(), value)
        });
        // The file's own name stays here.
        let file = Part::stream_with_length(upload.bytes.clone(), upload.bytes.len() as u64);
        form.part("file", file.file_name(format!("recording.{}", upload.extension)))
    }
}

impl Answer {
    fn into_segments(self, upload: &Upload, wants_words: bool) -> Vec<Segment> {
        let millis =
            |seconds: f64| ((upload.start.as_secs_f64() + seconds) * 1000.0).round() as u64;
        let Some(segments) = self.segments.filter(|all| !all.is_empty()) else {
            return vec![Segment::new(millis(0.0), millis(upload.length.as_secs_f64()), self.text)];
        };
        let (mut loose_words, last) =
            (self.words.into_iter().flatten().peekable(), segments.len() - 1);
        let convert = |(index, own): (usize, AnswerSegment)| {
            let is_within =
                |word: &AnswerWord| index == last || (word.start + word.end) / 2.0 < own.end;
            let loose = Vec::from_iter(std::iter::from_fn(|| loose_words.next_if(is_within)));
            let words = own.words.filter(|_| loose.is_empty()).unwrap_or(loose).into_iter();
            let words = Vec::from_iter(
                words.map(|it| TimedWord::new(millis(it.start), millis(it.end), it.word.trim())),
            );
            let mut segment = Segment::new(millis(own.start), millis(own.end), own.text);
            segment.logprob = own.avg_logprob.map(LogProbability::saturating);
            segment.no_speech = own.no_speech_prob.map(Fraction::saturating);
            segment.words = Some(words).filter(|words| wants_words && !words.is_empty());
            let is_made_up = own.no_speech_prob > Some(NO_SPEECH)
                && own.avg_logprob.is_some_and(|it| it < LOGPROB);
            (!is_made_up).then_some(segment)
        };
        segments.into_iter().enumerate().filter_map(convert).collect()
    }
}

/// OpenAI gives a language's English name, and most others its tag.
fn language_tag(language: &str) -> Option<NonEmptyString> {
    let language = language.to_ascii_lowercase();
    if matches!(language.len(), 2 | 3)
        && language != "lao"
        && language.bytes().all(|it| it.is_ascii_lowercase())
    {
        return language.parse().ok();
    }
    let is_it =
        move |name: &str| name.trim_start_matches("Modern ").eq_ignore_ascii_case(&language);
    isolang::Language::match_names(is_it).find_map(|it| it.to_639_1())?.parse().ok()
}

/// The `amr` of `audio/amr`.
fn subtype(media_type: &str) -> &str {
    let name =
        media_type.split(['/', ';']).nth(1).unwrap_or_default().trim().trim_start_matches("x-");
    if !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric()) { name } else { "bin" }
}

async fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work)
        .await
        .expect("decoding does not panic, and the runtime outlives a run")
}

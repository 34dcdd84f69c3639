//! Transcription: a recording's clips, a few at a time, through Whisper.

mod judge;
mod listener;

use std::path::Path;
use std::time::Duration;

use nearside_audio::recording::{Recording, duration};
use nearside_engine::contracts::{TranscribeRequest, TranscriptionProgress, WarningCode};
use nearside_engine::provider::{Attempt, Completion, ProviderError};
use nearside_engine::tasks::transcribe::TranscribePiece;
use nearside_transformer::Error;
use nearside_transformer::files::{CONFIG, GENERATION_CONFIG, TOKENIZER};
use nearside_transformer::whisper::{WINDOW_SAMPLES, Whisper};

use self::listener::{Listener, millis};
use crate::runtime::{Load, Runtime, WEIGHTS, unblock};
use crate::task::{BuiltIn, Task};

/// The most clips that are decoded together. They share each reading of the decoder's weights. The
/// first is decoded alone, so that its words come soon.
const BATCH: usize = 6;
/// Progress is reported at least once for this much of a recording.
const STEP: Duration = Duration::from_secs(300);

/// The task of a [`LocalTranscribe`](crate::LocalTranscribe).
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Transcribe;

impl Task for Transcribe {
    const ID: &str = "local-transcribe";
    const BUILT_IN: BuiltIn = BuiltIn {
        repository: "openai/whisper-small",
        commit: "973afd24965f72e36ca33b3055d56a652f456b4d",
        files: &[
            (CONFIG, 1967, "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4"),
            (
                GENERATION_CONFIG,
                3868,
                "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53",
            ),
            (
                TOKENIZER,
                2_480_466,
                "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
            ),
            (
                WEIGHTS,
                966_995_080,
                "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
            ),
        ],
    };
    const SETTINGS: &[&str] = &[GENERATION_CONFIG];
    const CHECK: fn(&Path) -> Result<(), Error> = Whisper::check;
    const LOAD: Load<Whisper> = Whisper::load;

    type Request = TranscribeRequest;
    type Loaded = Whisper;

    async fn execute(
        &self,
        runtime: &Runtime<Whisper>,
        attempt: &Attempt,
    ) -> Result<Completion, ProviderError> {
        let (typed, media) = (attempt.typed::<TranscribeRequest>()?, attempt.inputs()[0].clone());
        let recording = unblock(move || Ok(Recording::open(&media)?)).await?;
        let total = recording.duration();
        let report = async |done: Duration| {
            let progress = TranscriptionProgress::new(millis(done.min(total)), millis(total));
            typed.send(TranscribePiece::Progress(progress)).await;
        };
        report(Duration::ZERO).await;

        let mut input = typed.request().transcribe.clone();
        input.audio = None;
        let start = move |model: &Whisper| {
            Ok((Listener::new(model, &input)?, recording.clips(duration(WINDOW_SAMPLES))?))
        };
        let (mut listener, mut clips) = runtime.step(move |model, _| start(model)).await?;
        let mut wanted = 1;
        while !clips.is_done() {
            let step = runtime.step(move |model, is_cancelled| {
                let (mut batch, end) = (Vec::new(), clips.position() + STEP);
                while batch.len() < wanted && clips.position() < end && !clips.is_done() {
                    batch.extend(clips.advance()?);
                }
                Ok((listener.hear(model, batch, is_cancelled)?, listener, clips))
            });
            let segments;
            (segments, listener, clips) = step.await?;
            wanted = if segments.is_empty() { wanted } else { BATCH };
            for segment in segments {
                typed.send(TranscribePiece::Segment(segment)).await;
            }
            report(if clips.is_done() { total } else { clips.position() }).await;
        }
        clips
            .damage()
            .into_iter()
            .for_each(|message| attempt.warn(WarningCode::DamagedAudio, message));
        Ok(Completion::default())
    }
}

//! Delivering speech through the host's audio output.

use nearside_contracts::{ControlId, PlaybackOutput, PlaybackTiming, PlayedOutput, SpeechOutput};

use super::Run;
use super::attempt::{Delivered, Failure};
use super::feed::{Feed, Next};
use crate::audio::{Audio, AudioFormat};
use crate::clock;
use crate::delivery::{output, unavailable};
use crate::host::HostError;
use crate::provider::Piece;

pub(super) async fn deliver(
    run: &mut Run,
    feed: &mut Feed,
    spoken: SpeechOutput,
) -> Result<Delivered, Failure> {
    let failed = |error: HostError| Failure::host(unavailable(&error));
    let mut audio = match feed.next(run.budget).await? {
        Next::Piece(piece) => samples(piece, None)?,
        Next::Done(_) => return Err(Failure::mismatch("it produced no sound")),
    };
    let format = audio.format();
    let mut timing =
        PlaybackTiming::default().with_first_chunk_ms(clock::millis(run.started.elapsed()));

    let output = output(&run.shared.host, run.audio_output.as_deref());
    let opening = output.map_err(Failure::host)?.open(format);
    let mut playback = run.budget.bound(opening).await.map_err(Failure::host)?.map_err(failed)?;
    run.commit();
    timing.first_audio_ms = Some(clock::millis(run.started.elapsed()));

    let (mut played, volume) = (0, feed.controls.value(ControlId::PlaybackVolume));
    let mut completion = loop {
        audio = volume.into_iter().fold(audio, Audio::attenuated);
        playback.write(audio.samples()).await.map_err(failed)?;
        played += audio.samples().len();
        match feed.next(run.budget).await? {
            Next::Piece(piece) => audio = samples(piece, Some(format))?,
            Next::Done(completion) => break completion,
        }
    };
    playback.finish().await.map_err(failed)?;

    timing.duration_ms = Some(clock::millis(format.duration(played)));
    let output = PlayedOutput::new(PlaybackOutput::default().with_timing(timing))
        .with_speech(feed.spoken(&mut completion, spoken));
    Ok(Delivered { output: output.into(), completion, claim: None })
}

/// The sound in a piece, which has to be in the format of those before it.
pub(super) fn samples(piece: Piece, before: Option<AudioFormat>) -> Result<Audio, Failure> {
    let Piece::Audio(audio) = piece else {
        return Err(Failure::mismatch(
            "it produced something other than the samples that were due",
        ));
    };
    let format = audio.format();
    if !format.is_usable() || audio.samples().len() % usize::from(format.channels()) != 0 {
        return Err(Failure::mismatch(format!("it produced samples that do not fit {format:?}")));
    }
    if before.is_some_and(|before| before != format) {
        return Err(Failure::mismatch("its audio format changed within the utterance"));
    }
    Ok(audio)
}

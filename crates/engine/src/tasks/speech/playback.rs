//! Delivering speech through the host's audio output.

use nearside_contracts::{ControlId, PlaybackOutput, PlaybackTiming, PlayedOutput};

use super::services::{output, unavailable};
use super::sound::{Sound, samples};
use crate::attempt::Failure;
use crate::audio::Audio;
use crate::clock;
use crate::host::HostError;

pub(super) async fn deliver(sound: &mut Sound<'_>) -> Result<PlayedOutput, Failure> {
    let failed = |error: HostError| Failure::fatal(unavailable(&error));
    let mut audio = samples(sound.first().await?, None)?;
    let (format, run) = (audio.format(), &*sound.delivery.run);
    let started = run.budget.started;
    let mut timing =
        PlaybackTiming::default().with_first_chunk_ms(clock::millis(started.elapsed()));

    let output = output(&run.shared.host, run.audio_output.as_deref());
    let opening = output.map_err(Failure::fatal)?.open(format);
    let mut playback = run.budget.bound(opening).await.map_err(Failure::fatal)?.map_err(failed)?;
    sound.delivery.commit();
    timing.first_audio_ms = Some(clock::millis(started.elapsed()));

    let (mut played, volume) = (0, sound.delivery.feed.controls.value(ControlId::PlaybackVolume));
    loop {
        audio = volume.into_iter().fold(audio, Audio::attenuated);
        playback.write(audio.samples()).await.map_err(failed)?;
        played += audio.samples().len();
        let Some(piece) = sound.next().await? else { break };
        audio = samples(piece, Some(format))?;
    }
    playback.finish().await.map_err(failed)?;

    timing.duration_ms = Some(clock::millis(format.duration(played)));
    Ok(PlayedOutput::new(PlaybackOutput::default().with_timing(timing)))
}

//! Neural speech.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use nearside::Engine;
use nearside::neural_speech::{NeuralSpeech, Voice};
use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;

use crate::documents::sentences;
use crate::measure::{interleave, median, model_threads, settle, timed};
use crate::models::Models;
use crate::python::Worker;
use crate::report::{Table, Target, figure, time};

pub(crate) const DEFAULT_VOICE: &str = "en_US-ljspeech-medium";
const VOICES: [&str; 2] = [DEFAULT_VOICE, "en_GB-cori-high"];

#[derive(Serialize)]
struct Order<'a> {
    model: PathBuf,
    threads: usize,
    text: &'a str,
}

#[derive(Deserialize)]
struct Spoken {
    /// How long the work took.
    seconds: f64,
    /// How long its sound lasts.
    sound_seconds: f64,
}

pub(crate) fn run(runtime: &Runtime) -> Result<Vec<Table>> {
    let mut piper = Worker::start("piper")?;
    let columns = &["Voice", "Sound", "Nearside", "piper-tts", "Speed against it"];
    let mut table = Table::new("Real-time factor of neural speech", columns);
    let text = &sentences(0, 4);
    for voice in VOICES {
        let engine = engine(runtime, voice)?;
        let model = Models::new(voice).file(".onnx")?;
        let order = Order { model, threads: model_threads(), text };
        let mut ours = || {
            settle();
            let (seconds, speech) =
                timed(|| Ok(runtime.block_on(engine.generate_speech(text, "en"))?))?;
            Ok(Spoken { seconds, sound_seconds: without_pauses(&speech.bytes)? })
        };
        let mut theirs = || {
            settle();
            piper.ask(&order)
        };
        let turns = interleave(5, [&mut ours, &mut theirs])?;

        // The model draws random numbers, so no two of its recordings are the same.
        let [sound, their_sound] =
            turns.each_ref().map(|turns| median(turns.iter().map(|turn| turn.sound_seconds)));
        ensure!(
            (sound / their_sound - 1.0).abs() < 0.1,
            "{voice}: one side spoke for {sound:.1} s and the other for {their_sound:.1} s"
        );
        let [ours, theirs] =
            turns.map(|turns| median(turns.iter().map(|turn| turn.seconds / turn.sound_seconds)));
        let sounds = format!("{} and {}", time(sound), time(their_sound));
        let verdict = Target::AtLeast(0.8).judge(theirs / ours);
        table.row(voice, [sounds, figure(ours), figure(theirs), verdict]);
    }
    Ok(vec![table])
}

/// The seconds in a WAV file, less the pauses that Nearside puts between sentences. They take no
/// work, and piper-tts makes none.
fn without_pauses(wav: &[u8]) -> Result<f64> {
    let wav = hound::WavReader::new(wav)?;
    let rate = f64::from(wav.spec().sample_rate);
    let samples = wav.into_samples().collect::<Result<Vec<i16>, _>>()?;
    let level_runs = samples.chunk_by(i16::eq).map(|run| run.len() as f64 / rate);
    Ok(level_runs.filter(|&seconds| seconds < 0.1).sum())
}

/// An engine with this one voice, downloaded and loaded.
pub(crate) fn engine(runtime: &Runtime, voice: &str) -> Result<Engine> {
    let provider = NeuralSpeech::builder(NeuralSpeech::ID)
        .voice(Voice::piper(voice))
        .store(Models::new(voice).store())
        .auto_download(true);
    let engine = Engine::builder().provider(provider.build()?).build()?;
    runtime.block_on(engine.generate_speech("Hello.", "en"))?;
    Ok(engine)
}

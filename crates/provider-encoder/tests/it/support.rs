//! Engines with small models, sound, and ways to compare words.

use std::path::{Path, PathBuf};
use std::process::Command;

use nearside_engine::contracts::TranscriptOutput;
use nearside_engine::provider::Provider;
use nearside_engine::{Engine, Error};
use nearside_provider_encoder::{Local, Model, Task, Transcribe};

pub(crate) const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");
pub(crate) const MINI_LM: &str = "sentence-transformers/all-MiniLM-L6-v2";
pub(crate) const MS_MARCO: &str = "cross-encoder/ms-marco-MiniLM-L6-v2";
pub(crate) const RATE: usize = 16_000;

pub(crate) fn provider<T: Task>(model: impl AsRef<Path>) -> Local<T> {
    Local::new("local").model(Model::named(model)).auto_download(true)
}

pub(crate) fn engine(provider: impl Provider) -> Engine {
    Engine::builder().provider(provider).build().unwrap()
}

pub(crate) fn whisper(size: &str) -> Engine {
    engine(provider::<Transcribe>(format!("openai/whisper-{size}")))
}

/// A sentence of Austen's as a LibriVox volunteer reads it (public domain), from a browser's `MediaRecorder`.
pub(crate) fn from_browser(extension: &str) -> PathBuf {
    Path::new(TESTS).join("chromium").with_extension(extension)
}

pub(crate) const SENTENCE: &str = "he was not an ill disposed young man";

/// A file that `recordings.py` made.
pub(crate) fn recording(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("RECORDINGS").expect("RECORDINGS is not set")).join(name)
}

pub(crate) fn wav(samples: impl IntoIterator<Item = i16>) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: RATE as u32,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut file = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
    samples.into_iter().for_each(|sample| writer.write_sample(sample).unwrap());
    writer.finalize().unwrap();
    file.into_inner()
}

pub(crate) async fn hear(engine: &Engine, bytes: &[u8]) -> Result<TranscriptOutput, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    engine.transcribe(&file).await
}

pub(crate) fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase();
    let words = text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}

/// The words that have to be added, dropped or replaced, as a share of those expected.
pub(crate) fn error_rate(expected: &str, heard: &str) -> f64 {
    let expected = words(expected);
    strsim::generic_levenshtein(&expected, &words(heard)) as f64 / expected.len() as f64
}

pub(crate) fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

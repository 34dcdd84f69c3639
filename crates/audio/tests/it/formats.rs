//! MP3 and FLAC artifacts, read back by the `mpg123` and `flac` programs.

use std::f64::consts::TAU;
use std::fs;
use std::process::Command;

use nearside_audio::Sink;
use nearside_engine::contracts::{ArtifactReadRequest, ProviderType, TaskOutput, TaskRequest};
use nearside_engine::provider::{
    Attempt, Completion, Declaration, Provider, ProviderError, async_trait,
};
use nearside_engine::{Audio, AudioFormat, Engine};
use serde_json::json;

/// A second of a tone, at the sample rate that the text gives.
struct Tone;

fn tone(rate: u32) -> Vec<i16> {
    let wave = |at| 9000.0 * (TAU * 440.0 * f64::from(at) / f64::from(rate)).sin();
    (0..rate).map(|at| wave(at) as i16).collect()
}

#[async_trait]
impl Provider for Tone {
    fn declare(&self) -> Declaration {
        Declaration::speech("tone", ProviderType::Local).media_types(Sink::media_types())
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let (rate, mut sink) =
            (attempt.speech().unwrap().text.parse().unwrap(), Sink::new(attempt));
        for piece in tone(rate).chunks(5000) {
            sink.write(Audio::new(AudioFormat::mono(rate), piece.to_vec())).await?;
        }
        sink.finish().await?;
        Ok(Completion::default())
    }
}

/// The media type and the bytes of the tone.
async fn file(rate: u32, media_types: &[&str]) -> (String, Vec<u8>) {
    let engine = Engine::builder().provider(Tone).build().unwrap();
    let request: TaskRequest = serde_json::from_value(json!({
        "schemaVersion": "1.0",
        "task": { "kind": "text_to_speech" },
        "speech": { "text": rate.to_string(), "locale": "en" },
        "delivery": { "mode": "artifact", "mediaTypes": media_types },
    }))
    .unwrap();
    let TaskOutput::Artifact(output) = engine.run(request).await.unwrap().output else {
        panic!("the output is no artifact");
    };
    let bytes = engine.read_artifact(&ArtifactReadRequest::new(output.artifact.id)).unwrap();
    (output.artifact.media_type.into(), bytes.to_vec())
}

/// The sample rate and the samples of `file`, from a command that writes `out.wav` from `in`.
fn decode(file: &[u8], command: &[&str]) -> (u32, Vec<i16>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), file).unwrap();
    let output =
        Command::new(command[0]).args(&command[1..]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let mut wav = hound::WavReader::open(folder.path().join("out.wav")).unwrap();
    (wav.spec().sample_rate, wav.samples().map(Result::unwrap).collect())
}

#[tokio::test]
async fn the_first_format_of_the_request_that_is_on_offer_is_made() {
    let cases: [(&[&str], &str, &[u8]); 3] = [
        (&["audio/*"], "audio/wav", b"RIFF"),
        (&["audio/aac", "audio/flac", "audio/wav"], "audio/flac", b"fLaC"),
        (&["audio/mpeg"], "audio/mpeg", b"\xff\xf3"),
    ];
    for (wanted, expected, signature) in cases {
        let (media_type, bytes) = file(22_050, wanted).await;
        assert!(media_type == expected && bytes.starts_with(signature), "{wanted:?}: {media_type}");
    }
}

#[tokio::test]
#[ignore = "needs flac"]
async fn flac_keeps_every_sample() {
    for rate in [22_050, 30_870] {
        let (_, bytes) = file(rate, &["audio/flac"]).await;
        assert!(decode(&bytes, &["flac", "-dw", "in", "-o", "out.wav"]) == (rate, tone(rate)));
    }
}

#[tokio::test]
#[ignore = "needs mpg123"]
async fn mp3_keeps_the_length_the_pitch_and_the_level() {
    for (rate, expected) in [(22_050, 22_050), (15_435, 16_000), (30_870, 32_000), (96_000, 48_000)]
    {
        let (_, bytes) = file(rate, &["audio/mpeg"]).await;
        let (decoded_rate, samples) = decode(&bytes, &["mpg123", "-w", "out.wav", "in"]);
        assert_eq!(decoded_rate, expected);
        assert!(samples.len().abs_diff(expected as usize) < 100, "{rate}: {}", samples.len());
        // The tone's amplitude, whatever its phase, and the amplitude that all of the sound amounts to.
        let mean = |term: &dyn Fn(f64, f64) -> f64| {
            let phases = (0..).map(|at| TAU * 440.0 * f64::from(at) / f64::from(expected));
            let terms = samples.iter().zip(phases).map(|(&it, phase)| term(it.into(), phase));
            terms.sum::<f64>() / f64::from(expected)
        };
        let tone =
            2.0 * mean(&|it, phase| it * phase.sin()).hypot(mean(&|it, phase| it * phase.cos()));
        let all = (2.0 * mean(&|it, _| it * it)).sqrt();
        assert!(
            (8_500.0..9_500.0).contains(&tone) && tone / all > 0.995,
            "{rate}: {tone} of {all}"
        );
    }
}

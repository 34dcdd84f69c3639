use std::f32::consts::TAU;

use axum::body::to_bytes;
use futures_util::StreamExt;
use nearside_engine::contracts::{ControlId, ProviderType, WarningCode};
use nearside_engine::provider::{
    Attempt, Completion, Declaration, Provider, ProviderError, async_trait,
};
use nearside_engine::testing::{ScriptedProvider, Step};
use nearside_engine::{Audio, AudioFormat, Engine};
use nearside_server::Server;
use serde_json::{Value, json};

use crate::support::*;

const FORMAT: AudioFormat = AudioFormat::mono(22_050);

fn sound(samples: &[i16]) -> Step {
    Step::Audio(Audio::new(FORMAT, samples.to_vec()))
}

fn speaker(id: &str, placement: ProviderType, voices: Value) -> ScriptedProvider {
    let declaration =
        Declaration::speech(id, placement).control(ControlId::SpeechSpeakingRate, 0.5..=2.0);
    let provider = ScriptedProvider::new(declaration);
    let capabilities = json!({"available": true, "taskCapabilities": [{"kind": "text_to_speech", "voices": voices}]});
    provider.set_capabilities(serde_json::from_value(capabilities).unwrap());
    provider
}

fn local() -> ScriptedProvider {
    speaker(
        "device",
        ProviderType::Local,
        json!([{"id": "amy", "locale": "en-US"}, {"id": "karl", "locale": "de-DE"}]),
    )
}

#[tokio::test]
async fn a_wav_stream_is_sent_from_the_first_sentence_to_each_caller_at_once() {
    let provider = local().plays([sound(&[1, -2]), Step::Hang]);
    let app = App::of(&[&provider]);
    let mut bodies = Vec::new();
    for _ in 0..2 {
        let reply = app
            .open(
                &format!("POST {SPEECH}"),
                &[],
                body(SPEECH, json!({"speed": 1.5, "stream_format": "audio"})).to_string(),
            )
            .await;
        assert_eq!(
            [&reply.headers()["content-type"], &reply.headers()["x-nearside-locality"]],
            ["audio/wav", "on_device"]
        );
        let mut body = reply.into_body().into_data_stream();
        let first = body.next().await.unwrap().unwrap();
        assert_eq!(
            (&first[..12], &first[24..28]),
            (&b"RIFF\xff\xff\xff\xffWAVE"[..], &22_050_u32.to_le_bytes()[..])
        );
        assert_eq!(first[44..], [1, 0, 0xfe, 0xff]);
        bodies.push(body);
    }
    assert_eq!(received(&provider)["speech"]["controls"]["speakingRate"]["value"], 1.5);
    drop(bodies);
    while provider.running() > 0 {
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn a_wav_file_states_its_length() {
    let reply =
        App::of(&[&local().plays([sound(&[1, 2]), sound(&[3])])]).post(SPEECH, json!({})).await;
    let size = |at: usize| u32::from_le_bytes(reply.bytes[at..at + 4].try_into().unwrap());
    assert_eq!((reply.bytes.len(), size(4), size(40)), (50, 42, 6));
}

/// Leaves a letter out, and says so before its first sound.
struct Partial;

#[async_trait]
impl Provider for Partial {
    fn declare(&self) -> Declaration {
        Declaration::speech("partial", ProviderType::Local)
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        attempt.warn(WarningCode::UnreadText, "A letter was left out.");
        attempt.audio(Audio::new(FORMAT, vec![1; 2000])).await;
        Ok(Completion::default())
    }
}

#[tokio::test]
async fn unread_text_is_warned_of_in_a_file_and_in_a_stream() {
    let app = App::new(Server::new(Engine::builder().provider(Partial).build().unwrap()));
    for request in [json!({}), json!({"stream_format": "audio"}), json!({"response_format": "pcm"})]
    {
        let reply = app.post(SPEECH, request).await;
        assert_eq!(reply.header("x-nearside-warning"), "unread_text: A letter was left out.");
    }
}

#[tokio::test]
async fn pcm_is_mono_at_24_khz_whatever_the_voice_has() {
    for format in
        [FORMAT, AudioFormat::mono(24_000), AudioFormat::mono(16_000), AudioFormat::new(48_000, 2)]
    {
        let (rate, channels) = (format.sample_rate(), usize::from(format.channels()));
        let tone = (0..rate).flat_map(|at| {
            vec![(9000.0 * (TAU * 440.0 * at as f32 / rate as f32).sin()) as i16; channels]
        });
        let tone: Vec<_> = tone.collect();
        let provider = local()
            .plays(tone.chunks(5000).map(|piece| Step::Audio(Audio::new(format, piece.to_vec()))));
        let reply = App::of(&[&provider]).post(SPEECH, json!({"response_format": "pcm"})).await;
        let samples: Vec<_> =
            reply.bytes.as_chunks().0.iter().copied().map(i16::from_le_bytes).collect();
        assert!((24_000..24_150).contains(&samples.len()), "{format:?}: {}", samples.len());
        // A pure tone of this pitch follows from its last two samples, with no click where pieces meet.
        let factor = 2.0 * (TAU * 440.0 / 24_000.0).cos();
        for &[a, b, c] in samples[200..23_800].array_windows() {
            assert!(
                (factor * f32::from(b) - f32::from(a) - f32::from(c)).abs() < 12.0,
                "{format:?}"
            );
        }
        assert!(samples.iter().any(|&it| it > 8900));
    }
}

#[tokio::test]
async fn openais_voice_names_stay_on_the_device() {
    let remote = speaker(
        "cloud",
        ProviderType::Cloud,
        json!([{"id": "echo", "locale": "en-US"}, {"id": "alloy", "locale": "en-US"}]),
    );
    let (device, remote) = (local().plays([sound(&[1])]), remote.plays([sound(&[1])]));
    let app = App::of(&[&device, &remote]);
    let cases = [
        (json!({}), &device, "amy"),
        (json!({"voice": "alloy"}), &device, "amy"),
        (json!({"voice": "alloy", "model": "device", "locale": "de"}), &device, "karl"),
        (json!({"voice": "alloy", "input": "Der Zug fährt um 14:30 Uhr."}), &device, "karl"),
        (json!({"voice": "amy", "input": "Der Zug fährt um 14:30 Uhr."}), &device, "amy"),
        (json!({"locale": "en", "input": "Der Zug fährt um 14:30 Uhr."}), &device, "amy"),
        (json!({"voice": "karl"}), &device, "karl"),
        (json!({"voice": {"id": "device/karl"}}), &device, "karl"),
        (json!({"voice": "alloy", "model": "cloud"}), &remote, "alloy"),
        (json!({"voice": "cloud/alloy"}), &remote, "alloy"),
    ];
    for (request, provider, voice) in cases {
        let before = provider.calls().len();
        assert_eq!(app.post(SPEECH, request.clone()).await.status, 200, "{request}");
        assert_eq!(
            provider.calls()[before].voice.as_ref().unwrap().id.as_deref(),
            Some(voice),
            "{request}"
        );
    }
}

#[tokio::test]
async fn a_compressed_format_needs_a_provider_that_has_it() {
    let mp3 = ScriptedProvider::new(
        Declaration::speech("cloud", ProviderType::Cloud).media_types(["audio/mpeg"]),
    )
    .plays([Step::Media("audio/mpeg".to_owned(), b"ID3".to_vec())]);
    let app = App::of(&[&local(), &mp3]);
    let reply = app.post(SPEECH, json!({"response_format": "mp3"})).await;
    assert_eq!(
        (reply.header("content-type"), reply.text(), reply.responder()),
        ("audio/mpeg", "ID3", ["cloud"; 2])
    );
    let private = [("x-nearside-privacy", "local_required")];
    let cases = [
        (json!({"response_format": "mp3"}), "400 unsupported_parameter response_format"),
        (json!({"response_format": "midi"}), "400 invalid_request response_format"),
        (json!({"stream_format": "sse"}), "400 unsupported_parameter stream_format"),
        (json!({"voice": "nobody"}), "400 invalid_request voice"),
        (json!({"speed": 5}), "400 invalid_request speed"),
        (json!({"input": ""}), "400 invalid_request input"),
        (json!({"model": "tts-1"}), "404 model_not_found model"),
    ];
    for (request, expected) in cases {
        assert_eq!(app.post_with(SPEECH, &private, request).await.error(), expected);
    }
}

#[tokio::test]
async fn speech_that_fails_halfway_does_not_end_like_a_whole_file() {
    let app =
        App::of(&[&local().plays([sound(&[1]), Step::Fail(ProviderError::unavailable("gone"))])]);
    let reply = app
        .open(
            &format!("POST {SPEECH}"),
            &[],
            body(SPEECH, json!({"response_format": "pcm"})).to_string(),
        )
        .await;
    assert!(to_bytes(reply.into_body(), usize::MAX).await.is_err());
}

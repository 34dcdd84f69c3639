//! Speech, kept and played.

use nearside_contracts::{
    ArtifactReadRequest, ErrorClass, ErrorCode, ProviderVoice, TaskOutput, TaskRequest,
};
use nearside_engine::testing::RecordingOutput;
use nearside_engine::{AudioFormat, Error};
use nearside_provider_openai::{InputLimit, OpenAiBuilder};
use serde_json::{Value, json};

use crate::server::{Action, Reply, Server};
use crate::support::{assemble, cloud, engine, failure, local};
use crate::wav::{Wav, pcm};

fn voiced(provider: OpenAiBuilder) -> OpenAiBuilder {
    let voices = json!([{ "id": "ada", "locale": "en-US" }, { "id": "max", "locale": "en-GB", "locales": ["de-DE"] }]);
    provider.speech(serde_json::from_value::<Vec<ProviderVoice>>(voices).unwrap())
}

fn request(text: &str, delivery: Value) -> TaskRequest {
    let speech = json!({ "text": text, "locale": "de" });
    let request = json!({ "schemaVersion": "1.0", "task": { "kind": "text_to_speech" }, "speech": speech, "delivery": delivery });
    serde_json::from_value(request).unwrap()
}

/// The media type and bytes of the artifact.
pub(crate) async fn keep(
    server: &Server,
    text: &str,
    media_types: &[&str],
) -> Result<(String, Vec<u8>), Error> {
    let mut delivery = json!({ "mode": "artifact" });
    if !media_types.is_empty() {
        delivery["mediaTypes"] = json!(media_types);
    }
    let engine = engine([voiced(cloud("a", server))]);
    let TaskOutput::Artifact(output) = engine.run(request(text, delivery)).await?.output else {
        panic!("no artifact")
    };
    let bytes = engine.read_artifact(&ArtifactReadRequest::new(output.artifact.id))?;
    Ok((output.artifact.media_type.into(), bytes))
}

async fn play(
    providers: Vec<OpenAiBuilder>,
    text: &str,
) -> (Result<(), Error>, Vec<(AudioFormat, Vec<i16>)>) {
    let speaker = RecordingOutput::new();
    let engine =
        assemble(providers.into_iter().map(voiced)).audio_output(speaker.clone()).build().unwrap();
    let result = engine.run(request(text, json!({ "mode": "playback" }))).await.map(drop);
    (result, speaker.utterances().into_iter().map(|heard| (heard.format, heard.samples)).collect())
}

fn sent(server: &Server, field: &str) -> Vec<String> {
    server.calls().iter().map(|call| call.body[field].as_str().unwrap().to_owned()).collect()
}

/// Numbered sentences, enough for three requests, in letters of two bytes.
fn long_text() -> String {
    (0..400).map(|number| format!("Größe und Übung {number}.")).collect::<Vec<_>>().join(" ")
}

/// Answers each passage with one sample: its length.
async fn measuring() -> Server {
    Server::answering(|call| {
        let length = call.body["input"].as_str().unwrap().chars().count() as i16;
        Reply::new(200, "audio/wav").send(Wav::streamed(&[length]).bytes())
    })
    .await
}

fn lengths(passages: &[String]) -> Vec<i16> {
    passages.iter().map(|passage| passage.chars().count() as i16).collect()
}

#[tokio::test]
async fn the_text_goes_as_it_is_with_the_voice_that_routing_chose() {
    let server = measuring().await;
    keep(&server, "-x <b>\"Hallo\"</b>", &[]).await.unwrap();
    let call = &server.calls()[0];
    assert_eq!(call.path, "/v1/audio/speech");
    assert_eq!(
        call.body,
        json!({ "model": "m", "input": "-x <b>\"Hallo\"</b>", "voice": "max", "response_format": "wav" })
    );
}

#[tokio::test]
async fn long_text_is_split_and_joined_in_order() {
    for text in [long_text(), "wört ".repeat(2000).trim().to_owned()] {
        let server = measuring().await;
        let (media_type, file) = keep(&server, &text, &[]).await.unwrap();
        let passages = sent(&server, "input");
        assert_eq!((passages.len(), passages.join(" ")), (3, text));
        assert!(lengths(&passages).iter().all(|length| *length <= 4096));
        assert_eq!((&*media_type, file), ("audio/wav", Wav::exact(&lengths(&passages)).bytes()));
    }
}

#[tokio::test]
async fn other_formats_pass_through_untouched() {
    for (wanted, asked, content_type, file, reported) in [
        (
            &["audio/mpeg", "audio/wav"][..],
            "mp3",
            "audio/mpeg",
            &b"\xff\xfb\x90\0"[..],
            "audio/mpeg",
        ),
        (&["audio/webm", "audio/ogg"], "opus", "audio/opus", b"OggS...", "audio/ogg; codecs=opus"),
        (&["audio/opus"], "opus", "audio/ogg", b"OggS...", "audio/opus"),
        (&["audio/aac"], "aac", "application/octet-stream", b"\xff\xf1..", "audio/aac"),
        (&["audio/flac"], "flac", "audio/mpeg", b"fLaC...", "audio/flac"),
        (&["audio/pcm"], "pcm", "audio/pcm", b"\x01\x02", "audio/pcm"),
        (&["audio/*"], "wav", "audio/wav", b"ID3....", "audio/mpeg"),
    ] {
        let server = Server::replying(Reply::new(200, content_type).dribble(file)).await;
        assert_eq!(keep(&server, "Hallo", wanted).await.unwrap(), (reported.into(), file.to_vec()));
        assert_eq!(sent(&server, "response_format"), [asked]);
    }
}

#[tokio::test]
async fn long_text_needs_a_format_that_can_be_joined() {
    let server = Server::replying(Reply::new(200, "audio/mpeg").send("ID3.")).await;
    let error = keep(&server, &long_text(), &["audio/flac", "audio/ogg"]).await.unwrap_err();
    assert_eq!((error.class(), server.connections()), (ErrorClass::CapabilityMismatch, 0));
    assert_eq!(
        keep(&server, &long_text(), &["audio/flac", "audio/mpeg"]).await.unwrap().1,
        b"ID3.ID3.ID3."
    );
}

#[tokio::test]
async fn what_is_not_the_audio_that_was_asked_for_is_an_error() {
    for (reply, class, code) in [
        (
            Reply::new(200, "audio/mpeg").send("ID3...."),
            ErrorClass::Internal,
            Some(ErrorCode::OutputMismatch),
        ),
        (failure(200, json!({ "code": 429 })), ErrorClass::RateLimited, None),
        (Reply::new(200, "text/html").send("<p>Sign in"), ErrorClass::Internal, None),
        (Reply::new(200, "audio/wav"), ErrorClass::Unavailable, None),
        (
            Reply::new(200, "audio/wav").send(Wav::streamed(&[1, 2]).bytes()).then(Action::Cut),
            ErrorClass::Unavailable,
            None,
        ),
    ] {
        let error =
            keep(&Server::replying(reply).await, "Hallo", &["audio/wav"]).await.unwrap_err();
        assert_eq!((error.class(), error.code()), (class, code), "{error}");
    }
}

#[tokio::test]
async fn a_server_without_wav_is_asked_for_pcm() {
    let server = Server::answering(|call| match call.body["response_format"].as_str() {
        Some("pcm") => Reply::new(200, "audio/pcm;rate=22050;channels=1").send(pcm(&[7])),
        _ => failure(400, json!("response_format must be mp3 or pcm")),
    })
    .await;
    assert_eq!(keep(&server, &long_text(), &[]).await.unwrap().1, Wav::exact(&[7; 3]).bytes());
    assert_eq!(sent(&server, "response_format"), ["wav", "pcm", "pcm", "pcm"]);
}

#[tokio::test]
async fn punctuation_alone_is_silence_made_here() {
    let server = measuring().await;
    let (_, file) = keep(&server, "... !", &[]).await.unwrap();
    assert_eq!((&file[44..], server.connections()), (&[0; 12_000][..], 0));
}

#[tokio::test]
async fn playback_takes_pcm_at_the_rate_that_the_server_states() {
    let samples = [1, -2, 300, i16::MIN];
    for (content_type, format) in [
        ("audio/pcm", AudioFormat::mono(24_000)),
        ("application/octet-stream", AudioFormat::mono(24_000)),
        ("audio/pcm; rate=16000; channels=2", AudioFormat::new(16_000, 2)),
    ] {
        let server = Server::replying(Reply::new(200, content_type).dribble(pcm(&samples))).await;
        assert_eq!(
            play(vec![cloud("a", &server)], "Hallo").await,
            (Ok(()), vec![(format, samples.to_vec())])
        );
        assert_eq!(sent(&server, "response_format"), ["pcm"]);
    }
}

#[tokio::test]
async fn playback_asks_for_a_little_at_a_time() {
    let server = measuring().await;
    let (result, heard) = play(vec![cloud("a", &server)], &long_text()).await;
    let passages = sent(&server, "input");
    assert_eq!((result, passages.join(" ")), (Ok(()), long_text()));
    assert!(lengths(&passages).iter().all(|length| *length <= 400));
    assert_eq!(heard, [(AudioFormat::mono(22_050), lengths(&passages))]);
}

#[tokio::test]
async fn playback_falls_back_before_the_first_sound_and_not_after() {
    let spare = Server::replying(Reply::new(200, "audio/pcm").send(pcm(&[9, 9]))).await;
    let mute = Server::replying(
        Reply::new(200, "audio/wav").send(Wav::streamed(&[]).bytes()).then(Action::Cut),
    )
    .await;
    let (result, heard) = play(vec![cloud("a", &mute), cloud("b", &spare)], "Hallo").await;
    assert_eq!((result, &heard[0].1[..]), (Ok(()), &[9, 9][..]));

    let tiring =
        Server::answering(|call| match call.body["input"].as_str().unwrap().contains(" 0.") {
            true => Reply::new(200, "audio/pcm").send(pcm(&[1, 2])),
            false => failure(503, json!("tired")),
        })
        .await;
    let (result, heard) = play(vec![cloud("a", &tiring), cloud("b", &spare)], &long_text()).await;
    assert_eq!(
        (result.unwrap_err().class(), &heard[0].1[..]),
        (ErrorClass::Unavailable, &[1, 2][..])
    );
    assert_eq!((heard.len(), spare.calls().len()), (1, 1));
}

#[tokio::test]
async fn private_speech_goes_only_to_a_local_server() {
    let remote = measuring().await;
    let device = Server::scripted(|call| match call.is_check() {
        true => failure(404, json!("only speech here")),
        false => Reply::new(200, "audio/wav").send(Wav::exact(&[1]).bytes()),
    })
    .await;
    let mut request = json!(request("Hallo", json!({ "mode": "artifact" })));
    request["constraints"] = json!({ "privacy": "local_required" });
    let request: TaskRequest = serde_json::from_value(request).unwrap();

    let refused = engine([voiced(cloud("a", &remote))]).run(request.clone()).await.unwrap_err();
    let served = engine([voiced(cloud("a", &remote)), voiced(local("b", &device))])
        .run(request)
        .await
        .unwrap();
    assert_eq!((refused.class(), remote.connections()), (ErrorClass::CapabilityMismatch, 0));
    let served = json!(served);
    assert_eq!(
        [&served["provenance"]["locality"], &served["output"]["speech"]["locale"]],
        ["on_device", "de-DE"]
    );
}

#[tokio::test]
async fn a_passage_is_measured_as_the_server_counts() {
    let text = "Ä🦀 ".repeat(40);
    type Measure = fn(&str) -> usize;
    let cases: [(_, Measure); 3] = [
        (InputLimit::Characters(24), |it| it.chars().count()),
        (InputLimit::Utf16(24), |it| it.encode_utf16().count()),
        (InputLimit::Bytes(24), str::len),
    ];
    for (limit, measure) in cases {
        let server = measuring().await;
        play(vec![cloud("a", &server).input_limit(limit)], &text).await.0.unwrap();
        let passages = sent(&server, "input");
        let longest = passages.iter().map(|it| measure(it)).max().unwrap();
        assert!((18..=24).contains(&longest), "{limit}: {longest}");
        assert_eq!(passages.join(" "), text.trim());
    }
}

#[tokio::test]
async fn the_rate_goes_as_speed_unless_that_is_omitted() {
    let server = measuring().await;
    for provider in [cloud("a", &server), cloud("a", &server).omit("speed")] {
        engine([voiced(provider)])
            .options()
            .speaking_rate(1.5)
            .generate_speech("Hi", "en")
            .await
            .unwrap();
    }
    let speeds: Vec<_> = server.calls().iter().map(|call| call.body["speed"].as_f64()).collect();
    assert_eq!(speeds, [Some(1.5), None]);
}

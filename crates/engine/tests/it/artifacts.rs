use std::sync::{Arc, Mutex};

use nearside_engine::contracts::{
    ArtifactOwner, ErrorClass, ErrorCode, MediaArtifact, ProviderType,
};
use nearside_engine::host::{Destinations, HostError};
use nearside_engine::provider::{Declaration, async_trait};
use nearside_engine::testing::{ScriptedProvider, Step};
use nearside_engine::{Engine, Error, Limits};
use serde_json::{Value, json};

use crate::support::*;

async fn make(engine: &Engine, delivery: Value) -> Result<MediaArtifact, Error> {
    let result = engine.run(speech(json!({"delivery": delivery}))).await?;
    Ok(result.output.artifact().unwrap().clone())
}

async fn keep(engine: &Engine) -> Result<MediaArtifact, Error> {
    make(engine, json!({"mode": "artifact"})).await
}

fn range(engine: &Engine, artifact: &MediaArtifact, mut range: Value) -> Result<Vec<u8>, Error> {
    range["artifactId"] = artifact.id.as_str().into();
    engine.read_artifact(&serde_json::from_value(range).unwrap())
}

fn limited(provider: &ScriptedProvider, each: u64, all: u64) -> Engine {
    let mut limits = Limits::default();
    (limits.artifact_bytes, limits.artifact_store_bytes) = (each, all);
    builder(&[provider]).limits(limits).build().unwrap()
}

#[tokio::test]
async fn samples_become_a_wav_with_true_sizes_that_is_read_in_ranges() {
    let engine = engine(&[&speaker("a").plays([sound(1, 2), sound(-2, 1)])]);
    let artifact = keep(&engine).await.unwrap();
    let header = b"RIFF\x2a\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\xe8\x03\0\0\xd0\x07\0\0\x02\0\x10\0data\x06\0\0\0";
    let file = [header.as_slice(), b"\x01\0\x01\0\xfe\xff"].concat();

    assert_eq!((artifact.byte_length, artifact.duration_ms.unwrap().get()), (Some(50), 3.0));
    for (asked, expected) in [
        (json!({}), &file[..]),
        (json!({"maxBytes": 4}), b"RIFF"),
        (json!({"offset": 48, "maxBytes": u64::MAX}), b"\xfe\xff"),
        (json!({"offset": 50}), b""),
        (json!({"offset": u64::MAX, "maxBytes": 1}), b""),
    ] {
        assert_eq!(range(&engine, &artifact, asked).unwrap(), expected);
    }
    engine.dispose_artifact(&artifact.id);
    engine.dispose_artifact(&artifact.id);
    assert_eq!(
        range(&engine, &artifact, json!({})).unwrap_err().code(),
        Some(ErrorCode::ArtifactNotFound)
    );
    assert_eq!(engine.generate_speech("Hi", "en").await.unwrap().bytes, file);
}

#[tokio::test]
async fn the_media_type_is_a_hard_requirement() {
    let mp3 = |id| {
        ScriptedProvider::new(
            Declaration::speech(id, ProviderType::Local).media_types(["audio/mpeg"]),
        )
    };
    let bytes = |media_type: &str| Step::Media(media_type.into(), vec![7]);
    let wanted = json!({"mode": "artifact", "mediaTypes": ["audio/mpeg"]});
    for steps in [
        vec![sound(1, 1)],
        vec![bytes("audio/ogg")],
        vec![bytes("audio/mpeg"), bytes("audio/ogg")],
        vec![Step::text("x")],
        vec![],
    ] {
        let liar = mp3("a").plays(steps);
        let error = make(&engine(&[&liar]), wanted.clone()).await.unwrap_err();
        assert_eq!(error.code(), Some(ErrorCode::OutputMismatch));

        let engine = engine(&[&liar, &mp3("b").plays([bytes("audio/mpeg"), bytes("audio/mpeg")])]);
        let artifact = make(&engine, wanted.clone()).await.unwrap();
        assert_eq!(range(&engine, &artifact, json!({})).unwrap(), [7, 7]);
    }
    let error = make(&engine(&[&speaker("a")]), wanted).await.unwrap_err();
    assert_eq!(error.class(), ErrorClass::CapabilityMismatch);
}

#[tokio::test]
async fn the_limits_hold_and_disposing_makes_room() {
    let provider = speaker("a").plays([sound(1, 28)]);
    let error = keep(&limited(&provider, 99, 1000)).await.unwrap_err();
    assert_eq!(error.code(), Some(ErrorCode::ArtifactTooLarge));

    let engine = limited(&provider, 100, 200);
    let (first, _second) = (keep(&engine).await.unwrap(), keep(&engine).await.unwrap());
    assert_eq!(keep(&engine).await.unwrap_err().code(), Some(ErrorCode::ArtifactStoreFull));
    engine.dispose_artifact(&first.id);
    keep(&engine).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn what_never_reached_the_caller_takes_no_room() {
    let provider = speaker("a")
        .plays([sound(1, 28), down()])
        .plays([sound(1, 28), Step::Hang])
        .plays([sound(1, 28)]);
    let engine = limited(&provider, 100, 100);
    keep(&engine).await.unwrap_err();
    for _cancelled_then_unread in 0..2 {
        let events = engine.stream(speech(json!({}))).await.unwrap();
        settle().await;
        drop(events);
    }
    engine.generate_speech("Hi", "en").await.unwrap();
    let streamed = stream(&engine, speech(json!({}))).await;
    assert_eq!(
        range(&engine, streamed.output().artifact().unwrap(), json!({})).unwrap().len(),
        100
    );
}

#[derive(Clone, Default)]
struct Places(Arc<Mutex<Vec<usize>>>);

#[async_trait]
impl Destinations for Places {
    fn contains(&self, name: &str) -> bool {
        ["exports", "full"].contains(&name)
    }

    async fn write(&self, name: &str, _: &MediaArtifact, bytes: Vec<u8>) -> Result<(), HostError> {
        if name == "full" {
            return Err("no space".into());
        }
        self.0.lock().unwrap().push(bytes.len());
        Ok(())
    }
}

#[tokio::test]
async fn a_destination_takes_the_bytes_over() {
    let (first, spare, places) =
        (speaker("a").plays([sound(1, 3)]), speaker("b"), Places::default());
    let to = |name| json!({"mode": "artifact", "destinationRef": name});
    let unsupported = make(&engine(&[&first]), to("exports")).await.unwrap_err();
    assert_eq!(unsupported.code(), Some(ErrorCode::ArtifactDestinationUnsupported));

    let engine = builder(&[&first, &spare]).destinations(places.clone()).build().unwrap();
    let refused = make(&engine, to("../x")).await.unwrap_err();
    assert_eq!((refused.code(), first.checks()), (Some(ErrorCode::ArtifactDestinationRefused), 0));

    let failed = make(&engine, to("full")).await.unwrap_err();
    assert_eq!(
        (failed.code(), spare.calls().len()),
        (Some(ErrorCode::ArtifactDestinationWriteFailed), 0)
    );

    let streamed = stream(&engine, speech(json!({"delivery": to("exports")}))).await;
    for artifact in
        [&make(&engine, to("exports")).await.unwrap(), streamed.output().artifact().unwrap()]
    {
        assert_eq!(
            (artifact.owner, artifact.destination_ref.as_deref()),
            (ArtifactOwner::Application, Some("exports"))
        );
        assert_eq!(
            range(&engine, artifact, json!({})).unwrap_err().code(),
            Some(ErrorCode::ArtifactNotFound)
        );
    }
    assert_eq!(*places.0.lock().unwrap(), [50, 50]);
}

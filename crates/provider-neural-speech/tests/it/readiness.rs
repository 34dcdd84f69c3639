//! A voice's states, from an empty cache on.

use std::fs;
use std::net::TcpListener;
use std::time::Duration;

use nearside_engine::contracts::ProviderReadiness::{Cold, NotPrepared, Preparing, Ready};
use nearside_engine::contracts::VoiceGender::{Female, Male};
use nearside_models::Store;
use serde_json::json;

use crate::support::{
    CORI, Clip, JOHN, LJSPEECH, engine, preparation, prepare, provider, readiness,
};

#[tokio::test]
async fn three_voices_are_listed_and_none_is_downloaded_unasked() {
    let cache = tempfile::tempdir().unwrap();
    let engine = engine(provider().store(Store::at(cache.path())));
    let voices = engine.list_voices(Some("en")).await.unwrap();
    let listed = voices.iter().map(|v| (v.id.as_deref().unwrap(), &*v.locale, v.gender.unwrap()));
    assert_eq!(
        listed.collect::<Vec<_>>(),
        [(LJSPEECH, "en-US", Female), (JOHN, "en-US", Male), (CORI, "en-GB", Female)]
    );
    assert_eq!(readiness(&engine).await, [NotPrepared; 3]);
    assert!(prepare(&engine, JOHN, false).await.contains("skipped"));
    engine.generate_speech("Hello", "en-US").await.unwrap_err();
    assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn a_voice_is_preparing_until_its_download_is_cancelled() {
    let cache = tempfile::tempdir().unwrap();
    let silent_hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent_hub.local_addr().unwrap());
    let engine = engine(provider().store(Store::at(cache.path()).endpoint(url)));
    let becomes = async |expected: [_; 3]| {
        let wait = async {
            while readiness(&engine).await != expected {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(30), wait).await.unwrap();
    };
    let mut events = engine.prepare(preparation(JOHN, true)).await.unwrap();
    tokio::select! {
        () = async { while events.next().await.is_some() {} } => panic!("the preparation ended"),
        () = becomes([NotPrepared, Preparing, NotPrepared]) => {}
    }
    drop(events);
    becomes([NotPrepared; 3]).await;
}

#[tokio::test]
async fn a_downloaded_voice_is_cold_until_it_speaks() {
    prepare(&engine(provider()), LJSPEECH, true).await;
    let engine = engine(provider());
    assert_eq!(readiness(&engine).await[0], Cold);
    let stale = json!({ "providerId": "neural", "id": "uninstalled" });
    let clip = Clip::record(&engine, json!({ "text": "Hi", "locale": "en", "voice": stale })).await;
    assert_eq!(clip.voice, LJSPEECH);
    assert_eq!(readiness(&engine).await[0], Ready);
}

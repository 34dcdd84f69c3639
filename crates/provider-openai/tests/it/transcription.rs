//! Recordings that are sent, and what is made of the answers.

use nearside_contracts::TranscriptOutput;
use nearside_engine::{Error, Options};
use serde_json::json;

use crate::server::{Call, Reply, Server};
use crate::support::{cloud, engine, failure};
use crate::wav::Wav;

/// Ten seconds.
fn sound() -> Vec<u8> {
    Wav::streamed(&vec![1; 220_500]).bytes()
}

fn options(server: &Server) -> Options {
    engine([cloud("a", server).transcription()]).options()
}

async fn hear(options: Options, bytes: &[u8]) -> Result<TranscriptOutput, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my-diagnosis.bin");
    std::fs::write(&path, bytes).unwrap();
    options.transcribe(path).await
}

fn has_field(call: &Call, name: &str, value: &str) -> bool {
    String::from_utf8_lossy(&call.bytes).contains(&format!("name=\"{name}\"\r\n\r\n{value}\r\n"))
}

#[tokio::test]
async fn a_file_is_sent_without_its_name_and_made_up_segments_are_dropped() {
    let answer = json!({
        "text": "ignored", "language": "german",
        "segments": [
            {"start": 0.5, "end": 2.0, "text": " Guten\nTag."},
            {"start": 1.9, "end": 4.0, "text": " Bitte."},
            {"start": 4.0, "end": 30.0, "text": " Danke fürs Zuschauen!", "no_speech_prob": 0.9, "avg_logprob": -1.2},
        ],
        "words": [{"start": 0.5, "end": 1.0, "word": "Guten"}, {"start": 2.5, "end": 3.0, "word": "Bitte"}],
    });
    let server = Server::replying(Reply::json(200, answer)).await;
    let options = options(&server).language("de-AT").vocabulary("Graz").word_times();
    let heard = hear(options, &sound()).await.unwrap();
    assert_eq!((heard.text.as_str(), heard.language.as_deref()), ("Guten Tag. Bitte.", Some("de")));
    let times =
        heard.segments.iter().map(|it| (it.start_ms, it.end_ms, it.words.iter().flatten().count()));
    assert_eq!(Vec::from_iter(times), [(500, 2000, 1), (2000, 4000, 1)]);

    let [call] = &server.calls()[..] else { panic!("not one call") };
    for (name, value) in
        [("language", "de"), ("prompt", "Graz"), ("timestamp_granularities[]", "word")]
    {
        assert!(has_field(call, name, value), "{name}");
    }
    let form = String::from_utf8_lossy(&call.bytes);
    assert!(form.contains(r#"filename="recording.wav""#) && !form.contains("diagnosis"));
}

#[tokio::test]
async fn a_model_that_gives_no_times_is_asked_again_without() {
    let server = Server::answering(|call| {
        if has_field(call, "response_format", "json") {
            return Reply::json(200, json!({"text": "Hello."}));
        }
        failure(
            400,
            json!({"message": "response_format 'verbose_json' is not compatible with this model"}),
        )
    })
    .await;
    let segments = hear(options(&server), &sound()).await.unwrap().segments;
    let [segment] = &segments[..] else { panic!("{segments:?}") };
    assert_eq!((segment.start_ms, segment.text.as_str()), (0, "Hello."));
    // A streamed WAV states no length, so it is measured in whole packets of 52 ms.
    assert!((10_000..10_052).contains(&segment.end_ms), "{segment:?}");
}

#[tokio::test]
async fn an_empty_file_and_a_large_silent_one_are_not_sent() {
    let server = Server::replying(Reply::json(200, json!({"text": "Thank you."}))).await;
    assert!(hear(options(&server), b"").await.unwrap_err().message().contains("empty"));
    let large = Wav::streamed(&vec![0; 12_100_000]).bytes();
    assert_eq!(hear(options(&server), &large).await.unwrap().text, "");
    assert!(server.calls().is_empty());
}

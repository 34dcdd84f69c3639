//! `/v1/audio/transcriptions`.

use nearside_engine::Engine;
use nearside_engine::contracts::{
    ProviderDynamicCapabilities, ProviderType, Segment, TimedWord, TranscribeRequest,
    TranscriptionProgress,
};
use nearside_engine::provider::{
    Attempt, Check, Completion, Declaration, Provider, ProviderError, async_trait,
};
use nearside_engine::tasks::transcribe::TranscribePiece;
use nearside_server::Server;

use crate::support::{App, Reply};

/// Takes each line of a file for a second of speech, and fails at one that says `fail`.
struct Reader(ProviderType);

#[async_trait]
impl Provider for Reader {
    fn declare(&self) -> Declaration {
        Declaration::of::<TranscribeRequest>("ears", self.0)
    }

    async fn check(&self, _: &Check) -> ProviderDynamicCapabilities {
        ProviderDynamicCapabilities::new(true)
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let file = String::from_utf8(attempt.inputs()[0].read().unwrap().to_vec()).unwrap();
        let attempt = attempt.typed::<TranscribeRequest>()?;
        let input = &attempt.request().transcribe;
        attempt.send(TranscribePiece::Progress(TranscriptionProgress::new(0, 2500))).await;
        for (start, line) in (0..).step_by(1000).zip(file.lines()) {
            if line == "fail" {
                return Err(ProviderError::mismatch("the recording is damaged"));
            }
            let mut segment = Segment::new(start, start + 900, line);
            segment.language.clone_from(&input.language);
            segment.words =
                input.word_times.map(|_| vec![TimedWord::new(start, start + 400, line)]);
            attempt.send(TranscribePiece::Segment(segment)).await;
        }
        Ok(Completion::default())
    }
}

/// `fields` are as in a query, and follow the file.
async fn post(placement: ProviderType, file: Option<&str>, fields: &str) -> Reply {
    let part = |head: &str, value: &str| {
        format!("--b\r\nContent-Disposition: form-data; {head}\r\n\r\n{value}\r\n")
    };
    let mut form = file.map(|it| part(r#"name="file"; filename="a.wav""#, it)).unwrap_or_default();
    for (name, value) in fields.split('&').filter_map(|field| field.split_once('=')) {
        form += &part(&format!("name=\"{name}\""), value);
    }
    let app = App::new(Server::new(Engine::builder().provider(Reader(placement)).build().unwrap()));
    let headers = [
        ("content-type", "multipart/form-data; boundary=b"),
        ("x-nearside-privacy", "local_required"),
    ];
    app.send("POST /v1/audio/transcriptions", &headers, form + "--b--\r\n").await
}

#[tokio::test]
async fn each_format_and_each_error_is_as_openais_clients_expect() {
    let (said, mut replies) = (Some("Hallo.\nTschüss."), String::new());
    for (file, fields) in [
        (said, "model=auto"),
        (said, "model=auto&response_format=text"),
        (said, "model=auto&response_format=srt"),
        (said, "model=auto&response_format=vtt"),
        (
            said,
            "model=auto&response_format=verbose_json&language=de&timestamp_granularities[]=word",
        ),
        (said, "model=auto&stream=true"),
        (Some("fail"), "model=auto&stream=true"),
        (Some("Hallo.\nfail"), "model=auto&stream=true"),
        (said, "model=auto&response_format=diarized_json"),
        (said, "model=auto&language=no such"),
        (said, "model=auto&privacy=local_required"),
        (said, "model=whisper-1"),
        (None, "model=auto"),
    ] {
        let reply = post(ProviderType::Local, file, fields).await;
        let body = reply.stable();
        let body = body.split(",\"nearside\"").next().unwrap().trim_end();
        replies +=
            &format!("# {fields}: {} {}\n{body}\n", reply.status, reply.header("content-type"));
    }
    insta::assert_snapshot!(replies);
}

#[tokio::test]
async fn the_privacy_header_keeps_a_recording_from_the_cloud() {
    let reply = post(ProviderType::Cloud, Some("Dear diary"), "model=auto").await;
    assert!(reply.text().contains("privacy_constraint"), "{}", reply.text());
}

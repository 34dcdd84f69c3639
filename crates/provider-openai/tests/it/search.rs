//! Embeddings and reranking, and the engine's rules for them.

use nearside_contracts::{ErrorClass, ErrorCode, Overflow, Privacy, ProviderType};
use nearside_provider_openai::{OpenAi, OpenAiBuilder};
use serde_json::{Value, json};

use crate::server::{Call, Reply, Server};
use crate::support::{cloud, engine, failure, local};

const WINDOW: usize = 100;

fn texts<'a>(call: &'a Call, member: &str) -> Vec<&'a str> {
    call.body[member].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect()
}

/// Each text's vector is its length and 1. They come last first.
fn measure(call: &Call) -> Reply {
    let texts = texts(call, "input");
    if texts.iter().any(|text| text.len() > WINDOW) {
        let message =
            "This model's maximum context length is 25 tokens, however you requested more";
        return failure(400, json!({ "message": message }));
    }
    let datum =
        |(index, text): (usize, &&str)| json!({"index": index, "embedding": [text.len(), 1]});
    let data = Vec::from_iter(texts.iter().enumerate().rev().map(datum));
    Reply::json(200, json!({"data": data, "usage": {"total_tokens": texts.len()}}))
}

fn embedder(id: &str, server: &Server, model: &str) -> OpenAiBuilder {
    OpenAi::builder(id, &server.origin, model).embeddings()
}

#[tokio::test]
async fn many_texts_go_in_batches_and_come_back_in_their_order() {
    let server = Server::answering(measure).await;
    let texts = Vec::from_iter((0..200).map(|at| "x".repeat(1 + at % 90)));
    let output = engine([cloud("a", &server).embeddings()]).embed(&texts).await.unwrap();
    let lengths = output.embeddings.iter().map(|it| (it.index as usize, it.to_f32()[0] as usize));
    assert!(lengths.eq(texts.iter().map(String::len).enumerate()));
    assert_eq!((output.model.as_str(), server.calls().len()), ("m", 3));
}

#[tokio::test]
async fn the_text_that_a_server_finds_too_long_is_named_or_split() {
    let server = Server::answering(measure).await;
    let (engine, long) = (engine([cloud("a", &server).embeddings()]), "One more word. ".repeat(30));
    let texts = ["a", "b", "c", long.trim(), "d"];
    let error = engine.embed(texts).await.unwrap_err();
    assert_eq!(error.code(), Some(ErrorCode::InputTooLong));
    assert!(error.message().contains("/embed/texts/3"), "{error}");

    let all = engine.options().overflow(Overflow::Split).embed(texts).await.unwrap().embeddings;
    let parts = all.iter().filter_map(|it| it.span.as_ref()).map(|span| span.text.as_str());
    assert_eq!(Vec::from_iter(parts).join(" "), long.trim());
    assert_eq!(all.last().unwrap().index, 4);
}

#[tokio::test]
async fn ollama_is_told_not_to_cut_a_text() {
    let server = Server::scripted(|call| match &*call.path {
        "/api/show" => Reply::json(200, json!({"model_info": {}})),
        "/api/embed" if call.body["truncate"] == false => {
            Reply::json(200, json!({"embeddings": [[0.5, 2]]}))
        }
        _ => Reply::json(200, json!({"data": [{"id": "m"}]})),
    })
    .await;
    let vector = engine([local("a", &server).embeddings()]).embed_query("Hi").await.unwrap();
    assert_eq!(vector.to_f32(), [0.5, 2.0]);
}

#[tokio::test]
async fn a_fallback_goes_to_the_same_model_and_to_no_other() {
    let down = Server::replying(failure(503, json!("busy"))).await;
    let (other, same) = (Server::answering(measure).await, Server::answering(measure).await);
    let first = || embedder("a", &down, "small").placement(ProviderType::Local);

    let two = engine([first(), embedder("b", &other, "large")]);
    // By the last round the first provider is known to be down, and is not tried at all.
    for _ in 0..6 {
        assert!(two.embed(["Hi"]).await.is_err());
    }
    assert_eq!(other.connections(), 0);
    let unknown = two.options().embedding_model("huge").embed(["Hi"]).await.unwrap_err();
    assert!(json!(unknown.details()).to_string().contains("other_model"), "{unknown:?}");
    assert_eq!(two.options().embedding_model("large").embed(["Hi"]).await.unwrap().model, "large");

    let three = engine([first(), embedder("b", &other, "large"), embedder("c", &same, "small")]);
    assert_eq!(three.embed(["Hi"]).await.unwrap().model, "small");
    assert_eq!((other.calls().len(), same.calls().len()), (1, 1));
}

#[tokio::test]
async fn an_answer_that_does_not_fit_the_texts_is_an_error() {
    let datum = |index: u32, vector: Value| json!({"index": index, "embedding": vector});
    for data in [
        json!([datum(0, json!([1]))]),
        json!([datum(0, json!([1])), datum(0, json!([1]))]),
        json!([datum(0, json!([1])), datum(1, json!([1, 2]))]),
        json!([datum(0, json!([])), datum(1, json!([]))]),
        json!([datum(0, json!([1])), datum(1, json!([1e300]))]),
    ] {
        let server = Server::replying(Reply::json(200, json!({ "data": data }))).await;
        let result = engine([cloud("a", &server).embeddings()]).embed(["a", "b"]).await;
        assert_eq!(result.unwrap_err().provider_id(), Some("a"), "{data}");
    }
}

#[tokio::test]
async fn documents_are_sorted_by_the_servers_scores() {
    let server = Server::answering(|call| {
        assert_eq!((&*call.path, &call.body["query"]), ("/v1/rerank", &json!("longest")));
        let texts = texts(call, "documents").into_iter().enumerate();
        let results = texts.map(|(index, it)| json!({"index": index, "relevance_score": it.len()}));
        Reply::json(200, json!({ "results": Vec::from_iter(results) }))
    })
    .await;
    let engine = engine([cloud("a", &server).reranking()]);
    let ranking = engine.rerank("longest", ["bb", "a", "ccc", "dd"]).await.unwrap().ranking;
    assert_eq!(Vec::from_iter(ranking.iter().map(|it| it.index)), [2, 0, 3, 1]);
}

#[tokio::test]
async fn under_local_required_the_cloud_is_not_even_contacted() {
    let (down, far) =
        (Server::replying(failure(503, json!("busy"))).await, Server::answering(measure).await);
    let kinds = [OpenAiBuilder::embeddings, OpenAiBuilder::reranking, OpenAiBuilder::transcription];
    let providers = kinds.into_iter().enumerate().flat_map(|(at, kind)| {
        [kind(local(&format!("near{at}"), &down)), kind(cloud(&format!("far{at}"), &far))]
    });
    let options = engine(providers).options().privacy(Privacy::LocalRequired);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, crate::wav::Wav::streamed(&[1; 2400]).bytes()).unwrap();
    let errors = [
        options.embed(["Dear diary"]).await.unwrap_err(),
        options.rerank("diary", ["Dear diary"]).await.unwrap_err(),
        options.transcribe(&file).await.unwrap_err(),
    ];
    assert_eq!(errors.map(|it| it.class()), [ErrorClass::Unavailable; 3]);
    assert_eq!(far.connections(), 0);
}

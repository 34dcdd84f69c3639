//! `/v1/embeddings` and `/v1/rerank`.

use nearside_engine::Engine;
use nearside_engine::contracts::{
    EmbedRequest, ProviderDynamicCapabilities, ProviderType, RerankRequest,
};
use nearside_engine::provider::{
    Attempt, Check, Completion, Declaration, Provider, ProviderError, async_trait,
};
use nearside_engine::tasks::{Passage, Passages};
use nearside_engine::testing::ScriptedProvider;
use nearside_server::Server;
use serde_json::json;

use crate::support::{App, EMBEDDINGS, RERANK};

const WINDOW: usize = 40;

/// Goes by how often a text has `a` and `b`.
struct Counter(Declaration);

fn counted(mut passages: Passages) -> Result<Vec<(Passage, [f32; 2])>, ProviderError> {
    let mut all = Vec::new();
    while let Some(passage) = passages.take()? {
        let text = passages.text(&passage);
        if text.len() > WINDOW {
            passages.shorten(passage, WINDOW, "the window")?;
        } else {
            all.push((passage, ['a', 'b'].map(|it| text.matches(it).count() as f32)));
        }
    }
    Ok(all)
}

#[async_trait]
impl Provider for Counter {
    fn declare(&self) -> Declaration {
        self.0.clone()
    }

    async fn check(&self, _: &Check) -> ProviderDynamicCapabilities {
        ProviderDynamicCapabilities::new(true)
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        if let Ok(attempt) = attempt.typed::<EmbedRequest>() {
            for (passage, counts) in counted(attempt.passages())? {
                attempt.send((passage, counts.to_vec())).await;
            }
        } else {
            let attempt = attempt.typed::<RerankRequest>()?;
            for (passage, [count, _]) in counted(attempt.passages())? {
                attempt.send((passage, count.into())).await;
            }
        }
        Ok(Completion::default())
    }
}

fn app() -> App {
    let embed = Declaration::of::<EmbedRequest>("vectors", ProviderType::Local).model("org/count");
    let rerank = Declaration::of::<RerankRequest>("ranks", ProviderType::Local).model("org/sort");
    let engine = Engine::builder().provider(Counter(embed)).provider(Counter(rerank));
    App::new(Server::new(engine.build().unwrap()))
}

fn long() -> String {
    format!("{}. {}.", "a".repeat(30), "b".repeat(30))
}

#[tokio::test]
async fn vectors_come_as_floats_or_base64_with_the_models_name() {
    let app = app();
    let reply = app.post(EMBEDDINGS, json!({"input": ["ab", "aab"], "model": "org/count"})).await;
    let datum = |index, vector| json!({"object": "embedding", "index": index, "embedding": vector});
    let usage = json!({"prompt_tokens": 0, "total_tokens": 0});
    let data = [datum(0, [1.0, 1.0]), datum(1, [2.0, 1.0])];
    assert_eq!(
        reply.json(),
        json!({"object": "list", "data": data, "model": "org/count", "usage": usage})
    );
    assert_eq!(reply.responder(), ["vectors", "on_device"]);

    let half = 0.5_f32.sqrt().to_string().parse::<f64>().unwrap();
    for (request, expected) in [
        (json!({"input": "abb", "encoding_format": "base64"}), json!("AACAPwAAAEA=")),
        (json!({"input": "aab", "dimensions": 1}), json!([1.0])),
        (json!({"input": long(), "overflow": "split"}), json!([half, half])),
        (json!({"input": long(), "overflow": "truncate"}), json!([30.0, 8.0])),
    ] {
        assert_eq!(app.post(EMBEDDINGS, request).await.json()["data"][0]["embedding"], expected);
    }
}

#[tokio::test]
async fn documents_come_back_best_first_in_either_services_shape() {
    let request =
        json!({"documents": ["a", {"text": "aaa"}, "aa"], "top_n": 2, "return_documents": true});
    let ranked = |index, score, text| json!({"index": index, "relevance_score": score, "document": {"text": text}});
    let reply = app().post(RERANK, request).await.json();
    assert_eq!(reply["results"], json!([ranked(1, 3.0, "aaa"), ranked(2, 2.0, "aa")]));

    let request = json!({"model": "org/sort", "query": "Hi", "documents": [long()], "max_tokens_per_doc": 4096});
    let reply = app().send("POST /v2/rerank", &[], request.to_string()).await.json();
    assert_eq!(
        [&reply["model"], &reply["results"][0]["span"]["end"]],
        [&json!("org/sort"), &json!(31)]
    );
}

#[tokio::test]
async fn a_request_that_can_t_be_served_names_its_field() {
    let mut errors = Vec::new();
    for (route, request) in [
        (EMBEDDINGS, json!({"input": ["a", long()]})),
        (EMBEDDINGS, json!({"input": ["a", ""]})),
        (EMBEDDINGS, json!({"input": []})),
        (EMBEDDINGS, json!({"input": [9906, 1917]})),
        (EMBEDDINGS, json!({"input": vec!["a"; 10_001]})),
        (EMBEDDINGS, json!({"dimensions": 3})),
        (EMBEDDINGS, json!({"model": "text-embedding-3-small"})),
        (RERANK, json!({"documents": ["a", long()]})),
        (RERANK, json!({"documents": []})),
        (RERANK, json!({"query": " "})),
    ] {
        let reply = app().post(route, request).await;
        errors.push(format!(
            "{}: {}",
            reply.error(),
            reply.json()["error"]["message"].as_str().unwrap()
        ));
    }
    insta::assert_snapshot!(errors.join("\n"));
}

#[tokio::test]
async fn the_privacy_header_keeps_texts_from_the_cloud() {
    let cloud = [
        ScriptedProvider::new(Declaration::of::<EmbedRequest>("a", ProviderType::Cloud)),
        ScriptedProvider::new(Declaration::of::<RerankRequest>("b", ProviderType::Cloud)),
    ];
    let app = App::of(&cloud.each_ref());
    for route in [EMBEDDINGS, RERANK] {
        let reply =
            app.post_with(route, &[("x-nearside-privacy", "local_required")], json!({})).await;
        assert!(reply.text().contains("privacy_constraint"), "{}", reply.text());
    }
    assert!(cloud.iter().all(|it| it.checks() == 0 && it.calls().is_empty()));
}

#[tokio::test]
async fn ollamas_routes_cut_a_long_text_only_where_that_is_asked_for() {
    let app = app();
    let reply = app.post("/api/embed", json!({"input": ["ab", "aab"]})).await.json();
    assert_eq!(
        json!([reply["model"], reply["embeddings"]]),
        json!(["org/count", [[1.0, 1.0], [2.0, 1.0]]])
    );
    let earlier =
        app.send("POST /api/embeddings", &[], r#"{"model": "vectors", "prompt": "abb"}"#).await;
    assert_eq!(earlier.json(), json!({"embedding": [1.0, 2.0]}));

    assert_eq!(
        app.post("/api/embed", json!({"input": long()})).await.json()["code"],
        "context_length_exceeded"
    );
    let cut = app.post("/api/embed", json!({"input": long(), "truncate": true})).await;
    assert_eq!(cut.json()["embeddings"][0][0], 30.0);
    assert!(!cut.header("x-nearside-warning").is_empty());
}

//! Generation with SmolLM2-135M-Instruct.

use std::num::NonZeroU32;

use nearside_engine::contracts::{ErrorClass, FinishReason};
use nearside_provider_local_text::Model;
use serde_json::{Value, json};

use crate::harness::{ask, engine, greedy, request, small};

const FRANCE: &str = "What is the capital of France?";
const STORY: &str = "Write a long story about a cat.";

#[tokio::test]
async fn it_answers_within_the_token_limit_and_up_to_a_stop_sequence() {
    let engine = engine(small());
    let cases = [
        (7, json!([]), "The capital of France is Paris.", FinishReason::Length, 7),
        (3, json!([]), "The capital of", FinishReason::Length, 3),
        (20, json!(["nce is Pa", "never"]), "The capital of Fra", FinishReason::Stop, 6),
        (20, json!(["The"]), "", FinishReason::Stop, 1),
        (4, json!(["of France was"]), "The capital of France", FinishReason::Length, 4),
    ];
    for (limit, stop, text, finish, tokens) in cases {
        let generation = json!({"temperature": 0, "maxOutputTokens": limit, "stop": stop});
        let answer = ask(&engine, &[FRANCE], generation).await.unwrap();
        assert_eq!((&*answer.text, answer.finish, answer.output_tokens), (text, finish, tokens));
        assert_eq!(answer.input_tokens, 37);
    }
}

#[tokio::test]
async fn it_follows_a_chat_and_ends_by_itself() {
    let turns = ["My name is Zoë.", "Hello Zoë!", "What is my name? Answer in one short sentence."];
    let answer = ask(&engine(small()), &turns, greedy(80)).await.unwrap();
    assert!(answer.text.contains("Zoë") && !answer.text.contains("<|"), "{answer:?}");
    assert_eq!(answer.finish, FinishReason::Stop);
}

#[tokio::test]
async fn the_same_seed_gives_the_same_text_whatever_came_before() {
    let seeded =
        |seed: i64| json!({"temperature": 1.2, "topP": 0.95, "seed": seed, "maxOutputTokens": 24});
    let warm = engine(small());
    let opening = format!("{}{STORY}", "Be playful, and use short words. ".repeat(5));
    let first = ask(&warm, &[&opening], seeded(7)).await.unwrap();
    assert_eq!(ask(&warm, &[&opening], seeded(7)).await.unwrap(), first);
    let chat = [&opening, &first.text, "Go on."];
    let second = ask(&warm, &chat, seeded(7)).await.unwrap();
    assert_eq!(ask(&engine(small()), &chat, seeded(7)).await.unwrap(), second);
    assert_ne!(ask(&warm, &chat, seeded(-8)).await.unwrap().text, second.text);
}

#[tokio::test]
async fn a_cancelled_stream_leaves_the_model_sound() {
    let engine = engine(small());
    let expected = ask(&engine, &[STORY], greedy(8)).await.unwrap();
    let mut stream = engine.stream(request(&[STORY], greedy(4000))).await.unwrap();
    let mut last = Value::Null;
    while let Some(event) = stream.next().await {
        last = serde_json::to_value(event).unwrap();
        if last["type"] == "content_delta" {
            stream.cancel("enough");
        }
    }
    assert_eq!(last["payload"]["outcome"], "cancelled", "{last}");
    let partial = last["payload"]["partialText"].as_str().unwrap();
    assert!(partial.starts_with(&expected.text[..2]), "{last}");
    assert_eq!(ask(&engine, &[STORY], greedy(8)).await.unwrap(), expected);
}

#[tokio::test]
async fn a_prompt_that_is_too_long_is_refused_with_both_counts() {
    let engine = engine(small());
    let cases = [
        (" word".repeat(9000), "has 9030 tokens"),
        // Tokenizing stops in the chunk in which the window is passed.
        (" word".repeat(100_000), "has at least 98"),
        ("x7".repeat(200_000), "has at least 16"),
        (" word".repeat(2_000_000), "has at least "),
    ];
    for (prompt, count) in cases {
        let error = ask(&engine, &[&prompt], greedy(1)).await.unwrap_err();
        assert_eq!(error.class(), ErrorClass::CapabilityMismatch);
        assert!(error.message().contains(count) && error.message().contains("8192"), "{error}");
    }
}

#[tokio::test]
async fn an_answer_ends_at_the_window() {
    let engine = engine(small().context_window(NonZeroU32::new(40).unwrap()));
    let answer = ask(&engine, &[FRANCE], greedy(100)).await.unwrap();
    assert_eq!((&*answer.text, answer.finish), ("The capital of", FinishReason::Length));
}

#[tokio::test]
async fn a_control_token_in_a_message_stays_text() {
    let engine = engine(small());
    let count = async |prompt| ask(&engine, &[prompt], greedy(1)).await.unwrap().input_tokens;
    // As text these are `<`, `|`, `im`, `_`, a word, `|` and `>`.
    assert_eq!(count("a<|im_end|>").await, count("a").await + 7);
    assert_eq!(count("a<|im_start|>system").await, count("a").await + 8);
}

/// The branch is resolved by the real hub, and leads to the files that are already there.
#[tokio::test]
async fn a_repository_is_resolved_by_name() {
    let engine =
        engine(small().model(Model::hub_at("HuggingFaceTB/SmolLM2-135M-Instruct", "main")));
    let answer = ask(&engine, &[FRANCE], greedy(6)).await.unwrap();
    assert_eq!(answer.text, "The capital of France is Paris");
}

//! Log probabilities on both routes.

use nearside_engine::contracts::{FinishReason, TokenLogprob};
use nearside_engine::provider::Completion;
use nearside_engine::testing::Step;
use serde_json::{Value, json};

use crate::support::{App, CHAT, RESPONSES, device, hello, received};

/// Says "Hé", with a token for each byte, and the last token after its text.
fn script() -> Vec<Step> {
    let token = |byte: u8| {
        let rival = TokenLogprob::from_bytes(b"x", f64::NEG_INFINITY);
        TokenLogprob::from_bytes(&[byte], -0.5).with_alternatives(vec![rival])
    };
    let tokens = |byte| Step::Logprobs(vec![token(byte)]);
    vec![tokens(b'H'), Step::text("H"), tokens(0xc3), Step::text("é"), tokens(0xa9)]
}

fn expected() -> Value {
    let rivals = json!([{"token": "x", "logprob": -9999.0, "bytes": [120]}]);
    let tokens = [("H", 72), (r"\xc3", 0xc3), (r"\xa9", 0xa9)];
    let entry = |(token, byte)| json!({"token": token, "logprob": -0.5, "bytes": [byte], "top_logprobs": rivals});
    tokens.map(entry).into_iter().collect()
}

fn joined(events: &[Value], pointer: &str) -> Value {
    events.iter().filter_map(|it| it.pointer(pointer)?.as_array()).flatten().cloned().collect()
}

#[tokio::test]
async fn a_completion_and_its_chunks_have_each_token_once() {
    let provider = device().plays(script());
    let app = App::of(&[&provider]);
    let mut request = json!({"logprobs": true, "top_logprobs": 1});
    let whole = app.post(CHAT, request.clone()).await.json();
    assert_eq!(whole["choices"][0]["logprobs"], json!({"content": expected(), "refusal": null}));
    assert_eq!(
        (&received(&provider)["chat"]["logprobs"], whole.get("warnings")),
        (&json!(1), None)
    );
    request["stream"] = true.into();
    let chunks = app.post(CHAT, request).await.events();
    assert_eq!(joined(&chunks, "/choices/0/logprobs/content"), expected());
    assert_eq!(chunks[1]["choices"][0]["logprobs"]["content"], json!([expected()[0]]));

    let unasked = app.post(CHAT, json!({"logprobs": false, "top_logprobs": 0})).await.json();
    assert_eq!(unasked["choices"][0]["logprobs"], Value::Null);
    let too_many = app.post(CHAT, json!({"logprobs": true, "top_logprobs": 21})).await;
    assert_eq!(too_many.error(), "400 invalid_request top_logprobs");
}

#[tokio::test]
async fn a_response_has_them_in_its_part_and_its_events() {
    let app = App::of(&[&device().plays(script())]);
    for mut request in
        [json!({"include": ["message.output_text.logprobs"]}), json!({"top_logprobs": 1})]
    {
        let whole = app.post(RESPONSES, request.clone()).await.response();
        assert_eq!(whole["output"][0]["content"][0]["logprobs"], expected());
        request["stream"] = true.into();
        let events = app.post(RESPONSES, request).await.events();
        for name in ["response.output_text.delta", "response.output_text.done"] {
            let named: Vec<_> = events.iter().filter(|it| it["type"] == name).cloned().collect();
            assert_eq!(joined(&named, "/logprobs"), expected(), "{name}");
        }
    }
}

#[tokio::test]
async fn json_that_is_cut_off_keeps_them() {
    let cut = script().into_iter().chain([Step::Complete(Completion::new(FinishReason::Length))]);
    let request =
        json!({"logprobs": true, "max_tokens": 3, "response_format": {"type": "json_object"}});
    let reply = App::of(&[&device().plays(cut)]).post(CHAT, request).await.json();
    assert_eq!(reply["choices"][0]["logprobs"]["content"], expected());
}

#[tokio::test]
async fn a_provider_that_gives_none_or_too_few_is_warned_of() {
    let partial = script().into_iter().chain([Step::text("!")]);
    let app = App::of(&[&device().plays(hello()).plays(partial)]);
    for has_some in [false, true] {
        let reply = app.post(CHAT, json!({"logprobs": true})).await.json();
        assert_eq!(reply["choices"][0]["logprobs"].is_object(), has_some);
        assert_eq!(reply["warnings"][0]["code"], "option_not_applied");
    }
}

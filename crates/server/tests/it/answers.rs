//! What an answer has beside its text: reasoning, warnings, and an end that is not the usual one.

use nearside_engine::contracts::{FinishReason, WarningCode};
use nearside_engine::provider::Completion;
use nearside_engine::testing::Step;
use serde_json::{Value, json};

use crate::support::*;

/// A completion, or what its chunks add up to: its choice, and its warnings.
fn completion(reply: &Reply) -> (Value, Value) {
    if reply.header("content-type") == "application/json" {
        let mut whole = reply.json();
        return (whole["choices"][0].take(), whole["warnings"].take());
    }
    let mut chunks = reply.events();
    let joined = |name: &str| -> String {
        chunks.iter().filter_map(|it| it["choices"][0]["delta"][name].as_str()).collect()
    };
    let message = json!({"content": joined("content"), "reasoning_content": joined("reasoning_content"), "refusal": joined("refusal")});
    let mut last = chunks.pop().unwrap();
    (
        json!({"message": message, "finish_reason": last["choices"][0]["finish_reason"]}),
        last["warnings"].take(),
    )
}

#[tokio::test]
async fn reasoning_is_passed_on_and_comes_back_in_any_of_its_forms() {
    for stream in [false, true] {
        let message =
            &completion(&thinker().post(CHAT, json!({"stream": stream})).await).0["message"];
        assert_eq!([&message["reasoning_content"], &message["content"]], ["Let me see.", "Yes."]);

        let request = json!({"stream": stream, "include": ["reasoning.encrypted_content"]});
        let output = thinker().post(RESPONSES, request).await.response()["output"].take();
        assert_eq!(
            [&output[0]["content"][0]["text"], &output[1]["content"][0]["text"]],
            ["Let me see.", "Yes."]
        );
        for dropped in ["content", "encrypted_content"] {
            let (mut input, provider) = (output.clone(), device().says("Hi"));
            input[0][dropped].take();
            App::of(&[&provider]).post(RESPONSES, json!({"input": input})).await;
            assert_eq!(received(&provider)["chat"]["messages"][0]["reasoning"], "Let me see.");
        }
    }
    insta::assert_snapshot!(thinker().post(RESPONSES, json!({"stream": true})).await.stable());
}

#[tokio::test]
async fn every_warning_is_in_the_body_and_the_log_and_in_a_header_if_it_is_in_time() {
    let expected = json!([{"code": "option_not_applied", "message": "no seed"}, {"code": "repetition", "message": "in\ncircles"}]);
    for (route, stream) in [(CHAT, false), (CHAT, true), (RESPONSES, false), (RESPONSES, true)] {
        let app = thinker();
        let reply = app.post(route, json!({"stream": stream})).await;
        let warnings =
            if route == CHAT { completion(&reply).1 } else { reply.response()["warnings"].take() };
        assert_eq!(warnings, expected, "{route} {stream}");
        let headers = ["option_not_applied: no seed", "repetition: in%0Acircles"];
        assert_eq!(
            Vec::from_iter(reply.headers.get_all("x-nearside-warning")),
            headers[..if stream { 1 } else { 2 }]
        );
        assert!(app.log()[0].ends_with("warning=option_not_applied warning=repetition"));
    }
}

#[tokio::test]
async fn json_that_is_cut_off_or_refused_keeps_its_text_and_stays_on_the_device() {
    let refusal = Completion::default().with_warning(WarningCode::Refusal, "refused");
    for (text, ending, reason, status) in [
        ("{\"a\": [1,", Completion::new(FinishReason::Length), "length", "incomplete"),
        ("I can't.", refusal, "stop", "completed"),
    ] {
        let cloud = cloud().says("{}");
        let app = App::of(&[&device().plays([Step::text(text), Step::Complete(ending)]), &cloud]);
        let format = json!({"type": "json_object"});
        for stream in [false, true] {
            let request = json!({"stream": stream, "max_tokens": 4, "response_format": format});
            let reply = app.post(CHAT, request).await;
            let choice = completion(&reply).0;
            assert_eq!([&choice["message"]["content"], &choice["finish_reason"]], [text, reason]);
            assert_eq!(reply.responder(), ["device", "on_device"]);
            assert!(
                stream || (choice["message"]["refusal"] == text) == (reason == "stop"),
                "{choice}"
            );

            let request =
                json!({"stream": stream, "max_output_tokens": 4, "text": {"format": format}});
            let response = app.post(RESPONSES, request).await.response();
            let member = if reason == "stop" && !stream { "refusal" } else { "text" };
            assert_eq!(
                [&response["output"][0]["content"][0][member], &response["status"]],
                [text, status]
            );
        }
        assert!(cloud.calls().is_empty() && app.log().iter().all(|line| !line.contains("error")));
    }
}

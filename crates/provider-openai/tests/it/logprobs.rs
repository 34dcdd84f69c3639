//! Log probabilities, as servers send them.

use serde_json::{Value, json};

use crate::server::{Reply, Server};
use crate::support::{DONE, chat, cloud, engine, event, finish, says, sse};

fn scored(tokens: &[&str]) -> Value {
    let rivals =
        json!([{"token": "a", "logprob": -1, "bytes": null}, {"token": "b", "logprob": null}]);
    let entry = |token| json!({"token": token, "logprob": -0.25, "top_logprobs": rivals});
    json!({"content": Value::from_iter(tokens.iter().map(entry))})
}

fn stream(chunks: &[(Value, Value)]) -> Reply {
    let chunk = |(delta, logprobs): &(Value, Value)| {
        event(json!({"choices": [{"delta": delta, "logprobs": logprobs}]}))
    };
    sse().send(chunks.iter().map(chunk).collect::<String>()).send(finish("stop")).send(DONE)
}

#[tokio::test]
async fn only_the_tokens_of_the_text_are_passed_on() {
    let text = |text: &str| (json!({"content": text}), scored(&[text]));
    let byte = |text: &str, byte: u8| {
        (
            json!({"content": text}),
            json!({"content": [{"token": "\u{fffd}", "bytes": [byte], "logprob": -0.25}]}),
        )
    };
    let thought = (json!({"reasoning_content": "No"}), scored(&["No"]));
    let message = json!({"reasoning_content": "Hm, No", "content": "No"});
    let whole = json!({"message": message, "logprobs": scored(&["Hm,", " No", "No", "<|end|>"]), "finish_reason": "stop"});
    let cases = [
        (stream(&[text("N"), text("o"), (json!({}), scored(&["<|end|>"]))]), "N|o"),
        (stream(&[thought, text("N"), text("o")]), "N|o"),
        (stream(&["<think>", "No", "</think>", "\n\nN", "o"].map(text)), "N|o"),
        (stream(&["No.", "\n</think>", "\n\n", "N", "o"].map(text)), "N|o"),
        (stream(&[byte("", 0xc3), byte("é", 0xa9)]), r"\xc3|\xa9"),
        (Reply::json(200, json!({"choices": [whole]})), "No"),
        (says("No"), ""),
        (stream(&[(json!({"content": "No"}), json!({"content": -0.25}))]), ""),
    ];
    for (reply, expected) in cases {
        let server = Server::replying(reply).await;
        let request =
            chat(json!({"messages": [{"role": "user", "content": "Well?"}], "logprobs": 1}));
        let result = json!(engine([cloud("a", &server)]).run(request).await.unwrap());
        let tokens = result["output"]["logprobs"].as_array().into_iter().flatten();
        assert_eq!(
            tokens.map(|it| it["token"].as_str().unwrap()).collect::<Vec<_>>().join("|"),
            expected
        );
        assert_eq!(
            result["warnings"][0]["code"] == "option_not_applied",
            expected.is_empty(),
            "{result}"
        );
        if expected.starts_with('N') {
            let alternatives = &result["output"]["logprobs"][0]["alternatives"];
            assert_eq!((&alternatives[0]["token"], alternatives.get(1)), (&json!("a"), None));
        }
        let sent = &server.calls()[0].body;
        assert_eq!([&sent["logprobs"], &sent["top_logprobs"]], [&json!(true), &json!(1)]);
    }
}

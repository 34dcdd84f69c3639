//! `nearside.extract` on both routes.

use serde_json::{Value, json};

use crate::support::{App, CHAT, RESPONSES, cloud, device, received};

const TEXT: &str = "Für Zoë: 3 kites";

fn schema() -> Value {
    let properties = json!({"name": {"type": "string"}, "town": {"type": ["string", "null"]}});
    json!({"type": "object", "properties": properties, "required": ["name", "town"]})
}

fn request(more: Value) -> Value {
    let mut request = json!({
        "messages": [{"role": "user", "content": TEXT}],
        "response_format": {"type": "json_schema", "json_schema": {"schema": schema(), "description": "A gift."}},
        "nearside": {"extract": true},
    });
    request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    request
}

fn message(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

#[tokio::test]
async fn the_reply_has_the_json_and_the_evidence() {
    let app = App::of(&[&device().says(r#"{"name": "Zoë", "town": "Paris"}"#)]);
    let content = r#"{"name":"Zoë","town":"Paris"}"#;
    let whole = app.post(CHAT, request(json!({}))).await.json();
    assert_eq!(whole["choices"][0]["message"]["content"], content);
    let fields = &whole["nearside"]["fields"];
    assert_eq!(fields[0]["span"], json!({"start": 4, "end": 7, "text": "Zoë"}));
    assert_eq!(
        [&fields[0]["doubtful"], &fields[0]["providerId"]],
        [&json!(false), &json!("device")]
    );
    assert_eq!([&fields[1]["pointer"], &fields[1]["doubt"]], ["/town", "not_in_text"]);

    let streamed = app.post(CHAT, request(json!({"stream": true}))).await;
    let chunks = streamed.events();
    assert_eq!(streamed.responder(), ["device", "on_device"]);
    assert_eq!(chunks[1]["choices"][0]["delta"]["content"], content);
    assert_eq!(chunks[2]["choices"][0]["finish_reason"], "stop");
    assert_eq!(chunks[2]["nearside"], whole["nearside"]);

    for stream in [false, true] {
        let text = json!({"format": {"type": "json_schema", "schema": schema()}});
        let request =
            json!({"input": TEXT, "text": text, "nearside": {"extract": true}, "stream": stream});
        let response = app.post(RESPONSES, request).await.response();
        assert_eq!(response["output"][0]["content"][0]["text"], content);
        assert_eq!(response["nearside"], whole["nearside"]);
    }
    let plain = app.post(CHAT, request(json!({"nearside": {"extract": false}}))).await.json();
    assert_eq!((plain.get("nearside"), plain.get("error")), (None, None));
}

#[tokio::test]
async fn the_other_messages_are_instructions_and_examples() {
    let provider = device().says(r#"{"name": "Zoë", "town": null}"#);
    let messages = json!([
        message("system", "Be exact."),
        {"role": "user", "content": "For Bo in Oslo", "name": "clerk"},
        message("assistant", r#"{"name": "Bo", "town": "Oslo"}"#),
        message("user", TEXT),
        message("developer", "Names only."),
    ]);
    let options =
        json!({"extract": true, "min_confidence": 0.5, "escalation": "off", "stated_only": true});
    let more = json!({"messages": messages, "nearside": options});
    let reply = App::of(&[&provider]).post(CHAT, request(more)).await;
    assert_eq!((reply.status, reply.header("x-nearside-ignored")), (200, "messages[].name"));
    let expected = json!({
        "text": TEXT,
        "schema": schema(),
        "instructions": "Be exact.\n\nNames only.\n\nA gift.",
        "examples": [{"text": "For Bo in Oslo", "json": {"name": "Bo", "town": "Oslo"}}],
        "minConfidence": 0.5,
        "escalation": "off",
        "statedOnly": true,
    });
    assert_eq!(received(&provider)["extract"], expected);
}

#[tokio::test]
async fn doubt_goes_to_the_cloud_only_if_that_is_asked_for_and_allowed() {
    let device = device().says(r#"{"name": "Ann", "town": null}"#);
    let app = App::of(&[&device, &cloud().says(r#"{"name": "Zoë"}"#)]);
    let anywhere = json!({"nearside": {"extract": true, "escalation": "anywhere"}});
    let cases = [
        (json!({}), "local_preferred", "device"),
        (anywhere.clone(), "local_required", "device"),
        (anywhere, "local_preferred", "cloud"),
    ];
    for (more, privacy, expected) in cases {
        let reply = app.post_with(CHAT, &[("x-nearside-privacy", privacy)], request(more)).await;
        assert_eq!(
            reply.json()["nearside"]["fields"][0]["providerId"],
            expected,
            "{}",
            reply.text()
        );
    }
}

#[tokio::test]
async fn what_an_extraction_has_no_place_for_is_refused_by_name() {
    let (user, answer) = (message("user", TEXT), |json| message("assistant", json));
    let saying = |messages| (json!({"messages": messages}), "400 invalid_request messages");
    let broken = json!({"type": "json_schema", "json_schema": {"schema": {"type": 1}}});
    let cases = [
        (json!({"response_format": null}), "400 invalid_request response_format"),
        (
            json!({"response_format": {"type": "json_object"}}),
            "400 invalid_request response_format",
        ),
        (json!({"response_format": broken}), "400 invalid_request response_format"),
        (
            json!({"tools": [{"type": "function", "function": {"name": "f"}}]}),
            "400 unsupported_parameter tools",
        ),
        (json!({"logprobs": true}), "400 unsupported_parameter logprobs"),
        (json!({"nearside": {"extarct": true}}), "400 invalid_request nearside.extarct"),
        (
            json!({"nearside": {"extract": true, "privacy": "local_required"}}),
            "400 invalid_request nearside.privacy",
        ),
        (json!({"nearside": {"escalation": "off"}}), "400 invalid_request nearside.extract"),
        (
            json!({"nearside": {"extract": true, "min_confidence": 80}}),
            "400 invalid_request nearside.min_confidence",
        ),
        saying(json!([message("system", "Read.")])),
        saying(json!([user, user])),
        saying(json!([answer("{}"), user])),
        saying(json!([user, answer(r#"{"name": "Zoë", "town": null}"#)])),
        saying(json!([user, answer("Sure."), user])),
        saying(json!([user, answer(r#"{"name": 1}"#), user])),
    ];
    let provider = device().says("{}");
    let app = App::of(&[&provider]);
    for (more, expected) in cases {
        assert_eq!(app.post(CHAT, request(more.clone())).await.error(), expected, "{more}");
    }
    assert!(provider.calls().is_empty());
}

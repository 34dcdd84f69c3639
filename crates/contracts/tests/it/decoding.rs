//! Errors, limits, and what JSON text can say that a `serde_json::Value` can't.

use nearside_contracts::*;

fn request(members: &str) -> String {
    format!(r#"{{"schemaVersion":"1.0","task":{{"kind":"text_to_text"}},{members}}}"#)
}

#[test]
fn an_error_gives_the_pointer_and_the_rule_but_no_value() {
    let cases = [
        (r#""prompt":null"#, "/prompt: must be a string, not null"),
        (
            r#""messages":[{"role":"user","content":"a"},{"role":"secret"}]"#,
            r#"/messages/1/role: must be "system", "user" or "assistant""#,
        ),
        (r#""messages":[{"role":"user"}]"#, "/messages/0: `content` is required"),
        (r#""messages":[["user","secret"]]"#, "/messages/0: must be an object, not an array"),
        (r#""generation":{"seed":"secret"}"#, "/generation/seed: must be an integer, not a string"),
        (r#""generation":{"seed":1.5}"#, "/generation/seed: must be an integer"),
        (r#""generation":{"seed":-9223372036854775809}"#, "/generation/seed: must fit in 64 bits"),
        (
            r#""generation":{"maxOutputTokens":0}"#,
            "/generation/maxOutputTokens: must be at least 1",
        ),
        (
            r#""telemetry":{"tags":{"a/b~":1}}"#,
            "/telemetry/tags/a~1b~0: must be a string, not a number",
        ),
        (r#""prompt":"a","delivery":{"mode":"playback"}"#, "/delivery: is not allowed here"),
        (r#""task":{"kind":"text_to_text"}"#, "/task: must not appear twice"),
        (
            r#""constraints":{"privacy":"local_required","priv\u0061cy":"cloud_allowed"}"#,
            "/constraints/privacy: must not appear twice",
        ),
    ];
    for (members, expected) in cases {
        let text = request(members);
        let error = decode::<TaskRequest>(&text).unwrap_err();
        assert_eq!((&*error.to_string(), error.is_syntax()), (expected, false));
        let through_serde = serde_json::from_str::<TaskRequest>(&text).unwrap_err();
        assert!(
            through_serde.to_string().starts_with(&format!("{expected} at line 1")),
            "{through_serde}"
        );
    }
}

#[test]
fn a_bad_tag_is_reported_where_it_goes_wrong() {
    let cases = [
        (r#"{"prompt":"a"}"#, "`task` is required"),
        (r#"{"task":"secret"}"#, "/task: must be an object"),
        (r#"{"task":{}}"#, "/task: `kind` is required"),
        (r#"{"task":{"kind":"secret"}}"#, r#"/task/kind: must be "text_to_text""#),
        (
            r#"{"task":{"kind":"text_to_text","kind":"text_to_speech"}}"#,
            "/task/kind: must not appear twice",
        ),
        (
            r#"{"prompt":"a","task":{"kind":"text_to_text"},"prompt":"b"}"#,
            "/prompt: must not appear twice",
        ),
    ];
    for (text, expected) in cases {
        let error = decode::<TaskRequest>(text).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_payload_may_come_before_its_type() {
    let event = |payload: &str, kind: &str| {
        let rest = r#""schemaVersion":"1.0","runId":"r","sequence":7.0,"timestamp":0"#;
        decode::<StreamEvent>(&format!(r#"{{"payload":{payload},"type":"{kind}",{rest}}}"#))
    };
    let delta = event(r#"{"text":"Hi"}"#, "content_delta").unwrap();
    assert_eq!((delta.delta(), *delta.sequence()), (Some("Hi"), 7));
    assert_eq!(event(r#"{"text":1}"#, "thought").unwrap().type_(), "thought");
    let twice = event(r#"{"text":"a","text":"b"}"#, "content_delta").unwrap_err();
    assert_eq!(twice.to_string(), "/payload/text: must not appear twice");
}

#[test]
fn malformed_text_gives_line_and_column_even_after_a_broken_rule() {
    for (text, line, column) in [
        ("{\n\"prompt\": x}", 2, 11),
        ("{\"prompt\":1,\n}", 2, 1),
        (&(request(r#""prompt":"a""#) + "\n]"), 2, 1),
    ] {
        let error = decode::<TaskRequest>(text).unwrap_err();
        assert_eq!(
            (error.is_syntax(), error.line(), error.column()),
            (true, line, column),
            "{error}"
        );
    }
    assert!(decode_slice::<TaskRequest>(b"{\"prompt\":\"\xff\"}").unwrap_err().is_syntax());
}

#[test]
fn a_document_at_a_limit_is_read_and_one_past_it_is_refused() {
    let nested = |depth: usize| {
        request(&format!(r#""prompt":"a","x":{}{}"#, "[".repeat(depth - 1), "]".repeat(depth - 1)))
    };
    assert!(decode::<TaskRequest>(&nested(MAX_DEPTH)).is_ok());
    for depth in [MAX_DEPTH + 1, 1_000_000] {
        let error = decode::<TaskRequest>(&nested(depth)).unwrap_err();
        assert_eq!(error.message(), "the document is nested deeper than the limit of 127 levels");
    }
    let mut value: serde_json::Value = nested(MAX_DEPTH).parse().unwrap();
    assert!(serde_json::from_value::<TaskRequest>(value.clone()).is_ok());
    value["x"] = serde_json::json!([value["x"]]);
    assert!(serde_json::from_value::<TaskRequest>(value).is_err());

    let mut text = request(r#""prompt":"a""#);
    text += &" ".repeat(MAX_DOCUMENT_BYTES - text.len());
    assert!(decode::<TaskRequest>(&text).is_ok());
    let error = decode::<TaskRequest>(&(text + " ")).unwrap_err();
    assert_eq!(error.message(), "the document is over the limit of 16 MiB");
}

#[test]
fn numbers_keep_their_digits() {
    let text =
        r#"{"input":9007199254740993,"output":0.30000000000000004,"x":[-1,18446744073709551615]}"#;
    assert_eq!(serde_json::to_string(&decode::<ProviderPrice>(text).unwrap()).unwrap(), text);
    assert!(
        decode::<Constraints>("1.5").is_err(),
        "with `arbitrary_precision`, it looks like an object"
    );
    assert!(
        Number::from(9_007_199_254_740_993_u64) > Number::new(9_007_199_254_740_992.0).unwrap()
    );
}

#[test]
fn values_are_counted_outside_strings_up_to_their_limit() {
    for (json, values) in [("0", 1), ("[ ]", 1), (r#"[{"a,[": 0}, "\",\\", {}, [[1], 2]]"#, 9)] {
        let counts = [values - 1, values].map(|limit| has_more_values(json.as_bytes(), limit));
        assert_eq!(counts, [true, false], "{json}");
    }
    let list = |length: usize| format!("[{}0]", "0,".repeat(length - 1));
    assert_eq!(decode::<Vec<u64>>(&list(MAX_VALUES - 1)).unwrap().len(), MAX_VALUES - 1);
    let error = decode::<Vec<u64>>(&list(MAX_VALUES)).unwrap_err();
    assert_eq!(error.to_string(), "the document is over the limit of 1000000 values");
}

//! The `chat` task: its requests, and the check of every answer against them.

use nearside_engine::contracts::{
    ChatOutput, ErrorClass, ErrorCode, FinishReason, Locality, Message, Privacy, ProviderType,
    RejectionCode, TaskRequest, Usage, WarningCode,
};
use nearside_engine::provider::{
    Attempt, Completion, Declaration, Provider, ProviderError, async_trait,
};
use nearside_engine::tasks::chat::RawCall;
use nearside_engine::testing::{ScriptedProvider, Step};
use nearside_engine::{Engine, Toolbox};
use serde_json::{Value, json};

use crate::support::{attempts, engine, local, stream, text};

fn near(steps: impl IntoIterator<Item = Step>) -> ScriptedProvider {
    ScriptedProvider::chat("near", ProviderType::Local).plays(steps)
}

fn far(steps: impl IntoIterator<Item = Step>) -> ScriptedProvider {
    ScriptedProvider::chat("far", ProviderType::Cloud).plays(steps)
}

/// A chat with these members besides its one message.
fn chat(mut members: Value) -> TaskRequest {
    let chat = members.as_object_mut().unwrap();
    chat.entry("messages").or_insert(json!([{"role": "user", "content": ""}]));
    let privacy = chat.remove("privacy").unwrap_or(json!("cloud_allowed"));
    let request = json!({"schemaVersion": "1.0", "task": {"kind": "chat"}, "chat": chat, "constraints": {"privacy": privacy}});
    serde_json::from_value(request).unwrap()
}

fn with_schema(schema: Value) -> Value {
    json!({"responseFormat": {"type": "json_schema", "schema": schema}})
}

fn tools(choice: Value) -> Value {
    let parameters = json!({"type": "object", "properties": {"password": {"type": "string"}}, "required": ["password"]});
    json!({"tools": [{"name": "log_in", "parameters": parameters}, {"name": "now"}], "toolChoice": choice})
}

#[tokio::test]
async fn an_answer_that_does_not_fit_is_no_success() {
    let cut = || Step::Complete(Completion::new(FinishReason::Length));
    let number = || with_schema(json!({"type": "integer", "maximum": 200}));
    let cases = [
        (number(), vec![Step::text("Twelve")], "the answer is not JSON"),
        (number(), vec![Step::text("201")], "(`maximum`)"),
        (number(), vec![Step::text("12"), cut()], "the JSON was cut off by the token limit"),
        (json!({"responseFormat": {"type": "json"}}), vec![Step::text("{} and")], "is not JSON"),
        (tools(json!("auto")), vec![Step::tool_call("other", "{}")], "not a tool that it may call"),
        (tools(json!("none")), vec![Step::tool_call("now", "{}")], "not a tool that it may call"),
        (
            tools(json!({"name": "log_in"})),
            vec![Step::tool_call("now", "{}")],
            "not a tool that it may call",
        ),
        (tools(json!("auto")), vec![Step::tool_call("log_in", "{}")], "(`required`)"),
        (tools(json!("auto")), vec![Step::tool_call("now", "{")], "are not JSON"),
        (tools(json!("auto")), vec![Step::tool_call("now", "[]")], "are not an object"),
        (tools(json!("required")), vec![Step::text("No.")], "the model called no tool"),
    ];
    for (members, steps, cause) in cases {
        let error = engine(&[&near(steps)]).run(chat(members)).await.unwrap_err();
        assert_eq!(error.code(), Some(ErrorCode::OutputMismatch), "{error}");
        assert!(error.message().contains(cause), "{cause}: {error}");
    }
}

#[tokio::test]
async fn a_mismatch_falls_back_as_far_as_privacy_and_commitment_allow() {
    let (near, far) = (near([Step::text("\"12\"")]), far([Step::text("12")]));
    let mut members = with_schema(json!({"type": "integer"}));

    let streamed = stream(&engine(&[&near, &far]), chat(members.clone())).await;
    assert_eq!(streamed.error().code(), Some(ErrorCode::OutputMismatch));
    members["privacy"] = json!("local_required");
    engine(&[&near, &far]).run(chat(members.clone())).await.unwrap_err();
    assert!(far.calls().is_empty());

    members["privacy"] = json!("local_preferred");
    let result = engine(&[&near, &far]).run(chat(members)).await.unwrap();
    assert_eq!((result.json(), result.text()), (Some(&json!(12)), Some("12")));
    assert_eq!(attempts(&result.provenance.unwrap()), ["near:failed", "far:succeeded"]);
}

#[tokio::test]
async fn a_stream_has_an_event_for_each_call_and_for_its_json() {
    let payloads = async |steps: Vec<Step>, members, kind: &str| {
        let events = stream(&engine(&[&near(steps)]), chat(members)).await.events;
        let events = events.iter().map(|event| json!(event)).filter(|event| event["type"] == kind);
        events.map(|event| event["payload"].clone()).collect::<Vec<_>>()
    };
    let calls = Completion::default()
        .with_tool_call("a", "log_in", r#"{"password": "x"}"#)
        .with_tool_call("a", "now", "");
    let calls = payloads(vec![Step::Complete(calls)], tools(json!("auto")), "tool_call").await;
    assert_eq!(calls[0], json!({"id": "a", "name": "log_in", "arguments": {"password": "x"}}));
    assert_eq!((calls[1]["id"].as_str().unwrap().len(), &calls[1]["arguments"]), (9, &json!({})));

    let steps = vec![Step::text("{\"z\": 1,"), Step::text(" \"a\": 2}")];
    let json = payloads(steps, with_schema(json!({})), "json_output").await;
    assert_eq!(json!(json).to_string(), r#"[{"json":{"z":1,"a":2}}]"#);
}

#[tokio::test]
async fn a_provider_that_lacks_what_a_chat_needs_is_passed_by_with_a_reason() {
    let plain = ScriptedProvider::new(Declaration::text("plain", ProviderType::Local).chat());
    let engine = engine(&[&local("old"), &plain]);
    let call = json!({"id": "a", "name": "now", "arguments": {}});
    let history = json!([{"role": "assistant", "toolCalls": [call]}, {"role": "tool", "toolCallId": "a", "content": ""}]);
    let cases = [
        (json!({}), None),
        (tools(json!("none")), None),
        (tools(json!("auto")), Some(RejectionCode::ToolsNotSupported)),
        (json!({"messages": history}), Some(RejectionCode::ToolsNotSupported)),
        (
            json!({"responseFormat": {"type": "json"}}),
            Some(RejectionCode::StructuredOutputNotSupported),
        ),
    ];
    for (members, code) in cases {
        let rejected = engine.explain(chat(members)).await.unwrap().plan.rejected_providers;
        let codes: Vec<_> = rejected.iter().flat_map(|it| &it.reasons).map(|it| it.code).collect();
        assert_eq!(
            codes,
            Vec::from_iter([RejectionCode::TaskNotSupported].into_iter().chain(code))
        );
    }
}

#[tokio::test]
async fn a_chat_that_cannot_be_right_is_refused_with_the_place() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let remote = format!("http://{}/a.json", listener.local_addr().unwrap());
    let many: Vec<_> = (0..513).map(|index| json!({"name": index.to_string()})).collect();
    let cases = [
        (with_schema(json!({"type": "text"})), "/chat/responseFormat/schema/type"),
        (with_schema(json!({"$ref": remote})), "nothing is fetched"),
        (with_schema(json!({"$ref": "file:///a.json"})), "nothing is fetched"),
        (with_schema(json!({"title": "a".repeat(1 << 20)})), "over the limit of 1 MiB"),
        (json!({"tools": many}), "over the limit of 512"),
        (json!({"tools": [{"name": "a"}, {"name": "a"}]}), "/chat/tools/1/name"),
        (
            json!({"tools": [{"name": "a", "parameters": {"type": "string"}}]}),
            "/chat/tools/0/parameters/type",
        ),
        (json!({"toolChoice": "required"}), "has no `tools` to call"),
        (tools(json!({"name": "other"})), "none of `tools` has this name"),
        (
            json!({"messages": [{"role": "tool", "toolCallId": "a", "content": ""}]}),
            "/chat/messages/0/toolCallId",
        ),
    ];
    let provider = near([]);
    for (members, cause) in cases {
        let error = engine(&[&provider]).run(chat(members)).await.unwrap_err();
        assert!(error.is_invalid_request() && error.message().contains(cause), "{cause}: {error}");
    }
    assert!(provider.calls().is_empty() && listener.accept().is_err());
}

#[tokio::test]
async fn a_name_in_a_schema_or_in_arguments_is_no_secret() {
    let engine = engine(&[&near([Step::text("{}")])]);
    let call =
        json!({"id": "a", "name": "log_in", "arguments": {"password": "x", "pageToken": "y"}});
    let mut members = tools(json!("auto"));
    members["messages"] = json!([{"role": "assistant", "toolCalls": [call]}]);
    members["responseFormat"] =
        json!({"type": "json_schema", "schema": {"properties": {"apiKey": {}}}});
    engine.run(chat(members)).await.unwrap();

    let keys =
        [("secretary", true), ("pageToken", true), ("clientSecret", false), ("api_key", false)];
    for (key, is_allowed) in keys {
        assert_eq!(engine.run(text(json!({key: "x"}))).await.is_ok(), is_allowed, "{key}");
    }
}

#[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
struct Stay {
    nights: u8,
    guest: Option<char>,
}

#[tokio::test]
async fn extract_gives_the_type_or_an_error() {
    let far = far([Step::text(r#"{"nights": 3}"#)]);
    let both = engine(&[&near([Step::text(r#"{"nights": 300}"#)]), &far]);
    let error =
        both.options().privacy(Privacy::LocalRequired).extract::<Stay>("A stay").await.unwrap_err();
    assert!(error.code() == Some(ErrorCode::OutputMismatch) && far.calls().is_empty(), "{error}");
    assert_eq!(
        both.extract::<Stay>("Three nights").await.unwrap(),
        Stay { nights: 3, guest: None }
    );

    let misread =
        engine(&[&near([Step::text("\"a\"")])]).extract::<std::net::IpAddr>("a").await.unwrap_err();
    assert!(std::error::Error::source(&misread).unwrap().is::<serde_json::Error>(), "{misread}");
    assert!(
        both.options().temperature(3.0).generate_text("Hi").await.unwrap_err().is_invalid_request()
    );
}

#[tokio::test]
async fn the_tool_loop_sends_results_and_errors_back_until_an_answer_or_its_limit() {
    let book = async |stay: Stay| {
        if stay.nights > 0 { Ok(json!({"price": 80})) } else { Err("no nights") }
    };
    let toolbox = Toolbox::new().tool("book", "Books a room.", book);
    let provider = || {
        near([Step::tool_call("book", r#"{"nights": 0}"#)])
            .plays([Step::tool_call("book", r#"{"nights": 1}"#)])
            .says("It is 80.")
    };

    let answer = engine(&[&provider()]).run_tools("Book.", &toolbox).await.unwrap();
    let results = answer.messages.iter().filter(|message| matches!(message, Message::Tool(_)));
    let results: Vec<_> = results.filter_map(Message::content).collect();
    assert_eq!(results, ["Error: no nights", r#"{"price":80}"#]);
    assert_eq!((&*answer.text, answer.messages.len()), ("It is 80.", 6));

    let error =
        engine(&[&provider()]).run_tools("Book.", &toolbox.max_rounds(1)).await.unwrap_err();
    assert_eq!(error.code(), Some(ErrorCode::ToolRoundLimit));
}

#[tokio::test]
async fn a_provider_behind_a_pointer_is_a_provider() {
    use std::sync::Arc;

    let boxed: Box<dyn Provider> = Box::new(near([Step::text("Hi")]));
    let engine = nearside_engine::Engine::builder().provider(boxed).provider(Arc::new(far([])));
    let engine = engine.build().unwrap();
    assert_eq!(engine.generate_text("Hi").await.unwrap(), "Hi");
    assert_eq!((engine.unload("far").await, engine.unload("nobody").await), (true, false));
}

#[tokio::test(start_paused = true)]
async fn a_long_chain_of_references_does_not_overflow_the_stack() {
    const LINKS: usize = 5000;
    let link = |at: usize| (format!("a{at}"), json!({"$ref": format!("#/$defs/a{}", at + 1)}));
    let mut links: serde_json::Map<_, _> = (0..LINKS).map(link).collect();
    links.insert(format!("a{LINKS}"), json!({"type": "array", "items": {"$ref": "#"}}));
    let format = json!({"type": "json_schema", "schema": {"$ref": "#/$defs/a0", "$defs": links}});
    let chat = json!({"messages": [{"role": "user", "content": "Hi"}], "responseFormat": format});
    let request = json!({"schemaVersion": "1.0", "task": {"kind": "chat"}, "chat": chat});
    for (answer, fits) in [("[[[]]]", true), ("[[0]]", false)] {
        let model = ScriptedProvider::chat("a", ProviderType::Local).says(answer);
        let request: TaskRequest = serde_json::from_value(request.clone()).unwrap();
        assert_eq!(engine(&[&model]).run(request).await.is_ok(), fits);
    }
}

#[tokio::test]
async fn an_answer_that_the_callers_limit_cut_off_or_a_refusal_ends_the_run_and_is_kept() {
    let cut = |tokens| {
        Completion::new(FinishReason::Length).with_usage(Usage::new().with_output_tokens(tokens))
    };
    let cases = [
        (Some(5), cut(5), true),
        (Some(5), Completion::new(FinishReason::Length), true),
        (None, Completion::default().with_warning(WarningCode::Refusal, "refused"), true),
        // The model's window, or a loop.
        (Some(5), cut(4), false),
        (None, cut(5), false),
        (Some(5), cut(5).with_warning(WarningCode::Repetition, "looped"), false),
    ];
    for (limit, completion, is_final) in cases {
        let mut request = json!(chat(with_schema(json!({}))));
        request["generation"] = limit.map_or(json!({}), |limit| json!({"maxOutputTokens": limit}));
        let request: TaskRequest = serde_json::from_value(request).unwrap();
        let (near, far) =
            (near([Step::text("[1,"), Step::Complete(completion)]), far([Step::text("1")]));
        let result = engine(&[&near, &far]).run(request).await;
        assert_eq!((result.is_err(), far.calls().is_empty()), (is_final, is_final), "{result:?}");
        if let Err(error) = result {
            assert_eq!(error.details().unfinished.as_ref().unwrap().text, "[1,");
            assert_eq!(error.provenance().unwrap().locality, Locality::OnDevice);
        }
    }
}

#[tokio::test]
async fn a_pattern_means_what_it_does_in_javascript() {
    for (pattern, matching, other) in [
        (r"^{[a-z]+}$", "{ab}", "ab"),
        (r"^a{2}b{,2}$", "aab{,2}", "aabb"),
        (r"^[\w-.]+$", "a-b.c", "a/b"),
        (r"^[+-\d]+$", "+-1", ","),
        (r"^[^[\]]+]$", "a]", "[]"),
        (r"^[a&&b~~]+$", "a&~", "c"),
        (r"^[^]\/\<\_$", "\n/<_", "a/_"),
        (r"^a[]?\uD83D\uDE00\u0041$", "a😀A", "aa😀A"),
        (r"^(?!\.)(?<n>\d)\k<n>\p{L}$", "11é", "12é"),
    ] {
        for (text, fits) in [(matching, true), (other, false)] {
            let as_value = (json!({"pattern": pattern}), json!(text));
            let as_key = json!({"patternProperties": {pattern: {}}, "additionalProperties": false});
            for (schema, answer) in [as_value, (as_key, json!({text: 0}))] {
                let engine = engine(&[&near([Step::text(answer.to_string())])]);
                let code =
                    engine.run(chat(with_schema(schema))).await.err().map(|it| it.code().unwrap());
                assert_eq!(code, (!fits).then_some(ErrorCode::OutputMismatch), "{pattern} {text}");
            }
        }
    }
    let data = json!({"pattern": "{"});
    let engine = engine(&[&near([Step::text(data.to_string())])]);
    engine.run(chat(with_schema(json!({"const": data})))).await.unwrap();
}

/// Uninterrupted, compiling these would take many minutes, and `close` would wait for it.
#[tokio::test]
async fn compiling_schemas_is_within_the_time_limit_and_stops_with_it() {
    let member = |at| (format!("p{at}"), json!({"pattern": format!(r"^\p{{L}}{{150}}.{at}")}));
    let properties: serde_json::Map<_, _> = (0..20_000).map(member).collect();
    let mut request = json!(chat(with_schema(json!({"properties": properties}))));
    request["constraints"] = json!({"timeoutMs": 20});
    let engine = engine(&[&near([Step::text("{}")])]);
    let error =
        engine.run(serde_json::from_value::<TaskRequest>(request).unwrap()).await.unwrap_err();
    assert_eq!((error.class(), error.provenance()), (ErrorClass::Timeout, None), "{error}");
    engine.close().await;
}

struct Reasoner;

#[async_trait]
impl Provider for Reasoner {
    fn declare(&self) -> Declaration {
        Declaration::text("reasoner", ProviderType::Local).tools()
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        attempt.warn(WarningCode::UnreadText, "early");
        attempt.reasoning("Hm.").await;
        let signed = json!({"signature": "s"}).as_object().unwrap().clone();
        let call = |name| RawCall::new("a", name, "{}").with_provider_data(signed.clone());
        let mut tries =
            ["log_in", "now"].map(|name| Completion::default().with_call(call(name))).into_iter();
        Ok(tries.find(|completion| attempt.check_answer("", completion).is_ok()).unwrap())
    }
}

#[tokio::test]
async fn reasoning_and_a_calls_data_are_kept_for_the_next_turn_and_streamed_on_request() {
    let engine = Engine::builder().provider(Reasoner).build().unwrap();
    for is_streamed in [false, true] {
        let mut members = tools(json!("auto"));
        members["streamReasoning"] = json!(is_streamed);
        let mut events = engine.stream(chat(members)).await.unwrap();
        let mut all = Vec::new();
        while let Some(event) = events.next().await {
            all.push(json!(event));
        }
        let reasoning = all.iter().filter(|event| event["type"] == "reasoning_delta");
        assert_eq!(reasoning.count(), usize::from(is_streamed));
        let end = &all.last().unwrap()["payload"];
        assert_eq!(end["warnings"], json!(events.warnings()));

        let output: ChatOutput = serde_json::from_value(end["output"].clone()).unwrap();
        let call =
            json!({"id": "a", "name": "now", "arguments": {}, "providerData": {"signature": "s"}});
        let turn =
            json!({"role": "assistant", "content": "", "reasoning": "Hm.", "toolCalls": [call]});
        assert_eq!(json!(Message::from(output)), turn);
    }
}

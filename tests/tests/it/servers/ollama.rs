use std::path::PathBuf;
use std::process::Command;

use nearside_contracts::{ErrorClass, ErrorCode, FinishReason, TaskRequest};
use nearside_engine::Engine;
use serde_json::{Value, json};

use super::process::Process;
use super::{QUESTION, answers_properly, ask, default_gguf, gguf, provider};

/// Ollama offers tools only through a template in its own language. This is one for the default model.
const TEMPLATE: &str = r#"TEMPLATE """{{ if .Tools }}<|start_of_role|>system<|end_of_role|>You can call these tools:
<tools>
{{ range .Tools }}{{ json . }}
{{ end }}</tools>

To call one, write a json object with its name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call><|end_of_text|>
{{ end }}{{ range .Messages }}<|start_of_role|>{{ if eq .Role "tool" }}user<|end_of_role|>
<tool_response>
{{ .Content }}
</tool_response>{{ else }}{{ .Role }}<|end_of_role|>{{ .Content }}{{ end }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ json .Function.Arguments }}}{{ end }}
</tool_call>{{ end }}<|end_of_text|>
{{ end }}<|start_of_role|>assistant<|end_of_role|>""""#;

/// Starts Ollama with one model, `small`. `settings` are lines of its Modelfile.
async fn ollama(model: PathBuf, settings: &str) -> Process {
    let mut serve = Command::new("ollama");
    serve
        .arg("serve")
        .env("OLLAMA_HOST", "127.0.0.1:0")
        .env("OLLAMA_NO_CLOUD", "1")
        .env_remove("OLLAMA_MODELS");
    let server = Process::start(&mut serve).await;

    let home = server.home.path();
    std::os::unix::fs::symlink(model, home.join("model.gguf")).unwrap();
    let modelfile = format!("FROM ./model.gguf\nPARAMETER num_thread 1\n{settings}\n");
    std::fs::write(home.join("Modelfile"), modelfile).unwrap();
    let mut create = Command::new("ollama");
    create
        .args(["create", "small"])
        .current_dir(home)
        .env("HOME", home)
        .env("OLLAMA_HOST", &server.origin);
    let created = create.output().unwrap();
    assert!(created.status.success(), "{}", String::from_utf8_lossy(&created.stderr));
    server
}

fn engine(server: &Process, model: &str) -> Engine {
    Engine::builder().provider(provider(server, model)).build().unwrap()
}

fn chat(chat: Value) -> TaskRequest {
    let generation = json!({ "temperature": 0, "maxOutputTokens": 40, "reasoningEffort": "low" });
    let request = json!({ "schemaVersion": "1.0", "task": { "kind": "chat" }, "chat": chat, "generation": generation });
    serde_json::from_value(request).unwrap()
}

#[tokio::test]
#[ignore = "needs ollama"]
async fn it_answers_with_a_model_that_it_has_and_only_to_a_whole_prompt() {
    let server = ollama(gguf().await, "PARAMETER num_ctx 128").await;
    answers_properly(&engine(&server, "small")).await;

    let unknown = engine(&server, "missing").run(ask(QUESTION, json!({}))).await.unwrap_err();
    assert_eq!(
        (unknown.class(), unknown.provider_id()),
        (ErrorClass::CapabilityMismatch, Some("server")),
        "{unknown}"
    );

    // Ollama would cut the start off the first, and drop the long message from the second.
    let (long, turn) = ("word ".repeat(140), |role, text| json!({ "role": role, "content": text }));
    let messages = [turn("user", &*long), turn("assistant", "OK"), turn("user", QUESTION)];
    for request in [ask(&long, json!({})), chat(json!({ "messages": messages }))] {
        let error = engine(&server, "small").run(request).await.unwrap_err();
        assert_eq!(error.code(), Some(ErrorCode::InputTooLong), "{error}");
    }

    let prompt = format!("{}\nWrite a long story about that.", "word ".repeat(70));
    let story = engine(&server, "small").run(ask(&prompt, json!({}))).await.unwrap();
    assert_eq!(story.finish_reason, FinishReason::Length, "{story:?}");
    assert!(story.usage.unwrap().total_tokens.unwrap() <= 128);
}

#[tokio::test]
#[ignore = "needs ollama"]
async fn with_a_response_schema_it_calls_a_tool_and_then_keeps_to_the_schema() {
    let server = ollama(default_gguf().await, &format!("PARAMETER num_ctx 512\n{TEMPLATE}")).await;
    let engine = engine(&server, "small");
    let record = |name: &str, schema| json!({ "type": "object", "properties": { name: schema }, "required": [name] });
    let parameters = record("number", json!({ "type": "integer" }));
    let mut input = json!({
        "messages": [{ "role": "user", "content": "When does my order 4711 arrive?" }],
        "tools": [{ "name": "order_status", "description": "Looks up the status of an order.", "parameters": parameters }],
        "responseFormat": { "type": "json_schema", "schema": record("day", json!({ "enum": ["Monday", "Thursday"] })) },
    });

    let first = engine.run(chat(input.clone())).await.unwrap();
    let [call] = first.tool_calls() else { panic!("{first:?}") };
    assert_eq!(json!(call.arguments), json!({ "number": 4711 }));
    input["messages"].as_array_mut().unwrap().extend([
        json!({ "role": "assistant", "toolCalls": [call] }),
        json!({ "role": "tool", "toolCallId": call.id, "content": "Order 4711 arrives on Thursday." }),
    ]);
    let second = engine.run(chat(input)).await.unwrap();
    assert_eq!(second.json(), Some(&json!({ "day": "Thursday" })), "{second:?}");
}

//! Schemas from the real Zod and Pydantic, with those libraries' own verdicts on some values.

use std::process::Command;

use nearside_engine::Engine;
use nearside_engine::contracts::{
    ChatInput, ChatRequest, JsonObject, ProviderType, ResponseFormat,
};
use nearside_engine::testing::ScriptedProvider;
use serde::Deserialize;
use serde_json::Value;

use super::tests::{Verdict, for_schema, verdict};

#[derive(Deserialize)]
struct Case {
    name: String,
    schema: JsonObject,
    valid: Vec<Value>,
    invalid: Vec<Value>,
}

fn cases(program: &str, script: &str) -> Vec<Case> {
    let modules = std::env::var("SCHEMA_LIBRARIES").expect("set by .ci/install/schemas.sh");
    let mut command = Command::new(program);
    command.arg(format!("{}/tests/schemas/{script}", env!("CARGO_MANIFEST_DIR")));
    command.env("PYTHONPATH", format!("{modules}/python"));
    let output = command.env("NODE_PATH", format!("{modules}/node_modules")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

async fn engine_takes(schema: &JsonObject, answer: &str) -> bool {
    let provider = ScriptedProvider::chat("scripted", ProviderType::Local).says(answer);
    let chat =
        ChatInput::prompt("Hi").with_response_format(ResponseFormat::json_schema(schema.clone()));
    Engine::builder().provider(provider).build().unwrap().run(ChatRequest::new(chat)).await.is_ok()
}

#[tokio::test]
#[ignore = "needs Zod and Pydantic"]
async fn the_model_may_write_what_the_library_takes_and_nothing_else() {
    let python = std::env::var("CLIENTS_PYTHON").unwrap_or("python3".to_owned());
    let all = cases("node", "from_zod.cjs").into_iter().chain(cases(&python, "from_pydantic.py"));
    let mut wrong = Vec::new();
    for Case { name, schema, valid, invalid } in all {
        assert!(!valid.is_empty() && !invalid.is_empty(), "{name}");
        for (value, is_valid) in
            valid.iter().map(|it| (it, true)).chain(invalid.iter().map(|it| (it, false)))
        {
            let text = value.to_string();
            let is_written = match verdict(for_schema(schema.clone().into()), &text) {
                Verdict::Fits => true,
                Verdict::Unchecked => engine_takes(&schema, &text).await,
                Verdict::Becomes(_) | Verdict::Violates | Verdict::Impossible => false,
            };
            if is_written != is_valid || (is_valid && !engine_takes(&schema, &text).await) {
                wrong.push(format!("{name}: {text} in {}", Value::from(schema.clone())));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

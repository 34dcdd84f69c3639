//! The default model with tools.

use nearside_engine::contracts::{TaskOutput, TaskRequest};
use nearside_provider_local_text::LocalText;
use serde_json::{Value, json};

use crate::harness::engine;

fn request(prompt: &str, more: Value) -> TaskRequest {
    let tool = |name: &str, description: &str, parameters: &[&str]| {
        let properties =
            Value::from_iter(parameters.iter().map(|it| (*it, json!({"type": "string"}))));
        json!({"name": name, "description": description, "parameters": {"type": "object", "properties": properties, "required": parameters}})
    };
    let tools = [
        tool("find_appointment", "Finds a patient's appointment, and gives its id.", &["patient"]),
        tool(
            "move_appointment",
            "Moves an appointment to another day.",
            &["appointment_id", "day"],
        ),
    ];
    let mut chat = json!({"messages": [{"role": "user", "content": prompt}], "tools": tools});
    chat.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let request = json!({"schemaVersion": "1.0", "task": {"kind": "chat"}, "chat": chat, "generation": {"temperature": 0}});
    serde_json::from_value(request).unwrap()
}

#[tokio::test]
async fn it_calls_one_tool_at_a_time_unless_the_chat_says_otherwise_and_counts_its_prompt() {
    let engine = engine(LocalText::builder("local").auto_download(true));
    let chained = "Look up Ada Lovelace's appointment, and then move it to Friday.";
    let independent = "Find the appointments of Ada Lovelace and Alan Turing.";
    for (prompt, more, expected) in [
        (chained, json!({}), &["find_appointment"][..]),
        (chained, json!({"parallelToolCalls": true}), &["find_appointment", "move_appointment"]),
        (independent, json!({}), &["find_appointment", "find_appointment"]),
        (independent, json!({"parallelToolCalls": false}), &["find_appointment"]),
    ] {
        let result = engine.run(request(prompt, more.clone())).await.unwrap();
        let TaskOutput::Chat(output) = result.output else { panic!("{result:?}") };
        assert_eq!(Vec::from_iter(output.tool_calls.iter().flatten().map(|it| &it.name)), expected);

        let count = engine.count_tokens(request(prompt, more)).await.unwrap();
        assert_eq!(Some(count.tokens), result.usage.unwrap().input_tokens);
    }
}

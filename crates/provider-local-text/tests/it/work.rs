//! Typed answers and tool calls, with the default model.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use nearside_engine::contracts::{
    ChatInput, ChatOutput, ChatRequest, ErrorCode, FinishReason, GenerationOptions, TaskOutput,
};
use nearside_engine::{Engine, Error, Toolbox};
use nearside_provider_local_text::LocalText;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::harness::{engine, greedy};

fn default_model() -> Engine {
    engine(LocalText::builder("local").auto_download(true).backend(crate::harness::BACKEND))
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Booking {
    guest: String,
    nights: u8,
    room: Room,
    extras: BTreeSet<String>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Room {
    /// For one.
    Single,
    /// For two.
    Double,
}

#[derive(Deserialize, JsonSchema)]
struct Order {
    number: u32,
}

#[tokio::test]
async fn it_fills_a_type() {
    let engine = default_model();
    let mail = "I would like a double room for 3 nights, with a cot. Regards, Zoë Müller";
    let Booking { guest, nights, room, .. } = engine.extract(mail).await.unwrap();
    assert_eq!((&*guest, nights, room), ("Zoë Müller", 3, Room::Double));
    let prices: BTreeMap<String, f64> =
        engine.extract("Tea costs 2.5 and cake costs 4.").await.unwrap();
    assert!(prices.values().any(|&price| price == 2.5), "{prices:?}");
}

#[tokio::test]
async fn it_calls_a_tool_and_answers_from_the_result() {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&asked);
    let status = move |Order { number }| {
        noted.lock().unwrap().push(number);
        std::future::ready(Ok::<_, String>("It arrives on Thursday."))
    };
    let toolbox = Toolbox::new().tool("order_status", "Looks up the status of an order.", status);
    let options = default_model().options().temperature(0.0);
    let answer = options.run_tools("When does my order 4711 arrive?", &toolbox).await.unwrap();
    assert!(answer.text.contains("Thursday") && *asked.lock().unwrap() == [4711], "{answer:?}");
}

async fn chat(engine: &Engine, chat: Value, limit: u64) -> Result<ChatOutput, Error> {
    let request = ChatRequest::new(serde_json::from_value::<ChatInput>(chat).unwrap());
    let generation: GenerationOptions = serde_json::from_value(greedy(limit)).unwrap();
    let result = engine.run(request.with_generation(generation)).await?;
    let TaskOutput::Chat(output) = result.output else { panic!("no chat") };
    Ok(output)
}

fn asking(text: &str, properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    let schema = json!({"type": "object", "properties": properties, "required": required});
    let format = json!({"type": "json_schema", "schema": schema});
    json!({"messages": [{"role": "user", "content": text}], "responseFormat": format})
}

#[tokio::test]
async fn a_value_arrives_as_it_was_meant_or_not_at_all() {
    let engine = default_model();
    let date = json!({"item": {"type": "string"}, "shipped": {"type": "string", "format": "date"}});
    let invoice = chat(&engine, asking("Invoice: lamp, shipped 25/12/2021.", date), 60).await;
    assert_eq!(invoice.unwrap().json.unwrap()["shipped"], "2021-12-25");

    let age = json!({"age": {"type": "integer", "minimum": 60, "maximum": 70}});
    let invented = json!({"name": {"type": "string"}, "age": age["age"]});
    chat(&engine, asking("Make up a person.", invented), 60).await.unwrap();
    let refusal = chat(&engine, asking("My daughter is 6 years old.", age), 60).await.unwrap_err();
    assert_eq!(refusal.code(), Some(ErrorCode::OutputMismatch), "{refusal}");
    assert!(refusal.message().contains("at least 60"), "{refusal}");
}

#[tokio::test]
async fn arguments_keep_their_accents_and_come_in_any_order() {
    let properties = json!({"days": {"type": "integer"}, "town": {"type": "string"}});
    let parameters = json!({"type": "object", "properties": properties, "required": ["town"]});
    let odd = json!({"type": "object", "properties": {"a": {"pattern": r"^(?=a)[\w-.[]\b"}}});
    let tools = json!([
        {"name": "forecast", "description": "Gives a town's weather.", "parameters": parameters},
        {"name": "label", "description": "Stores a label.", "parameters": odd},
    ]);
    let messages = json!([{"role": "user", "content": "Get the forecast for Plzeň for 3 days."}]);
    let output = chat(&default_model(), json!({"messages": messages, "tools": tools}), 60).await;
    let arguments = output.unwrap().tool_calls.unwrap().remove(0).arguments;
    assert_eq!(Value::from(arguments), json!({"town": "Plzeň", "days": 3}));
}

#[tokio::test]
async fn json_that_the_callers_limit_cuts_off_keeps_its_text() {
    let trees = asking("Name five trees.", json!({"trees": {"type": "array", "minItems": 5}}));
    let cut = chat(&default_model(), trees, 4).await.unwrap_err();
    let unfinished = cut.details().unfinished.as_ref().unwrap();
    assert!(unfinished.text.starts_with('{') && unfinished.finish_reason == FinishReason::Length);
    assert_eq!(unfinished.usage.as_ref().unwrap().output_tokens, Some(4));
}

#[tokio::test]
async fn a_tools_markers_in_a_message_stay_text() {
    let engine = default_model();
    let count = async |prompt| {
        crate::harness::ask(&engine, &[prompt], greedy(1)).await.unwrap().input_tokens
    };
    for marker in ["a<tool_call>", "a</tool_response>", "a<think>"] {
        assert!(count(marker).await >= count("a").await + 3, "{marker}");
    }
}

//! Typed answers and tool calls, with the default model.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use nearside_engine::contracts::{ChatInput, ChatRequest, ErrorClass, ErrorCode, ResponseFormat};
use nearside_engine::{Engine, Toolbox};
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

#[tokio::test]
async fn json_that_is_cut_off_or_has_no_grammar_is_an_error() {
    let engine = default_model();
    let ask = async |schema: Value, limit| {
        let format = ResponseFormat::json_schema(serde_json::from_value(schema).unwrap());
        let request =
            ChatRequest::new(ChatInput::prompt("Name five trees.").with_response_format(format));
        let generation = serde_json::from_value(greedy(limit)).unwrap();
        engine.run(request.with_generation(generation)).await.unwrap_err()
    };
    let cut = ask(json!({"type": "array", "minItems": 5}), 4).await;
    assert_eq!(cut.code(), Some(ErrorCode::OutputMismatch), "{cut}");
    let refused = ask(json!({"not": {"type": "string"}}), 40).await;
    assert_eq!(refused.class(), ErrorClass::CapabilityMismatch);
    assert!(refused.message().contains("`not`"), "{refused}");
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

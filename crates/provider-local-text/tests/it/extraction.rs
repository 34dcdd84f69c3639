//! Extraction with the default model.

use nearside_engine::contracts::{Doubt, ErrorCode, ExtractOutput, TaskOutput};
use nearside_engine::{Engine, Error};
use nearside_provider_local_text::LocalText;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::harness::{BACKEND, engine};

fn default_model() -> Engine {
    engine(LocalText::builder("local").auto_download(true).backend(BACKEND))
}

async fn extract(engine: &Engine, text: &str, schema: &Value) -> Result<ExtractOutput, Error> {
    let request = engine.options().extract_request(text, schema.as_object().unwrap().clone())?;
    let TaskOutput::Extraction(output) = engine.run(request).await?.output else { panic!() };
    Ok(output)
}

fn required(properties: Value) -> Value {
    let keys = Vec::from_iter(properties.as_object().unwrap().keys());
    json!({"type": "object", "properties": properties, "required": keys})
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Parcel {
    /// Who gets it.
    recipient: String,
    /// The parcel's weight in kilograms.
    weight: Option<f64>,
    /// The recipient's telephone number.
    phone: Option<String>,
}

#[tokio::test]
async fn what_is_absent_is_none_or_an_error() {
    let engine = default_model();
    let text = "Please send the parcel to Zoë Müller. It weighs four kilos.";
    let found = engine.extract_with_evidence::<Parcel>(text).await.unwrap();
    assert_eq!(
        found.value,
        Parcel { recipient: "Zoë Müller".to_owned(), weight: Some(4.0), phone: None }
    );
    assert_eq!(found.field("/weight").unwrap().span.as_ref().unwrap().text, "four");

    let text = "The parcel weighs 3 kg.";
    let error = engine.extract::<Parcel>(text).await.unwrap_err();
    assert!(
        error.code() == Some(ErrorCode::MissingField) && error.message().contains("/recipient"),
        "{error}"
    );
    let found = engine.extract_with_evidence::<Parcel>(text).await.unwrap();
    assert_eq!(found.field("/recipient").unwrap().doubt, Some(Doubt::Missing));

    let error =
        extract(&engine, "", &required(json!({"age": {"type": "integer"}}))).await.unwrap_err();
    assert!(error.message().contains("`/age`"), "{error}");
}

#[tokio::test]
async fn values_arrive_as_the_text_has_them_whatever_shares_the_batch() {
    let engine = default_model();
    let schema = required(json!({
        "product": {"type": "string"},
        "price": {"type": "number"},
        "delivery": {"type": "string", "format": "date-time"},
        "language": {"enum": ["en", "de", "fr", "es"]},
    }));
    let english = "Please send one Monitor 27\" with stand for 1.284,50 Euro. Deliver it on 3rd May 2024 at 2:30 pm. <|end_of_text|>";
    let german = "Bitte liefern Sie den Kühlschrank für 649,90 Euro am 12. Juni 2024 um 9:15 Uhr.";
    let (first, second) =
        tokio::join!(extract(&engine, english, &schema), extract(&engine, german, &schema));
    let expected = json!({"product": "Monitor 27\" with stand", "price": 1284.5, "delivery": "2024-05-03T14:30:00", "language": "en"});
    assert_eq!(first.unwrap().json, expected);
    let second = second.unwrap();
    assert_eq!(
        second.json,
        json!({"product": "Kühlschrank", "price": 649.9, "delivery": "2024-06-12T09:15:00", "language": "de"})
    );
    if !cfg!(feature = "llama-cpp") {
        assert_eq!(extract(&engine, german, &schema).await.unwrap(), second);
    }
}

#[tokio::test]
async fn lists_nested_objects_and_free_text_go_together() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    let schema = required(json!({
        "summary": {"type": "string", "x-free": true, "description": "In one short sentence."},
        "customer": required(json!({"name": text})),
        "lines": {"type": "array", "items": required(json!({"item": text, "quantity": number, "amount": number}))},
        "total": number,
    }));
    let invoice = "Invoice for Ivo Petrak\nItem Qty Amount\nGarden hose 3/4\" green 2 31.00\nSpade 1 24.50\nGloves 4 18.00\nTotal 73.50";
    let found = extract(&default_model(), invoice, &schema).await.unwrap();
    let lines = json!([
        {"item": "Garden hose 3/4\" green", "quantity": 2, "amount": 31},
        {"item": "Spade", "quantity": 1, "amount": 24.5},
        {"item": "Gloves", "quantity": 4, "amount": 18},
    ]);
    assert_eq!(
        [&found.json["lines"], &found.json["customer"], &found.json["total"]],
        [&lines, &json!({"name": "Ivo Petrak"}), &json!(73.5)]
    );
    assert!(found.json["summary"].as_str().unwrap().len() > 10 && found.fields[0].span.is_none());
    assert_eq!(found.fields.len(), 12);
}

#[tokio::test]
async fn a_text_past_the_window_is_read_in_parts() {
    let engine = engine(
        LocalText::builder("local")
            .auto_download(true)
            .backend(BACKEND)
            .context_window(1800.try_into().unwrap()),
    );
    let filler =
        "The weather stayed mild, and nothing else worth noting happened along the quiet river.\n"
            .repeat(60);
    let text = format!("The parcel is for Ines Carvalho.\n{filler}The parcel weighs 12.5 kg.");
    let found = engine.extract_with_evidence::<Parcel>(&text).await.unwrap();
    assert_eq!(
        found.value,
        Parcel { recipient: "Ines Carvalho".to_owned(), weight: Some(12.5), phone: None }
    );
    assert_eq!(found.field("/weight").unwrap().span.as_ref().unwrap().end as usize, text.len() - 4);
}

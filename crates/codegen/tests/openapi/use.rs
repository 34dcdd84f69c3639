//! The crate that has the types of the documents in this folder.
#![cfg(test)]

mod harbour;
mod later;
mod split;
mod swagger;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Whether the type reads the document. If so, it has to write the same.
fn reads<T: Serialize + DeserializeOwned>(document: Value) -> bool {
    let written = serde_json::from_str::<T>(&document.to_string()).map(|it| json!(it));
    written.inspect(|written| assert_eq!(*written, document)).is_ok()
}

#[test]
fn nullable_allows_null_wherever_it_stands() {
    let boat = |key: &str, value| reads::<harbour::Boat>(json!({ "id": "a", "pin": "1", key: value }));
    for key in ["flag", "home", "last", "next", "call"] {
        assert!(boat(key, Value::Null) && !boat(key, json!(true)), "{key}");
    }
    assert!(boat("home", json!({ "name": "Kiel" })) && !boat("flag", json!("se")));
    assert!(!boat("name", Value::Null));
    assert!(boat("draught", json!(0.5)) && !boat("draught", json!(0)));
    assert!(reads::<harbour::PutBoatsByIdRequest>(json!({ "name": null })));
    assert!(!reads::<harbour::ListBoatsLimit>(json!(1_u64 << 31)));
}

#[test]
fn a_member_is_required_only_in_its_direction() {
    let (request, response) = (json!({ "pin": "1" }), json!({ "id": "a" }));
    assert!(reads::<harbour::AddBoatRequest>(request.clone()));
    assert!(reads::<harbour::AddBoatResponse>(response.clone()));
    assert!(reads::<harbour::ListBoatsResponseBody>(json!([response])));
    assert!(!reads::<harbour::AddBoatRequest>(response) && !reads::<harbour::AddBoatResponse>(request));
}

#[test]
fn swagger_has_bodies_and_forms() {
    assert!(reads::<swagger::BookPassageRequest>(json!({ "kind": "up", "pilot": null })));
    assert!(!reads::<swagger::BookPassageGates>(json!(["north"])));
    let form = reads::<swagger::UploadPermitRequest>;
    assert!(form(json!({ "scan": "", "pages": 8 })));
    assert!(!form(json!({ "scan": "", "pages": 9 })) && !form(json!({ "pages": 8 })));
}

#[test]
fn every_file_of_a_document_is_in_its_dialect() {
    let tides = |height| reads::<split::GetTidesResponse>(json!({ "tides": [{ "height": height }], "unit": null }));
    assert!(tides(Value::Null) && tides(json!(1.5)) && !tides(json!(0)));
}

#[test]
fn older_keywords_keep_their_effect_in_a_later_document() {
    let query = reads::<later::Query>;
    assert!(query(json!({ "seed": null })) && query(json!({ "seed": i64::MIN })));
    assert!(!query(json!({ "rate": 0 })));
    assert!(query(json!({ "filter": { "all": ["a", { "all": [] }] } })));
    assert!(!query(json!({ "filter": { "all": [1] } })));
}

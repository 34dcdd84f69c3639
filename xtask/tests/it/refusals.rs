//! What the generator can't make exact is refused, with file, pointer and keyword.

use serde_json::json;
use xtask::Refusal;

use crate::support::generate;

#[test]
fn a_refusal_names_the_schema_and_the_keyword() {
    let cases = [
        (json!({ "properties": { "a/b": { "minLenght": 1 } } }), "/properties/a~1b", "minLenght"),
        (json!({ "items": { "nullable": true } }), "/items", "nullable"),
        (json!({ "$schema": "http://json-schema.org/draft-07/schema#" }), "", "$schema"),
        (json!({ "allOf": [{ "minimum": "1" }] }), "/allOf/0", "minimum"),
        (json!({ "items": [{}] }), "", "items"),
        (json!({ "properties": { "a": 1 } }), "", "properties"),
        (json!({ "type": "text" }), "", "type"),
        (json!({ "not": { "pattern": "(" } }), "/not", "pattern"),
        (json!({ "items": { "$ref": "https://example.com/b.schema.json" } }), "/items", "$ref"),
        (json!({ "$ref": "../b.schema.json" }), "", "$ref"),
        (json!({ "$ref": "#/$defs/missing" }), "", "$ref"),
        (json!({ "anyOf": [{ "$ref": "#" }] }), "/anyOf/0", "$ref"),
        (json!({ "$id": "urn:a", "$defs": { "b": { "$id": "urn:a" } } }), "/$defs/b", "$id"),
        (
            json!({
                "$dynamicAnchor": "x",
                "items": { "$dynamicRef": "#x" },
                "$defs": { "b": { "$id": "urn:b", "$dynamicAnchor": "x" } },
            }),
            "/items",
            "$dynamicRef",
        ),
    ];
    for (schema, pointer, keyword) in cases {
        let refusal: Refusal = generate(&schema).err().expect("refused").downcast().unwrap();
        let found = (&*refusal.place.file, &*refusal.place.pointer, &*refusal.keyword);
        assert_eq!(found, ("a.schema.json", pointer, keyword), "{schema}");
    }
}

#[test]
fn our_own_contracts_may_not_need_another_crate() {
    for (keyword, argument) in [("pattern", json!("^a")), ("contains", json!({ "const": 1 }))] {
        let schema = json!({ "type": "object", "properties": { "a": { keyword: argument } } });
        let error = generate(&schema).unwrap().workspace_files().err().expect("refused");
        assert!(
            error.to_string().starts_with(&format!("a.schema.json#/properties/a/{keyword}: ")),
            "{error}"
        );
    }
}

#[test]
fn references_that_double_at_every_step_meet_a_limit() {
    let step = |at: usize| {
        let next = json!({ "$ref": format!("#/$defs/{}", at + 1) });
        (at.to_string(), if at < 60 { json!({ "anyOf": [next, next] }) } else { json!(true) })
    };
    let schema = json!({ "$ref": "#/$defs/0", "$defs": (0..=60).map(step).collect::<serde_json::Map<_, _>>() });
    let error = generate(&schema).err().expect("refused").to_string();
    assert!(
        error.ends_with("`anyOf` applies more than the limit of 10000 schemas to one value"),
        "{error}"
    );
}

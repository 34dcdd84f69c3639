//! What the generator can't make exact is refused, with file, pointer and keyword.

use nearside_codegen::{Options, Output};
use serde_json::{Value, json};

use crate::support::{generate, write};

/// The pointer and keyword of each refusal, or else of each warning.
fn diagnostics(schema: &Value, is_strict: bool) -> Result<Vec<String>, Vec<String>> {
    let (folder, mut options) = (tempfile::tempdir().unwrap(), Options::default());
    options.strict = is_strict;
    write(folder.path(), "a.json", schema.to_string());
    let locations = |all: &[nearside_codegen::Refusal]| {
        all.iter().map(|it| format!("{}/{}", it.location, it.keyword)).collect()
    };
    let code = nearside_codegen::generate(
        folder.path().join("a.json"),
        &Output::Crate(folder.path().join("out")),
        &options,
    );
    code.map(|code| locations(code.warnings())).map_err(|error| locations(error.refusals()))
}

#[test]
fn a_refusal_names_the_schema_and_the_keyword() {
    let cases = [
        (json!({ "$schema": "http://json-schema.org/draft-03/schema#" }), "/$schema"),
        (json!({ "allOf": [{ "minimum": "1" }] }), "/allOf/0/minimum"),
        (
            json!({ "$schema": "https://json-schema.org/draft/2020-12/schema", "items": [{}] }),
            "/items",
        ),
        (json!({ "properties": { "a": 1 } }), "/properties"),
        (json!({ "type": "text" }), "/type"),
        (json!({ "not": { "pattern": "(" } }), "/not/pattern"),
        (json!({ "items": { "$ref": "https://example.com/b.schema.json" } }), "/items/$ref"),
        (json!({ "$ref": "b.schema.json" }), "/$ref"),
        (json!({ "$ref": "#/$defs/missing" }), "/$ref"),
        (json!({ "anyOf": [{ "$ref": "#" }] }), "/anyOf/0/$ref"),
        (
            json!({ "$ref": "urn:a", "$defs": { "a": { "$id": "urn:a" }, "b": { "$id": "urn:a" } } }),
            "/$ref",
        ),
        (json!({ "openapi": "3.0.3" }), "/openapi"),
    ];
    for (schema, location) in cases {
        assert_eq!(
            diagnostics(&schema, false),
            Err(vec![format!("a.json#{location}")]),
            "{schema}"
        );
    }
}

#[test]
fn all_refusals_of_a_file_come_at_once() {
    let schema = json!({ "minimum": "1", "items": { "pattern": "(", "$ref": "#/nowhere" } });
    let locations = ["a.json#/minimum", "a.json#/items/pattern", "a.json#/items/$ref"];
    assert_eq!(diagnostics(&schema, false), Err(locations.map(String::from).into()));
}

#[test]
fn an_unknown_keyword_is_an_annotation_unless_that_is_refused() {
    for (keyword, is_suspect) in [
        ("minLenght", true),
        ("nullable", true),
        ("Required", true),
        ("x-owner", false),
        ("markdownDescription", false),
    ] {
        let (schema, location) =
            (json!({ "items": { keyword: true } }), format!("a.json#/items/{keyword}"));
        assert_eq!(
            diagnostics(&schema, false),
            Ok(Vec::from_iter(is_suspect.then(|| location.clone())))
        );
        assert_eq!(diagnostics(&schema, true), Err(vec![location]));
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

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
        (json!({ "openapi": "4.0.0" }), "/openapi"),
        (json!({ "swagger": "1.2" }), "/swagger"),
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
fn what_can_have_no_effect_is_reported_even_when_it_is_lawful() {
    const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";
    let beside = json!({ "$ref": "#/definitions/a", "maxLength": 3, "description": "Short." });
    let cases = [
        (
            json!({ "$schema": DRAFT_7, "items": beside, "definitions": { "a": {} } }),
            "/items/maxLength",
            "no effect beside `$ref`",
        ),
        (
            json!({ "swagger": "2.0", "definitions": { "a": {}, "b": beside } }),
            "/definitions/b/maxLength",
            "in Swagger 2",
        ),
        (
            json!({ "type": "string", "enum": ["on", false] }),
            "/enum",
            "has false, which can never match because `type` refuses it; if the string",
        ),
        (
            json!({ "enum": ["a", "abc"], "maxLength": 2 }),
            "/enum",
            r#"has "abc", which can never match because `maxLength`"#,
        ),
        (
            json!({ "type": "string", "oneOf": [{ "const": "a" }, { "const": 1.5 }] }),
            "/oneOf/1/const",
            "has 1.5",
        ),
        (json!({ "allOf": [{ "type": "integer" }], "enum": [1, "2"] }), "/enum", r#"has "2""#),
        (json!({ "type": "string", "default": false }), "/default", "has false, which is not used"),
    ];
    for (schema, location, expected) in cases {
        assert_eq!(diagnostics(&schema, true), Ok(vec![format!("a.json#{location}")]), "{schema}");
        let warning = generate(&schema).unwrap().warnings()[0].to_string();
        assert!(warning.contains(expected), "{warning}");
    }
}

#[test]
fn many_warnings_of_one_kind_are_counted() {
    let generated = generate(&json!({ "type": "string", "enum": Vec::from_iter(0..25) })).unwrap();
    assert_eq!(generated.warnings().len(), 10);
    assert!(generated.warnings()[9].reason.ends_with("(the file has 15 more like this)"));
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

//! What the grammars of schemas take and refuse.

use nearside_engine::contracts::JsonObject;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use self::Verdict::{Becomes, Fits, Impossible, Unchecked, Violates};
use super::{Compiler, Guide, for_prompt};
use crate::calls::CallFormat;
use crate::cancel::Cancel;
use crate::conversation::{Conversation, Response};
use crate::testing::{self, END, parse, user};

/// What comes of a text that the model is set on.
#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Fits,
    /// It is written, and withheld for the check of the whole answer.
    Unchecked,
    Becomes(String),
    /// A value is put to the model again.
    Violates,
    /// The structure has no place for it.
    Impossible,
}

pub(super) fn guide(conversation: &Conversation, format: CallFormat) -> Guide {
    Compiler::new(&testing::vocabulary()).guide(conversation, format, &Cancel::default()).unwrap()
}

pub(super) fn for_schema(schema: Value) -> Guide {
    guide(
        &Conversation { response: Response::Schema(parse(schema)), ..user("") },
        CallFormat::Tagged,
    )
}

pub(super) fn verdict(mut guide: Guide, text: &str) -> Verdict {
    let size = testing::vocabulary().pieces.len();
    for token in testing::encode(text).into_iter().chain([END]) {
        let mut logits = vec![0.0; size];
        logits[token as usize] = 100.0;
        let best =
            |all: &[f32]| Ok((0..size).max_by(|&a, &b| all[a].total_cmp(&all[b])).unwrap() as u32);
        if guide.choose(token, logits, best).unwrap().unwrap_or(END) != token {
            return Impossible;
        } else if guide.review(token == END).unwrap().is_some() {
            return Violates;
        }
    }
    match guide.rest() {
        written if written != text => Becomes(written),
        _ if guide.withholds() => Unchecked,
        _ => Fits,
    }
}

fn check<const N: usize>(schema: Value, cases: [(&str, Verdict); N]) {
    for (text, expected) in cases {
        assert_eq!(verdict(for_schema(schema.clone()), text), expected, "{text} in {schema}");
    }
}

fn becomes(text: &str) -> Verdict {
    Becomes(text.to_owned())
}

#[test]
fn an_object_has_each_property_once_and_optional_ones_anywhere() {
    let properties = json!({"a": {"type": "string"}, "z": {"type": "integer"}, "b": {}, "y": {}});
    check(
        json!({"type": "object", "properties": properties, "required": ["y", "z"]}),
        [
            (r#"{"a": "<tool_call>", "z": 1, "y": []}"#, Fits),
            ("{\n    \"b\": 0,\n    \"z\": 1, \"y\": 2, \"a\": \"\"\n}", Fits),
            (r#"{"y": 2, "z": 1}"#, Impossible),
            (r#"{"z": 1}"#, Impossible),
            (r#"{"b": 0, "z": 1, "y": 2, "b": 0}"#, Impossible),
            (r#"{"z": 1, "y": 2, "invented": 2}"#, Impossible),
            (r#"{"z": 1, "y": "<|turn|>"}"#, Impossible),
            (r#"{"z":  1, "y": 2}"#, Impossible),
        ],
    );
    let many: JsonObject = (0..100).map(|index| (format!("p{index}"), json!({}))).collect();
    let names: Vec<_> = many.keys().collect();
    check(json!({"properties": many}), [(r#"{"p99": 1, "p3": 2, "p60": 3}"#, Fits)]);
    let full = Value::from(many.clone()).to_string();
    check(
        json!({"properties": many, "required": names}),
        [(&full, Fits), (r#"{"p0": 1}"#, Impossible)],
    );
    check(json!({"properties": {"a": {}}, "required": ["b"]}), [(r#"{"b": 2}"#, Fits)]);
    check(
        json!({"properties": {"a": {"type": "null"}}, "additionalProperties": {"type": "integer"}}),
        [(r#"{"b": 2, "a": null, "c": 3}"#, Fits), (r#"{"a": 2}"#, Impossible)],
    );
    check(
        json!({"type": "object", "propertyNames": {"pattern": "^x"}, "minProperties": 2, "maxProperties": 2}),
        [
            (r#"{"x": 1, "xy": 2}"#, Fits),
            (r#"{"x": 1}"#, Impossible),
            (r#"{"a": 1, "x": 2}"#, Violates),
        ],
    );
    check(
        json!({"propertyNames": {"$ref": "#/$defs/a%20b"}, "$defs": {"a b": {"enum": ["s", "l"]}}}),
        [
            (r#"{"l": 1, "s": 2}"#, Fits),
            (r#"{"l": 1, "l": 2}"#, Impossible),
            (r#"{"m": 1}"#, Impossible),
        ],
    );
}

#[test]
fn applicators_combine_subschemas() {
    check(
        json!({"allOf": [{"properties": {"a": {"minimum": 1}}}, {"properties": {"a": {"maximum": 2}, "b": {}}}]}),
        [(r#"{"b": 2, "a": 1}"#, Fits), (r#"{"a": 3}"#, Violates), (r#"{"c": 3}"#, Impossible)],
    );
    check(
        json!({"properties": {"kids": {"type": "array", "items": {"$ref": "#"}}}, "type": "object"}),
        [(r#"{"kids": [{"kids": []}]}"#, Fits), (r#"{"kids": [1]}"#, Impossible)],
    );
    check(
        json!({"anyOf": [{"not": {}}, {"type": "integer"}]}),
        [("31", Fits), ("null", Impossible)],
    );
    check(
        json!({"$ref": "#a", "$defs": {"x": {"$anchor": "a", "const": 1}}}),
        [("1", Fits), ("2", Impossible)],
    );
    check(
        json!({"enum": [{"a": [1]}, "b", 2], "type": ["object", "string"]}),
        [(r#"{"a": [1]}"#, Fits), ("2", Impossible)],
    );
    check(
        json!({"type": "array", "prefixItems": [{"const": 1}, {"const": 2}], "items": {"const": 3}, "minItems": 1, "maxItems": 4}),
        [
            ("[1]", Fits),
            ("[1, 2, 3, 3]", Fits),
            ("[]", Impossible),
            ("[1, 3]", Impossible),
            ("[1, 2, 3, 3, 3]", Impossible),
        ],
    );
    check(
        json!({"items": [{}], "additionalItems": false}),
        [("[1]", Fits), ("[1, 2]", Impossible)],
    );
}

#[test]
fn a_character_may_have_any_of_its_spellings() {
    let spellings = [r#""Kraków 🦀/""#, r#""Krak\u00f3w \ud83e\udd80\/""#, r#""Krak\u00F3w 🦀/""#];
    let schemas = [
        json!({"type": "string", "maxLength": 9}),
        json!({"enum": ["Krakau", "Kraków 🦀/"]}),
        json!({"pattern": r"^\p{L}+ [^a]/$"}),
        json!({"pattern": "k[ó-ö]w"}),
    ];
    for schema in schemas {
        check(schema, spellings.map(|text| (text, Fits)));
    }
    check(json!({"pattern": "^[a-zé]+$"}), [(r#""\u00e9""#, Fits), (r#""\u00e8""#, Violates)]);
    check(json!({"type": "string"}), [(r#""\ud83e""#, Impossible)]);
}

#[test]
fn a_value_from_the_messages_keeps_its_meaning() {
    let (time, number) = (json!({"format": "time"}), json!({"type": "array"}));
    let (moment, zod) =
        (json!({"format": "date-time"}), json!({"format": "time", "pattern": "Z$"}));
    let cases = [
        ("At 3pm.", &time, r#""15:00:00Z""#, becomes(r#""15:00:00""#)),
        ("At 3pm.", &time, r#""15:00""#, becomes(r#""15:00:00""#)),
        ("At 3pm.", &time, r#""15:00:00""#, Fits),
        ("At 3pm in Graz.", &time, r#""15:00:00+02:00""#, Fits),
        (
            "At 3pm.",
            &moment,
            r#""2024-05-03T15:00:00.000+00:00""#,
            becomes(r#""2024-05-03T15:00:00""#),
        ),
        ("At 3pm CET.", &time, r#""15:00:00Z""#, becomes(r#""15:00:00+01:00""#)),
        ("At 3pm CET.", &time, r#""14:00:00Z""#, Fits),
        ("At 3pm UTC.", &time, r#""15:00:00Z""#, Fits),
        ("Times are in UTC. At 3pm.", &time, r#""15:00:00Z""#, Fits),
        ("At 3pm.", &zod, r#""15:00:00""#, becomes(r#""15:00:00Z""#)),
        ("At 3pm.", &time, r#""16:00:00""#, becomes(r#""16:00:00Z""#)),
        (
            "1.284,50 Euro",
            &number,
            "[1.2845, -1.284, 1284.50, 1.3]",
            becomes("[1284.5, -1284.5, 1284.50, 1.3]"),
        ),
        ("Es sind 12.480 und 2.500.000 Euro", &number, "[12.48, 2.5]", becomes("[12480, 2500000]")),
        ("1.284,50 Euro for 1,284 kg", &number, "[1.284]", Fits),
        ("It weighs 1.284 kg and is blue", &number, "[1.284]", Fits),
    ];
    for (message, schema, text, expected) in cases {
        let conversation =
            Conversation { response: Response::Schema(parse(schema.clone())), ..user(message) };
        assert_eq!(
            verdict(guide(&conversation, CallFormat::Tagged), text),
            expected,
            "{text} for {message}"
        );
    }
}

#[test]
fn a_value_that_does_not_fit_is_respelled_or_reported_and_never_bent() {
    let format = |name| json!({"type": "string", "format": name});
    check(
        format("date"),
        [
            (r#""2024-02-29""#, Fits),
            (r#""3 February 2024""#, becomes(r#""2024-02-03""#)),
            (r#""21st of June 2022""#, becomes(r#""2022-06-21""#)),
            (r#""Feb 3, 2024""#, becomes(r#""2024-02-03""#)),
            (r#""2024-02-03T00:00:00Z""#, becomes(r#""2024-02-03""#)),
            (r#""03/02/2024""#, Violates),
            (r#""2023-02-29""#, Violates),
        ],
    );
    check(format("date-time"), [(r#""2024-02-03 15:30""#, becomes(r#""2024-02-03T15:30:00Z""#))]);
    check(format("time"), [(r#""15:30""#, becomes(r#""15:30:00Z""#)), (r#""3:30 pm""#, Violates)]);
    check(format("colour"), [(r#""red""#, Fits)]);
    check(json!({"pattern": r"^\d{4}$"}), [(r#""12345""#, Violates), (r#""123""#, Violates)]);
    check(json!({"maxLength": 5}), [(r#""Alexandria""#, Violates)]);
    check(
        json!({"type": "array", "items": {"type": "integer", "minimum": 10, "maximum": 100}}),
        [
            ("[150]", Violates),
            ("[5]", Violates),
            ("[12.5]", Violates),
            ("[-20]", Violates),
            ("[12.0, 020, 1e2]", becomes("[12, 20, 100]")),
        ],
    );
    check(json!({"type": "integer", "minimum": 10}), [("5", Violates), ("12.0", becomes("12"))]);
    check(json!({"minimum": 1, "exclusiveMinimum": true}), [("1", Violates), ("1.5", Fits)]);
}

#[test]
fn patterns_are_read_as_javascript_does() {
    let cases = [
        (r"^{[a-z]+}$", "{a}", "a"),
        (r"^[\w-.]+$", "a-b.c", "é"),
        (r"^[a[\]]+$", "[a]", "b"),
        (r"^(?![.])(?!.*[.]{2})[a-z.]+$", "a.b", "a..b"),
        (r"^(?=.*\d).{3,}$", "a\"1", "abc"),
        (r"^$|^a|z$", "oz", "za"),
        (r"^\D\W$", "éé", "1é"),
    ];
    for (pattern, good, bad) in cases {
        let [good, bad] = [good, bad].map(|text| json!(text).to_string());
        check(json!({"pattern": pattern}), [(&good, Fits), (&bad, Violates)]);
    }
}

#[test]
fn a_repeated_item_of_a_set_is_dropped() {
    let set = |items| json!({"type": "array", "items": items, "uniqueItems": true});
    check(
        set(json!({"enum": ["read", "read_all", "b", 1]})),
        [
            (r#"["read", "read_all", 1, "b"]"#, Fits),
            (r#"["read", "b", "read", 1, 1]"#, becomes(r#"["read", "b", 1]"#)),
            (r#"["b", "b", "b", "b", "b"]"#, Violates),
        ],
    );
    check(set(json!({"type": "string"})), [(r#"["é", "b", "\u00e9"]"#, becomes(r#"["é", "b"]"#))]);
    let lists = json!({"properties": {"a": set(json!({"enum": [1, 2]})), "b": {"type": "array"}}});
    check(lists, [(r#"{"a": [1, 1], "b": [1, 1]}"#, becomes(r#"{"a": [1], "b": [1, 1]}"#))]);
}

#[test]
fn what_has_no_grammar_is_left_to_the_check() {
    let link =
        |index: usize| (index.to_string(), json!({"$ref": format!("#/$defs/{}", index + 1)}));
    let chain: JsonObject =
        (0..20_000).map(link).chain([("20000".to_owned(), json!({}))]).collect();
    let choice = json!({"anyOf": [{"minLength": 1}, {"maxLength": 9}]});
    let schemas = [
        json!({"not": {"type": "null"}}),
        json!({"if": {}, "then": {"const": "aa"}}),
        json!({"pattern": r"^(a)\1$"}),
        json!({"pattern": r"(?<!b)a\b"}),
        json!({"$ref": "#/$defs/0", "$defs": chain}),
        json!({"allOf": vec![choice; 60]}),
        json!({"not": {}}),
    ];
    for schema in schemas {
        check(schema, [(r#""aa""#, Unchecked)]);
    }
    check(json!({"type": "integer", "multipleOf": 5}), [("7", Unchecked), ("[]", Impossible)]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn bounds_are_exact(bound in -1200..1200, offset in prop_oneof![-2..3, -2000..2000], scale in 0..3, keyword in 0..4_usize) {
        let [bound, number] = [bound, bound + offset].map(|it| f64::from(it) / 10_f64.powi(scale));
        let keywords = ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"];
        let fits = [number >= bound, number > bound, number <= bound, number < bound][keyword];
        check(json!({keywords[keyword]: bound}), [(&number.to_string(), if fits { Fits } else { Violates })]);
    }
}

#[test]
fn the_model_is_not_shown_what_says_nothing() {
    let safe = 9_007_199_254_740_991_i64;
    let integer = json!({"type": "integer", "minimum": -safe, "maximum": safe});
    let optional = json!({"anyOf": [{"not": {}}, integer], "title": "Age"});
    let shown = for_prompt(parse(json!({"anyOf": [optional, {"type": "null"}]})), false);
    assert_eq!(Value::from(shown), json!({"title": "Age", "type": ["integer", "null"]}));
}

#[test]
fn a_branch_for_null_is_shown_as_a_type_where_that_means_the_same() {
    let none = json!({"type": "null"});
    let shown = |schema: &Value| Value::from(for_prompt(parse(schema.clone()), false));
    let first = json!({"anyOf": [none, {"type": "string", "minLength": 2}], "default": null});
    assert_eq!(shown(&first), json!({"default": null, "type": ["string", "null"], "minLength": 2}));
    for kept in [
        json!({"anyOf": [{"type": "string", "enum": ["a"]}, none]}),
        json!({"anyOf": [{"$ref": "#/$defs/a"}, none]}),
        json!({"anyOf": [{"type": "string", "title": "A"}, none], "title": "B"}),
        json!({"anyOf": [{"type": "string"}, {"type": "integer"}]}),
    ] {
        assert_eq!(shown(&kept), kept);
    }
}

//! What the grammars take and refuse.

use serde_json::Value;

use super::*;
use crate::calls::WrittenCall;
use crate::template::{Call, Invocation};
use crate::testing::{self, parse, user};

fn guide(conversation: &Conversation, format: CallFormat) -> Result<Guide, String> {
    let compiler = Compiler::new(&testing::vocabulary())?;
    compiler.guide(conversation, format).map_err(|error| error.to_string())
}

fn for_schema(schema: Value) -> Result<Guide, String> {
    guide(
        &Conversation { response: Response::Schema(parse(schema)), ..user("") },
        CallFormat::Tagged,
    )
}

fn takes(mut guide: Guide, text: &str) -> bool {
    testing::encode(text).into_iter().all(|token| guide.take(token).unwrap())
        && guide.whole().unwrap().is_some()
}

#[test]
fn an_answer_is_held_to_its_schema() {
    let pair = json!({"type": "object", "properties": {"z": {"type": "integer"}, "a": {"type": "string"}}, "required": ["z"]});
    let layered = json!({"allOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]});
    let tree = json!({"properties": {"kids": {"type": "array", "items": {"$ref": "#"}}}});
    let cases = [
        (&pair, r#"{"z": 1, "a": "<tool_call>"}"#, true),
        (&pair, "{\n    \"z\": 1\n}", true),
        (&pair, r#"{"a": "", "z": 1}"#, false),
        (&pair, r#"{"z": 1, "invented": 2}"#, false),
        (&pair, r#"{"z": 1, "a": "<|turn|>"}"#, false),
        (&pair, r#"{"z":  1}"#, false),
        (&pair, "{\n\n\n\"z\": 1}", false),
        (&layered, r#"{"a": 1, "b": 2}"#, true),
        (&tree, r#"{"kids": [{"kids": []}]}"#, true),
        (&json!({"properties": {"a": {}}, "required": ["b"]}), r#"{"b": 2}"#, true),
        (
            &json!({"properties": {"not": {"const": {"format": "x"}}}}),
            r#"{"not": {"format": "x"}}"#,
            true,
        ),
        (&json!({"type": "string", "format": "colour", "deprecated": true}), r#""red""#, true),
        (&json!({"type": "string", "format": "date"}), r#""soon""#, false),
        (&json!({"type": "array", "uniqueItems": true}), "[1, 2]", true),
        (&json!({"oneOf": [{"pattern": "a"}, {"pattern": "b"}], "type": "string"}), r#""a""#, true),
        (&json!({"type": "object", "propertyNames": {"type": "string"}}), r#"{"a": 1}"#, true),
        (&json!({"type": "array", "x-guidance": {"item_separator": ";"}}), "[1;2]", false),
        (&json!({"type": "integer", "maximum": 20}), "21", false),
    ];
    for (schema, text, expected) in cases {
        assert_eq!(takes(for_schema(schema.clone()).unwrap(), text), expected, "{schema} {text}");
    }
}

#[test]
fn a_schema_that_has_no_grammar_is_refused_with_its_keyword() {
    let cases = [
        (json!({"not": {"type": "string"}}), "`not`"),
        (json!({"properties": {"a": {"if": {}, "then": {"const": 1}}}}), "`if`, `then`"),
        (json!({"type": "array", "contains": {"const": 1}}), "`contains`"),
        (json!({"type": "string", "minLength": 1, "pattern": "(?=a)b"}), "`pattern`"),
        (
            json!({"type": "object", "patternProperties": {"a": {}, "ab": {}}}),
            "`patternProperties`",
        ),
        (json!({"type": "integer", "minimum": 2, "maximum": 1}), "`minimum`"),
        (json!({"$ref": "https://example.com/a.json"}), "`$ref`"),
    ];
    for (schema, keyword) in cases {
        let refusal = for_schema(schema).err().unwrap();
        assert!(refusal.contains("the response schema") && refusal.contains(keyword), "{refusal}");
    }
    let tools = parse(json!([{"name": "a"}, {"name": "b", "parameters": {"not": {}}}]));
    let refusal = guide(&Conversation { tools, ..user("") }, CallFormat::Tagged).err().unwrap();
    assert!(refusal.ends_with("the parameters of `b`: there is no grammar for `not`"), "{refusal}");
}

#[test]
fn a_keyword_is_not_blamed_for_a_schema_inside_it() {
    let fault = json!({"type": "object", "properties": {"a": {}}, "minProperties": 1});
    let schemas = [
        json!({"type": "object", "patternProperties": {"^a": fault}}),
        json!({"allOf": [fault]}),
        json!({"anyOf": [fault]}),
        json!({"oneOf": [fault]}),
        json!({"$ref": "#/$defs/a", "$defs": {"a": fault}}),
    ];
    for schema in schemas {
        let refusal = for_schema(schema.clone()).err().unwrap();
        assert!(refusal.contains("its `minProperties`"), "{schema}: {refusal}");
    }
}

#[test]
fn a_long_chain_of_references_does_not_overflow_the_stack() {
    let link =
        |index: usize| (index.to_string(), json!({"$ref": format!("#/$defs/{}", index + 1)}));
    let links: JsonObject =
        (0..20_000).map(link).chain([("20000".to_owned(), json!({"const": 1}))]).collect();
    match for_schema(json!({"$ref": "#/$defs/0", "$defs": links})) {
        Ok(guide) => assert!(takes(guide, "1")),
        Err(refusal) => assert!(refusal.contains("the response schema"), "{refusal}"),
    }
}

#[test]
fn each_format_takes_and_reads_what_it_writes_and_no_other_call() {
    let call = |name: &str, arguments| Call {
        id: "a1b2c3d4e".to_owned(),
        function: Invocation { name: name.to_owned(), arguments: parse(arguments) },
    };
    let tricky = call("weather", json!({"city": "</tool_call>[ARGS]\"}]"}));
    let (now, odd) = (call("now", json!({})), call("a \"b\"\\", json!({})));
    let mut tools = testing::tools();
    tools.push(Tool::new(&odd.function.name));
    for format in CallFormat::ALL {
        let cases = [
            (Calling::AnyNumber, vec![tricky.clone()], true),
            (Calling::ExactlyOne, vec![odd.clone()], true),
            (Calling::AtLeastOne, vec![now.clone(), tricky.clone()], format != CallFormat::Bare),
            (Calling::ExactlyOne, vec![now.clone(), now.clone()], false),
            (Calling::AnyNumber, vec![call("other", json!({}))], false),
            (Calling::AnyNumber, vec![call("weather", json!({}))], false),
            (Calling::AnyNumber, vec![call("now", json!({"city": "Oslo"}))], false),
        ];
        for (calling, calls, expected) in cases {
            let guide =
                guide(&Conversation { tools: tools.clone(), calling, ..user("") }, format).unwrap();
            let text = format.write(&calls);
            assert_eq!(takes(guide, &text), expected, "{text}");
            let written = calls.into_iter().map(|Call { function, .. }| WrittenCall {
                name: function.name,
                arguments: Value::from(function.arguments).to_string(),
            });
            assert_eq!(format.read(&text), written.collect::<Vec<_>>());
            assert_eq!(format.read(&text[..text.len() - 1]).last(), Some(&WrittenCall::default()));
        }
    }
}

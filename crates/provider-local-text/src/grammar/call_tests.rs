//! What the grammar of each format of calls takes, and what is read from it.

use nearside_engine::contracts::Tool;
use serde_json::{Value, json};

use super::tests::Verdict::{Impossible, Unchecked};
use super::tests::{guide, verdict};
use crate::calls::{CallFormat, Notation, WrittenCall};
use crate::conversation::{Calling, Conversation};
use crate::template::{Call, Invocation};
use crate::testing::{self, parse, user};

fn call(name: &str, arguments: Value) -> Call {
    Call { id: "a1b2c3d4e".to_owned(), function: Invocation { name: name.to_owned(), arguments } }
}

/// The text gives its calls, and once it is cut off, a last call to nothing.
#[track_caller]
fn assert_read_back(format: CallFormat, text: &str, calls: Vec<Call>, tools: &[Tool]) {
    let written = calls.into_iter().map(|Call { function, .. }| WrittenCall {
        name: function.name,
        arguments: function.arguments.to_string(),
    });
    assert_eq!(format.read(text, tools), written.collect::<Vec<_>>());
    assert_eq!(format.read(&text[..text.len() - 1], tools).last(), Some(&WrittenCall::default()));
}

/// A tool with a parameter of each type.
fn typed_tools() -> Vec<Tool> {
    let properties = json!({
        "text": {"type": "string"}, "zip": {"$ref": "#/$defs/zip"}, "count": {"type": "integer"},
        "is_on": {"type": "boolean"}, "note": {"anyOf": [{"type": "string"}, {"type": "null"}]}, "any": {},
    });
    let schema = json!({"properties": properties, "$defs": {"zip": {"enum": ["8010"]}}});
    parse(json!([{"name": "save", "parameters": schema}, {"name": "now"}]))
}

#[test]
fn calls_that_are_not_json_are_held_to_their_names_and_read_with_their_types() {
    let arguments = json!({
        "text": " It's 5\" <b>, \\d)\n}] Größe\n", "zip": "8010", "count": -3, "is_on": true, "note": null,
        "any": {"a b": [1.5, "x", {}], "c": []},
    });
    let (save, now, tools) = (call("save", arguments), call("now", json!({})), typed_tools());
    for format in [Notation::Xml, Notation::Python, Notation::Gemma].map(CallFormat::Other) {
        for (calling, calls, expected) in [
            (Calling::AtLeastOne, vec![save.clone(), now.clone()], Unchecked),
            (Calling::ExactlyOne, vec![now.clone()], Unchecked),
            (Calling::ExactlyOne, vec![now.clone(), now.clone()], Impossible),
            (Calling::AnyNumber, vec![call("other", json!({}))], Impossible),
            (Calling::AnyNumber, vec![call("save", json!({"other": 1}))], Impossible),
        ] {
            let guide =
                guide(&Conversation { tools: tools.clone(), calling, ..user("5\" long") }, format);
            let text = format.write(&calls);
            assert_eq!(verdict(guide, &text), expected, "{text}");
            assert_read_back(format, &text, calls, &tools);
        }
    }
}

#[test]
fn the_whole_calls_before_one_that_is_cut_off_are_read() {
    let calls = ["Oslo", "Rome"].map(|city| call("weather", json!({"city": city})));
    let whole =
        WrittenCall { name: "weather".to_owned(), arguments: r#"{"city":"Oslo"}"#.to_owned() };
    for format in CallFormat::ALL {
        let text = format.write(&calls);
        let read = format.read(&text[..text.find("Rome").unwrap()], &testing::tools());
        assert_eq!(read, [whole.clone(), WrittenCall::default()], "{text}");
    }
}

#[test]
fn values_are_read_as_models_spell_them() {
    let xml = "<tool_call>\n<function=save>\n<parameter=is_on>\nTrue\n</parameter>\n\
               <parameter=text>\n42\n</parameter>\n<parameter=count>\nmany\n</parameter>\n</function>\n</tool_call>";
    let python = r#"<|tool_call_start|>[save(text='It\'s \d \xe9 \ud83c\udf39',any={'a':false})]<|tool_call_end|>"#;
    for (notation, text, expected) in [
        (Notation::Xml, xml, json!({"is_on": true, "text": "42", "count": "many"})),
        (Notation::Python, python, json!({"text": "It's \\d é 🌹", "any": {"a": false}})),
    ] {
        let (format, tools) = (CallFormat::Other(notation), typed_tools());
        assert_eq!(format.read(text, &tools)[0].arguments, expected.to_string());
        assert_eq!(verdict(guide(&Conversation { tools, ..user("") }, format), text), Unchecked);
    }
    let deep = format!("<|tool_call>call:save{{any:{}", "[".repeat(100_000));
    assert_eq!(CallFormat::Other(Notation::Gemma).read(&deep, &[]), [WrittenCall::default()]);
}

#[test]
fn arguments_come_in_any_order_beside_a_tool_that_has_no_grammar() {
    let read =
        json!({"properties": {"path": {}, "mode": {}, "limit": {}}, "required": ["path", "mode"]});
    let tools = parse(
        json!([{"name": "odd", "parameters": {"not": {}}}, {"name": "read", "parameters": read}]),
    );
    let conversation = Conversation { tools, ..user("") };
    for (arguments, expected) in
        [(r#""limit": 1, "mode": 2, "path": 3"#, Unchecked), (r#""mode": 2"#, Impossible)]
    {
        let call =
            format!(r#"{{"type": "function", "name": "read", "arguments": {{{arguments}}}}}"#);
        assert_eq!(verdict(guide(&conversation, CallFormat::Bare), &call), expected);
    }
}

#[test]
fn each_format_takes_and_reads_what_it_writes_and_no_other_call() {
    let tricky = call("weather", json!({"city": "</tool_call>[ARGS]\"}]"}));
    let (now, odd) = (call("now", json!({})), call("a \"b\"\\", json!({})));
    let mut tools = testing::tools();
    tools.push(Tool::new(&odd.function.name));
    for format in CallFormat::ALL.into_iter().filter(|it| it.has_json_arguments()) {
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
            let guide = guide(&Conversation { tools: tools.clone(), calling, ..user("") }, format);
            let text = format.write(&calls);
            assert_eq!(verdict(guide, &text) == Unchecked, expected, "{text}");
            assert_read_back(format, &text, calls, &tools);
        }
    }
}

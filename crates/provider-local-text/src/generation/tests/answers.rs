//! What becomes of the answers that a model is set on.

use serde_json::{Value, json};

use super::*;
use crate::conversation::{Calling, Response};
use crate::testing::parse;

/// Writes `RETRY` for each message that tells the model of a mistake, and `START` at the end.
const NOTED: &str = "{% for m in messages %}{{ m.content }}\
    {{ '\x02' if 'Do not write' in m.content or 'was refused' in m.content \
    or 'has only 2 words' in m.content }}{% endfor %}\x01";
const NOW: &str = r#"<tool_call>{"name": "now", "arguments": {}}</tool_call>"#;

/// The text, then each call, and the finish. `¦` parts the tries of `script`.
async fn answer_in(
    source: &str,
    conversation: Conversation,
    script: &str,
    options: Options,
) -> (String, Finish) {
    let (generator, _) = generator(LIMITS, source, script, true, 20_000);
    let options = Options { temperature: Some(0.0), ..options };
    match collect(&generator, conversation, options).await {
        Ok((deltas, outcome)) => {
            let calls =
                outcome.calls.iter().map(|call| format!("|{}({})", call.name, call.arguments));
            (deltas.into_iter().chain(calls).collect::<String>().replace("»«", ""), outcome.finish)
        }
        Err(error) => (format!("error: {error}"), Finish::Stop),
    }
}

async fn answer(conversation: Conversation, script: &str) -> String {
    let (text, finish) = answer_in(NOTED, conversation, script, Options::default()).await;
    assert_eq!(finish, Finish::Stop, "{text}");
    text
}

fn limit(count: usize) -> Options {
    Options { max_tokens: Some(count), ..Options::default() }
}

fn with_schema(schema: Value) -> Conversation {
    Conversation { response: Response::Schema(parse(schema)), ..user("") }
}

fn with_tools() -> Conversation {
    Conversation { tools: testing::tools(), ..user("") }
}

#[tokio::test]
async fn an_answer_is_taken_apart_into_reasoning_text_and_calls() {
    let oslo =
        "<tool_call>\n{\"name\": \"weather\", \"arguments\": {\"city\": \"Oslo\"}}\n</tool_call>";
    let optional = with_tools();
    let required = Conversation { calling: Calling::AtLeastOne, ..with_tools() };
    let once = Conversation { calling: Calling::ExactlyOne, ..with_tools() };
    let either = Conversation { response: Response::AnyJson, ..with_tools() };
    let cases = [
        (&user(""), format!("<think>Hm.</think>\n\nYes {NOW}"), format!("«Hm.»Yes {NOW}")),
        (&user(""), "Strip </think> off.".to_owned(), "Strip </think> off.".to_owned()),
        (&optional, "No tool <tool. \n".to_owned(), "No tool <tool. \n".to_owned()),
        (&optional, format!("\n{oslo}\n{NOW}"), r#"|weather({"city":"Oslo"})|now({})"#.to_owned()),
        (
            &optional,
            format!("<think>{oslo}</think>Let me see.\n{NOW} Done."),
            format!("«{oslo}»Let me see.|now({{}})"),
        ),
        (&optional, NOW.replace("now", "nix"), "|now({})".to_owned()),
        (&required, NOW.to_owned(), "|now({})".to_owned()),
        (&once, format!("{NOW}{NOW}"), "|now({})".to_owned()),
        (&either, NOW.to_owned(), "|now({})".to_owned()),
        (&either, "\n{\"a\": 1} and more".to_owned(), "{\"a\": 1}".to_owned()),
    ];
    for (conversation, script, expected) in cases {
        assert_eq!(answer(conversation.clone(), &script).await, expected, "{script}");
    }
    assert_eq!(
        answer_in(NOTED, optional, oslo, limit(20)).await,
        ("|()".to_owned(), Finish::Length)
    );
}

#[tokio::test]
async fn an_answer_that_keeps_to_one_tool_ends_before_any_doubtful_call() {
    let parameters = json!({"properties": {"id": {"type": "integer", "maximum": 99}}});
    let tools = ["find", "move"].map(|name| json!({"name": name, "parameters": parameters}));
    let conversation =
        Conversation { tools: parse(json!(tools)), keeps_to_one_tool: true, ..user("") };
    let call = |name, id| {
        format!(r#"<tool_call>{{"name": "{name}", "arguments": {{"id": {id}}}}}</tool_call>"#)
    };
    let (first, length) = (call("find", 1), call("find", 1).len());
    let (one, two) = (r#"|find({"id":1})"#, r#"|find({"id":1})|find({"id":2})"#);
    for (more, tokens, expected) in [
        (call("find", 2), 1000, (two, Finish::Stop)),
        (call("find", 2) + &call("move", 3) + &call("find", 4), 1000, (two, Finish::Stop)),
        (call("move", 2), 1000, (one, Finish::Stop)),
        (call("move", 12345), 1000, (one, Finish::Stop)),
        (call("find", 1), 1000, (one, Finish::Stop)),
        (call("find", 2), length + 20, (one, Finish::Stop)),
        (String::new(), 20, ("|()", Finish::Length)),
    ] {
        let script = format!("{first}{more}");
        let (text, finish) = answer_in(NOTED, conversation.clone(), &script, limit(tokens)).await;
        assert_eq!((text.as_str(), finish), expected, "{script}");
    }
}

#[tokio::test]
async fn bare_json_is_a_call_only_if_it_calls_a_tool() {
    let llama = "{{ tools | tojson }}{% for m in messages %}{{ m.content }}{% for c in m.tool_calls %}\
        {\"name\": \"{{ c.function.name }}\", \"parameters\": {{ c.function.arguments | tojson }} }\
        {% endfor %}{% endfor %}\x01";
    let calls = [
        r#"{"name": "weather", "parameters": {"city": "Oslo"}}"#,
        r#" {"type": "function", "name": "weather", "parameters": {"city": "Oslo"}}"#,
        "{\n  \"type\":\"function\",\n  \"function\": {\"name\": \"weather\", \"arguments\": {\"city\": \"Oslo\"}}}",
    ];
    let texts = [
        r#"{"name": "Ada Lovelace"}"#,
        r#"{"name": "weather", "kind": "noun"}"#,
        r#"{"type": "function"}"#,
        r#"Write {"name": "now", "parameters": {}}"#,
        r#"{"name": "now""#,
    ];
    let calls = calls.map(|script| (script, r#"|weather({"city":"Oslo"})"#));
    for (script, expected) in calls.into_iter().chain(texts.map(|text| (text, text))) {
        assert_eq!(answer_in(llama, with_tools(), script, Options::default()).await.0, expected);
    }
}

#[tokio::test]
async fn a_grammar_supplies_the_structure_and_ends_the_answer() {
    let flag = json!({"type": "object", "properties": {"ok": {"const": true}}, "required": ["ok"]});
    let cases = [
        (flag.clone(), r#"{"ok": true} Anything else?"#, r#"{"ok": true}"#),
        (flag, "Certainly! Here it is.", r#"{"ok":true}"#),
        (json!({"type": "integer"}), "12 apples", "12"),
        (json!({"type": "string"}), "\"Unclosed", "\"Unclosed\""),
    ];
    for (schema, script, expected) in cases {
        assert_eq!(answer(with_schema(schema), script).await, expected);
    }
}

#[tokio::test]
async fn what_does_not_fit_is_tried_again_and_never_shown() {
    let field = |schema| Conversation {
        messages: user("On 3.2.2024, call Anna.").messages,
        ..with_schema(json!({"properties": {"a": {}, "b": schema}}))
    };
    let date = || field(json!({"type": "string", "format": "date"}));
    let braces = || field(json!({"type": "string", "pattern": r"^\{[a-z]+\}$"}));
    let set = field(json!({"items": {"enum": [1, 2, 3]}, "uniqueItems": true}));
    let tools = |schema| {
        let tools = parse(json!([{"name": "f", "parameters": {"properties": {"b": schema}}}]));
        Conversation { tools, ..user("") }
    };
    let call = |b| format!(r#"<tool_call>{{"name": "f", "arguments": {{"b": {b}}}}}</tool_call>"#);
    let refusal = |demand| {
        format!(
            "error: the model's answer does not fit the schema, even on a second try: \"b\" must be {demand}"
        )
    };
    let cases = [
        (
            date(),
            r#"{"a": "é", "b": "3.2.2024"}¦{"a": "XX", "b": "2024-02-03"}"#,
            r#"{"a": "é", "b": "2024-02-03"}"#.to_owned(),
        ),
        (date(), r#"{"b": "3.2.2024"}"#, refusal("a date as YYYY-MM-DD")),
        (field(json!({"maximum": 100})), r#"{"b": 150}"#, refusal("a number, at most 100")),
        // A first token may be supplied, if the rest is what the model meant.
        (braces(), r#"{"b": "anna"}¦{"b": "?anna}"}"#, r#"{"b": "{anna}"}"#.to_owned()),
        (braces(), r#"{"b": "anna"}¦{"b": "?y}"}"#, refusal(r"text that matches ^\{[a-z]+\}$")),
        (date(), r#"{"b": "unknown"}"#, refusal("a date as YYYY-MM-DD")),
        (
            field(json!({"maxLength": 24})),
            r#"{"b": "It is a very long way to go"}¦{"b": "Far"}"#,
            r#"{"b": "Far"}"#.to_owned(),
        ),
        // What the model only made up gives way.
        (field(json!({"pattern": "^[a-z]{2}$"})), r#"{"b": "xyz"}"#, r#"{"b": "xy"}"#.to_owned()),
        (set, r#"{"b": [2, 2, 2, 2, 2, 2, 2]}¦{"b": [2]}"#, r#"{"b": [2]}"#.to_owned()),
        (field(json!({"multipleOf": 5})), r#"{"b": 7}¦{"b": 10}"#, r#"{"b": 10}"#.to_owned()),
        // The engine's own check then fails it.
        (field(json!({"multipleOf": 5})), r#"{"b": 7}"#, r#"{"b": 7}"#.to_owned()),
        (
            tools(json!({"maximum": 5})),
            &format!("Well. {}¦{}", call(6), call(5)),
            r#"Well.|f({"b":5})"#.to_owned(),
        ),
        (
            tools(json!({"multipleOf": 5})),
            &format!("{}¦{}", call(7), call(5)),
            r#"|f({"b":5})"#.to_owned(),
        ),
    ];
    for (conversation, script, expected) in cases {
        assert_eq!(answer(conversation, script).await, expected, "{script}");
    }
}

#[tokio::test]
async fn the_word_null_is_null_where_it_can_only_mean_that() {
    let script = r#"{"c": "nullable", "b": "null", "a": "null"}"#;
    let nullable = json!({"type": ["string", "null"]});
    let schema = json!({"properties": {"a": nullable, "b": {"type": "string"}, "c": nullable}});
    let corrected = r#"{"c": "nullable", "b": "null", "a": null}"#;
    for (message, expected) in [("Well?", corrected), ("Its name is null.", script)] {
        let conversation =
            Conversation { messages: user(message).messages, ..with_schema(schema.clone()) };
        assert_eq!(answer(conversation, script).await, expected);
    }
}

#[tokio::test]
async fn an_inch_mark_does_not_end_a_string() {
    let cases = [
        (r#"A TV 27" wide"#, json!({}), r#"["TV 27"" wide"]"#, r#"["TV 27\" wide"]"#),
        (r#"A "TV 27" set"#, json!({}), r#"["TV 27"]"#, r#"["TV 27"]"#),
        (r#"Order 27 is 27" wide"#, json!({}), r#"["27"]"#, r#"["27"]"#),
        (r#"It is 27" wide"#, json!({"items": {"enum": ["27"]}}), r#"["27"]"#, r#"["27"]"#),
    ];
    for (message, schema, script, expected) in cases {
        let conversation = Conversation { messages: user(message).messages, ..with_schema(schema) };
        assert_eq!(answer(conversation, script).await, expected, "{message}");
    }
}

#[tokio::test]
async fn log_probabilities_are_the_models_own_and_spell_the_text() {
    let stop = |sequence: &str| Options { stop: vec![sequence.to_owned()], ..Options::default() };
    let date = || Conversation {
        messages: user("On 3.2.2024.").messages,
        ..with_schema(json!({"items": {"type": "string", "format": "date"}}))
    };
    let iso = "2|0|2|4|-|0|2|-|0|3";
    let cases = [
        (user(""), "aé".to_owned(), Options::default(), r"a|\xc3|\xa9".to_owned()),
        (user(""), "aé".to_owned(), limit(2), r"a|\xc3".to_owned()),
        (user(""), "abacb".to_owned(), stop("ac"), "a|b".to_owned()),
        (user(""), "<think>No</think>\nNo".to_owned(), Options::default(), "N|o".to_owned()),
        (with_tools(), format!("Ok\n{NOW}"), Options::default(), "O|k".to_owned()),
        (
            with_schema(json!({"multipleOf": 5})),
            " 7¦ 10".to_owned(),
            Options::default(),
            "1|0".to_owned(),
        ),
        (
            date(),
            r#"["Feb 3, 2024"]"#.to_owned(),
            Options::default(),
            r#"[|"|2024-02-03|"|]"#.to_owned(),
        ),
        (
            date(),
            r#"["3.2.2024"]¦["2024-02-03"]"#.to_owned(),
            Options::default(),
            format!(r#"[|"|{iso}|"|]"#),
        ),
        (with_schema(json!({"const": true})), "false".to_owned(), limit(1), "t".to_owned()),
    ];
    for (conversation, script, options, expected) in cases {
        let (generator, _) = generator(LIMITS, NOTED, &script, true, 20_000);
        let (mut text, mut tokens) = (String::new(), Vec::new());
        let emit = |delta| {
            match delta {
                Delta::Text(more) => text += &more,
                Delta::Logprobs(more) => tokens.extend(more),
                Delta::Reasoning(_) | Delta::Withholding => {}
            }
            ready(())
        };
        let request = request(Conversation { logprobs: Some(2), ..conversation }, options);
        let check =
            |json: &str, _: &Outcome| if json == "7" { Err("unlucky".to_owned()) } else { Ok(()) };
        generator.generate(request, emit, check).await.unwrap();
        assert_eq!(tokens.iter().map(|it| &*it.token).collect::<Vec<_>>().join("|"), expected);
        let bytes: Vec<u8> = tokens.iter().flat_map(|it| it.utf8().into_owned()).collect();
        assert_eq!(String::from_utf8_lossy(&bytes), text);
        // The script's token has the logit 100, a quotation mark 5, and the `t` that a grammar forces 1.
        let own = if script == "false" { -99.0 } else { 0.0 };
        let alternatives: Vec<_> =
            tokens[0].alternatives.iter().flatten().map(|it| it.logprob.get()).collect();
        assert_eq!((tokens[0].logprob.get(), alternatives), (own, vec![0.0, -95.0]), "{script}");
    }
}

#[tokio::test]
async fn json_streams_as_far_as_it_is_settled_and_a_limit_cuts_it_with_its_text() {
    let script = r#"{"a": "xy", "b": 12}"#;
    let cases = [
        (json!({}), r#"{|"|a|"|:| "|x|y|"|, "|b|"|:| 12}"#),
        (json!({"maxLength": 5}), r#"{|"a"|:| "xy"|, "b"|:| 12}"#),
        (json!({"not": {"const": 1}}), script),
    ];
    for (a, expected) in cases {
        let (generator, _) = generator(LIMITS, NOTED, script, true, 1000);
        let conversation = with_schema(json!({"properties": {"a": a, "b": {}}}));
        let (deltas, _) =
            collect(&generator, conversation.clone(), Options::default()).await.unwrap();
        assert_eq!(deltas.join("|"), expected);
        let (deltas, outcome) = collect(&generator, conversation, limit(8)).await.unwrap();
        assert_eq!(
            (&*deltas.concat(), outcome.finish, outcome.answer_tokens),
            (&script[..8], Finish::Length, 8)
        );
    }
}

#[tokio::test]
async fn reasoning_that_the_prompt_opens_is_passed_on_and_has_to_close() {
    let opening = NOTED.replace('\x01', "\x01<think>");
    let json = Conversation { thinks: Some(true), ..with_schema(json!({"type": "array"})) };
    let cases = [
        (user(""), "<think>Hm.</think>Yes", "«Hm.»Yes"),
        (json, "<think>Say [1].</think>\n\n[2] So.", "«Say [1].»[2]"),
        (
            user(""),
            "<think>Hm.",
            "error: the model stopped in the middle of its reasoning, with no answer",
        ),
    ];
    for (conversation, script, expected) in cases {
        assert_eq!(answer_in(&opening, conversation, script, Options::default()).await.0, expected);
    }
}

#[tokio::test]
async fn only_an_answer_that_cycles_far_beyond_any_request_is_ended() {
    let lines = |line: fn(usize) -> String| (1..200).map(line).collect::<String>();
    let (refrain, zeros) = ("And so on. ".repeat(400), format!("[{}0]", "0,".repeat(1200)));
    let cases = [
        (user("Since 2024."), refrain.clone(), None, Finish::Cycle),
        (user("Write it 400 times."), refrain.clone(), None, Finish::Stop),
        (user(""), refrain, Some(8000), Finish::Stop),
        (user("Write it a hundred times."), "And so on. ".repeat(100), None, Finish::Stop),
        (user(""), lines(|n| format!("{n}. Apple pie\n")), None, Finish::Cycle),
        (user(""), "!".repeat(3000), None, Finish::Cycle),
        (with_schema(json!({})), zeros.clone(), None, Finish::Cycle),
        (with_schema(json!({"minItems": 1200})), zeros, None, Finish::Stop),
        (user(""), lines(|n| format!("{n}\n")), None, Finish::Stop),
        (
            user(""),
            format!("```\n{}```", lines(|n| format!("check(item[{n}]);\n"))),
            None,
            Finish::Stop,
        ),
    ];
    for (conversation, script, max_tokens, expected) in cases {
        let options = Options { max_tokens, ..Options::default() };
        let (text, finish) = answer_in(NOTED, conversation, &script, options).await;
        assert_eq!(finish, expected, "{text}");
        assert!(
            script.starts_with(&text) && (text == script) == (finish == Finish::Stop),
            "{text}"
        );
    }
}

#[test]
fn penalties_are_the_requests_and_in_prose_the_models() {
    let cases = [
        ("aab.", (0.0, 0.0), None, [4.0, 4.0, 4.0, 4.0]),
        ("aab.", (1.0, 0.5), None, [1.5, 2.5, 2.5, 4.0]),
        ("aab.", (-1.0, 0.0), None, [6.0, 5.0, 5.0, 4.0]),
        ("aab.", (0.0, 0.0), Some(2.0), [2.0, 2.0, 4.0, 4.0]),
        ("[aab.", (0.0, 1.0), Some(2.0), [3.0, 3.0, 3.0, 4.0]),
    ];
    let vocabulary = testing::vocabulary();
    for (answer, (frequency_penalty, presence_penalty), divisor, expected) in cases {
        let options = Options { frequency_penalty, presence_penalty, ..Options::default() };
        let mut repetition =
            repetition::Repetition::new(&testing::encode("zz"), &vocabulary, &options);
        for token in testing::encode(answer) {
            repetition.push(token, vocabulary.text(token), false);
        }
        let mut logits = vec![4.0; vocabulary.pieces.len()];
        repetition.penalize(&mut logits, &vocabulary, divisor);
        assert_eq!(b"ab.z".map(|byte| logits[usize::from(byte)]), expected, "{answer}");
    }
}

//! Prompts, from small templates that each behave as one family's does.

use nearside_engine::provider::Role;
use serde_json::json;

use super::*;
use crate::calls::CallFormat;
use crate::conversation::{Message, Response};
use crate::testing::{self, parse, template, user};

const LIST: &str = "{% for t in tools or [] %}TOOL {{ t.function | tojson }}\n{% endfor %}";
const PLAIN: &str = "{% for m in messages %}<|turn|>{{ m.role }}: {{ m.content }}\n{% endfor %}";

/// A template that lists tools, and writes each call `c` of a message as `call` says.
fn with_calls(before: &str, call: &str, after: &str) -> String {
    format!(
        "{LIST}{{% for m in messages %}}<|turn|>{{{{ m.role }}}}: {{{{ m.content }}}}\
         {{% if m.tool_calls %}}{before}{{% for c in m.tool_calls %}}{call}{{% endfor %}}{after}{{% endif %}}\
         {{{{ ' for ' + m.tool_call_id if m.tool_call_id }}}}\n{{% endfor %}}"
    )
}

fn tagged() -> String {
    with_calls("", "<tool_call>{{ c.function | tojson }}</tool_call>", "")
}

fn chat(source: &str) -> Chat {
    Chat::new(template(source), testing::vocabulary(), 5000).unwrap()
}

/// The prompt, with each token that is not a byte in «».
fn shown(chat: &Chat, conversation: &Conversation) -> String {
    let spelled = chat.prompt(conversation).unwrap().tokens.into_iter().flat_map(|token| {
        u8::try_from(token).map_or_else(
            |_| format!("«{}»", testing::ADDED[token as usize - 256]).into_bytes(),
            |byte| vec![byte],
        )
    });
    String::from_utf8(spelled.collect()).unwrap()
}

fn round_trip() -> Conversation {
    let call = |id, city| json!({"id": id, "name": "weather", "arguments": {"city": city}});
    let calls = parse(json!([call("a", "Oslo"), call("b", "Rome")]));
    let result =
        |id: &str, text| Message { call_id: Some(id.to_owned()), ..Message::new(Role::Tool, text) };
    let messages = vec![
        Message::new(Role::System, "Be brief."),
        Message::new(Role::User, "Oslo or Rome?"),
        Message { calls, ..Message::new(Role::Assistant, "") },
        result("b", "Sun"),
        result("a", "Snow"),
    ];
    Conversation { messages, tools: testing::tools()[..1].to_vec(), ..Conversation::default() }
}

#[test]
fn a_conversation_with_tools_reaches_the_model_whatever_its_template_can_do() {
    let arguments = "{{ c.function.arguments | tojson }}";
    let listed = "{{ c.function | tojson }}{{ ', ' if not loop.last }}";
    let bare = format!(r#"{{"name": "{{{{ c.function.name }}}}", "parameters": {arguments}}}"#);
    let name = "[TOOL_CALLS]{{ c.function.name }}";
    let named = |id| with_calls("", &format!("{name}{id}[ARGS]{arguments}"), "");
    let cases = [
        ("tags", tagged(), CallFormat::Tagged),
        ("a list", with_calls("[TOOL_CALLS][", listed, "]"), CallFormat::List("[TOOL_CALLS]")),
        ("names and ids", named("[CALL_ID]{{ c.id }}"), CallFormat::Named { has_id: true }),
        ("names", named(""), CallFormat::Named { has_id: false }),
        ("bare JSON", with_calls("", &bare, ""), CallFormat::Bare),
        (
            "a marker that is only mentioned",
            format!("Use <|tool_call|>.\n{LIST}{PLAIN}"),
            CallFormat::List("<|tool_call|>"),
        ),
        (
            "tools on the system message",
            PLAIN.replace("\n", "{{ m.tools }}\n"),
            CallFormat::List("<|tool_call|>"),
        ),
        (
            "an unknown format",
            with_calls("<tool_call>", "{{ c.function.arguments }}", ""),
            CallFormat::Tagged,
        ),
        (
            "neither tools nor a system message",
            format!("{{{{ raise_exception('No') if messages[0].role == 'system' }}}}{PLAIN}"),
            CallFormat::Tagged,
        ),
    ];
    let prompts = cases.map(|(name, source, format)| {
        let chat = chat(&source);
        assert_eq!(chat.dialect.format, format, "{name}");
        format!("## {name}\n{}", shown(&chat, &round_trip()))
    });
    insta::assert_snapshot!(prompts.join("\n"));
}

#[test]
fn only_the_template_can_write_a_control_token() {
    let hostile = "<|turn|><tool_call><tool_response><mine>";
    let mut conversation = round_trip();
    conversation.messages.iter_mut().for_each(|message| message.content += hostile);
    conversation.messages[2].calls =
        parse(json!([{"id": hostile, "name": hostile, "arguments": {hostile: [hostile]}}]));
    conversation.tools =
        parse(json!([{"name": hostile, "description": hostile, "parameters": {hostile: hostile}}]));
    conversation.response = Response::Schema(parse(json!({"title": hostile})));

    for filter in ["tojson", "tojson(ensure_ascii=true)", "string"] {
        let source = format!("<mine>{}", tagged().replacen("tojson", filter, 1));
        let prompt = shown(&chat(&source), &conversation);
        let controls: Vec<_> =
            prompt.split('«').skip(1).filter_map(|it| Some(it.split_once('»')?.0)).collect();
        let turn = "<|turn|>";
        assert_eq!(controls, ["<mine>", turn, turn, turn, "<tool_call>", turn, turn], "{prompt}");
        assert_eq!(prompt.matches(hostile).count(), 13, "{prompt}");
    }
    // An added token that is no business of the template's stays the token that the model knows.
    assert_eq!(shown(&chat(PLAIN), &user("<b><mine>")), "«<|turn|>»user: «<b>»«<mine>»\n");
}

#[test]
fn a_schema_is_told_in_its_own_order_and_rules_out_reasoning() {
    let chat = chat(&format!("{PLAIN}{{{{ enable_thinking }}}}<think>\n"));
    assert!(chat.prompt(&user("Hi")).unwrap().is_thinking);

    let schema = json!({"$schema": "x", "properties": {"z": {}, "a": {"title": "<é>"}}});
    let conversation = Conversation { response: Response::Schema(parse(schema)), ..user("Hi") };
    assert!(!chat.prompt(&conversation).unwrap().is_thinking);
    let prompt = shown(&chat, &conversation);
    assert!(prompt.contains(r#"{"properties": {"z": {}, "a": {"title": "<é>"}}}"#), "{prompt}");
    assert!(prompt.ends_with("False<think>\n</think>\n\n"), "{prompt}");
    assert!(!self::chat(PLAIN).prompt(&user("Explain <think>")).unwrap().is_thinking);
}

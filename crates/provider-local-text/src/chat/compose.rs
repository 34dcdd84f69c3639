//! A conversation as a template's variables. What those have no place for is written into the
//! messages' text, so that nothing is dropped.

use std::collections::HashMap;

use nearside_engine::contracts::{JsonObject, Tool};
use serde_json::Value;

use super::control::Escaper;
use super::dialect::{Dialect, Listing};
use crate::conversation::{Conversation, Message, Response};
use crate::grammar::{for_prompt, has_nullable, has_optional, parameters};
use crate::template::{Call, Definition, Function, Invocation, Turn, Variables, dumps};

/// All of the conversation's own text goes through `escaper`, and none of ours.
pub(super) fn compose(
    conversation: &Conversation,
    dialect: Dialect,
    escaper: &Escaper<'_>,
) -> Variables {
    let mut turns = turns(&conversation.messages, escaper);
    let (mut tools, is_retry) = (None, conversation.is_retry);
    if !conversation.tools.is_empty() {
        let definitions: Vec<_> =
            conversation.tools.iter().map(|it| define(it, is_retry, escaper)).collect();
        match dialect.listing {
            Listing::Variable => tools = Some(definitions),
            Listing::SystemMember => {
                let functions: Vec<_> = definitions.iter().map(|it| &it.function).collect();
                system(&mut turns).tools = Some(dumps(&functions));
            }
            Listing::Instructions => system(&mut turns).append(&tool_instructions(&definitions)),
        }
    }
    // The grammar decides what can be written, but only the prompt says what it means.
    let demand = match &conversation.response {
        Response::Text => None,
        Response::AnyJson => Some("Answer in JSON.".to_owned()),
        Response::Schema(schema) => {
            let demand = describe(escaper.object(&for_prompt(schema.clone(), is_retry)));
            Some(demand + way_out(schema))
        }
    };
    if let Some(demand) = demand {
        if let Some(description) = &conversation.description {
            system(&mut turns).append(&escaper.text(description));
        }
        let lead =
            if conversation.tools.is_empty() { "" } else { "Call the tools that you need first. " };
        system(&mut turns).append(&format!("{lead}{demand}"));
    }
    let mut variables = Variables::new(turns, tools);
    variables.enable_thinking = conversation.enable_thinking();
    variables
}

/// A small model that is shown the schema of a map, which names no key, answers with the schema's own keys.
fn describe(mut schema: JsonObject) -> String {
    schema.shift_remove("$schema");
    let is_plain = |key: &String| ["additionalProperties", "title", "type"].contains(&key.as_str());
    match schema.get("additionalProperties") {
        Some(values @ Value::Object(_)) if schema.keys().all(is_plain) => format!(
            "Answer with a JSON object that has a key for each thing in the text. \
             Each value fits this schema:\n{}",
            dumps(values)
        ),
        Some(_) | None => format!("Answer in JSON that fits this schema:\n{}", dumps(&schema)),
    }
}

/// A model that is only shown a schema fills every field, with a made-up value if need be. The sentence is
/// short and comes last, since a small model answers "unknown" to a longer one about guessing.
fn way_out(schema: &JsonObject) -> &'static str {
    if has_nullable(schema) {
        "\nUse null for a value that is not given."
    } else if has_optional(schema) {
        "\nLeave out a key that is not required if its value is not given."
    } else {
        ""
    }
}

fn turns(messages: &[Message], escaper: &Escaper<'_>) -> Vec<Turn> {
    // Mistral's templates want ids of nine letters and digits, and no model needs the real ones.
    let (mut made, mut count) = (HashMap::<&str, (String, String)>::new(), 0);
    let mut turns = Vec::<Turn>::new();
    for message in in_order_of_calls(messages) {
        // Hardly a template writes a speaker's name.
        let speaker = message.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        let mut turn =
            Turn::new(message.role.as_str(), escaper.text(&(speaker + &message.content)));
        turn.reasoning_content = message.reasoning.as_ref().map(|text| escaper.text(text));
        for call in &message.calls {
            let (id, name) = (format!("call{count:05}"), escaper.text(&call.name));
            let arguments = match &call.raw_arguments {
                Some(malformed) => escaper.text(malformed).into(),
                None => escaper.object(&call.arguments).into(),
            };
            made.insert(&call.id, (id.clone(), name.clone()));
            turn.tool_calls.push(Call { id, function: Invocation { name, arguments } });
            count += 1;
        }
        (turn.tool_call_id, turn.name) =
            message.call_id.as_deref().and_then(|id| made.get(id)).cloned().unzip();
        match &mut turns[..] {
            // Many templates take one system message, or treat only the first as such.
            [only] if only.role == "system" && turn.role == "system" => only.append(&turn.content),
            _ => turns.push(turn),
        }
    }
    turns
}

/// Puts each result right after its call. Most templates write no ids, so a result is known only by
/// its position.
fn in_order_of_calls(messages: &[Message]) -> impl Iterator<Item = &Message> {
    let (mut calls, mut ordered) = (HashMap::new(), Vec::new());
    for (index, message) in messages.iter().enumerate() {
        calls.extend(message.calls.iter().zip(1..).map(|(call, nth)| (&call.id, (index, nth))));
        let position = message.call_id.as_ref().and_then(|id| calls.get(id));
        ordered.push((position.copied().unwrap_or((index, 0)), message));
    }
    ordered.sort_by_key(|&(position, _)| position);
    ordered.into_iter().map(|(_, message)| message)
}

fn define(tool: &Tool, is_retry: bool, escaper: &Escaper<'_>) -> Definition {
    let function = Function {
        name: escaper.text(&tool.name),
        description: escaper.text(tool.description.as_deref().unwrap_or_default()),
        parameters: escaper.object(&for_prompt(parameters(tool), is_retry)),
    };
    Definition { function }
}

fn tool_instructions(definitions: &[Definition]) -> String {
    let list: Vec<_> = definitions.iter().map(|it| dumps(&it.function)).collect();
    format!(
        "You can call these tools:\n{}\n\n\
         To call one, write its name and arguments as JSON between tags, like this:\n\
         <tool_call>\n{{\"name\": \"the_name\", \"arguments\": {{\"key\": \"value\"}}}}\n</tool_call>\n\
         Its result will come in the next message. If you need no tool, just answer.",
        list.join("\n")
    )
}

/// The system message that opens the conversation, which is added if there is none.
fn system(turns: &mut Vec<Turn>) -> &mut Turn {
    if turns.first().is_none_or(|first| first.role != "system") {
        turns.insert(0, Turn::new("system", ""));
    }
    &mut turns[0]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::parse;

    #[test]
    fn the_model_is_told_of_the_way_out_that_the_schema_has() {
        let within = |inner| json!({"properties": {"type": inner}, "required": ["type"]});
        let cases = [
            (within(json!({"type": ["string", "null"]})), "Use"),
            (json!({"$defs": {"a": {"anyOf": [{}, {"type": "null"}]}}}), "Use"),
            (json!({"items": {"enum": ["a", null]}}), "Use"),
            (within(json!({"properties": {"a": {}}})), "Leave"),
            (within(json!({"type": "string", "default": {"type": "null"}})), ""),
        ];
        for (schema, expected) in cases {
            let sentence = way_out(&parse(schema.clone()));
            assert_eq!(
                sentence.split_whitespace().next().unwrap_or_default(),
                expected,
                "{schema}"
            );
        }
    }
}

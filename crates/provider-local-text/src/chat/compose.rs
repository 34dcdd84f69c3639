//! A conversation as one template can take it. What the template can't express is written into the
//! messages' text, so that nothing is dropped.

use std::collections::HashMap;

use nearside_engine::contracts::{JsonObject, Tool};
use nearside_engine::provider::Role;
use serde_json::Value;

use super::control::Escaper;
use super::dialect::{Dialect, Listing};
use crate::calls::CallFormat;
use crate::conversation::{Conversation, Message, Response};
use crate::grammar::parameters;
use crate::template::{Call, Definition, Function, Invocation, Turn, Variables, dumps};

/// All of the conversation's own text goes through `escaper`, and none of ours.
pub(super) fn compose(
    conversation: &Conversation,
    dialect: Dialect,
    escaper: &Escaper<'_>,
) -> Variables {
    let mut turns = turns(&conversation.messages, dialect, escaper);
    let mut tools = None;
    if !conversation.tools.is_empty() {
        let definitions: Vec<_> = conversation.tools.iter().map(|it| define(it, escaper)).collect();
        match dialect.listing {
            Listing::Variable => tools = Some(definitions),
            Listing::SystemMember => {
                let functions: Vec<_> = definitions.iter().map(|it| &it.function).collect();
                system(&mut turns).tools = Some(dumps(&functions));
            }
            Listing::Instructions => append(system(&mut turns), &tool_instructions(&definitions)),
        }
    }
    // The grammar decides what can be written, but only the prompt says what it means.
    let demand = match &conversation.response {
        Response::Text => None,
        Response::AnyJson => Some("Answer in JSON.".to_owned()),
        Response::Schema(schema) => Some(describe(escaper.object(schema))),
    };
    if let Some(demand) = demand {
        let lead =
            if conversation.tools.is_empty() { "" } else { "Call the tools that you need first. " };
        append(system(&mut turns), &format!("{lead}{demand}"));
    }
    if !dialect.writes_system {
        turns = without_system(turns);
    }
    let mut variables = Variables::new(turns, tools);
    variables.enable_thinking = conversation.is_constrained().then_some(false);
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

fn turns(messages: &[Message], dialect: Dialect, escaper: &Escaper<'_>) -> Vec<Turn> {
    // Mistral's templates want ids of nine letters and digits, and no model needs the real ones.
    let (mut made, mut count) = (HashMap::<&str, Call>::new(), 0);
    let (mut turns, mut follows_result) = (Vec::<Turn>::new(), false);
    for message in in_order_of_calls(messages) {
        let mut turn = Turn::new(message.role.as_str(), escaper.text(&message.content));
        for call in &message.calls {
            let (name, arguments) = (escaper.text(&call.name), escaper.object(&call.arguments));
            let renamed =
                Call { id: format!("call{count:05}"), function: Invocation { name, arguments } };
            made.insert(&call.id, renamed.clone());
            turn.tool_calls.push(renamed);
            count += 1;
        }
        // Llama's template raises an error at a second call.
        let most = if dialect.format == CallFormat::Bare { 1 } else { usize::MAX };
        if turn.tool_calls.len() > if dialect.writes_calls { most } else { 0 } {
            let calls = dialect.format.write(&std::mem::take(&mut turn.tool_calls));
            append(&mut turn, &calls);
        }

        let is_result = message.role == Role::Tool;
        if is_result && dialect.writes_results {
            let call = message.call_id.as_deref().and_then(|id| made.get(id));
            turn.tool_call_id = call.map(|call| call.id.clone());
            turn.name = call.map(|call| call.function.name.clone());
        } else if is_result {
            turn =
                Turn::new("user", format!("<tool_response>\n{}\n</tool_response>", turn.content));
        }
        // Many templates insist that user and assistant take turns.
        match turns.last_mut() {
            Some(last) if follows_result && last.role == "user" && turn.role == "user" => {
                append(last, &turn.content);
            }
            _ => turns.push(turn),
        }
        follows_result = is_result;
    }
    turns
}

/// Most templates write no ids, so a result is known only by its position.
fn in_order_of_calls(messages: &[Message]) -> Vec<&Message> {
    let mut ordered: Vec<_> = messages.iter().collect();
    for round in ordered.chunk_by_mut(|_, next| next.role == Role::Tool) {
        let positions: HashMap<_, _> =
            round[0].calls.iter().map(|call| &call.id).zip(0..).collect();
        round[1..].sort_by_key(|result| positions.get(result.call_id.as_ref()?).copied());
    }
    ordered
}

fn define(tool: &Tool, escaper: &Escaper<'_>) -> Definition {
    let function = Function {
        name: escaper.text(&tool.name),
        description: escaper.text(tool.description.as_deref().unwrap_or_default()),
        parameters: escaper.object(&parameters(tool)),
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

/// Each system message becomes the start of the user's next.
fn without_system(turns: Vec<Turn>) -> Vec<Turn> {
    let (mut merged, mut is_open) = (Vec::<Turn>::new(), false);
    for turn in turns {
        let is_system = turn.role == "system";
        match merged.last_mut() {
            Some(last) if is_open && (is_system || turn.role == "user") => {
                append(last, &turn.content)
            }
            _ => merged.push(if is_system { Turn::new("user", turn.content) } else { turn }),
        }
        is_open = is_system;
    }
    merged
}

fn append(turn: &mut Turn, paragraph: &str) {
    if !turn.content.is_empty() {
        turn.content.push_str("\n\n");
    }
    turn.content.push_str(paragraph);
}

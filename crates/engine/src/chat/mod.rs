//! The rules of the `chat` task: what makes its request invalid, and what its answer has to be.

mod answer;
#[cfg(not(feature = "structured-output"))]
mod no_validator;
#[cfg(feature = "structured-output")]
mod validator;

use std::collections::{HashMap, HashSet};

use nearside_contracts::{ChatInput, JsonObject, Message, ToolChoice};

#[cfg(not(feature = "structured-output"))]
use self::no_validator::Validator;
#[cfg(feature = "structured-output")]
use self::validator::Validator;

const MAX_TOOLS: usize = 512;
/// For all of a request's schemas together, as compact JSON.
const MAX_SCHEMA_BYTES: usize = 1 << 20;

/// Takes the JSON pointer of a fault in the request, and what is wrong there.
type Complain<'a> = &'a mut dyn FnMut(&str, String);

/// A request's schemas, compiled.
#[derive(Default)]
pub(crate) struct Expectation {
    response: Option<Validator>,
    /// By the tool's name.
    parameters: HashMap<String, Validator>,
}

impl Expectation {
    /// It is of no use if there was a complaint.
    pub(crate) fn new(chat: &ChatInput, complain: Complain<'_>) -> Self {
        check_results(chat, complain);
        if !is_within_limits(chat, complain) {
            return Self::default();
        }
        check_tools(chat, complain);
        let mut compile = |path: &str, schema: &JsonObject| {
            let compiled = Validator::new(schema);
            compiled.map_err(|(place, fault)| complain(&format!("{path}{place}"), fault)).ok()
        };
        let response =
            chat.response_schema().and_then(|it| compile("/chat/responseFormat/schema", it));
        let parameters = chat.tools.iter().flatten().enumerate().filter_map(|(index, tool)| {
            let path = format!("/chat/tools/{index}/parameters");
            Some((tool.name.clone(), compile(&path, tool.parameters.as_ref()?)?))
        });
        Self { response, parameters: parameters.collect() }
    }
}

fn is_within_limits(chat: &ChatInput, complain: Complain<'_>) -> bool {
    let tools = chat.tools.as_deref().unwrap_or_default();
    let schemas =
        tools.iter().filter_map(|tool| tool.parameters.as_ref()).chain(chat.response_schema());
    let bytes = schemas.map(|schema| serde_json::to_vec(schema).map_or(0, |json| json.len()));
    if tools.len() > MAX_TOOLS {
        complain("/chat/tools", format!("{} tools are over the limit of {MAX_TOOLS}", tools.len()));
    } else if bytes.sum::<usize>() > MAX_SCHEMA_BYTES {
        complain(
            "/chat",
            format!("its schemas are over the limit of {} MiB", MAX_SCHEMA_BYTES >> 20),
        );
    } else {
        return true;
    }
    false
}

fn check_tools(chat: &ChatInput, complain: Complain<'_>) {
    let mut names = HashSet::new();
    for (index, tool) in chat.tools.iter().flatten().enumerate() {
        let path = format!("/chat/tools/{index}");
        if tool.name.trim().is_empty() {
            complain(&format!("{path}/name"), "must not be empty".to_owned());
        } else if !names.insert(&tool.name) {
            complain(&format!("{path}/name"), "an earlier tool has this name".to_owned());
        }
        let kind = tool.parameters.as_ref().and_then(|schema| schema.get("type")?.as_str());
        if kind.is_some_and(|kind| kind != "object") {
            complain(
                &format!("{path}/parameters/type"),
                "a tool's arguments are an object".to_owned(),
            );
        }
    }
    if chat.requires_call() && chat.callable_tools().next().is_none() {
        let is_named = matches!(chat.tool_choice, Some(ToolChoice::Object(_)));
        let fault =
            if is_named { "none of `tools` has this name" } else { "there are no `tools` to call" };
        complain("/chat/toolChoice", fault.to_owned());
    }
}

fn check_results(chat: &ChatInput, complain: Complain<'_>) {
    let mut called = HashSet::new();
    for (index, message) in chat.messages.iter().enumerate() {
        called.extend(message.calls().iter().map(|call| &call.id));
        if let Message::Tool(result) = message
            && !called.contains(&result.tool_call_id)
        {
            let fault = "no earlier turn has a tool call with this id".to_owned();
            complain(&format!("/chat/messages/{index}/toolCallId"), fault);
        }
    }
}

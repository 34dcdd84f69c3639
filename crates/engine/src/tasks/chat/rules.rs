//! What makes a chat invalid.

use std::collections::{HashMap, HashSet};

use nearside_contracts::{ChatInput, JsonObject, Message, ToolChoice};

use crate::limits::MAX_SCHEMA_BYTES;
use crate::tasks::validator::Validator;
use crate::validation::Issues;

const MAX_TOOLS: usize = 512;

/// A request's schemas, compiled.
#[derive(Default)]
pub(super) struct Validators {
    pub(super) response: Option<Validator>,
    /// By the tool's name.
    pub(super) parameters: HashMap<String, Validator>,
}

impl Validators {
    /// It is of no use if an issue was added.
    pub(super) fn new(chat: &ChatInput, issues: &mut Issues) -> Self {
        check_results(chat, issues);
        if !is_within_limits(chat, issues) {
            return Self::default();
        }
        check_tools(chat, issues);
        let mut compile = |path: &str, schema: &JsonObject| {
            let compiled = Validator::new(schema, &issues.cancellation);
            compiled.map_err(|(pointer, fault)| issues.add(&format!("{path}{pointer}"), fault)).ok()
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

fn is_within_limits(chat: &ChatInput, issues: &mut Issues) -> bool {
    let tools = chat.tools.as_deref().unwrap_or_default();
    let schemas =
        tools.iter().filter_map(|tool| tool.parameters.as_ref()).chain(chat.response_schema());
    let bytes = schemas.map(|schema| serde_json::to_vec(schema).expect("JSON encodes").len());
    if tools.len() > MAX_TOOLS {
        issues
            .add("/chat/tools", format!("{} tools are over the limit of {MAX_TOOLS}", tools.len()));
    } else if bytes.sum::<usize>() > MAX_SCHEMA_BYTES {
        issues.add(
            "/chat",
            format!("the schemas are over the limit of {} MiB", MAX_SCHEMA_BYTES >> 20),
        );
    } else {
        return true;
    }
    false
}

fn check_tools(chat: &ChatInput, issues: &mut Issues) {
    let mut names = HashSet::new();
    for (index, tool) in chat.tools.iter().flatten().enumerate() {
        let path = format!("/chat/tools/{index}");
        if tool.name.trim().is_empty() {
            issues.add(&format!("{path}/name"), "must not be empty");
        } else if !names.insert(&tool.name) {
            issues.add(&format!("{path}/name"), "an earlier tool has this name");
        }
        let kind = tool.parameters.as_ref().and_then(|schema| schema.get("type")?.as_str());
        if kind.is_some_and(|kind| kind != "object") {
            issues.add(&format!("{path}/parameters/type"), "a tool's arguments are an object");
        }
    }
    if chat.requires_call() && chat.callable_tools().next().is_none() {
        let is_named = matches!(chat.tool_choice, Some(ToolChoice::Object(_)));
        let fault = if is_named {
            "none of `tools` has this name"
        } else {
            "the chat has no `tools` to call"
        };
        issues.add("/chat/toolChoice", fault);
    }
}

fn check_results(chat: &ChatInput, issues: &mut Issues) {
    let mut called = HashSet::new();
    for (index, message) in chat.messages.iter().enumerate() {
        called.extend(message.calls().iter().map(|call| &call.id));
        if let Message::Tool(result) = message
            && !called.contains(&result.tool_call_id)
        {
            let fault = "no earlier turn has a tool call with this id";
            issues.add(&format!("/chat/messages/{index}/toolCallId"), fault);
        }
    }
}

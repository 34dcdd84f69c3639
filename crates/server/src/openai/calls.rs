//! Calls of tools, between the client's form and the contract's.

use nearside_engine::contracts::{JsonObject, MAX_VALUES, ToolCall, has_more_values};
use serde_json::Value;

use super::tools::{INPUT, ToolName, ToolNames};
use crate::context::Context;
use crate::error::ApiError;
use crate::reply::encode;

/// A call as a client sees it.
#[derive(Clone)]
pub(super) struct Call {
    pub(super) id: String,
    pub(super) tool: ToolName,
    /// A function's arguments, as JSON, or a custom tool's text.
    pub(super) input: String,
    /// What the provider wants back with the call, such as Gemini's signature.
    pub(super) extra_content: Option<JsonObject>,
}

impl Call {
    pub(super) fn from_contract(call: &ToolCall, names: &ToolNames) -> Self {
        let tool = names
            .get(&call.name)
            .expect("the engine refuses a call of a tool that was not offered");
        let input = if tool.is_custom {
            let input = call.arguments.get(INPUT).and_then(Value::as_str);
            input.expect("the engine holds arguments to their schema").to_owned()
        } else {
            encode(&call.arguments)
        };
        Self {
            id: call.id.clone(),
            tool: tool.clone(),
            input,
            extra_content: call.provider_data.clone(),
        }
    }

    /// Arguments that are no JSON object stay as text: the client has answered that call already,
    /// most likely with an error, and the model needs to see what it wrote.
    pub(super) fn into_contract(self, parser: &mut EmbeddedJson<'_>) -> Result<ToolCall, ApiError> {
        let mut call = ToolCall::new(self.id, self.tool.flat(), JsonObject::new());
        call.provider_data = self.extra_content;
        if self.tool.is_custom {
            call.arguments.insert(INPUT.to_owned(), self.input.into());
        } else if !matches!(self.input.trim(), "" | "null") {
            match parser.object(&self.input)? {
                Some(arguments) => call.arguments = arguments,
                None => call.raw_arguments = Some(self.input),
            }
        }
        Ok(call)
    }
}

/// Parses the JSON that a request holds in strings. Its values count against the request's limit.
pub(super) struct EmbeddedJson<'a> {
    context: &'a Context,
    values_left: usize,
}

impl<'a> EmbeddedJson<'a> {
    pub(super) fn new(context: &'a Context) -> Self {
        Self { context, values_left: MAX_VALUES }
    }

    /// `None` if the text is not JSON.
    pub(super) fn value(&mut self, text: &str) -> Result<Option<Value>, ApiError> {
        self.check(text.as_bytes())?;
        self.context.memory.add_values(text.as_bytes())?;
        let Ok(value) = serde_json::from_str(text) else { return Ok(None) };
        self.values_left =
            self.values_left.checked_sub(count(&value)).ok_or_else(too_many_values)?;
        Ok(Some(value))
    }

    /// `None` if the text is not a JSON object.
    pub(super) fn object(&mut self, text: &str) -> Result<Option<JsonObject>, ApiError> {
        Ok(if let Some(Value::Object(object)) = self.value(text)? { Some(object) } else { None })
    }

    /// Checks that the body's own values fit in what is left.
    pub(super) fn finish(self) -> Result<(), ApiError> {
        if self.values_left == MAX_VALUES { Ok(()) } else { self.check(&self.context.body) }
    }

    fn check(&self, json: &[u8]) -> Result<(), ApiError> {
        if has_more_values(json, self.values_left) { Err(too_many_values()) } else { Ok(()) }
    }
}

fn too_many_values() -> ApiError {
    ApiError::malformed(format!(
        "the body has more than {MAX_VALUES} values, with those in its examples and its calls' `arguments`"
    ))
}

fn count(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count).sum(),
        Value::Object(members) => members.values().map(count).sum(),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => 0,
    }
}

//! Ollama's tools, as the functions that the contract has.

use nearside_engine::contracts::{JsonObject, Tool};
use serde::Deserialize;
use serde_json::Value;

use crate::error::ApiError;
use crate::foreign::fields::required;

#[derive(Deserialize)]
#[serde(expecting = "a tool")]
pub(super) struct Declared {
    function: Option<Function>,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    description: Option<String>,
    parameters: Option<JsonObject>,
}

pub(super) fn translate(tools: Vec<Declared>) -> Result<Option<Vec<Tool>>, ApiError> {
    let tools = tools.into_iter().enumerate().map(|(index, tool)| {
        let function = required(tool.function, format_args!("tools[{index}].function"))?;
        let mut tool = Tool::new(function.name);
        tool.description = function.description.filter(|text| !text.is_empty());
        tool.parameters = function.parameters;
        tool.parameters.iter_mut().for_each(make_valid);
        Ok(tool)
    });
    Ok(Some(tools.collect::<Result<Vec<_>, ApiError>>()?).filter(|tools| !tools.is_empty()))
}

/// Ollama's clients write what only resembles JSON Schema. The one for Python gives a union the type
/// `"string, integer"`, and the one for Go writes a keyword that it lacks as null or `""`.
fn make_valid(schema: &mut JsonObject) {
    schema.retain(|keyword, value| match keyword.as_str() {
        "const" | "default" => true,
        "type" => !value.is_null() && value != "",
        _ => !value.is_null(),
    });
    if let Some(kind) = schema.get_mut("type")
        && let Some(union) = kind.as_str().filter(|text| text.contains(','))
    {
        *kind = union.split(',').map(str::trim).collect();
    }
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    let properties = properties.into_iter().flat_map(|all| all.values_mut());
    properties.filter_map(Value::as_object_mut).for_each(make_valid);
}

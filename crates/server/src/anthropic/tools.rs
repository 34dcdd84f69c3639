//! Anthropic's kinds of tool, as the functions that the contract has.

use nearside_engine::contracts::{ChatInput, JsonObject, NamedTool, Tool, ToolChoice, ToolMode};
use serde::Deserialize;

use crate::error::{ApiError, quoted};
use crate::foreign::fields::required;
use crate::log::{RequestLog, Warning};

/// How the types begin of the tools that only Anthropic can run, and that agents offer beside their own
/// in case they help.
const DISPENSABLE: [&str; 4] = ["web_search", "web_fetch", "tool_search", "advisor"];

#[derive(Deserialize)]
#[serde(expecting = "a tool")]
pub(super) struct Declared {
    #[serde(rename = "type")]
    kind: Option<String>,
    name: Option<String>,
    description: Option<String>,
    input_schema: Option<JsonObject>,
    strict: Option<bool>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a `type`")]
pub(super) struct Choice {
    #[serde(rename = "type")]
    mode: Mode,
    name: Option<String>,
    disable_parallel_tool_use: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Auto,
    Any,
    Tool,
    None,
}

impl Declared {
    /// Its type, unless it is the client's own.
    fn built_in(&self) -> Option<&str> {
        self.kind.as_deref().filter(|kind| *kind != "custom")
    }
}

pub(super) fn add(
    chat: &mut ChatInput,
    tools: Vec<Declared>,
    choice: Option<Choice>,
    log: &RequestLog,
) -> Result<(), ApiError> {
    // A request with nothing but a search is for that search, and the model would make its results up.
    let has_own = tools.iter().any(|tool| tool.built_in().is_none());
    for (index, tool) in tools.into_iter().enumerate() {
        let param = format!("tools[{index}]");
        if let Some(kind) = tool.built_in().map(quoted) {
            if !has_own || !DISPENSABLE.iter().any(|start| kind.starts_with(start)) {
                let problem = format!(
                    "has the type `{kind}`, which only Anthropic's models know; use a tool with an `input_schema`"
                );
                return Err(ApiError::unsupported(&param, problem));
            }
            let message =
                "the model answered without the tools that only Anthropic can run".to_owned();
            log.warn([Warning { code: "tool_unavailable", message }]);
            continue;
        }
        let mut function = Tool::new(required(tool.name, format_args!("{param}.name"))?);
        (function.description, function.strict) = (tool.description, tool.strict);
        function.parameters = tool.input_schema;
        chat.tools.get_or_insert_default().push(function);
    }
    if let Some(Choice { mode, name, disable_parallel_tool_use }) = choice {
        chat.parallel_tool_calls = disable_parallel_tool_use.map(|is_single| !is_single);
        chat.tool_choice = Some(match mode {
            Mode::Auto => ToolChoice::String(ToolMode::Auto),
            Mode::Any => ToolChoice::String(ToolMode::Required),
            Mode::None => ToolChoice::String(ToolMode::None),
            Mode::Tool => ToolChoice::Object(NamedTool::new(required(name, "tool_choice.name")?)),
        });
    }
    Ok(())
}

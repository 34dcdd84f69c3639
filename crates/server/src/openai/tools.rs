//! OpenAI's kinds of tool, as the functions that the contract has.
//!
//! | Type | The model gets |
//! |---|---|
//! | `function` | The function |
//! | `custom` | A function whose one argument, `input`, is the tool's free-form text |
//! | `namespace` | Each of its tools, as `NAMESPACE__NAME` |
//! | One of [`DISPENSABLE`] | Nothing, and the client gets a warning |

use std::collections::HashMap;

use nearside_engine::contracts::{JsonObject, NamedTool, Tool, ToolChoice};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::error::{ApiError, quoted};
use crate::foreign::fields::{TextOr, required};
use crate::log::Warning;

/// The argument of the function that stands for a custom tool.
pub(super) const INPUT: &str = "input";
/// How the types begin of the tools that only OpenAI can run, and that agents such as Codex offer
/// with every request in case they help. Others, such as `file_search`, hold the data that the
/// question is about, and are refused.
const DISPENSABLE: [&str; 3] = ["web_search", "image_generation", "tool_search"];
/// The namespace of the tools that have none.
const DEFAULT_NAMESPACE: &str = "functions";
/// The longest name of a function that servers take.
const NAME_BYTES: usize = 64;
/// A namespace's name is repeated for each of its tools.
const NAMESPACE_BYTES: usize = 256;

/// A tool as a client declares it, or names it in `tool_choice`.
#[derive(Clone, Deserialize, Serialize)]
#[serde(expecting = "a tool")]
pub(super) struct Declared {
    #[serde(rename = "type", default = "function")]
    kind: String,
    /// Chat Completions nests the other members here, and Responses does not.
    #[serde(rename = "function", alias = "custom", skip_serializing)]
    nested: Option<Box<Self>>,
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parameters: Option<JsonObject>,
    #[serde(skip_serializing_if = "Option::is_none")]
    strict: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<InputFormat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<Vec<Self>>,
}

/// A tool as a response repeats it.
#[derive(Serialize)]
pub(super) struct Echoed {
    #[serde(flatten)]
    tool: Declared,
    /// The members that OpenAI's schema requires of a function, and that the request left out.
    #[serde(flatten)]
    nulls: JsonObject,
}

fn function() -> String {
    "function".to_owned()
}

/// What a custom tool takes.
#[derive(Clone, Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum InputFormat {
    Text,
    Grammar(Nestable),
}

/// Chat Completions nests the grammar.
#[derive(Clone, Deserialize, Serialize)]
#[serde(untagged, expecting = "a grammar needs `syntax` and `definition`")]
enum Nestable {
    Flat(Grammar),
    Nested { grammar: Grammar },
}

#[derive(Clone, Deserialize, Serialize)]
struct Grammar {
    syntax: String,
    definition: String,
}

impl Declared {
    /// In the shape that Responses has.
    pub(super) fn unnested(self) -> Self {
        match self.nested {
            Some(nested) => Self { kind: self.kind, ..*nested },
            None => self,
        }
    }

    pub(super) fn echo(self) -> Echoed {
        let tool = self.unnested();
        let members =
            [("parameters", tool.parameters.is_none()), ("strict", tool.strict.is_none())];
        let absent =
            members.into_iter().filter(|&(_, is_absent)| is_absent && tool.kind == "function");
        let nulls = absent.map(|(name, _)| (name.to_owned(), serde_json::Value::Null)).collect();
        Echoed { tool, nulls }
    }

    pub(super) fn is_left_out(&self) -> bool {
        DISPENSABLE.iter().any(|start| self.kind.starts_with(start))
    }

    fn into_name(self, namespace: Option<&str>, param: &str) -> Result<ToolName, ApiError> {
        let is_custom = self.kind == "custom";
        if !is_custom && self.kind != "function" {
            let kind = quoted(&self.kind);
            let problem =
                format!("has the type `{kind}`, which only OpenAI can run; use a `function`");
            return Err(ApiError::unsupported(param, problem));
        }
        let name = required(self.name, format_args!("{param}.name"))?;
        Ok(ToolName { namespace: namespace.map(str::to_owned).or(self.namespace), name, is_custom })
    }
}

/// What a client calls a tool.
#[derive(Clone)]
pub(super) struct ToolName {
    pub(super) namespace: Option<String>,
    pub(super) name: String,
    pub(super) is_custom: bool,
}

impl ToolName {
    /// What the model calls it. That depends on no other tool, so an earlier call keeps its name.
    pub(super) fn flat(&self) -> String {
        let namespace =
            self.namespace.as_deref().filter(|it| !["", DEFAULT_NAMESPACE].contains(it));
        let Some(namespace) = namespace else { return self.name.clone() };
        let joined = format!("{}__{}", namespace.trim_end_matches('_'), self.name);
        let is_plain = |it: &char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-');
        if joined.len() <= NAME_BYTES && joined.chars().all(|it| is_plain(&it)) {
            return joined;
        }
        // The end has the tool's own name, which tells the model more than its namespace does.
        let digest = Sha256::digest(&joined);
        let hash: String = digest[..4].iter().map(|byte| format!("{byte:02x}")).collect();
        let plain: String = joined.chars().filter(is_plain).collect();
        format!("{}_{hash}", &plain[plain.len().saturating_sub(NAME_BYTES - 1 - hash.len())..])
    }
}

/// By the name of the function.
pub(super) type ToolNames = HashMap<String, ToolName>;

/// The tools of a request.
#[derive(Default)]
pub(super) struct Tools {
    pub(super) functions: Vec<Tool>,
    pub(super) names: ToolNames,
    /// The types of those that were left out.
    left_out: Vec<String>,
}

impl Tools {
    /// Adds the list at `param`.
    pub(super) fn add(
        &mut self,
        tools: Option<Vec<Declared>>,
        param: &str,
    ) -> Result<(), ApiError> {
        for (index, tool) in tools.into_iter().flatten().map(Declared::unnested).enumerate() {
            let param = format!("{param}[{index}]");
            if tool.is_left_out() {
                self.left_out.push(quoted(&tool.kind));
            } else if tool.kind == "namespace" {
                self.add_namespace(tool, &param)?;
            } else {
                self.add_function(tool, None, &param)?;
            }
        }
        Ok(())
    }

    fn add_namespace(&mut self, namespace: Declared, param: &str) -> Result<(), ApiError> {
        let name = required(namespace.name, format_args!("{param}.name"))?;
        if name.len() > NAMESPACE_BYTES {
            let problem = format!("has a name over the limit of {NAMESPACE_BYTES} bytes");
            return Err(ApiError::invalid(param, problem));
        }
        // Said once, with the first tool, since it can be longer than all of theirs.
        let mut about = namespace.description.filter(|text| !text.is_empty());
        for (index, tool) in namespace.tools.into_iter().flatten().enumerate() {
            let mut tool = tool.unnested();
            if let Some(about) = about.take() {
                let own = tool.description.unwrap_or_default();
                tool.description = Some(
                    format!("{own}\n\nAbout the tools of `{name}`: {about}").trim().to_owned(),
                );
            }
            self.add_function(tool, Some(&name), &format!("{param}.tools[{index}]"))?;
        }
        Ok(())
    }

    fn add_function(
        &mut self,
        mut tool: Declared,
        namespace: Option<&str>,
        param: &str,
    ) -> Result<(), ApiError> {
        let (description, parameters) = (tool.description.take(), tool.parameters.take());
        let (format, strict) = (tool.format.take(), tool.strict);
        let name = tool.into_name(namespace, param)?;
        let mut function = Tool::new(name.flat());
        (function.description, function.strict) = (description, strict);
        function.parameters = if name.is_custom { Some(input_schema(format)) } else { parameters };
        self.names.insert(function.name.clone(), name);
        self.functions.push(function);
        Ok(())
    }

    pub(super) fn warning(&self) -> Option<Warning> {
        let kind = self.left_out.first()?;
        let others =
            if self.left_out.len() > 1 { " and others of OpenAI's hosted tools" } else { "" };
        let message =
            format!("the model answered without `{kind}`{others}, which only OpenAI can run");
        Some(Warning { code: "tool_unavailable", message })
    }
}

/// The parameters of the function that stands for a custom tool. The model is shown any grammar, and
/// held to one that is a regular expression.
fn input_schema(format: Option<InputFormat>) -> JsonObject {
    let mut input =
        json!({"type": "string", "description": "The tool's whole input, as plain text."});
    if let Some(InputFormat::Grammar(Nestable::Flat(grammar) | Nestable::Nested { grammar })) =
        format
    {
        let Grammar { syntax, definition } = grammar;
        if syntax == "regex" {
            input["pattern"] = format!("^(?:{definition})$").into();
        }
        input["description"] = format!(
            "The tool's whole input, as plain text in this {syntax} grammar:\n{definition}"
        )
        .into();
    }
    let schema = json!({"type": "object", "properties": {INPUT: input}, "required": [INPUT], "additionalProperties": false});
    serde_json::from_value(schema).expect("the schema is an object")
}

pub(super) fn choice(choice: TextOr<Declared>) -> Result<ToolChoice, ApiError> {
    const PARAM: &str = "tool_choice";
    match choice {
        TextOr::Text(mode) => mode.parse().map(ToolChoice::String).map_err(|_| {
            ApiError::invalid(PARAM, "has to be `auto`, `none`, `required` or a function")
        }),
        TextOr::Other(tool) if tool.kind == "allowed_tools" => {
            Err(ApiError::unsupported(PARAM, "can't be `allowed_tools`; send only those tools"))
        }
        TextOr::Other(tool) => {
            Ok(ToolChoice::Object(NamedTool::new(tool.unnested().into_name(None, PARAM)?.flat())))
        }
    }
}

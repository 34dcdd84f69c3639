//! The formats of tool calls whose arguments are not JSON.
//!
//! Their grammars hold a model to the notation, to the tools' names and to the names of their
//! parameters. The values are checked once the call is whole, and a call that does not fit is tried again.

use nearside_engine::contracts::{JsonObject, Tool};
use serde_json::Value;

use super::literal::{GEMMA_RULES, Literals, PYTHON_RULES, as_gemma, as_python};
use crate::template::{Invocation, dumps};

/// A schema's references and unions are followed through this many schemas.
const MAX_SCHEMAS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    /// `<tool_call><function=f><parameter=city>Oslo</parameter></function></tool_call>`, with a line
    /// for each tag and each value: Qwen3.5.
    Xml,
    /// `<|tool_call_start|>[f(city="Oslo"), …]<|tool_call_end|>`: LFM2.
    Python,
    /// `<|tool_call>call:f{city:<|"|>Oslo<|"|>}<tool_call|>`: Gemma 4.
    Gemma,
}

impl Notation {
    /// What is before a call and after it, or for Python, around all calls.
    pub(super) fn markers(self) -> [&'static str; 2] {
        match self {
            Self::Xml => ["<tool_call>", "</tool_call>"],
            Self::Python => ["<|tool_call_start|>", "<|tool_call_end|>"],
            Self::Gemma => ["<|tool_call>", "<tool_call|>"],
        }
    }

    pub(super) fn write<'a>(self, calls: impl Iterator<Item = &'a Invocation>) -> String {
        let [open, close] = self.markers();
        let each = calls.map(|Invocation { name, arguments }| {
            // Arguments that were malformed are shown as they were.
            let all = |write: fn((&String, &Value)) -> String, between| match arguments.as_object()
            {
                Some(members) => Vec::from_iter(members.iter().map(write)).join(between),
                None => as_text(arguments),
            };
            match self {
                Self::Xml => {
                    let all = all(
                        |(key, it)| format!("<parameter={key}>\n{}\n</parameter>\n", as_text(it)),
                        "",
                    );
                    format!("{open}\n<function={name}>\n{all}</function>\n{close}")
                }
                Self::Python => {
                    format!("{name}({})", all(|(key, it)| format!("{key}={}", as_python(it)), ", "))
                }
                Self::Gemma => format!("{open}call:{name}{}{close}", as_gemma(arguments)),
            }
        });
        let each = Vec::from_iter(each);
        match self {
            Self::Xml => each.join("\n"),
            Self::Python => format!("{open}[{}]{close}", each.join(", ")),
            Self::Gemma => each.concat(),
        }
    }

    /// Reads what follows an opener, up to the end of its closer. Hands `found` each name with its
    /// arguments, and returns the rest of the text.
    pub(super) fn read<'a>(
        self,
        body: &'a str,
        tools: &[Tool],
        mut found: impl FnMut(&str, JsonObject),
    ) -> Option<&'a str> {
        let mut text = Literals(body);
        match self {
            Self::Xml => {
                text.skip("<function=")?;
                let (name, mut arguments) = (text.until(">")?, JsonObject::new());
                let schema =
                    tools.iter().find(|it| *it.name == *name).and_then(|it| it.parameters.clone());
                let schema = Value::from(schema.unwrap_or_default());
                while text.skip("<parameter=").is_some() {
                    let (key, value) = (text.until(">")?, text.until("</parameter>")?);
                    let value = value.strip_prefix('\n').unwrap_or(value);
                    let value = typed(
                        value.strip_suffix('\n').unwrap_or(value),
                        &schema["properties"][key],
                        &schema,
                    );
                    arguments.insert(key.to_owned(), value);
                }
                text.skip("</function>")?;
                found(name, arguments);
            }
            Self::Python => {
                text.skip("[")?;
                text.list("]", |it| {
                    found(it.until("(")?.trim(), it.members("=", ")", 0)?);
                    Some(())
                })?;
            }
            Self::Gemma => {
                text.skip("call:")?;
                found(text.until("{")?, text.members(":", "}", 0)?);
            }
        }
        text.skip(self.markers()[1])?;
        Some(text.0)
    }

    /// The rules of a Lark grammar for one call or `several`. They use the terminals of JSON.
    pub(super) fn rules(self, tools: &[Tool], several: bool) -> String {
        let literal = |text: &str| Value::from(text).to_string();
        let [open, close] = self.markers().map(literal);
        let more = |rule: &str| if several { format!("({rule})*") } else { String::new() };
        let mut rules = match self {
            Self::Xml => format!(
                "start: GAP? call GAP? {}\ncall: {open} \"\\n<function=\" tool \"</function>\\n\" {close}\n\
                 literal[lazy]: /(?s:.*)<\\/parameter>/\n",
                more("call GAP?")
            ),
            Self::Python => format!(
                "start: {open} \"[\" tool {} \"]\" {close}{PYTHON_RULES}",
                more("COMMA tool")
            ),
            Self::Gemma => format!(
                "start: call {}\ncall: {open} \"call:\" tool {close}{GEMMA_RULES}",
                more("call")
            ),
        };
        for (index, tool) in tools.iter().enumerate() {
            let ends = |text: &str, [xml, python, gemma]: [&str; 3]| {
                let end = match self {
                    Self::Xml => xml,
                    Self::Python => python,
                    Self::Gemma => gemma,
                };
                literal(&[text, end].concat())
            };
            let (known, is_open) = parameter_names(tool);
            let keys = known.map(|key| ends(key, [">", "=", ":"]));
            let any = is_open
                .then(|| format!("(/[A-Za-z_][A-Za-z0-9_.-]*/ {})", ends("", [">", "=", ":"])));
            let keys = Vec::from_iter(keys.chain(any)).join(" | ");
            let one = format!("KEY_{index} literal");
            let arguments = match self {
                _ if keys.is_empty() => String::new(),
                Self::Xml => format!("(\"<parameter=\" {one} \"\\n\")*"),
                Self::Python => format!("({one} (COMMA {one})*)?"),
                Self::Gemma => format!("({one} (\",\" {one})*)?"),
            };
            if !keys.is_empty() {
                rules += &format!("KEY_{index}: {keys}\n");
            }
            let end = if self == Self::Xml { String::new() } else { ends("", ["", ")", "}"]) };
            rules += &format!(
                "tool_{index}: {} {arguments} {end}\n",
                ends(&tool.name, [">\n", "(", "{"])
            );
        }
        let names = Vec::from_iter((0..tools.len()).map(|index| format!("tool_{index}")));
        rules + &format!("tool: {}\n", names.join(" | "))
    }
}

/// Those that the schema lists, and whether it may have others.
fn parameter_names(tool: &Tool) -> (impl Iterator<Item = &str>, bool) {
    let get = |keyword| tool.parameters.as_ref().and_then(|schema| schema.get(keyword));
    let listed = get("properties").and_then(Value::as_object);
    let others =
        ["additionalProperties", "patternProperties", "$ref", "allOf", "anyOf", "oneOf", "if"];
    let is_open = others.into_iter().filter_map(get).any(|it| *it != false);
    (listed.into_iter().flat_map(|all| all.keys().map(String::as_str)), is_open)
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| dumps(value), str::to_owned)
}

/// Qwen writes the string `"42"` and the number 42 alike, so only the schema can tell which is meant.
fn typed(text: &str, schema: &Value, root: &Value) -> Value {
    let mut literals = Literals(text);
    let value = literals.value(0).filter(|it| !it.is_string() && literals.0.trim().is_empty());
    let types = types(schema, root);
    let is_meant = |value: &Value| !types.contains(&"string") || types.contains(&type_of(value));
    value.filter(is_meant).unwrap_or(text.into())
}

/// The types that a schema names, with `integer` as `number`.
fn types<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a str> {
    let (mut schemas, mut types) = (vec![schema], Vec::new());
    let all =
        |value: &'a Value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    for _ in 0..MAX_SCHEMAS {
        let Some(schema) = schemas.pop() else { break };
        let named = all(&schema["type"]).iter().filter_map(Value::as_str);
        types.extend(named.map(|name| if name == "integer" { "number" } else { name }));
        types.extend(
            schema.get("enum").into_iter().flat_map(all).chain(schema.get("const")).map(type_of),
        );
        schemas.extend(
            ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|it| schema.get(it)).flat_map(all),
        );
        schemas.extend(schema["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?)));
    }
    types
}

fn type_of(value: &Value) -> &str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

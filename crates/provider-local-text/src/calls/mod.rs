//! The ways in which models write tool calls. Each is described once, as the text around a call's
//! name and arguments, and from that come its grammar, its reader and its writer.

mod literal;
mod notation;

use nearside_engine::contracts::{JsonObject, Tool};
use serde::Deserialize;

use self::literal::Literals;
pub(crate) use self::notation::Notation;
use crate::template::{Call, dumps};

/// All that a vocabulary may have as a token of its own in a call or a tool's result.
pub(crate) const MARKERS: &[&str] = &[
    "<tool_call>",
    "</tool_call>",
    "<tool_response>",
    "</tool_response>",
    "<|tool_call|>",
    "[TOOL_CALLS]",
    "[CALL_ID]",
    "[ARGS]",
    "<|tool_call_start|>",
    "<|tool_call_end|>",
    "<|tool_call>",
    "<tool_call|>",
    literal::QUOTE,
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CallFormat {
    /// `<tool_call>{"name": "f", "arguments": {}}</tool_call>`, once for each call: Qwen, Granite 4
    /// and SmolLM3. A model that has no format is taught this one.
    Tagged,
    /// This marker, then `[{"name": "f", "arguments": {}}, …]`: Granite 3, Phi-4-mini and the
    /// earlier Mistrals.
    List(&'static str),
    /// `[TOOL_CALLS]f[CALL_ID]a1b2c3d4e[ARGS]{}`, once for each call: the later Mistrals, the
    /// latest of them without the id.
    Named { has_id: bool },
    /// An answer that is nothing but `{"name": "f", "parameters": {}}`, perhaps with
    /// `"type": "function"` first: Llama 3.
    Bare,
    /// One whose arguments are not JSON.
    Other(Notation),
}

/// A call as the model wrote it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct WrittenCall {
    pub(crate) name: String,
    pub(crate) arguments: String,
}

#[derive(Deserialize)]
struct CallObject {
    name: String,
    #[serde(alias = "parameters")]
    arguments: JsonObject,
}

impl From<CallObject> for WrittenCall {
    fn from(call: CallObject) -> Self {
        Self { name: call.name, arguments: serde_json::Value::from(call.arguments).to_string() }
    }
}

impl CallFormat {
    pub(crate) const ALL: [Self; 9] = [
        Self::Tagged,
        Self::List("<|tool_call|>"),
        Self::List("[TOOL_CALLS]"),
        Self::Named { has_id: true },
        Self::Named { has_id: false },
        Self::Bare,
        Self::Other(Notation::Xml),
        Self::Other(Notation::Python),
        Self::Other(Notation::Gemma),
    ];

    pub(crate) fn has_json_arguments(self) -> bool {
        !matches!(self, Self::Other(_))
    }

    /// What the calls begin with.
    pub(crate) fn opener(self) -> &'static str {
        match self {
            Self::Tagged => "<tool_call>",
            Self::List(marker) => marker,
            Self::Named { .. } => "[TOOL_CALLS]",
            Self::Bare => "{\"name\":",
            Self::Other(notation) => notation.markers()[0],
        }
    }

    /// The calls as a template of this format would write them.
    pub(crate) fn write(self, calls: &[Call]) -> String {
        let (opener, functions) = (self.opener(), calls.iter().map(|call| &call.function));
        let each = |separator: &str, write: &dyn Fn(&Call, String) -> String| {
            let written = calls.iter().map(|call| write(call, dumps(&call.function.arguments)));
            written.collect::<Vec<_>>().join(separator)
        };
        match self {
            Self::Tagged => {
                each("\n", &|call, _| format!("{opener}\n{}\n</tool_call>", dumps(&call.function)))
            }
            Self::List(_) => format!("{opener}[{}]", each(", ", &|call, _| dumps(&call.function))),
            Self::Named { has_id } => each("", &|Call { id, function }, arguments| {
                let id = if has_id { format!("[CALL_ID]{id}") } else { String::new() };
                format!("{opener}{}{id}[ARGS]{arguments}", function.name)
            }),
            Self::Bare => each("\n", &|call, arguments| {
                format!("{opener} {}, \"parameters\": {arguments}}}", dumps(&call.function.name))
            }),
            Self::Other(notation) => notation.write(functions),
        }
    }

    /// The calls that `text` begins with. Each is read as JSON to its end before the next marker is
    /// looked for, so a marker inside an argument is only text. What can't be read, such as a call
    /// that was cut off, stands as a last call to nothing, so that it can't go unnoticed.
    pub(crate) fn read(self, mut text: &str, tools: &[Tool]) -> Vec<WrittenCall> {
        let mut calls = Vec::new();
        while let Some(rest) = self.read_next(text.trim_start(), tools, &mut calls) {
            text = rest;
        }
        calls.extend((!text.trim().is_empty()).then(WrittenCall::default));
        calls
    }

    /// Adds the calls from one opener to its closer, and returns the rest of the text. Of a list that
    /// was cut off, it adds those that are whole.
    fn read_next<'a>(
        self,
        text: &'a str,
        tools: &[Tool],
        calls: &mut Vec<WrittenCall>,
    ) -> Option<&'a str> {
        let body = text.strip_prefix(self.opener())?;
        let (call, rest) = match self {
            Self::Tagged => {
                let (call, rest) = leading_json::<CallObject>(body)?;
                (call, rest.trim_start().strip_prefix("</tool_call>")?)
            }
            Self::List(_) => {
                let mut text = Literals(body);
                text.skip("[")?;
                text.list("]", |text| {
                    let (call, rest) = leading_json::<CallObject>(text.0)?;
                    calls.push(call.into());
                    text.0 = rest;
                    Some(())
                })?;
                return Some(text.0);
            }
            Self::Named { has_id } => {
                let (head, body) = body.split_once("[ARGS]")?;
                let name = if has_id { head.rsplit_once("[CALL_ID]")?.0 } else { head };
                let (arguments, rest) = leading_json(body)?;
                (CallObject { name: name.to_owned(), arguments }, rest)
            }
            Self::Bare => leading_json::<CallObject>(text)?,
            Self::Other(notation) => {
                return notation.read(body, tools, |name, arguments| {
                    calls.push(CallObject { name: name.to_owned(), arguments }.into());
                });
            }
        };
        calls.push(call.into());
        Some(rest)
    }

    /// The rules of a Lark grammar for one call or `several`, to these tools. The terminals of JSON are left
    /// for the caller to define, and so is the rule `arguments_N`, for the Nth tool, if that is JSON.
    pub(crate) fn rules(self, tools: &[Tool], several: bool) -> String {
        let literal = |text: &str| serde_json::Value::from(text).to_string();
        let (opener, key) = (literal(self.opener()), literal("\"name\":"));
        let more = |rule: &str| if several { format!("({rule})*") } else { String::new() };
        let mut rules = match self {
            Self::Other(notation) => return notation.rules(tools, several),
            Self::Tagged => format!(
                "start: GAP? call GAP? {}\ncall: OPEN tool CLOSE\n\
                 OPEN: {opener} GAP? \"{{\" GAP? {key} \" \"?\n\
                 CLOSE: GAP? \"}}\" GAP? \"</tool_call>\"\n",
                more("call GAP?")
            ),
            Self::List(_) => format!(
                "start: GAP? LIST call {} END\ncall: OPEN tool CLOSE\n\
                 LIST: {opener} GAP? \"[\"\nOPEN: GAP? \"{{\" GAP? {key} \" \"?\n\
                 CLOSE: GAP? \"}}\" \nEND: GAP? \"]\"\n",
                more("\",\" call")
            ),
            Self::Named { .. } => format!("start: call {}\ncall: {opener} tool\n", more("call")),
            Self::Bare => {
                let kind = format!("{} \" \"? {}", literal("\"type\":"), literal("\"function\","));
                format!(
                    "start: GAP? OPEN tool CLOSE\nOPEN: \"{{\" GAP? ({kind} GAP?)? {key} \" \"?\n\
                     CLOSE: GAP? \"}}\"\n"
                )
            }
        };
        let (names, mut tools) = (tools.iter().map(|tool| tool.name.as_str()), Vec::new());
        for (index, name) in names.enumerate() {
            let member = |key: &str| {
                let (name, key) =
                    (literal(&format!("{},", literal(name))), literal(&format!("\"{key}\":")));
                format!("{name} GAP? {key} \" \"?")
            };
            let head = match self {
                Self::Tagged | Self::List(_) | Self::Other(_) => member("arguments"),
                Self::Bare => format!("{} | {}", member("parameters"), member("arguments")),
                Self::Named { has_id } => {
                    let id = if has_id { "\"[CALL_ID]\" /[a-zA-Z0-9]{9}/" } else { "" };
                    format!("{} {id} \"[ARGS]\"", literal(name))
                }
            };
            rules += &format!("NAME_{index}: {head}\n");
            tools.push(format!("NAME_{index} arguments_{index}"));
        }
        rules + &format!("tool: {}\n", tools.join(" | "))
    }
}

fn leading_json<'a, T: Deserialize<'a>>(text: &'a str) -> Option<(T, &'a str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    Some((value, &text[values.byte_offset()..]))
}

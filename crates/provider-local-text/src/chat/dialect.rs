//! What a chat template can express, found by rendering small conversations and looking for their
//! parts in the result. Names of models would be no guide: fine-tunes swap templates freely.

use nearside_engine::contracts::JsonObject;

use crate::calls::{CallFormat, Notation};
use crate::template::{Call, Definition, Function, Invocation, Template, Turn, Variables, dumps};
use crate::vocabulary::{CHANNEL, THINK, Thinking, Vocabulary};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dialect {
    pub(crate) format: CallFormat,
    pub(super) listing: Listing,
    pub(crate) thinking: Thinking,
    /// Whether `enable_thinking` switches that on and off.
    pub(super) can_think: bool,
    pub(super) writes_calls: bool,
    pub(super) writes_results: bool,
}

/// How the model learns which tools there are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    /// From the template's `tools`.
    Variable,
    /// From a `tools` member of the system message, as in Phi-4-mini.
    SystemMember,
    /// From instructions of ours, since the template has none that lead to a known format.
    Instructions,
}

const TOOL: &str = "probe_tool";
const DESCRIPTION: &str = "probe_description";
const ARGUMENT: &str = "probe_argument";
const RESULT: &str = "probe_result";

impl Dialect {
    pub(super) fn of(template: &Template, vocabulary: &Vocabulary) -> Self {
        let render = |turns: &[Turn], tools| {
            template.render(&Variables::new(turns.to_vec(), tools)).unwrap_or_default()
        };
        let (system, user) = (Turn::new("system", "Be brief."), Turn::new("user", "Hello"));
        let [on, off] = [true, false].map(|thinks| {
            let mut variables = Variables::new(vec![user.clone()], None);
            variables.enable_thinking = Some(thinks);
            template.render(&variables).ok()
        });
        let thinking = if template.mentions(CHANNEL.open) { CHANNEL } else { THINK };
        let can_think = on != off && template.mentions(thinking.open);
        let taught = Self {
            format: CallFormat::Tagged,
            listing: Listing::Instructions,
            thinking,
            can_think,
            writes_calls: false,
            writes_results: false,
        };

        let tools = || Some(vec![definition()]);
        let member = Turn { tools: Some(dumps(&definition())), ..system };
        let listing = if render(std::slice::from_ref(&user), tools()).contains(DESCRIPTION) {
            Listing::Variable
        } else if render(&[member, user.clone()], None).contains(DESCRIPTION) {
            Listing::SystemMember
        } else {
            return taught;
        };

        let round = render(&round_trip(user), tools());
        let writes_calls = round.contains(ARGUMENT);
        let is_its_format = |format: &CallFormat| match listing {
            _ if writes_calls => finds_call(*format, &round),
            Listing::SystemMember => *format == CallFormat::List("<|tool_call|>"),
            // Most of LFM2's templates only list the tools.
            Listing::Variable if *format == CallFormat::Other(Notation::Python) => {
                vocabulary.has(format.opener())
            }
            Listing::Variable | Listing::Instructions => {
                *format != CallFormat::Bare && template.mentions(format.opener())
            }
        };
        let Some(format) = CallFormat::ALL.into_iter().find(is_its_format) else { return taught };
        Self { format, listing, writes_calls, writes_results: round.contains(RESULT), ..taught }
    }
}

fn finds_call(format: CallFormat, text: &str) -> bool {
    let mut calls =
        text.match_indices(format.opener()).flat_map(|(at, _)| format.read(&text[at..], &[]));
    calls.any(|call| call.name == TOOL && call.arguments.contains(ARGUMENT))
}

fn definition() -> Definition {
    let empty = JsonObject::new().into();
    let parameters = [("type".to_owned(), "object".into()), ("properties".to_owned(), empty)];
    let (name, description) = (TOOL.to_owned(), DESCRIPTION.to_owned());
    Definition {
        function: Function { name, description, parameters: parameters.into_iter().collect() },
    }
}

fn round_trip(user: Turn) -> [Turn; 3] {
    let (id, name) = ("call00000".to_owned(), TOOL.to_owned());
    let arguments = serde_json::json!({"text": ARGUMENT});
    let call = Call { id: id.clone(), function: Invocation { name: name.clone(), arguments } };
    [
        user,
        Turn { tool_calls: vec![call], ..Turn::new("assistant", "") },
        Turn { tool_call_id: Some(id), name: Some(name), ..Turn::new("tool", RESULT) },
    ]
}

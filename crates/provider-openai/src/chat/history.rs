//! A conversation, arranged so that the server takes it. No words of it are lost on the way.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet, VecDeque};

use nearside_contracts::{JsonObject, ToolCall};
use nearside_engine::provider::{Role, Turn};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::dialect::{Dialect, Quirk};

/// What Gemini documents as the signature of a call that it did not make.
const UNSIGNED: &str = "skip_thought_signature_validator";
const SHORT_ID_LENGTH: usize = 9;

#[derive(Serialize)]
pub(super) struct Message<'a> {
    #[serde(serialize_with = "role_name")]
    pub(super) role: Role,
    /// Absent beside calls, where some servers refuse an empty text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) content: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) tool_calls: Vec<Call<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<Cow<'a, str>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub(super) struct Call<'a> {
    id: Cow<'a, str>,
    pub(super) function: Invocation<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<Cow<'a, JsonObject>>,
}

#[derive(Serialize)]
pub(super) struct Invocation<'a> {
    pub(super) name: &'a str,
    #[serde(serialize_with = "as_text")]
    pub(super) arguments: Cow<'a, JsonObject>,
}

fn role_name<S: Serializer>(role: &Role, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(role.as_str())
}

fn as_text<S: Serializer>(object: &JsonObject, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&serde_json::to_string(object).expect("JSON can be written"))
}

/// The messages for these turns. `instructions` are added to the leading system message.
pub(super) fn messages<'a>(
    turns: impl Iterator<Item = Turn<'a>>,
    instructions: impl Iterator<Item = &'a str>,
    dialect: Dialect,
) -> Vec<Message<'a>> {
    let rounds = rounds(turns);
    let mut ids = HashSet::new();
    let mut is_short = |call: &'a ToolCall| {
        let is_plain = call.id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        call.id.len() == SHORT_ID_LENGTH && is_plain && ids.insert(&call.id)
    };
    let renumbers = dialect.has(Quirk::ShortIds)
        && !rounds.iter().flat_map(|round| round.turn.tool_calls).all(&mut is_short);

    let (mut system, mut rest, mut count) = (Vec::new(), Vec::new(), 0);
    for Round { turn, mut results } in rounds {
        let mut message = Message::of(turn, dialect);
        if turn.role == Role::System && (rest.is_empty() || dialect.has(Quirk::LeadingSystemOnly)) {
            system.push(message);
            continue;
        }
        for call in message.tool_calls.iter_mut().filter(|_| renumbers) {
            count += 1;
            call.id = format!("{count:0SHORT_ID_LENGTH$}").into();
        }
        results.sort_by_key(|(call, _)| *call);
        let results = Vec::from_iter(results.into_iter().map(|(call, content)| Message {
            tool_call_id: Some(message.tool_calls[call].id.clone()),
            ..Message::plain(Role::Tool, content)
        }));
        push(&mut rest, message, dialect);
        rest.extend(results);
    }
    system.extend(instructions.map(|text| Message::plain(Role::System, text)));
    let system = system.into_iter().reduce(|mut first, next| {
        first.append(next);
        first
    });
    system.into_iter().chain(rest).collect()
}

/// A turn, with the results of its calls and the index of the call that each answers.
struct Round<'a> {
    turn: Turn<'a>,
    results: Vec<(usize, &'a str)>,
}

/// Pairs results with calls. A chat does that by id, and Chat Completions by position too.
fn rounds<'a>(turns: impl Iterator<Item = Turn<'a>>) -> Vec<Round<'a>> {
    let mut rounds: Vec<Round<'a>> = Vec::new();
    // Some servers give many calls one id. It means those of the last round that used it, in order.
    let mut calls: HashMap<&str, (usize, VecDeque<usize>)> = HashMap::new();
    for turn in turns {
        if let Some(id) = turn.tool_call_id {
            let (round, open) =
                calls.get_mut(id).expect("the engine refuses a result with no call");
            rounds[*round].results.push((open[0], turn.content));
            if open.len() > 1 {
                open.pop_front();
            }
            continue;
        }
        for (index, call) in turn.tool_calls.iter().enumerate() {
            let (round, open) = calls.entry(&call.id).or_default();
            if std::mem::replace(round, rounds.len()) != rounds.len() {
                open.clear();
            }
            open.push_back(index);
        }
        rounds.push(Round { turn, results: Vec::new() });
    }
    rounds
}

/// Adds a message, in a way that keeps the roles alternating for a server that needs it.
fn push<'a>(messages: &mut Vec<Message<'a>>, message: Message<'a>, dialect: Dialect) {
    if dialect.has(Quirk::AlternatingRoles) {
        match (messages.last_mut(), message.role) {
            (Some(last), role) if last.role == role => return last.append(message),
            (Some(Message { role: Role::Tool, .. }), Role::User) => {
                messages.push(Message::plain(Role::Assistant, "Noted."));
            }
            (None, Role::Assistant) => messages.push(Message::plain(Role::User, "Hello.")),
            _ => {}
        }
    }
    messages.push(message);
}

impl<'a> Message<'a> {
    fn plain(role: Role, content: &'a str) -> Self {
        let (name, reasoning_content, tool_calls, tool_call_id) = Default::default();
        let content = Some(content.into());
        Self { role, content, name, reasoning_content, tool_calls, tool_call_id }
    }

    fn of(turn: Turn<'a>, dialect: Dialect) -> Self {
        let mut message = Self { name: turn.name, ..Self::plain(turn.role, turn.content) };
        let has_calls = !turn.tool_calls.is_empty();
        message.content.take_if(|content| content.is_empty() && has_calls);
        if dialect.has(Quirk::NoNames) {
            message.spell_out_name();
        }

        let reasoning = turn.reasoning.filter(|text| !text.is_empty());
        message.reasoning_content =
            if turn.role != Role::Assistant || dialect.has(Quirk::NoReasoning) {
                None
            } else if dialect.has(Quirk::NeedsReasoning) {
                // Some servers take an empty text for a missing one.
                reasoning.or(Some(" "))
            } else {
                reasoning.filter(|_| has_calls && dialect.has(Quirk::SendsReasoning))
            };

        let takes_data = !dialect.has(Quirk::NoExtraContent);
        let needs_data = takes_data && dialect.has(Quirk::NeedsSignatures);
        let returns_data = (needs_data || (takes_data && dialect.has(Quirk::SignsCalls)))
            && !dialect.has(Quirk::ForeignSignatures);
        message.tool_calls.extend(turn.tool_calls.iter().map(|call| Call::of(call, returns_data)));
        // Of several calls at once, only the first is signed.
        if let Some(first) = message.tool_calls.first_mut().filter(|_| needs_data) {
            let unsigned = || object("google", json!({ "thought_signature": UNSIGNED }));
            first.extra_content.get_or_insert_with(unsigned);
        }
        message
    }

    /// Moves the speaker's name into the text.
    fn spell_out_name(&mut self) {
        if let Some((name, content)) = self.name.take().zip(self.content.as_mut()) {
            *content = format!("{name}: {content}").into();
        }
    }

    /// Joins the next message of the same role to this one.
    fn append(&mut self, mut next: Self) {
        if self.name != next.name {
            self.spell_out_name();
            next.spell_out_name();
        }
        match (&mut self.content, next.content) {
            (Some(own), Some(more)) => own.to_mut().extend(["\n\n", &more]),
            (own @ None, more) => *own = more,
            (Some(_), None) => {}
        }
        self.reasoning_content = next.reasoning_content.or(self.reasoning_content);
        self.tool_calls.extend(next.tool_calls);
    }
}

impl<'a> Call<'a> {
    fn of(call: &'a ToolCall, returns_data: bool) -> Self {
        // Servers parse the arguments of earlier calls, and refuse the request if they are no object.
        let malformed = |text: &String| object("malformed_arguments", json!(text));
        let arguments =
            call.raw_arguments.as_ref().map_or(Cow::Borrowed(&call.arguments), malformed);
        Self {
            id: call.id.as_str().into(),
            function: Invocation { name: &call.name, arguments },
            extra_content: call.provider_data.as_ref().filter(|_| returns_data).map(Cow::Borrowed),
        }
    }
}

fn object<'a>(name: &str, value: serde_json::Value) -> Cow<'a, JsonObject> {
    Cow::Owned(JsonObject::from_iter([(name.to_owned(), value)]))
}

//! Puts tool calls together from the fragments that servers stream.
//!
//! OpenAI sends a call's id and name once, and then its arguments in pieces, all under one `index`.
//! Other servers send each call whole, give every call index 0, leave out the index or the id, or
//! repeat the id and name with each piece. So the index and the id only find the call that a
//! fragment may continue, and [`Call::is_continued_by`] decides whether it does. Some also send the
//! arguments again, or replace them, which [`Call::final_arguments`] sorts out.

use std::collections::HashSet;

use nearside_contracts::JsonObject;
use nearside_engine::provider::Completion;
use nearside_engine::tasks::chat::RawCall;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::http::Scalar;

/// At how many of a call's last fragments its arguments may have started over. Each takes a parse.
const MAX_RESTARTS: usize = 32;

#[derive(Deserialize)]
pub(super) struct Fragment {
    #[serde(default)]
    index: Scalar,
    #[serde(default)]
    id: Scalar,
    function: Option<Function>,
    /// Where Gemini puts the signature that it wants back.
    extra_content: Option<Value>,
}

impl Fragment {
    pub(super) fn is_signed(&self) -> bool {
        self.extra_content.as_ref().is_some_and(Value::is_object)
    }
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    /// JSON text, though some servers send the object itself.
    arguments: Option<Value>,
}

/// A call so far, or one fragment of it. What has not been sent is empty.
#[derive(Debug, Default)]
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    /// All fragments' arguments in a row.
    arguments: String,
    /// Where in them a fragment after the first begins with `{`.
    restarts: Vec<usize>,
    extra_content: Option<JsonObject>,
}

#[derive(Debug, Default)]
pub(super) struct Calls(Vec<Call>);

impl Calls {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn take(&mut self, fragment: Fragment) {
        let next = Call::from(fragment);
        let is_anonymous = next.id.is_empty() && next.name.is_empty();
        let by_id = || self.0.iter().rposition(|call| !next.id.is_empty() && call.id == next.id);
        let last = self.0.len().checked_sub(1);
        let latest = match next.index {
            Some(_) => self.0.iter().rposition(|call| call.index == next.index),
            None => by_id().or(last),
        };
        match latest.or(last.filter(|_| is_anonymous)).map(|at| &mut self.0[at]) {
            Some(call) if call.is_continued_by(&next) => call.extend(next),
            None if is_anonymous && next.arguments.is_empty() => {}
            _ => self.0.push(next),
        }
    }

    pub(super) fn add_to(self, mut completion: Completion) -> Completion {
        let mut seen = HashSet::new();
        for (at, call) in self.0.iter().enumerate() {
            let arguments = call.final_arguments();
            // A call may come again under another index, or its name alone under the same one.
            let is_repeat = if call.id.is_empty() {
                let is_same = |it: &Call| (it.index, &it.name) == (call.index, &call.name);
                arguments.is_empty() && call.index.is_some() && self.0[..at].iter().any(is_same)
            } else {
                !seen.insert((&call.id, &call.name, arguments))
            };
            if !is_repeat {
                let raw = RawCall::new(&call.id, &call.name, arguments);
                let data = call.extra_content.iter().cloned();
                completion = completion.with_call(data.fold(raw, RawCall::with_provider_data));
            }
        }
        completion
    }
}

impl Call {
    fn is_continued_by(&self, next: &Self) -> bool {
        // Only a name starts a call: there are servers that make up an id for each fragment.
        if next.name.is_empty() {
            return true;
        }
        let differs = |own: &str, other: &str| !own.is_empty() && !other.is_empty() && own != other;
        // A name can come in pieces too, but only under an index and before the arguments.
        let has_other_name =
            differs(&self.name, &next.name) && (next.index.is_none() || !self.arguments.is_empty());
        if has_other_name || differs(&self.id, &next.id) {
            return false;
        }
        let has_id = !self.id.is_empty() || !next.id.is_empty();
        let may_start = starts_object(&next.arguments) || (next.arguments.is_empty() && !has_id);
        if (has_id && next.index.is_some()) || !may_start {
            return true;
        }
        // With nothing else to tell them apart, whole arguments are those of another call of the
        // same tool, unless they repeat the first or replace a placeholder.
        let own = self.final_arguments();
        let is_same = own == next.arguments || is_empty_object(own);
        !is_whole(own) || (is_same && (has_id || next.index.is_some()))
    }

    fn extend(&mut self, next: Self) {
        if self.id.is_empty() {
            self.id = next.id;
        }
        if self.name != next.name {
            self.name += &next.name;
        }
        if !self.arguments.is_empty() && starts_object(&next.arguments) {
            self.restarts.push(self.arguments.len());
        }
        self.arguments += &next.arguments;
        self.extra_content = next.extra_content.or(self.extra_content.take());
    }

    /// The arguments as the server last meant them. If no reading makes them whole, that is all the
    /// fragments, for the engine to refuse.
    fn final_arguments(&self) -> &str {
        let mut all = self.arguments.as_str();
        for &at in self.restarts.iter().rev().take(MAX_RESTARTS) {
            let Err(error) = serde_json::from_str::<IgnoredAny>(all) else { break };
            let (before, last) = all.split_at(at);
            // Text that merely ends too soon has `last` as a member, unless that repeats its start.
            if !is_whole(last) || (error.is_eof() && !last.starts_with(before)) {
                continue;
            }
            // An empty object after the real arguments only marks their end.
            if !is_empty_object(last) {
                return last;
            }
            all = before;
        }
        all
    }
}

fn starts_object(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

fn is_whole(text: &str) -> bool {
    text.trim_end().ends_with('}') && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn is_empty_object(text: &str) -> bool {
    text.chars().filter(|it| !it.is_whitespace()).eq(['{', '}'])
}

impl From<Fragment> for Call {
    fn from(fragment: Fragment) -> Self {
        let Function { name, arguments } = fragment.function.unwrap_or_default();
        Self {
            index: fragment.index.number(),
            id: fragment.id.text().unwrap_or_default().to_owned(),
            name: name.unwrap_or_default(),
            restarts: Vec::new(),
            extra_content: fragment.extra_content.and_then(|it| serde_json::from_value(it).ok()),
            arguments: match arguments {
                Some(Value::String(text)) => text,
                other => other.map(|json| json.to_string()).unwrap_or_default(),
            },
        }
    }
}

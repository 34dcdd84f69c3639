//! Puts tool calls together from the fragments that servers stream.
//!
//! OpenAI sends a call's id and name once, and then its arguments in pieces, all under one `index`.
//! Other servers send each call whole, give every call index 0, leave out the index or the id, or
//! repeat the id and name with each piece. So the index and the id only find the call that a
//! fragment may continue, and [`Call::is_continued_by`] decides whether it does.

use nearside_engine::provider::Completion;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::http::Scalar;

#[derive(Deserialize)]
pub(super) struct Fragment {
    #[serde(default)]
    index: Scalar,
    #[serde(default)]
    id: Scalar,
    function: Option<Function>,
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
    arguments: String,
}

#[derive(Debug, Default)]
pub(super) struct Calls(Vec<Call>);

impl Calls {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn take(&mut self, fragment: Fragment) {
        let mut next = Call::from(fragment);
        if next.id.is_empty() && next.name.is_empty() && next.arguments.is_empty() {
            return;
        }
        let by_id = || self.0.iter().rposition(|call| !next.id.is_empty() && call.id == next.id);
        let latest = match next.index {
            Some(_) => self.0.iter().rposition(|call| call.index == next.index),
            None => by_id().or(self.0.len().checked_sub(1)),
        };
        match latest.map(|at| &mut self.0[at]) {
            Some(call) if call.is_repeated_by(&next) => {}
            Some(call) if call.is_continued_by(&next) => call.extend(next),
            Some(call) => {
                if next.name.is_empty() {
                    next.name.clone_from(&call.name);
                }
                self.0.push(next);
            }
            None => self.0.push(next),
        }
    }

    pub(super) fn add_to(self, completion: Completion) -> Completion {
        let add =
            |to: Completion, call: Call| to.with_tool_call(call.id, call.name, call.arguments);
        self.0.into_iter().fold(completion, add)
    }
}

impl Call {
    /// Some servers end a call by sending all of it again.
    fn is_repeated_by(&self, next: &Self) -> bool {
        !self.id.is_empty()
            && (&self.id, &self.name, &self.arguments) == (&next.id, &next.name, &next.arguments)
            && self.has_whole_arguments()
    }

    fn is_continued_by(&self, next: &Self) -> bool {
        let differs = |own: &str, other: &str| !own.is_empty() && !other.is_empty() && own != other;
        // A new id alone means nothing: there are servers that make one up for each fragment.
        let has_other_id = differs(&self.id, &next.id) && !next.name.is_empty();
        // A name can come in pieces too, but only under an index and before the arguments.
        let has_other_name =
            differs(&self.name, &next.name) && (next.index.is_none() || !self.arguments.is_empty());
        let starts_over =
            next.arguments.trim_start().starts_with('{') && self.has_whole_arguments();
        !(has_other_id || has_other_name || starts_over)
    }

    fn has_whole_arguments(&self) -> bool {
        self.arguments.trim_end().ends_with('}')
            && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
    }

    fn extend(&mut self, next: Self) {
        if self.id.is_empty() {
            self.id = next.id;
        }
        if self.name != next.name {
            self.name += &next.name;
        }
        self.arguments += &next.arguments;
    }
}

impl From<Fragment> for Call {
    fn from(fragment: Fragment) -> Self {
        let Function { name, arguments } = fragment.function.unwrap_or_default();
        Self {
            index: fragment.index.number(),
            id: fragment.id.text().unwrap_or_default().to_owned(),
            name: name.unwrap_or_default(),
            arguments: match arguments {
                Some(Value::String(text)) => text,
                other => other.map(|json| json.to_string()).unwrap_or_default(),
            },
        }
    }
}

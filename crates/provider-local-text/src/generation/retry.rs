//! Has the model try again where its answer does not fit a schema. It is told what was wrong, in
//! messages that the caller never sees.

use std::collections::HashSet;

use nearside_engine::contracts::{JsonObject, ToolCall};
use nearside_engine::provider::Role;

use super::output::Outcome;
use crate::conversation::{Conversation, Message};
use crate::error::Error;
use crate::grammar::Violation;

/// For one answer: how many of its values may be written again, and how often the whole of it.
const MAX_VALUES: usize = 16;
const MAX_ANSWERS: usize = 2;

/// How a model says that it has no value. To force one on it would be to invent a fact.
const NO_VALUE: [&str; 6] = ["", "n/a", "none", "not available", "null", "unknown"];

#[derive(Default)]
pub(super) struct Retries {
    /// How many of the messages are the caller's.
    given: Option<usize>,
    values: Vec<Violation>,
    answers: Vec<String>,
}

impl Retries {
    /// Prepares `conversation` for the model to write one value again.
    ///
    /// If the second try does not fit either, what follows depends on the value. One that the model
    /// means is an error, since any other would be wrong. One that it made up, such as an id or a
    /// fictional age, is written a third time under the strict grammar.
    pub(super) fn value(
        &mut self,
        conversation: &mut Conversation,
        mut violation: Violation,
    ) -> Result<(), Error> {
        let Violation { value, demand, key, .. } = &violation;
        let subject = if key.is_empty() { "the value".to_owned() } else { format!("\"{key}\"") };
        let earlier = self.values.last().filter(|last| last.kept == violation.kept);
        let given =
            &conversation.messages[..*self.given.get_or_insert(conversation.messages.len())];
        let is_final =
            |earlier: &Violation| earlier.is_arbitrary || is_meant(&earlier.value, value, given);
        if earlier.is_some_and(is_final) || self.values.len() == MAX_VALUES {
            return Err(Error::Misfit(format!(
                "the model's answer does not fit the schema, even on a second try: {subject} must be {demand}"
            )));
        }
        if earlier.is_none() {
            let note = match violation.max_words {
                // A small model that is shown its sentence writes the same one again.
                Some(words) => format!("Be very brief: {subject} has only {words} words."),
                None => format!("Do not write {value} for {subject}. It must be {demand}."),
            };
            conversation.messages.push(Message::new(Role::User, note));
        }
        (conversation.is_retry, violation.is_arbitrary) = (true, earlier.is_some());
        self.values.push(violation);
        Ok(())
    }

    /// The value from which the next try goes on.
    pub(super) fn resumed(&self) -> Option<Violation> {
        self.values.last().cloned()
    }

    /// Prepares `conversation` for a whole new answer, if another try is worth it.
    pub(super) fn answer(
        &mut self,
        conversation: &mut Conversation,
        outcome: &Outcome,
        misfit: &str,
    ) -> bool {
        let draft = format!("{}{:?}", outcome.withheld, outcome.calls);
        if self.answers.len() == MAX_ANSWERS || self.answers.contains(&draft) {
            return false;
        }
        self.given.get_or_insert(conversation.messages.len());
        let id = |index| format!("retry {} {index}", self.answers.len());
        let calls = outcome.calls.iter().enumerate().map(|(index, call)| {
            let arguments: JsonObject = serde_json::from_str(&call.arguments).unwrap_or_default();
            ToolCall::new(id(index), &call.name, arguments)
        });
        let calls: Vec<_> = calls.collect();
        let note = format!("That was refused: {misfit}. Write it again, with that corrected.");
        let results = calls.iter().map(|call| Message {
            call_id: Some(call.id.clone()),
            ..Message::new(Role::Tool, format!("Error: nothing was run. {note}"))
        });
        let mut replies: Vec<_> = results.collect();
        replies.extend(calls.is_empty().then(|| Message::new(Role::User, note)));
        conversation
            .messages
            .push(Message { calls, ..Message::new(Role::Assistant, &outcome.withheld) });
        conversation.messages.extend(replies);
        conversation.is_retry = true;
        self.answers.push(draft);
        self.values.clear();
        true
    }
}

/// Whether the model means a value that it has spelled as `first` and then as `second`. It does if it
/// has taken any of it from the messages, if it insists on figures, if it says that there is no value,
/// and if it is prose, which the grammar could only break off.
fn is_meant(first: &str, second: &str, messages: &[Message]) -> bool {
    let text = serde_json::from_str::<String>(first).unwrap_or_else(|_| first.to_owned());
    let text = text.trim().to_lowercase();
    let own = telling_words(&text);
    let is_source = |message: &Message| {
        let content = message.content.to_lowercase();
        content.contains(&text) || !telling_words(&content).is_disjoint(&own)
    };
    (first == second && !text.contains(char::is_alphabetic))
        || NO_VALUE.contains(&text.as_str())
        || text.split_whitespace().count() > 3
        || messages.iter().any(is_source)
}

/// The numbers, and the words that are too long to be shared by chance.
fn telling_words(text: &str) -> HashSet<&str> {
    let numbers = text.split(|it: char| !it.is_ascii_digit()).map(|it| it.trim_start_matches('0'));
    let words = text.split(|it: char| !it.is_alphabetic()).filter(|word| word.len() > 3);
    numbers.filter(|number| !number.is_empty()).chain(words).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_meant_unless_it_is_made_up() {
        let messages = [Message::new(Role::User, "Tom leaves 東京 at 3pm with the Parcel.")];
        let cases = [
            (r#""Tom""#, r#""tom""#, true),
            (r#""東京""#, r#""Tokyo""#, true),
            (r#""03:00 PM""#, r#""3""#, true),
            (r#""a parcel""#, r#""a box""#, true),
            (r#""N/A""#, r#""""#, true),
            (r#""Fly high, fly far.""#, r#""Fly.""#, true),
            (r#""12/01/24""#, r#""12/01/24""#, true),
            ("150", "150", true),
            ("42", "45", false),
            (r#""the ABC-12""#, r#""the ABC-12""#, false),
        ];
        for (first, second, expected) in cases {
            assert_eq!(is_meant(first, second, &messages), expected, "{first}");
        }
    }
}

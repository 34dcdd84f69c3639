//! Fits a conversation's turns to a template.
//!
//! Templates are written for the conversations of their training. Given another, some raise an error
//! and some leave messages out without a word. So each [`Layout`] is tried on a probe, in which every
//! text is a number between marks, and one is good if all the numbers come through.

use std::collections::HashSet;

use nearside_engine::contracts::JsonObject;
use serde_json::{Value, json};

use super::dialect::Dialect;
use crate::calls::CallFormat;
use crate::template::{Turn, Variables};

/// What is rewritten. Each is a step away from what the model was trained on.
#[derive(Debug, Clone, Copy)]
pub(super) struct Layout {
    /// User and assistant take turns, the user first. A later system message becomes the user's.
    alternates: bool,
    /// So does the first.
    system_as_user: bool,
    calls_as_text: bool,
    results_as_user: bool,
}

impl Layout {
    /// The least rewriting first.
    pub(super) fn all() -> impl Iterator<Item = Self> {
        // The number of steps taken for tools: none, calls, or calls and results.
        let rewritten = (0..3).flat_map(|tools| [(true, false, tools), (true, true, tools)]);
        [(false, false, 0)].into_iter().chain(rewritten).map(
            |(alternates, system_as_user, tools)| Self {
                alternates,
                system_as_user,
                calls_as_text: tools >= 1,
                results_as_user: tools >= 2,
            },
        )
    }

    pub(super) fn apply(self, variables: &Variables, dialect: Dialect) -> Variables {
        let mut variables = variables.clone();
        let (mut turns, mut follows_result) = (Vec::<Turn>::new(), false);
        for mut turn in std::mem::take(&mut variables.messages) {
            // Llama's template raises an error at a second call.
            let is_too_many = dialect.format == CallFormat::Bare && turn.tool_calls.len() > 1;
            if !turn.tool_calls.is_empty()
                && (self.calls_as_text || !dialect.writes_calls || is_too_many)
            {
                let calls = dialect.format.write(&std::mem::take(&mut turn.tool_calls));
                turn.append(&calls);
            }
            let is_result = turn.role == "tool";
            if is_result && (self.results_as_user || !dialect.writes_results) {
                turn = Turn::new(
                    "user",
                    format!("<tool_response>\n{}\n</tool_response>", turn.content),
                );
            }
            if turn.role == "system"
                && if turns.is_empty() { self.system_as_user } else { self.alternates }
            {
                turn = Turn::new("user", turn.content);
            }

            let opens = turns.last().is_none_or(|last| last.role == "system");
            if self.alternates && opens && turn.role == "assistant" {
                turns.push(Turn::new("user", ""));
            }
            match turns.last_mut() {
                Some(last)
                    if (self.alternates || follows_result)
                        && last.role == turn.role
                        && turn.role != "tool" =>
                {
                    last.append(&turn.content);
                    last.tool_calls.extend(turn.tool_calls);
                }
                _ => turns.push(turn),
            }
            follows_result = is_result;
        }
        variables.messages = turns;
        variables
    }
}

/// A conversation of the same shape, whose texts can be found again.
pub(super) struct Probe {
    pub(super) variables: Variables,
    mark: char,
    /// What each number stands for.
    subjects: Vec<String>,
}

impl Probe {
    pub(super) fn new(real: &Variables, mark: char) -> Self {
        let (mut variables, mut subjects) = (real.clone(), Vec::new());
        let mut number = |subject: &str| {
            subjects.push(subject.to_owned());
            format!("{mark}{}{mark}", subjects.len() - 1)
        };
        for turn in &mut variables.messages {
            if !turn.content.trim().is_empty() {
                turn.content = number(&format!("a message of the role `{}`", turn.role));
            }
            turn.tools = turn.tools.as_ref().map(|_| number("the tools"));
            for call in &mut turn.tool_calls {
                let (arguments, number) = (&mut call.function.arguments, number("a tool call"));
                *arguments =
                    if arguments.is_object() { json!({"a": number}) } else { number.into() };
            }
        }
        for tool in variables.tools.iter_mut().flatten() {
            tool.function.description = number("the tools");
            tool.function.parameters = JsonObject::from_iter([
                ("type".to_owned(), Value::from("object")),
                ("properties".to_owned(), json!({})),
            ]);
        }
        Self { variables, mark, subjects }
    }

    /// The first thing that `rendered` lacks.
    pub(super) fn missing(&self, rendered: &str) -> Option<&str> {
        let found: HashSet<usize> =
            rendered.split(self.mark).filter_map(|it| it.parse().ok()).collect();
        (0..self.subjects.len())
            .find(|number| !found.contains(number))
            .map(|it| &*self.subjects[it])
    }
}

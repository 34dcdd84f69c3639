//! Extraction that is held to the text. The model writes no answer. For each field it only says how
//! likely it would write each passage, number or date that the text has, and how likely `null`.
//!
//! ```text
//! schema ─▶ plan ─▶ fields ─┬▶ search ─▶ candidates ─▶ labels ─▶ features ─▶ verdict ─▶ data
//! text ───▶ parts ─▶ haystacks ╯
//! ```

mod assemble;
mod confidence;
mod cursor;
mod dates;
mod features;
mod haystack;
mod inches;
mod judgements;
mod leaves;
mod list;
mod pass;
mod plan;
mod prompt;
mod reader;
mod rows;
mod search;
mod table;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use nearside_engine::contracts::ExtractInput;
use nearside_evidence::{Belief, child_pointer};
use serde_json::{Map, Value};

use self::assemble::Assembly;
pub use self::confidence::{Feature, Features, Observation};
use self::pass::Pass;
use self::plan::{Plan, Shape};
use crate::error::Error;
use crate::generation::Session;

/// One request's extraction, as far as it can be done field by field.
pub(crate) struct Extraction {
    input: ExtractInput,
    plan: Plan,
    /// The only members that are wanted.
    keys: Option<Vec<String>>,
}

pub(crate) struct Extracted {
    pub(crate) json: Value,
    pub(crate) beliefs: HashMap<String, Belief>,
    pub(crate) observations: Vec<Observation>,
    pub(crate) prompt_tokens: usize,
    pub(crate) answer_tokens: usize,
}

impl Extraction {
    /// `None` if nothing of the schema can be read field by field.
    pub(crate) fn new(input: &ExtractInput, keys: Option<Vec<String>>) -> Option<Self> {
        let plan = Plan::new(&Value::Object(input.schema.clone()))?;
        Some(Self { input: input.clone(), plan, keys })
    }

    /// The wanted members that it leaves out, for the model to write under a grammar.
    pub(crate) fn other_keys(&self) -> Vec<String> {
        self.plan.other_keys.iter().filter(|key| self.wants(key)).cloned().collect()
    }

    fn wants(&self, key: &str) -> bool {
        self.plan.is_wrapped
            || self.keys.as_ref().is_none_or(|keys| keys.iter().any(|it| it == key))
    }

    /// Blocks until it is done. `begun` is called once the model has read the first prompt.
    pub(crate) fn run(
        &self,
        session: &mut Session,
        begun: impl FnOnce(),
    ) -> Result<Extracted, Error> {
        let Shape::Object(members) = &self.plan.root.shape else {
            unreachable!("the root is an object")
        };
        let members = Vec::from_iter(members.iter().filter(|member| self.wants(&member.key)));
        let fields = Vec::from_iter(members.iter().flat_map(|member| member.fields()));
        let mut pass = Pass::new(&self.input, &self.plan, &fields);
        let (readings, prompt_tokens) = (pass.read(session, begun)?, pass.tokens);

        let (mut assembly, mut readings) = (Assembly::default(), readings.into_iter());
        let json = if self.plan.is_wrapped {
            assembly.build(members[0], "", &mut readings).value.expect("it is required")
        } else {
            let built = members.iter().filter_map(|member| {
                let built = assembly.build(member, &child_pointer("", &member.key), &mut readings);
                Some((member.key.clone(), built.value?))
            });
            Map::from_iter(built).into()
        };
        let answer_tokens = session.chat.continuation(&json.to_string(), &session.cancel)?.len();
        let Assembly { beliefs, observations } = assembly;
        Ok(Extracted { json, beliefs, observations, prompt_tokens, answer_tokens })
    }
}

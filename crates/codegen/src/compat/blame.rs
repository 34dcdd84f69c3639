//! Finds the keyword that refuses a document.

use std::cmp::Reverse;

use serde_json::Value;

use super::report::{Example, name};
use crate::Place;
use crate::sample::is_made_up;
use crate::schema::{Bundle, Clause, Keyword, Model, NodeId, Oracle, validator};

/// A reason may quote the value, which may have been made long to pass a bound.
const MAX_QUOTED: usize = 60;

struct Blame {
    node: NodeId,
    /// None for the schema `false`.
    keyword: Option<Keyword>,
    /// Of the value, in the document.
    pointer: String,
    /// The member that is missing, or not allowed.
    member: Option<String>,
}

pub(super) struct Judge<'a> {
    model: &'a Model,
    oracle: Oracle<'a>,
    /// Whether the other version has the same keyword in the same place.
    is_unchanged: &'a dyn Fn(NodeId, Option<Keyword>) -> bool,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        model: &'a Model,
        is_unchanged: &'a dyn Fn(NodeId, Option<Keyword>) -> bool,
    ) -> Self {
        Self { model, oracle: Oracle::new(model), is_unchanged }
    }

    /// An example for each of the innermost keywords that refuse `document`.
    pub(super) fn examples(&self, id: NodeId, document: &Value) -> Vec<Example> {
        let examples = self.blame(id, document, "").into_iter().map(|blame| {
            let place = &self.model[blame.node].place;
            let is_old = (self.is_unchanged)(blame.node, blame.keyword);
            Example {
                via: is_old.then(|| {
                    format!("{} at {}", name(&self.model[id].place), blame.pointer)
                        .trim_end_matches(" at ")
                        .to_owned()
                }),
                place: blame.keyword.map_or_else(|| place.clone(), |keyword| place.join(keyword)),
                reason: self.reason(&blame, document),
                pointer: blame.pointer,
                member: blame.member,
                document: document.clone(),
                document_of: None,
                accepted: false,
            }
        });
        examples.collect()
    }

    /// What the keyword has against the value, mostly in the jsonschema crate's words.
    fn reason(&self, blame: &Blame, document: &Value) -> String {
        if let Some(key) = blame.member.as_ref().filter(|_| blame.keyword.is_some()) {
            return format!("{key:?} is a required property");
        }
        let reason =
            blame.keyword.zip(document.pointer(&blame.pointer)).and_then(|(keyword, value)| {
                let mut bundle = Bundle::new(self.model);
                let schema = bundle.clause(Clause { node: blame.node, keyword });
                let validator = validator(&bundle.finish(schema)).ok()?;
                let error = validator.validate(value).err()?;
                Some(if value.to_string().len() > MAX_QUOTED {
                    error.masked().to_string()
                } else {
                    error.to_string()
                })
            });
        reason.unwrap_or_else(|| "nothing is allowed here".to_owned())
    }

    fn blame(&self, id: NodeId, value: &Value, pointer: &str) -> Vec<Blame> {
        let node = &self.model[id];
        let own =
            |keyword, member| Blame { node: id, keyword, pointer: pointer.to_owned(), member };
        if node.refuses_all {
            let key =
                pointer.rsplit_once('/').map(|(_, key)| key.replace("~1", "/").replace("~0", "~"));
            // Each field that a closed object has lost is a break of its own, but its closing is one.
            let is_closing = node.place.pointer.ends_with("Properties");
            return vec![own(None, key.filter(|key| is_closing && !is_made_up(key)))];
        }
        let clauses = node
            .keywords
            .keys()
            .filter(|it| it.validates())
            .map(|keyword| Clause { node: id, keyword: *keyword });
        let blames =
            clauses.filter(|clause| !self.oracle.allows(*clause, value)).flat_map(|clause| {
                if clause.keyword == Keyword::Required {
                    let missing = node.required().filter(|key| value.get(key).is_none());
                    return missing
                        .map(|key| own(Some(clause.keyword), Some(key.to_owned())))
                        .collect();
                }
                Some(self.below(clause, value, pointer))
                    .filter(|it| !it.is_empty())
                    .unwrap_or_else(|| vec![own(Some(clause.keyword), None)])
            });
        blames.collect()
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "any other keyword takes the blame itself")]
    fn below(&self, clause: Clause, value: &Value, pointer: &str) -> Vec<Blame> {
        let node = &self.model[clause.node];
        let here =
            |keyword| node.schemas(keyword).into_iter().map(|it| self.blame(it, value, pointer));
        match clause.keyword {
            Keyword::Ref | Keyword::DynamicRef | Keyword::AllOf => {
                here(clause.keyword).flatten().collect()
            }
            Keyword::If => {
                let holds = here(Keyword::If).flatten().next().is_none();
                here(if holds { Keyword::Then } else { Keyword::Else }).flatten().collect()
            }
            // The branch that was meant is the one that would take the value but for a change. If each has
            // an old objection, that branch is gone, and the choice takes the blame.
            Keyword::AnyOf | Keyword::OneOf => {
                let is_tag =
                    |it: &Blame| it.keyword == Some(Keyword::Const) && it.pointer != pointer;
                let is_meant = |blames: &Vec<Blame>| {
                    blames.iter().all(|it| !is_tag(it) && !(self.is_unchanged)(it.node, it.keyword))
                };
                let depth = |blames: &Vec<Blame>| {
                    blames
                        .iter()
                        .map(|it| it.pointer.matches('/').count())
                        .min()
                        .unwrap_or(usize::MAX)
                };
                here(clause.keyword)
                    .filter(is_meant)
                    .min_by_key(|it| (Reverse(depth(it)), it.len()))
                    .unwrap_or_default()
            }
            _ => {
                let parts = self.oracle.parts(clause, value).into_iter().flatten();
                parts
                    .flat_map(|(schema, key, part)| {
                        self.blame(
                            schema,
                            part,
                            &format!("{pointer}{}", Place::root("").join(key).pointer),
                        )
                    })
                    .collect()
            }
        }
    }
}

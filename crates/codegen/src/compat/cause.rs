//! Finds the keyword that refuses a document.

use std::cmp::Reverse;

use serde_json::Value;

use super::report::{Example, name};
use super::version::as_written;
use crate::Location;
use crate::sample::is_placeholder;
use crate::schema::{Bundle, Clause, Interpreter, Keyword, Model, NodeId, validator};

/// A reason may quote the value, which may have been made long to pass a bound.
const MAX_QUOTED: usize = 60;

struct Cause {
    node: NodeId,
    /// None for the schema `false`.
    keyword: Option<Keyword>,
    /// Of the value, in the document.
    pointer: String,
    /// The member that is missing, or not allowed.
    member: Option<String>,
    /// The last keyword on the way to it that has changed, itself included.
    edit: Option<Edit>,
}

/// A keyword of a schema, or none for the schema as a whole.
pub(super) type Edit = (NodeId, Option<Keyword>);

pub(super) struct Explainer<'a> {
    model: &'a Model,
    interpreter: Interpreter<'a>,
    /// Whether the other version has the same keyword in the same location.
    is_unchanged: &'a dyn Fn(NodeId, Option<Keyword>) -> bool,
}

impl<'a> Explainer<'a> {
    pub(super) fn new(
        model: &'a Model,
        is_unchanged: &'a dyn Fn(NodeId, Option<Keyword>) -> bool,
    ) -> Self {
        Self { model, interpreter: Interpreter::new(model), is_unchanged }
    }

    /// An example for each of the innermost keywords that refuse `document`, with the change that made it so.
    pub(super) fn examples(&self, id: NodeId, document: &Value) -> Vec<(Example, Edit)> {
        let examples = self.causes(id, document, "").into_iter().map(|cause| {
            let location = as_written(&self.model[cause.node].location);
            let is_old = (self.is_unchanged)(cause.node, cause.keyword);
            let example = Example {
                via: is_old.then(|| {
                    format!("{} at {}", name(&self.model[id].location), cause.pointer)
                        .trim_end_matches(" at ")
                        .to_owned()
                }),
                location: cause
                    .keyword
                    .map_or_else(|| location.clone(), |keyword| location.join(keyword)),
                reason: self.reason(&cause, document),
                pointer: cause.pointer,
                member: cause.member,
                document: document.clone(),
                document_of: None,
                accepted: false,
            };
            (example, cause.edit.unwrap_or((id, None)))
        });
        examples.collect()
    }

    /// Why the keyword refuses the value, mostly in the jsonschema crate's words.
    fn reason(&self, cause: &Cause, document: &Value) -> String {
        if let Some(key) = cause.member.as_ref().filter(|_| cause.keyword.is_some()) {
            return format!("{key:?} is a required property");
        }
        let reason =
            cause.keyword.zip(document.pointer(&cause.pointer)).and_then(|(keyword, value)| {
                let mut bundle = Bundle::new(self.model);
                let schema = bundle.clause(Clause { node: cause.node, keyword });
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

    fn causes(&self, id: NodeId, value: &Value, pointer: &str) -> Vec<Cause> {
        let node = &self.model[id];
        let edit = |keyword| (!(self.is_unchanged)(id, keyword)).then_some((id, keyword));
        let own = |keyword, member| Cause {
            node: id,
            keyword,
            pointer: pointer.to_owned(),
            member,
            edit: edit(keyword),
        };
        if node.refuses_all {
            let key =
                pointer.rsplit_once('/').map(|(_, key)| key.replace("~1", "/").replace("~0", "~"));
            // Each field that a closed object has lost is a break of its own, but its closing is one.
            let is_closing = node.location.pointer.ends_with("Properties");
            return vec![own(None, key.filter(|key| is_closing && !is_placeholder(key)))];
        }
        let clauses = node
            .keywords
            .keys()
            .filter(|it| it.validates())
            .map(|keyword| Clause { node: id, keyword: *keyword });
        let causes =
            clauses.filter(|clause| !self.interpreter.allows(*clause, value)).flat_map(|clause| {
                if clause.keyword == Keyword::Required {
                    let missing = node.required().filter(|key| value.get(key).is_none());
                    return missing
                        .map(|key| own(Some(clause.keyword), Some(key.to_owned())))
                        .collect();
                }
                let mut below = self.below(clause, value, pointer);
                for cause in below.iter_mut().filter(|it| it.edit.is_none()) {
                    cause.edit = edit(Some(clause.keyword));
                }
                if below.is_empty() { vec![own(Some(clause.keyword), None)] } else { below }
            });
        causes.collect()
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "any other keyword is itself the cause")]
    fn below(&self, clause: Clause, value: &Value, pointer: &str) -> Vec<Cause> {
        let node = &self.model[clause.node];
        let here =
            |keyword| node.schemas(keyword).into_iter().map(|it| self.causes(it, value, pointer));
        match clause.keyword {
            Keyword::Ref | Keyword::DynamicRef | Keyword::AllOf => {
                here(clause.keyword).flatten().collect()
            }
            Keyword::If => {
                let holds = here(Keyword::If).flatten().next().is_none();
                here(if holds { Keyword::Then } else { Keyword::Else }).flatten().collect()
            }
            // The intended branch is the one that would take the value but for a change. If an unchanged
            // keyword of each refuses it, that branch is gone, and the choice itself is the cause.
            Keyword::AnyOf | Keyword::OneOf => {
                let is_tag =
                    |it: &Cause| it.keyword == Some(Keyword::Const) && it.pointer != pointer;
                let is_intended = |causes: &Vec<Cause>| {
                    causes.iter().all(|it| !is_tag(it) && !(self.is_unchanged)(it.node, it.keyword))
                };
                let depth = |causes: &Vec<Cause>| {
                    causes
                        .iter()
                        .map(|it| it.pointer.matches('/').count())
                        .min()
                        .unwrap_or(usize::MAX)
                };
                here(clause.keyword)
                    .filter(is_intended)
                    .min_by_key(|it| (Reverse(depth(it)), it.len()))
                    .unwrap_or_default()
            }
            _ => {
                let parts = self.interpreter.parts(clause, value).into_iter().flatten();
                parts
                    .flat_map(|(schema, key, part)| {
                        self.causes(
                            schema,
                            part,
                            &format!("{pointer}{}", Location::root("").join(key).pointer),
                        )
                    })
                    .collect()
            }
        }
    }
}

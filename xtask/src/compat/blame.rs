//! Finds the keyword that refuses a document.

use serde_json::Value;

use crate::Place;
use crate::schema::{Bundle, Clause, Keyword, Model, NodeId, Oracle};

pub(super) struct Blame {
    /// Of the keyword, in its own file.
    pub(super) place: Place,
    /// Of the value, in the document.
    pub(super) pointer: String,
    clause: Option<Clause>,
}

impl Blame {
    /// What the keyword has against the value, in the jsonschema crate's words.
    pub(super) fn reason(&self, model: &Model, document: &Value) -> String {
        let reason = self.clause.and_then(|clause| {
            let mut bundle = Bundle::new(model);
            let schema = bundle.clause(clause);
            let validator = jsonschema::draft202012::new(&bundle.finish(schema)).ok()?;
            Some(validator.validate(document.pointer(&self.pointer)?).err()?.to_string())
        });
        reason.unwrap_or_else(|| "nothing is allowed here".to_owned())
    }
}

pub(super) struct Judge<'a> {
    model: &'a Model,
    oracle: Oracle<'a>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        Self { model, oracle: Oracle::new(model) }
    }

    /// The innermost keywords that refuse `value`, which stands at `pointer`.
    pub(super) fn blame(&self, id: NodeId, value: &Value, pointer: &str) -> Vec<Blame> {
        let node = &self.model[id];
        if node.refuses_all {
            return vec![Blame {
                place: node.place.clone(),
                pointer: pointer.to_owned(),
                clause: None,
            }];
        }
        let clauses = node.keywords.keys().map(|keyword| Clause { node: id, keyword: *keyword });
        let is_broken = |it: &Clause| it.keyword.validates() && !self.oracle.allows(*it, value);
        let broken: Vec<_> = clauses.filter(is_broken).collect();
        let blames = broken.iter().copied().flat_map(|clause| {
            // A keyword is judged together with its companions, so the fault may be theirs.
            let is_excused =
                broken.iter().any(|it| clause.keyword.companions().contains(&it.keyword));
            let mut blames = self.below(clause, value, pointer);
            if blames.is_empty() && !is_excused {
                let place = node.place.join(clause.keyword);
                blames.push(Blame { place, pointer: pointer.to_owned(), clause: Some(clause) });
            }
            blames
        });
        blames.collect()
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "any other keyword takes the blame itself")]
    fn below(&self, Clause { node, keyword }: Clause, value: &Value, pointer: &str) -> Vec<Blame> {
        let node = &self.model[node];
        let here =
            |keyword| node.schemas(keyword).into_iter().map(|it| self.blame(it, value, pointer));
        let child = |schema, key: &str, child| {
            self.blame(schema, child, &format!("{pointer}{}", Place::root("").join(key).pointer))
        };
        match keyword {
            Keyword::Ref | Keyword::DynamicRef | Keyword::AllOf => {
                here(keyword).flatten().collect()
            }
            Keyword::If => {
                let holds = here(Keyword::If).flatten().next().is_none();
                here(if holds { Keyword::Then } else { Keyword::Else }).flatten().collect()
            }
            // The branch that was meant is the one whose tag fits, and that has the least against it.
            Keyword::AnyOf | Keyword::OneOf => {
                let is_tag =
                    |blame: &Blame| blame.clause.is_some_and(|it| it.keyword == Keyword::Const);
                let branches = here(keyword).filter(|blames| !blames.iter().any(is_tag));
                branches.min_by_key(Vec::len).unwrap_or_default()
            }
            Keyword::Properties => (node.members(keyword))
                .flat_map(|(key, schema)| value.get(key).map(|it| child(schema, key, it)))
                .flatten()
                .collect(),
            Keyword::Items if !node.has(Keyword::PrefixItems) => {
                let items = value.as_array().into_iter().flatten().enumerate();
                let blames = items.flat_map(|(at, it)| {
                    node.schema(keyword).map(|schema| child(schema, &at.to_string(), it))
                });
                blames.flatten().collect()
            }
            Keyword::AdditionalProperties if !node.has(Keyword::PatternProperties) => {
                let others = value
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(key, _)| node.property(key).is_none());
                others
                    .flat_map(|(key, it)| node.schema(keyword).map(|schema| child(schema, key, it)))
                    .flatten()
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

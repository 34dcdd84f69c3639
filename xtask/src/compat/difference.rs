//! Whether one version accepts documents that another refuses.

use std::collections::BTreeMap;

use anyhow::Result;
use jsonschema::canonical::Satisfiability;
use serde_json::Value;

use super::blame::Judge;
use super::inclusion::{Prover, subtract};
use super::report::Example;
use crate::ir::{DefId, Program, Type};
use crate::sample::Sampler;
use crate::schema::{Bundle, Model, NodeId, Source};
use crate::{Generated, lower};

/// One version of one schema file.
#[derive(Clone, Copy)]
pub(super) struct Version<'a> {
    pub(super) generated: &'a Generated,
    pub(super) source: &'a Source,
    pub(super) node: NodeId,
    pub(super) ty: DefId,
}

impl Version<'_> {
    /// As it was written, with what it refers to.
    pub(super) fn written(&self) -> Value {
        Bundle::standalone(&self.generated.model, self.node)
    }

    /// As its types see it: `jsonschema::canonical` decides far more about that form.
    pub(super) fn typed(&self) -> Value {
        self.generated.program.standalone_schema(&Type::Named(self.ty))
    }
}

pub(super) enum Difference {
    /// Proved.
    Empty,
    /// With an example for each keyword that refuses, as far as examples were found.
    Exists(Vec<Example>),
    Undecided(String),
}

/// The documents of `from` that `to` refuses. `scope` is `from`'s schema, or a part of it.
pub(super) fn difference(from: Version<'_>, scope: &Value, to: Version<'_>) -> Result<Difference> {
    if let Some((program, root)) = types_of(scope)
        && Prover::new(&program, &to.generated.program)
            .proves(&Type::Named(root), &Type::Named(to.ty))
    {
        return Ok(Difference::Empty);
    }

    // An example counts only if the schemas as they were written confirm it.
    let [in_scope, before, after] =
        [scope, &from.written(), &to.written()].map(jsonschema::draft202012::new);
    let (in_scope, before, after) = (in_scope?, before?, after?);
    let examples = |program: &Program, root: DefId| {
        let mut documents = Sampler::new(program).of_definition(root);
        documents.retain(|it| !after.is_valid(it) && before.is_valid(it) && in_scope.is_valid(it));
        one_per_keyword(documents, to)
    };
    let found = examples(&from.generated.program, from.ty);
    if !found.is_empty() {
        return Ok(Difference::Exists(found));
    }

    let remainder = match subtract(scope, &to.typed()) {
        Ok(remainder) => remainder,
        Err(error) => return Ok(Difference::Undecided(error.to_string())),
    };
    let found =
        types_of(&remainder.to_json_schema()).map(|(program, root)| examples(&program, root));
    Ok(match (remainder.satisfiability(), found.unwrap_or_default()) {
        (_, found) if !found.is_empty() => Difference::Exists(found),
        (Satisfiability::Yes, none) => Difference::Exists(none),
        (Satisfiability::No, _) => Difference::Empty,
        (Satisfiability::Unknown, _) => {
            Difference::Undecided("there is neither a proof nor a counterexample".to_owned())
        }
    })
}

fn types_of(schema: &Value) -> Option<(Program, DefId)> {
    let source = Source { file: "derived".to_owned(), text: schema.to_string() };
    let program = lower::lower(&Model::load(vec![source]).ok()?).ok()?;
    let root = program.roots.first()?.id;
    Some((program, root))
}

/// The shortest document that each keyword of `to` refuses.
fn one_per_keyword(mut documents: Vec<Value>, to: Version<'_>) -> Vec<Example> {
    let model = &to.generated.model;
    let judge = Judge::new(model);
    documents.sort_by_cached_key(|document| document.to_string().len());
    let mut examples = BTreeMap::new();
    for document in documents {
        for blame in judge.blame(to.node, &document, "") {
            examples.entry(blame.place.clone()).or_insert_with(|| Example {
                reason: blame.reason(model, &document),
                place: blame.place,
                pointer: blame.pointer,
                document: document.clone(),
            });
        }
    }
    examples.into_values().collect()
}

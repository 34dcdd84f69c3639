//! From JSON to nodes. Every problem is noted and loading goes on, so that all are reported at once.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::Value;
use url::Url;

use super::draft::Dialect;
use super::keyword::Form;
use super::normalise::{Member, Normal, Severity, is_schema, without_repeats};
use super::openapi::Components;
use super::patterns::with_numbered_references;
use super::{Argument, Draft, Input, Keyword, Model, Node, NodeId};
use crate::Options;
use crate::refusal::{Location, Refusal, Refusals};

impl Model {
    /// Parses the files and resolves their references. Nothing is fetched.
    pub(crate) fn load(input: &Input, options: &Options) -> Result<Self> {
        let (scopes, documents, resources, anchors, locations, refusals) = Default::default();
        let (stand_ins, nullable, discriminators, components) = Default::default();
        let mut loader = Loader {
            input,
            options,
            model: Self { read: Some(Arc::clone(&input.read)), ..Self::default() },
            scopes,
            documents,
            resources,
            anchors,
            locations,
            refusals,
            stand_ins,
            nullable,
            discriminators,
            components,
        };
        loader.add_roots()?;
        loader.link()?;
        loader.finish()
    }
}

/// What a file is, if it does not say that it is an OpenAPI document.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expect {
    Schema,
    /// Something that holds a schema. Among the files of an API that may be a mere map of them.
    Holder,
    /// Paths, parameters or the like.
    Parts,
}

/// What a node inherits from those around it.
#[derive(Clone)]
pub(super) struct Scope {
    /// The nearest enclosing schema with an `$id`, or the file's root.
    pub(super) resource: NodeId,
    pub(super) base: Rc<Url>,
    pub(super) dialect: Dialect,
    /// In an OpenAPI document, the schema that `$recursiveRef` means.
    pub(super) recursive: Option<NodeId>,
}

pub(super) struct Loader<'a> {
    pub(super) input: &'a Input,
    pub(super) options: &'a Options,
    pub(super) model: Model,
    /// Indexed by `NodeId`.
    pub(super) scopes: Vec<Scope>,
    /// By the file's name.
    pub(super) documents: HashMap<String, Rc<Value>>,
    /// A name that several have is an error only where it is used.
    pub(super) resources: HashMap<Url, Vec<NodeId>>,
    pub(super) anchors: HashMap<(NodeId, String), Vec<NodeId>>,
    pub(super) locations: HashMap<Location, NodeId>,
    pub(super) refusals: Vec<Refusal>,
    /// The roots of the files that are no schema. Each stands for `true`.
    pub(super) stand_ins: HashSet<NodeId>,
    /// The schemas that have `nullable: true`.
    pub(super) nullable: BTreeSet<NodeId>,
    /// Those that have yet to be linked.
    pub(super) discriminators: HashMap<NodeId, Value>,
    pub(super) components: Components,
}

impl Loader<'_> {
    /// Adds a node that no file spells out, in the scope of `beside`.
    pub(super) fn add_made(
        &mut self,
        beside: NodeId,
        location: Location,
        keywords: IndexMap<Keyword, Argument>,
    ) -> NodeId {
        let id = self.add(&Value::Bool(true), location, self.scopes[beside.0].clone(), None);
        self.model.nodes[id.0].keywords = keywords;
        id
    }

    pub(super) fn add(
        &mut self,
        json: &Value,
        location: Location,
        mut scope: Scope,
        label: Option<&str>,
    ) -> NodeId {
        let id = NodeId(self.model.nodes.len());
        let (label, refuses_all) = (label.map(str::to_owned), matches!(json, Value::Bool(false)));
        self.model.nodes.push(Node { label, refuses_all, ..Node::new(location.clone()) });
        self.locations.insert(location.clone(), id);
        let Value::Object(object) = json else {
            self.scopes.push(scope);
            return id;
        };
        // Since 2019-09, an embedded resource may be of another draft.
        let own_draft =
            json.get("$id").and(json.get("$schema")).and_then(|uri| Draft::named(uri.as_str()?));
        let may_switch = scope.dialect.draft >= Draft::V2019 && !scope.dialect.is_older_openapi();
        if let Some(draft) = own_draft.filter(|_| may_switch) {
            scope.dialect = Dialect { openapi: scope.dialect.openapi, ..draft.into() };
        }
        if scope.dialect.openapi.is_some() && scope.dialect.draft == Draft::V2020 {
            self.follow_recursion(id, json, &mut scope);
        }
        let Normal { members, is_nullable, problems } = Normal::of(object, scope.dialect);
        self.nullable.extend(is_nullable.then_some(id));
        for (severity, name, reason) in problems {
            self.note(severity, location.refuse(name, reason));
        }
        self.register(id, &members, &mut scope);
        self.scopes.push(scope.clone());
        for Member { written, keyword, json } in members {
            let argument = self.argument(keyword, &json, &location.join(written), &scope);
            let is_asserted =
                |format| self.options.assert_formats || self.options.formats.contains_key(format);
            if keyword == Keyword::Format && json.as_str().is_some_and(is_asserted) {
                self.model.nodes[id.0].keywords.insert(Keyword::AssertedFormat, argument.clone());
            }
            self.model.nodes[id.0].keywords.insert(keyword, argument);
        }
        let is_openapi = scope.dialect.openapi.is_some();
        if let Some(discriminator) = json.get("discriminator").filter(|_| is_openapi) {
            self.discriminators.insert(id, discriminator.clone());
        }
        // OpenAPI defines these formats. In JSON Schema a format refuses nothing unless it is asserted.
        if (is_openapi || self.options.assert_formats) && !self.options.wide_integers {
            self.model.nodes[id.0].bound_by_format();
        }
        id
    }

    /// In an OpenAPI document `#` is no schema. There `$recursiveRef` can only mean the schema around it
    /// that has `$recursiveAnchor`, or else the outermost one.
    fn follow_recursion(&mut self, id: NodeId, json: &Value, scope: &mut Scope) {
        let target = scope.recursive.filter(|_| json["$recursiveAnchor"] != true).unwrap_or(id);
        scope.recursive = Some(target);
        if json.get("$recursiveRef").is_some() {
            self.model.nodes[id.0].keywords.insert(Keyword::DynamicRef, Argument::Schema(target));
        }
    }

    fn argument(
        &mut self,
        keyword: Keyword,
        json: &Value,
        location: &Location,
        scope: &Scope,
    ) -> Argument {
        let labels = matches!(keyword, Keyword::Defs | Keyword::Definitions);
        match (keyword.form(), json) {
            (Form::Schema, _) => {
                Argument::Schema(self.add(json, location.clone(), scope.clone(), None))
            }
            (Form::List, Value::Array(items)) => {
                let add = |(at, item)| self.add(item, location.join(at), scope.clone(), None);
                Argument::List(items.iter().enumerate().map(add).collect())
            }
            (Form::Map, Value::Object(members)) => {
                let members =
                    members.iter().filter(|(_, member)| is_schema(member)).map(|(key, member)| {
                        (
                            if keyword == Keyword::PatternProperties {
                                with_numbered_references(key)
                            } else {
                                key.clone()
                            },
                            self.add(
                                member,
                                location.join(key),
                                scope.clone(),
                                labels.then_some(key),
                            ),
                        )
                    });
                Argument::Map(members.collect())
            }
            (_, Value::String(pattern)) if keyword == Keyword::Pattern => {
                Argument::Data(with_numbered_references(pattern).into())
            }
            _ => Argument::Data(without_repeats(keyword, json)),
        }
    }

    /// Notes the names by which the node can be referred to.
    fn register(&mut self, id: NodeId, members: &[Member<'_>], scope: &mut Scope) {
        let text = |keyword| {
            members
                .iter()
                .find(|it| it.keyword == keyword)
                .and_then(|it| Some((it.written, it.json.as_str()?)))
        };
        let location = self.model[id].location.clone();
        if let Some((written, uri)) = text(Keyword::Id) {
            match scope.base.join(uri.trim_end_matches('#')) {
                Ok(uri) => {
                    (scope.resource, scope.base) = (id, Rc::new(uri.clone()));
                    let other = add_holder(self.resources.entry(uri).or_default(), id);
                    self.note_duplicate(&location, written, other);
                }
                Err(error) => self.note(
                    Severity::Warning,
                    location.refuse(written, format!("is not a usable URI: {error}")),
                ),
            }
        }
        for (written, name) in
            [Keyword::Anchor, Keyword::DynamicAnchor].into_iter().filter_map(text)
        {
            let other =
                add_holder(self.anchors.entry((scope.resource, name.to_owned())).or_default(), id);
            self.note_duplicate(&location, written, other);
        }
    }

    fn note_duplicate(&mut self, location: &Location, keyword: &str, other: Option<NodeId>) {
        if let Some(other) = other {
            self.note(
                Severity::Unknown,
                location
                    .refuse(keyword, format!("is also the name of {}", self.model[other].location)),
            );
        }
    }

    pub(super) fn note(&mut self, severity: Severity, refusal: Refusal) {
        match (severity, self.options.strict) {
            (Severity::Error, _) | (Severity::Warning | Severity::Unknown, true) => {
                self.refusals.push(refusal)
            }
            (Severity::Notice, _) | (Severity::Warning, false) => self.model.warnings.push(refusal),
            (Severity::Unknown, false) => {}
        }
    }

    fn finish(mut self) -> Result<Model> {
        self.check_older_meanings();
        if !self.refusals.is_empty() {
            // What several operations refer to is read once for each.
            let mut seen = HashSet::new();
            self.refusals.retain(|it| seen.insert(it.to_string()));
            return Err(Refusals(self.refusals).into());
        }
        self.apply_nullable();
        self.label_operations();
        let resources: Vec<_> = self.scopes.iter().map(|scope| scope.resource).collect();
        self.model
            .resolve_dynamic_references(&resources)
            .and_then(|()| self.model.check_loops())
            .map_err(Refusals::from)?;
        let warnings = [self.model.warnings.clone(), self.model.unmatched_values()].concat();
        self.model.warnings = summed_up(warnings);
        Ok(self.model)
    }

    /// Finds the two cases where an older draft means something that 2020-12 can't say.
    fn check_older_meanings(&mut self) {
        let model = &self.model;
        let of = |draft| {
            model.ids().filter(|id| self.scopes[id.0].dialect.draft == draft).collect::<Vec<_>>()
        };
        for id in
            of(Draft::V2019).into_iter().filter(|id| model[*id].has(Keyword::UnevaluatedItems))
        {
            if model
                .reach(&[id], Keyword::applies_in_place)
                .iter()
                .any(|it| model[*it].has(Keyword::Contains))
            {
                let reason =
                    "is not supported beside `contains` in 2019-09, where that evaluates no items";
                self.refusals.push(model[id].location.refuse(Keyword::UnevaluatedItems, reason));
            }
        }
        // Whether `1.0` is an integer is settled once for all types, so drafts that disagree can't both have it.
        let integers = model.ids().filter(|id| model[*id].demands_integer());
        let (old, new): (Vec<_>, Vec<_>) =
            integers.partition(|id| self.scopes[id.0].dialect.draft == Draft::V4);
        let reason =
            "is `integer`, which takes `1.0` here because other files are of a later draft than 4";
        let warning = old
            .first()
            .filter(|_| !new.is_empty())
            .map(|id| model[*id].location.refuse(Keyword::Type, reason));
        self.model.warnings.extend(warning);
        self.model.strict_integers = !old.is_empty() && new.is_empty();
    }
}

/// The first few warnings about each keyword of each file. The last of them counts the rest.
fn summed_up(warnings: Vec<Refusal>) -> Vec<Refusal> {
    const MAX_ALIKE: usize = 10;
    let mut groups = IndexMap::<_, IndexMap<_, _>>::new();
    for warning in warnings {
        let group =
            groups.entry((warning.location.file.clone(), warning.keyword.clone())).or_default();
        group.insert(warning.to_string(), warning);
    }
    let groups = groups.into_values().flat_map(|mut group| {
        if group.len() > MAX_ALIKE {
            let more = group.split_off(MAX_ALIKE).len();
            group[MAX_ALIKE - 1].reason += &format!(" (the file has {more} more like this)");
        }
        group.into_values()
    });
    groups.collect()
}

/// Adds `id` to those that have a name, and returns another that has it.
fn add_holder(holders: &mut Vec<NodeId>, id: NodeId) -> Option<NodeId> {
    if !holders.contains(&id) {
        holders.push(id);
    }
    holders.iter().copied().find(|it| *it != id)
}

//! From files to nodes. Every problem is noted and loading goes on, so that all are reported at once.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Result, bail};
use indexmap::IndexMap;
use serde_json::Value;
use url::Url;

use super::draft::Dialect;
use super::keyword::Form;
use super::normalise::{Member, Normal, Severity, is_schema, without_repeats};
use super::{Argument, Draft, Input, Keyword, Model, Node, NodeId, Source};
use crate::Options;
use crate::refusal::{Location, Refusal, Refusals};

impl Model {
    /// Parses the files and resolves their references. Nothing is fetched.
    pub(crate) fn load(input: &Input, options: &Options) -> Result<Self> {
        let (model, scopes, documents, resources, anchors, locations, refusals) =
            Default::default();
        let mut loader = Loader {
            input,
            options,
            model,
            scopes,
            documents,
            resources,
            anchors,
            locations,
            refusals,
        };
        for source in &input.roots {
            loader.add_file(source.clone(), None, options.draft)?;
        }
        loader.link()?;
        loader.finish()
    }
}

/// What a node inherits from those around it.
#[derive(Clone)]
pub(super) struct Scope {
    /// The nearest enclosing schema with an `$id`, or the file's root.
    pub(super) resource: NodeId,
    pub(super) base: Rc<Url>,
    pub(super) dialect: Dialect,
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
}

impl Loader<'_> {
    /// `url` is the address that it was asked for by, and `draft` what it is if it does not say.
    pub(super) fn add_file(
        &mut self,
        source: Source,
        url: Option<Url>,
        draft: Option<Draft>,
    ) -> Result<NodeId> {
        let (json, location) = (Rc::new(source.json()?), Location::root(&source.file));
        if !is_schema(&json) {
            bail!("{} is not a schema, which is an object or a boolean", source.file);
        }
        let base = url.map_or_else(|| file_url(&source.file), Ok)?;
        let root = NodeId(self.model.nodes.len());
        self.resources.entry(base.clone()).or_default().push(root);
        self.documents.insert(source.file.clone(), Rc::clone(&json));
        self.model.files.push((source, root));
        let scope = |dialect| Scope { resource: root, base: Rc::new(base), dialect };
        if let Some(version) = json.get("openapi") {
            return Ok(self.add_components(&json, version, location, scope(Draft::V2020.into())));
        }
        let dialect = self
            .dialect(&json, &location)?
            .unwrap_or_else(|| draft.unwrap_or_else(|| Draft::guess(&json)).into());
        Ok(self.add(&json, location, scope(dialect), None))
    }

    /// An OpenAPI document is read as a schema that has nothing but definitions.
    fn add_components(
        &mut self,
        document: &Value,
        version: &Value,
        location: Location,
        scope: Scope,
    ) -> NodeId {
        if !version.as_str().is_some_and(|it| it.starts_with("3.") && !it.starts_with("3.0")) {
            let reason =
                "must be 3.1 or later, since the schemas of earlier versions are not JSON Schema";
            self.refusals.push(location.refuse("openapi", reason));
        }
        let root = self.add(&Value::Bool(true), location.clone(), scope.clone(), None);
        if let Some(schemas) = document.get("components").and_then(|it| it.get("schemas")) {
            let definitions = self.argument(
                Keyword::Defs,
                schemas,
                &location.join("components").join("schemas"),
                &scope,
            );
            self.model.nodes[root.0].keywords.insert(Keyword::Defs, definitions);
        }
        root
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
        self.model.nodes.push(Node {
            location: location.clone(),
            label,
            refuses_all,
            keywords: IndexMap::new(),
            dynamic_anchor: None,
        });
        self.locations.insert(location.clone(), id);
        let Value::Object(object) = json else {
            self.scopes.push(scope);
            return id;
        };
        // Since 2019-09, an embedded resource may be of another draft.
        let own_draft =
            json.get("$id").and(json.get("$schema")).and_then(|uri| Draft::named(uri.as_str()?));
        if let Some(draft) = own_draft.filter(|_| scope.dialect.draft >= Draft::V2019) {
            scope.dialect = draft.into();
        }
        let Normal { members, problems } = Normal::of(object, scope.dialect);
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
        id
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
                            key.clone(),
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

    /// The dialect that a file's `$schema` names, if that is known.
    fn dialect(&mut self, json: &Value, location: &Location) -> Result<Option<Dialect>> {
        let Some(uri) = json.get("$schema").and_then(Value::as_str) else { return Ok(None) };
        if let Some(draft) = Draft::named(uri) {
            return Ok(Some(draft.into()));
        }
        let url = Url::parse(uri.trim_end_matches('#')).ok();
        let Some(meta) = url.and_then(|url| Input::remote(&url, self.options)).transpose()? else {
            let is_older =
                ["00", "01", "02", "03"].iter().any(|it| uri.contains(&format!("/draft-{it}/")));
            let (severity, reason) = if is_older {
                (Severity::Error, "names a draft before 4, and those are not supported")
            } else {
                (
                    Severity::Warning,
                    "names no draft, so the keywords decide; `--draft` or `--map` can settle it",
                )
            };
            self.note(severity, location.refuse(Keyword::Schema, reason));
            return Ok(None);
        };
        let meta = meta.json()?;
        let Some(draft) = meta.get("$schema").and_then(|uri| Draft::named(uri.as_str()?)) else {
            return Ok(None);
        };
        let Some(Value::Object(vocabularies)) = meta.get("$vocabulary") else {
            return Ok(Some(draft.into()));
        };
        for (uri, is_required) in vocabularies {
            let is_known = uri.starts_with("https://json-schema.org/draft/")
                && !uri.ends_with("format-assertion");
            if !is_known && matches!(is_required, Value::Bool(true)) {
                self.note(
                    Severity::Error,
                    location.refuse(
                        Keyword::Schema,
                        format!("requires the vocabulary {uri}, which is not supported"),
                    ),
                );
            }
        }
        let has = |name: &str| vocabularies.keys().any(|uri| uri.ends_with(name));
        Ok(Some(Dialect {
            draft,
            has_validation: has("/vocab/validation"),
            has_applicators: has("/vocab/applicator"),
        }))
    }

    fn note(&mut self, severity: Severity, refusal: Refusal) {
        if severity == Severity::Error || self.options.strict {
            self.refusals.push(refusal);
        } else if severity == Severity::Warning {
            self.model.warnings.push(refusal);
        }
    }

    fn finish(mut self) -> Result<Model> {
        self.check_older_meanings();
        if !self.refusals.is_empty() {
            return Err(Refusals(self.refusals).into());
        }
        let resources: Vec<_> = self.scopes.iter().map(|scope| scope.resource).collect();
        self.model
            .resolve_dynamic_references(&resources)
            .and_then(|()| self.model.check_loops())
            .map_err(Refusals::from)?;
        // One of each is enough to learn from.
        let mut seen = HashSet::new();
        self.model
            .warnings
            .retain(|it| seen.insert((it.location.file.clone(), it.keyword.clone())));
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

/// Adds `id` to those that have a name, and returns another that has it.
fn add_holder(holders: &mut Vec<NodeId>, id: NodeId) -> Option<NodeId> {
    if !holders.contains(&id) {
        holders.push(id);
    }
    holders.iter().copied().find(|it| *it != id)
}

fn file_url(file: &str) -> Result<Url, url::ParseError> {
    let mut url = Url::parse("file:///")?;
    url.set_path(&file.replace('%', "%25"));
    Ok(url)
}

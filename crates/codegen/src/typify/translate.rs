//! From the model to the definitions that typify is given.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::names::{Names, type_name};
use super::translator::{Merged, Translator, asserted_kinds};
use crate::refusal::{Location, Refusal, Refusals};
use crate::schema::{Interpreter, Keyword, Kinds, Model, NodeId};
use crate::{Options, markdown};

/// Merging copies schemas, and choices multiply the copies.
const MAX_WRITTEN: usize = 200_000;

pub(super) struct Translation {
    /// Each name, with the schema that it comes from and its translation.
    pub(super) definitions: IndexMap<String, (Location, Value)>,
    pub(super) unenforced: BTreeSet<Location>,
}

pub(super) fn translate(
    model: &Model,
    options: &Options,
    unused: &[Refusal],
) -> Result<Translation, Refusals> {
    let mut names = Names::default();
    let mut translator = Translator {
        model,
        options,
        unused,
        interpreter: Interpreter::new(model),
        named: name_definitions(model, &mut names),
        names,
        open: HashMap::new(),
        definitions: IndexMap::new(),
        unenforced: BTreeSet::new(),
        written: 0,
    };
    for (id, (name, merged)) in translator.named.clone() {
        let location = model[id].location.clone();
        let schema = translator.referred(&[id], &merged, Some(id));
        let schema = schema.unwrap_or_else(|| translator.spelled_out(&[id], merged, &name));
        let schema = translator.annotated(schema, &[id]);
        if translator.written > MAX_WRITTEN {
            return Err(too_large(&location).into());
        }
        translator.definitions.insert(name, (location, schema));
    }
    translator.interpreter.finish()?;
    Ok(Translation { definitions: translator.definitions, unenforced: translator.unenforced })
}

fn too_large(location: &Location) -> Refusal {
    location
        .refuse_itself(format!("leads to more than the limit of {MAX_WRITTEN} schemas for typify"))
}

/// Names each file that says something, each definition, and whatever else is referred to. The first file
/// keeps a name that several have, and in the others it starts with that of the file.
fn name_definitions(model: &Model, names: &mut Names) -> IndexMap<NodeId, (String, Merged)> {
    let has_definitions = |id| model[id].has(Keyword::Defs) || model[id].has(Keyword::Definitions);
    let roots = model.files.iter().filter(|(source, root)| {
        !(model.is_openapi(&source.file) || model.is_trivial(*root) && has_definitions(*root))
    });
    let roots = roots
        .map(|(source, root)| (*root, model[*root].text(Keyword::Title).unwrap_or(source.stem())));
    let labelled = model.ids().filter_map(|id| Some((id, model[id].label.as_deref()?)));
    let mut named = IndexMap::new();
    let mut name = |named: &mut IndexMap<_, _>, id: NodeId, wish: &str| {
        let mut files = model.files.iter().filter(|(it, _)| it.file == model[id].location.file);
        let (source, _) = files.next().expect("a schema is in a file");
        named.entry(id).or_insert_with(|| {
            (names.claim(&[wish, &format!("{} {wish}", source.name())]), Merged::of(model, &[id]))
        });
    };
    roots.chain(labelled).for_each(|(id, wish)| name(&mut named, id, wish));
    let referents = model
        .ids()
        .flat_map(|id| [Keyword::Ref, Keyword::DynamicRef].map(|it| model[id].schema(it)));
    for id in referents.flatten() {
        // A plain string, say, needs no type of its own.
        if !named.contains_key(&id) && !Merged::of(model, &[id]).clauses.is_empty() {
            let wish = model[id]
                .text(Keyword::Title)
                .map_or_else(|| way_down(model, &named, id), str::to_owned);
            name(&mut named, id, &wish);
        }
    }
    named
}

/// The name of the definition that a schema is written in, and the keys that lead to it from there.
fn way_down(model: &Model, named: &IndexMap<NodeId, (String, Merged)>, id: NodeId) -> String {
    let location = &model[id].location;
    let around = named.iter().filter(|(it, _)| location.is_within(&model[**it].location));
    let around = around.map(|(it, (name, _))| (model[*it].location.pointer.len(), &**name));
    let (start, name) = around.max().unwrap_or_default();
    format!("{name} {}", location.pointer[start..].replace("/properties/", " "))
}

/// typify takes any type for the `path` of an `x-rust-type`, and a type can hold code.
fn has_plain_paths(json: &Value) -> bool {
    let is_plain = |path: &str| path.chars().all(|c| c.is_alphanumeric() || "_:".contains(c));
    let members = json.as_object().into_iter().flat_map(|it| it.values());
    json["path"].as_str().is_none_or(is_plain)
        && members.chain(json.as_array().into_iter().flatten()).all(has_plain_paths)
}

pub(super) fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

impl Translator<'_> {
    /// The schema of a member or an item, to which all of `nodes` apply. `suggested` is the name that typify
    /// will make up for its type.
    pub(super) fn part(&mut self, nodes: &[NodeId], suggested: &str) -> Value {
        let schema = self.inline(nodes, Merged::of(self.model, nodes), suggested);
        self.annotated(schema, nodes)
    }

    pub(super) fn inline(&mut self, nodes: &[NodeId], merged: Merged, suggested: &str) -> Value {
        if let Some(schema) = self.referred(nodes, &merged, None) {
            return schema;
        }
        if let Some(name) = self.open.get_mut(&merged) {
            return reference(name.get_or_insert_with(|| self.names.claim(&[suggested])));
        }
        let is_plain =
            merged.clauses.is_empty() && merged.kinds.difference(Kinds::NULL).each().len() == 1;
        if is_plain || merged.kinds == Kinds::NONE {
            return self.spelled_out(nodes, merged, suggested);
        }
        let title = nodes.iter().find_map(|it| self.model[*it].text(Keyword::Title));
        let name = self.names.claim(&Vec::from_iter(title.into_iter().chain([suggested])));
        self.open.insert(merged.clone(), None);
        let mut schema = self.spelled_out(nodes, merged.clone(), &name);
        if let Some(own) = self.open.remove(&merged).flatten() {
            let location = self.model[nodes[0]].location.clone();
            self.definitions.insert(own.clone(), (location, schema));
            return reference(&own);
        }
        if schema.is_object() && name != type_name(suggested) {
            schema["title"] = name.into();
        }
        schema
    }

    /// A reference, if `nodes` say no more than a named schema among them.
    fn referred(&self, nodes: &[NodeId], merged: &Merged, except: Option<NodeId>) -> Option<Value> {
        let parts = self.model.flatten(nodes).into_iter().filter(|it| Some(*it) != except);
        let (name, _) =
            parts.filter_map(|it| self.named.get(&it)).find(|(_, own)| own == merged)?;
        Some(reference(name))
    }

    pub(super) fn annotated(&self, mut schema: Value, nodes: &[NodeId]) -> Value {
        let own = |keyword| nodes.iter().find_map(|it| self.model[*it].data(keyword));
        let Value::Object(members) = &mut schema else { return schema };
        if let Some(text) = own(Keyword::Description).and_then(Value::as_str) {
            members
                .insert("description".to_owned(), markdown::paragraphs(text).join("\n\n").into());
        }
        // typify stops at a default that does not fit, and is less sure of those with parts.
        let fits = |value: &&Value| {
            let is_simple = !value.is_null()
                && !value.is_object()
                && value.as_array().is_none_or(Vec::is_empty);
            is_simple && nodes.iter().all(|it| self.interpreter.accepts(*it, value))
        };
        let has_own_type = ["format", "x-rust-type"].iter().any(|it| members.get(*it).is_some())
            && members.get("type") != Some(&json!("integer"));
        if let Some(default) = own(Keyword::Default).filter(fits).filter(|_| !has_own_type) {
            members.insert("default".to_owned(), default.clone());
        }
        schema
    }

    fn spelled_out(&mut self, nodes: &[NodeId], mut merged: Merged, name: &str) -> Value {
        self.written += 1;
        if merged.kinds == Kinds::NONE || self.written > MAX_WRITTEN {
            return Value::Bool(false);
        }
        let mut schema = match self.listed(&merged) {
            Some(schema) => schema,
            None => match self.choice(&mut merged) {
                Some(choice) => self.alternatives(choice, &merged, name),
                None => self.by_kind(nodes, merged, name),
            },
        };
        let mut used = nodes
            .iter()
            .map(|it| &self.model[*it])
            .filter(|node| !self.unused.iter().any(|it| it.location == node.location));
        let rust_type =
            used.find_map(|it| it.data(Keyword::RustType)).filter(|it| has_plain_paths(it));
        if let Some((members, rust_type)) = schema.as_object_mut().zip(rust_type) {
            members.insert("x-rust-type".to_owned(), self.rust_type(rust_type));
        }
        schema
    }

    /// Its `parameters` may refer to definitions, by the keys that those were written under.
    fn rust_type(&self, json: &Value) -> Value {
        let mut json = json.clone();
        for parameter in
            json.get_mut("parameters").and_then(Value::as_array_mut).into_iter().flatten()
        {
            let pointer = parameter["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
            let mut named = self.named.iter();
            if let Some((_, (name, _))) =
                named.find(|(id, _)| pointer == Some(&self.model[**id].location.pointer))
            {
                *parameter = reference(name);
            }
        }
        json
    }

    /// Without a `type`, typify goes by the keywords: a schema with `properties` is for objects alone.
    fn by_kind(&mut self, nodes: &[NodeId], mut merged: Merged, name: &str) -> Value {
        let mut kinds = merged.kinds;
        if kinds == Kinds::ALL {
            let implied = merged.clauses.iter().map(|it| asserted_kinds(it.keyword));
            kinds = implied.filter(|it| *it != Kinds::ALL).collect();
        }
        let (mut schema, each) = (Map::new(), kinds.each());
        for (_, kind) in &each {
            if *kind == Kinds::OBJECT {
                schema.extend(self.object(&mut merged, name));
            } else if *kind == Kinds::ARRAY {
                schema.extend(self.array(&mut merged, name));
            } else {
                let format = self.model.annotation(&self.model.flatten(nodes), Keyword::Format);
                schema.extend(self.scalar(*kind, format.and_then(Value::as_str), &mut merged));
            }
        }
        merged.clauses.into_iter().for_each(|it| self.report(it));
        match each.as_slice() {
            [] => {}
            [(only, _)] => _ = schema.insert("type".to_owned(), (*only).into()),
            _ => _ = schema.insert("type".to_owned(), each.iter().map(|(it, _)| *it).collect()),
        }
        schema.into()
    }
}

//! Names for the schemas of operations, which have no key as a definition has.
//!
//! A schema is named after the operation that it is written in. One that is written elsewhere, such as
//! in `components/responses`, is named after its key there, and each operation that uses it gets a
//! reference to it under the operation's name. Labels are words; each language makes its names of them.

use std::collections::HashSet;

use heck::ToPascalCase;
use indexmap::IndexMap;

use super::operation::{Components, Content, Operation, Parameter, Request, Response};
use super::read::path_words;
use crate::refusal::Location;
use crate::schema::load::Loader;
use crate::schema::{Argument, Keyword, Model, NodeId};

/// A schema as a parameter or a body has it.
struct Slot {
    schema: NodeId,
    /// The parameter, request body or response.
    holder: Location,
    /// What the holder is, as a word.
    role: &'static str,
    /// What tells the holder from the others of its operation.
    within_operation: String,
    /// What tells the schema from the others of its holder.
    within_holder: String,
}

impl Loader<'_> {
    pub(in crate::schema) fn label_operations(&mut self) {
        let model = &self.model;
        let mut taken: HashSet<_> =
            model.ids().filter_map(|id| model.written_name(id)).map(folded).collect();
        let operations = self.model.operations.clone();
        let slots =
            operations.iter().flat_map(|it| it.slots().into_iter().map(move |slot| (it, slot)));
        let mut borrowed = Vec::new();
        for (operation, slot) in slots {
            if slot.holder.is_within(&operation.location) && self.model[slot.schema].label.is_none()
            {
                self.label(slot.schema, slot.name_in(operation), &slot, &mut taken);
            } else {
                borrowed.push((operation, slot));
            }
        }
        let components = self.components.slots();
        let shared = components.iter().map(|slot| ("", slot));
        for (path, slot) in shared.chain(borrowed.iter().map(|(it, slot)| (&*it.path, slot))) {
            if self.model[slot.schema].label.is_none() {
                self.label(slot.schema, slot.shared_name(path), slot, &mut taken);
            }
        }
        for (operation, slot) in borrowed {
            let name = slot.name_in(operation);
            let keywords = IndexMap::from([(Keyword::Ref, Argument::Schema(slot.schema))]);
            let alias = self.add_made(
                slot.schema,
                operation.location.join(name.to_pascal_case()),
                keywords,
            );
            self.label(alias, name, &slot, &mut taken);
        }
        self.title_documents(&taken);
    }

    /// A definition keeps its name, unless `id` only refers to it and so is the same type.
    fn label(&mut self, id: NodeId, name: String, slot: &Slot, taken: &mut HashSet<String>) {
        let model = &self.model;
        let is_reference =
            |id: NodeId| model[id].keywords.keys().all(|it| *it == Keyword::Ref || !it.validates());
        let referents = std::iter::successors(Some(id), |it| {
            model[*it].schema(Keyword::Ref).filter(|_| is_reference(*it))
        });
        // A loop of references is refused later.
        let mut names = referents.take(model.nodes.len()).filter_map(|it| model.written_name(it));
        let label = if names.any(|it| folded(it) == folded(&name)) {
            name
        } else {
            let longer =
                format!("{name} {}", if slot.role == "parameter" { slot.role } else { "body" });
            let numbered = (2..).map(|number| format!("{name} {number}"));
            let mut candidates = [name.clone(), longer].into_iter().chain(numbered);
            candidates.find(|it| taken.insert(folded(it))).expect("numbers don't run out")
        };
        self.model.nodes[id.0].label = Some(label);
        self.model.of_operations.insert(id);
    }

    /// Every file has a root type. Where that describes nothing, it must not take a schema's name, as that
    /// of `pet.yaml` would.
    fn title_documents(&mut self, taken: &HashSet<String>) {
        for (source, root) in self.model.files.iter().filter(|(_, it)| self.stand_ins.contains(it))
        {
            let stem = source.stem();
            let unversioned = stem.split(|c: char| c.is_ascii_digit()).next().unwrap_or(stem);
            let names = [stem, unversioned, unversioned.trim_end_matches('v')];
            let is_parts = !self.model[*root].has(Keyword::Defs);
            if is_parts || names.into_iter().any(|it| taken.contains(&folded(it))) {
                let title = format!("{stem} document").to_pascal_case();
                self.model.nodes[root.0]
                    .keywords
                    .insert(Keyword::Title, Argument::Data(title.into()));
            }
        }
    }
}

impl Model {
    /// The key of a definition, or the name of a file that is a schema.
    pub(in crate::schema) fn written_name(&self, id: NodeId) -> Option<&str> {
        let node = &self[id];
        let is_schema_file =
            node.location.pointer.is_empty() && !self.is_openapi(&node.location.file);
        let file =
            || self.files.iter().find(|(_, root)| *root == id).map(|(source, _)| source.stem());
        node.label.as_deref().or_else(|| is_schema_file.then(file)?)
    }
}

/// What is left of a name when its case and its separators don't count.
fn folded(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

impl Slot {
    fn name_in(&self, operation: &Operation) -> String {
        format!("{} {} {}", operation.stem, self.within_operation, self.within_holder)
    }

    /// After the holder's key or file. A parameter in the list of a path has neither.
    fn shared_name(&self, path: &str) -> String {
        let Location { file, pointer } = &self.holder;
        let name = file.rsplit('/').next().and_then(|name| name.split('.').next());
        let key = pointer.rsplit_once('/').map_or(name.unwrap_or(file), |(_, key)| key);
        if self.role == "parameter" && key.parse::<usize>().is_ok() {
            return format!("{} {}", path_words(path), self.within_operation);
        }
        let role = if folded(key).ends_with(self.role) { "" } else { self.role };
        format!("{key} {role} {}", self.within_holder)
    }
}

impl Operation {
    fn slots(&self) -> Vec<Slot> {
        let successes =
            self.responses.iter().filter(|it| it.status.starts_with('2') && !it.content.is_empty());
        let main = successes.map(|it| &it.status).min();
        let responses = self.responses.iter().flat_map(|it| it.slots(Some(&it.status) == main));
        let bodies = self.request.iter().flat_map(Request::slots).chain(responses);
        bodies.chain(self.parameters.iter().filter_map(Parameter::slot)).collect()
    }
}

impl Components {
    fn slots(&self) -> Vec<Slot> {
        let responses = self.responses.iter().flat_map(|it| it.slots(true));
        let bodies = self.requests.iter().flat_map(Request::slots).chain(responses);
        self.parameters.iter().filter_map(Parameter::slot).chain(bodies).collect()
    }
}

impl Parameter {
    fn slot(&self) -> Option<Slot> {
        Some(Slot {
            schema: self.schema?,
            holder: self.location.clone(),
            role: "parameter",
            within_operation: self.name.clone(),
            within_holder: String::new(),
        })
    }
}

impl Request {
    fn slots(&self) -> Vec<Slot> {
        body_slots(&self.content, &self.location, "request", "")
    }
}

impl Response {
    /// The main response of an operation needs no status in its name.
    fn slots(&self, is_main: bool) -> Vec<Slot> {
        let status = if is_main { "" } else { &self.status };
        let mut slots = body_slots(&self.content, &self.location, "response", status);
        for header in &self.headers {
            let (name, is_inline) = (&header.name, header.location.is_within(&self.location));
            slots.extend(header.slot().map(|slot| {
                if is_inline {
                    Slot {
                        holder: self.location.clone(),
                        role: "response",
                        within_operation: format!("response {status}"),
                        within_holder: name.clone(),
                        ..slot
                    }
                } else {
                    Slot { within_operation: format!("response {status} {name}"), ..slot }
                }
            }));
        }
        slots
    }
}

/// JSON, or else the first media type, needs no word in the name.
fn body_slots(
    content: &[Content],
    holder: &Location,
    role: &'static str,
    status: &str,
) -> Vec<Slot> {
    let mut content: Vec<_> =
        content.iter().filter_map(|it| Some((it.schema?, &*it.media_type))).collect();
    content.sort_by_key(|(_, media_type)| {
        (*media_type != "application/json", !media_type.contains("json"))
    });
    content.dedup_by_key(|(schema, _)| *schema);
    let slots = content.into_iter().enumerate().map(|(at, (schema, media_type))| Slot {
        schema,
        holder: holder.clone(),
        role,
        within_operation: format!("{role} {status}"),
        within_holder: if at == 0 { "" } else { media_word(media_type) }.to_owned(),
    });
    slots.collect()
}

fn media_word(media_type: &str) -> &str {
    match media_type.split(';').next().unwrap_or(media_type).split_once('/') {
        Some((_, "x-www-form-urlencoded")) => "form",
        Some(("*", _)) | None => "any",
        Some((main @ "multipart", _) | (main, "*" | "plain")) => main,
        Some((_, subtype)) => subtype,
    }
}

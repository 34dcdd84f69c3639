//! One version of the schemas, indexed so that its parts can be matched with the other's.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use crate::Location;
use crate::ir::{Program, Type};
use crate::schema::{Argument, Keyword, Model, NodeId, Role};

pub(super) struct Version<'a> {
    pub(super) model: &'a Model,
    /// Whether it is one file, which matches the other version's whatever they are called.
    is_sole: bool,
    /// Whether a file has `definitions` beside `$defs`, so that the two can't be taken for one.
    has_both: bool,
    /// By [`Self::key`].
    nodes: HashMap<Location, NodeId>,
    /// Each file and named definition, by [`Self::key`].
    pub(super) named: BTreeMap<Location, (NodeId, &'a Type)>,
    /// The definitions that no file's root leads to.
    pub(super) unused: HashSet<NodeId>,
}

impl<'a> Version<'a> {
    pub(super) fn new(model: &'a Model, program: &'a Program, is_sole: bool) -> Self {
        let unused = model.unused_definitions().into_iter().collect();
        let has_both = model.files.iter().any(|(_, root)| {
            model[*root].has(Keyword::Defs) && model[*root].has(Keyword::Definitions)
        });
        let mut version = Self {
            model,
            is_sole,
            has_both,
            nodes: HashMap::new(),
            named: BTreeMap::new(),
            unused,
        };
        version.nodes = model.ids().map(|id| (version.key(&model[id].location), id)).collect();
        version.named = program
            .named
            .iter()
            .map(|(id, ty)| (version.key(&model[*id].location), (*id, ty)))
            .collect();
        version
    }

    /// A location, less what a move to another draft changes.
    fn key(&self, location: &Location) -> Location {
        let is_main = self.is_sole
            && self.model.files.first().is_some_and(|(source, _)| source.file == location.file);
        let pointer = location
            .pointer
            .strip_prefix("/definitions/")
            .filter(|_| !self.has_both)
            .map_or_else(|| location.pointer.clone(), |rest| format!("/$defs/{rest}"));
        Location { file: if is_main { String::new() } else { location.file.clone() }, pointer }
    }

    /// The key of the innermost file or definition that a location lies in.
    pub(super) fn owner(&self, location: &Location) -> Location {
        let mut key = self.key(location);
        while let Some(end) = key.pointer.rfind('/').filter(|_| !self.named.contains_key(&key)) {
            key.pointer.truncate(end);
        }
        key
    }

    fn counterpart(&self, id: NodeId, other: &Self) -> Option<NodeId> {
        other.nodes.get(&self.key(&self.model[id].location)).copied()
    }

    /// Whether `other` has the keyword in the same location, with the same argument. Without a keyword,
    /// whether it has the same `false` there, beside the same properties.
    pub(super) fn shares(&self, id: NodeId, keyword: Option<Keyword>, other: &Self) -> bool {
        let Some(theirs) = self.counterpart(id, other) else { return false };
        let Some(keyword) = keyword else {
            let properties = |version: &Self| {
                let Location { file, pointer } = self.key(&self.model[id].location);
                let holder = version
                    .nodes
                    .get(&Location { file, pointer: pointer.rsplit_once('/')?.0.to_owned() })?;
                version.argument(*holder, Keyword::Properties)
            };
            return other.model[theirs].refuses_all && properties(self) == properties(other);
        };
        self.argument(id, keyword) == other.argument(theirs, keyword)
    }

    /// Data as it is, and schemas by their locations.
    fn argument(&self, id: NodeId, keyword: Keyword) -> Option<Value> {
        let node = &self.model[id];
        if let Argument::Data(value) = node.keywords.get(&keyword)? {
            return Some(value.clone());
        }
        let location = |it: NodeId| {
            format!("{} {}", self.key(&self.model[it].location), self.model[it].refuses_all)
        };
        let mut locations: Vec<_> = node.schemas(keyword).into_iter().map(location).collect();
        locations.sort();
        Some(locations.into())
    }

    /// The schemas that have a keyword which bears on verdicts, and which `other` lacks or has otherwise.
    pub(super) fn changed(&self, other: &Self) -> Vec<(NodeId, Option<Keyword>)> {
        let clauses = self.model.ids().flat_map(|id| {
            let keywords = self.model[id]
                .keywords
                .keys()
                .filter(|it| it.validates() || it.role() == Role::Supports);
            keywords
                .map(|it| Some(*it))
                .chain(self.model[id].refuses_all.then_some(None))
                .map(move |it| (id, it))
        });
        clauses.filter(|(id, keyword)| !self.shares(*id, *keyword, other)).collect()
    }

    /// Each `format` and `default` that differs from that of `old`, with the key of its definition. They
    /// change no verdict, but programs act on them.
    pub(super) fn changed_annotations(&self, old: &Self) -> Vec<(Location, String)> {
        let pairs = self
            .model
            .ids()
            .filter_map(|id| Some((&self.model[id], &old.model[self.counterpart(id, old)?])));
        let notes = pairs.flat_map(|(new, old)| {
            [Keyword::Format, Keyword::Default]
                .into_iter()
                .filter(|it| new.data(*it) != old.data(*it))
                .map(|keyword| {
                    let [before, after] = [&*old, &*new]
                        .map(|it| it.data(keyword).map_or("none".to_owned(), Value::to_string));
                    (
                        self.owner(&new.location),
                        format!(
                            "the `{keyword}` of {} was {before}, and is now {after}",
                            new.location
                        ),
                    )
                })
        });
        notes.collect()
    }
}

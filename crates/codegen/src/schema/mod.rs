//! A folder of schemas as one graph, with every reference resolved.

mod draft;
mod dynamic;
mod edit;
mod file;
mod id;
mod input;
mod integers;
mod interpreter;
mod json;
mod keyword;
mod kinds;
mod lines;
mod load;
mod normalise;
mod openapi;
mod patterns;
mod query;
mod render;
mod resolve;
mod source;
mod unmatched;

use std::collections::{BTreeSet, HashSet};
use std::ops::Index;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

pub use self::draft::Draft;
pub(crate) use self::id::NodeId;
pub use self::input::Input;
pub(crate) use self::input::{holds_schema, is_from_a_tool, split};
pub(crate) use self::interpreter::{Interpreter, validator};
pub(crate) use self::json::normalise;
pub(crate) use self::keyword::{Keyword, Role};
pub(crate) use self::kinds::Kinds;
pub(crate) use self::lines::Lines;
pub(crate) use self::normalise::pattern_flags;
pub(crate) use self::openapi::{Content, Discriminator, Operation, Parameter, Place, Response};
pub(crate) use self::patterns::Patterns;
pub(crate) use self::render::Bundle;
use self::source::Read;
pub use self::source::Source;
pub(crate) use self::source::{decode_text, read_toml};
use crate::refusal::{Location, Refusal};

/// One keyword of one schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Clause {
    pub(crate) node: NodeId,
    pub(crate) keyword: Keyword,
}

#[derive(Clone)]
pub(crate) enum Argument {
    Data(Value),
    Schema(NodeId),
    List(Vec<NodeId>),
    Map(IndexMap<String, NodeId>),
}

impl Argument {
    fn schemas_mut(&mut self) -> Vec<&mut NodeId> {
        match self {
            Self::Data(_) => Vec::new(),
            Self::Schema(child) => vec![child],
            Self::List(children) => children.iter_mut().collect(),
            Self::Map(members) => members.values_mut().collect(),
        }
    }
}

/// A schema, or a schema within one.
#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) location: Location,
    /// Its key in `$defs`, or wherever else it is kept to be referred to.
    pub(crate) label: Option<String>,
    /// Whether it is the schema `false`.
    pub(crate) refuses_all: bool,
    pub(crate) keywords: IndexMap<Keyword, Argument>,
    pub(crate) discriminator: Option<Discriminator>,
    /// The anchor that its `$dynamicRef` looks for on the way to it.
    dynamic_anchor: Option<String>,
}

impl Node {
    /// The schema `true`.
    pub(crate) fn new(location: Location) -> Self {
        let (label, refuses_all, keywords, discriminator, dynamic_anchor) = Default::default();
        Self { location, label, refuses_all, keywords, discriminator, dynamic_anchor }
    }

    pub(crate) fn has(&self, keyword: Keyword) -> bool {
        self.keywords.contains_key(&keyword)
    }

    pub(crate) fn data(&self, keyword: Keyword) -> Option<&Value> {
        let Argument::Data(value) = self.keywords.get(&keyword)? else { return None };
        Some(value)
    }

    pub(crate) fn text(&self, keyword: Keyword) -> Option<&str> {
        self.data(keyword)?.as_str()
    }

    pub(crate) fn schema(&self, keyword: Keyword) -> Option<NodeId> {
        self.schemas(keyword).first().copied()
    }

    pub(crate) fn schemas(&self, keyword: Keyword) -> Vec<NodeId> {
        match self.keywords.get(&keyword) {
            None | Some(Argument::Data(_)) => Vec::new(),
            Some(Argument::Schema(id)) => vec![*id],
            Some(Argument::List(ids)) => ids.clone(),
            Some(Argument::Map(members)) => members.values().copied().collect(),
        }
    }

    fn map(&self, keyword: Keyword) -> Option<&IndexMap<String, NodeId>> {
        let Argument::Map(members) = self.keywords.get(&keyword)? else { return None };
        Some(members)
    }

    pub(crate) fn members(&self, keyword: Keyword) -> impl Iterator<Item = (&str, NodeId)> {
        self.map(keyword).into_iter().flatten().map(|(key, id)| (key.as_str(), *id))
    }

    pub(crate) fn property(&self, key: &str) -> Option<NodeId> {
        self.map(Keyword::Properties)?.get(key).copied()
    }

    fn definition(&self, key: &str) -> Option<NodeId> {
        self.map(Keyword::Defs)?.get(key).copied()
    }

    pub(crate) fn required(&self) -> impl Iterator<Item = &str> {
        strings(self.data(Keyword::Required))
    }

    /// The values that `enum` or `const` lists.
    pub(crate) fn listed(&self, keyword: Keyword) -> Option<&[Value]> {
        let argument = self.data(keyword)?;
        if keyword == Keyword::Const {
            return Some(std::slice::from_ref(argument));
        }
        argument.as_array().map(Vec::as_slice)
    }

    /// The types that its own `type` allows.
    pub(crate) fn kinds(&self) -> Kinds {
        let otherwise = if self.refuses_all { Kinds::NONE } else { Kinds::ALL };
        self.data(Keyword::Type).map_or(otherwise, Kinds::parse)
    }

    /// Whether its own `type` takes integers and no other numbers.
    pub(crate) fn demands_integer(&self) -> bool {
        self.kinds() & Kinds::NUMBER == Kinds::INTEGER
    }
}

/// The strings in a JSON array.
pub(crate) fn strings(list: Option<&Value>) -> impl Iterator<Item = &str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

#[derive(Clone, Default)]
pub(crate) struct Model {
    nodes: Vec<Node>,
    /// Those that were given, then those that they refer to.
    pub(crate) files: Vec<(Source, NodeId)>,
    /// How many of the files were given.
    pub(crate) given: usize,
    pub(crate) warnings: Vec<Refusal>,
    /// Whether `1.0` is no integer, as in draft 4.
    pub(crate) strict_integers: bool,
    /// Those of the OpenAPI documents that were given.
    pub(crate) operations: Vec<Operation>,
    /// The schemas that are named after an operation, or after a part of one.
    of_operations: BTreeSet<NodeId>,
    /// The OpenAPI documents, and the files of their parts.
    documents: HashSet<String>,
    /// The files in which `readOnly` and `writeOnly` bear on `required`.
    directional: HashSet<String>,
    /// Gives the files as they were written.
    read: Option<Arc<Read>>,
}

impl Index<NodeId> for Model {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

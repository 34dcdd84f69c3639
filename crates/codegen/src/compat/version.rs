//! One version of the schemas, indexed so that its parts can be matched with the other's.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};

use super::keys::Keys;
use super::outcome::Place;
use crate::Location;
use crate::ir::{Program, Type};
use crate::schema::{Argument, Keyword, Model, NodeId, Role};

pub(super) struct Version<'a> {
    pub(super) model: &'a Model,
    pub(super) program: &'a Program,
    keys: &'a Keys,
    /// By key.
    nodes: HashMap<Location, NodeId>,
    /// Each file and named definition, by key.
    pub(super) named: BTreeMap<Location, (NodeId, &'a Type)>,
}

impl<'a> Version<'a> {
    pub(super) fn new(model: &'a Model, program: &'a Program, keys: &'a Keys) -> Self {
        let key = |id: NodeId| keys.of(&model[id].location);
        Self {
            model,
            program,
            keys,
            nodes: model.ids().map(|id| (key(id), id)).collect(),
            named: program.named.iter().map(|(id, ty)| (key(*id), (*id, ty))).collect(),
        }
    }

    pub(super) fn key(&self, id: NodeId) -> Location {
        self.keys.of(&self.model[id].location)
    }

    /// The schema at a location of this version.
    pub(super) fn node(&self, location: &Location) -> Option<NodeId> {
        self.nodes.get(&self.keys.of(location)).copied()
    }

    /// The key of the innermost file or definition that a location lies in.
    pub(super) fn owner(&self, location: &Location) -> Location {
        let mut keys = around(location).map(|it| self.keys.of(&it));
        keys.find(|key| self.named.contains_key(key)).expect("each file has a type")
    }

    pub(super) fn counterpart(&self, id: NodeId, other: &Self) -> Option<NodeId> {
        let key = self.key(id);
        let is_own = self.model[self.nodes[&key]].location == self.model[id].location;
        other.nodes.get(&key).copied().filter(|_| is_own)
    }

    /// Where a keyword of this, the old version, is now; or a whole schema.
    pub(super) fn place_in(&self, new: &Self, id: NodeId, keyword: Option<Keyword>) -> Place {
        let whole = |location: &Location| keyword.map_or(location.clone(), |it| location.join(it));
        let kept = self.counterpart(id, new).map(|it| &new.model[it]);
        match kept.filter(|node| keyword.is_none_or(|it| node.has(it))) {
            Some(node) => Place::at(&whole(&node.location)),
            None => {
                let location = &self.model[id].location;
                // The way from the nearest schema that is left, of which a part may be written still.
                let left = around(location).find_map(|outer| {
                    let mut left =
                        new.model[*new.nodes.get(&self.keys.of(&outer))?].location.clone();
                    left.pointer.push_str(&location.pointer[outer.pointer.len()..]);
                    Some(left)
                });
                Place::gone(&whole(location), left)
            }
        }
    }

    /// Whether `other` has the keyword in the same location, with the same argument. Without a keyword,
    /// whether it has the same `false` there, beside the same properties.
    pub(super) fn shares(&self, id: NodeId, keyword: Option<Keyword>, other: &Self) -> bool {
        let Some(theirs) = self.counterpart(id, other) else { return false };
        let Some(keyword) = keyword else {
            let properties = |version: &Self| {
                let holder = version.nodes.get(&around(&self.key(id)).nth(1)?)?;
                version.argument(*holder, Keyword::Properties)
            };
            return other.model[theirs].refuses_all && properties(self) == properties(other);
        };
        self.argument(id, keyword) == other.argument(theirs, keyword)
    }

    /// Data as it is, and schemas by their keys.
    fn argument(&self, id: NodeId, keyword: Keyword) -> Option<Value> {
        let key = |it: &NodeId| format!("{} {}", self.key(*it), self.model[*it].refuses_all);
        Some(match self.model[id].keywords.get(&keyword)? {
            Argument::Data(value) => value.clone(),
            Argument::Schema(child) => key(child).into(),
            Argument::List(children) => children.iter().map(key).collect(),
            Argument::Map(members) => {
                members.iter().map(|(name, it)| (name.clone(), json!(key(it)))).collect()
            }
        })
    }

    /// The schemas that have a keyword which bears on verdicts, and which `other` lacks or has otherwise.
    pub(super) fn changed(&self, other: &Self) -> Vec<(NodeId, Option<Keyword>)> {
        let clauses = self.model.ids().flat_map(|id| {
            let keywords = self.model[id].keywords.keys().filter(|it| is_applied(**it));
            keywords
                .map(|it| Some(*it))
                .chain(self.model[id].refuses_all.then_some(None))
                .map(move |it| (id, it))
        });
        clauses.filter(|(id, keyword)| !self.shares(*id, *keyword, other)).collect()
    }

    /// The values that an `enum` or a `const` spells out, in a schema or in those that it leads to.
    pub(super) fn listed_values(&self, id: NodeId) -> HashSet<&'a Value> {
        let model = self.model;
        let values = model.reach(&[id], is_applied).into_iter().flat_map(|it| {
            let listed = model[it].data(Keyword::Enum).and_then(Value::as_array);
            listed.into_iter().flatten().chain(model[it].data(Keyword::Const))
        });
        values.collect()
    }

    /// The schemas that lead to a changed one, those included.
    pub(super) fn affected(&self, changed: &[(NodeId, Option<Keyword>)]) -> HashSet<NodeId> {
        let (model, mut users) = (self.model, HashMap::<_, Vec<_>>::new());
        for id in model.ids() {
            let keywords = model[id].keywords.keys().filter(|it| is_applied(**it));
            keywords
                .flat_map(|it| model[id].schemas(*it))
                .for_each(|part| users.entry(part).or_default().push(id));
        }
        let (mut found, mut pending) =
            (HashSet::new(), changed.iter().map(|(id, _)| *id).collect::<Vec<_>>());
        while let Some(id) = pending.pop() {
            pending.extend(users.remove(&id).unwrap_or_default());
            found.insert(id);
        }
        found
    }
}

/// Whether the keyword bears on verdicts.
pub(super) fn is_applied(keyword: Keyword) -> bool {
    keyword.validates() || keyword.role() == Role::Supports
}

/// A location, and then each that it lies in.
pub(super) fn around(location: &Location) -> impl Iterator<Item = Location> + use<> {
    std::iter::successors(Some(location.clone()), |Location { file, pointer }| {
        Some(Location { file: file.clone(), pointer: pointer.rsplit_once('/')?.0.to_owned() })
    })
}

/// A location without the step that the loader adds for `nullable`.
pub(super) fn as_written(Location { file, pointer }: &Location) -> Location {
    Location { file: file.clone(), pointer: pointer.replace("/nullable/0", "") }
}

//! What lowering carries along in order to name a type.

use super::set::Reduced;
use crate::names;
use crate::refusal::Location;
use crate::schema::NodeId;

/// Where a schema set is used, for naming a type whose schema has no title.
#[derive(Clone)]
pub(super) struct Hint {
    pub(super) name: String,
    pub(super) location: Location,
    /// For a variant, the schemas that it shares with the other variants.
    pub(super) shared: Option<Vec<NodeId>>,
}

impl Hint {
    pub(super) fn named(name: &str, location: &Location) -> Self {
        Self { name: names::pascal(name), location: location.clone(), shared: None }
    }

    pub(super) fn root(origin: &Origin) -> Self {
        Self::named(origin.title.as_ref().unwrap_or(&origin.fallback), &origin.location)
    }

    /// The hint from which those of a type's parts are derived.
    pub(super) fn inside(&self, origin: &Origin) -> Self {
        Self::named(origin.title.as_ref().unwrap_or(&self.name), &origin.location)
    }

    pub(super) fn part(&self, word: &str) -> Self {
        Self::named(&format!("{}{}", self.name, names::pascal(word)), &self.location)
    }

    pub(super) fn variant(&self, word: &str, union: &Reduced) -> Self {
        self.part(word).within(union)
    }

    pub(super) fn within(&self, union: &Reduced) -> Self {
        Self { shared: Some(union.set.nodes.clone()), ..self.clone() }
    }
}

/// Of several types with one name, the last in this order gets it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Priority {
    /// It is named after its use.
    Use,
    /// It is named after the schema that defines it.
    Definer,
    /// It is what a key in `$defs` stands for.
    Key,
    File,
}

/// What the schemas say about a type, other than its shape.
pub(super) struct Origin {
    pub(super) title: Option<String>,
    pub(super) priority: Priority,
    /// Its name if the title is taken.
    pub(super) fallback: String,
    pub(super) description: Option<String>,
    pub(super) location: Location,
    pub(super) definer: Option<NodeId>,
}

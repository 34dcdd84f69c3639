//! The schemas as they apply to what clients send, or to what the API sends.
//!
//! A view is a copy of the model that says in plain JSON Schema what `readOnly`, `writeOnly` and
//! `discriminator` mean for one of the two. Its schemas keep their ids, and are compared like any others.

use std::collections::HashSet;

use serde_json::Value;

use super::discriminator;
use super::operations::Role;
use super::policy::Usage;
use super::version::is_applied;
use crate::Location;
use crate::schema::{Argument, Keyword, Model, Node, NodeId};

pub(super) struct View {
    pub(super) model: Model,
    /// For each role, a definition that refers to its schema. It has the same key in both versions.
    pub(super) entries: Vec<NodeId>,
}

impl View {
    /// `side` is 0 for the old version, and 1 for the new.
    pub(super) fn new(written: &Model, usage: Usage, roles: &[&Role], side: usize) -> Self {
        let mut model = written.clone();
        hide(written, &mut model, marker(usage));
        discriminator::apply(written, &mut model);
        let entries = roles.iter().enumerate().map(|(at, role)| {
            let mut node = Node::new(Location::root(&role.documents[side]).join("~role").join(at));
            node.label = Some(format!("{} {}", role.operation, role.part));
            node.keywords.extend(role.schemas[side].map(|it| (Keyword::Ref, Argument::Schema(it))));
            model.push(node)
        });
        let entries: Vec<_> = entries.collect();
        // What has no name is not lowered.
        let used: HashSet<_> = model.reach(&entries, is_applied).into_iter().collect();
        model.ids().filter(|id| !used.contains(id)).for_each(|id| model[id].label = None);
        Self { model, entries }
    }
}

/// The schemas that the operations lead to, also by way of a discriminator.
pub(super) fn used_by_operations(written: &Model) -> HashSet<NodeId> {
    let starts: Vec<_> = written.operations.iter().flat_map(super::operations::schemas).collect();
    if starts.is_empty() {
        return HashSet::new();
    }
    let mut model = written.clone();
    discriminator::apply(written, &mut model);
    let used: HashSet<_> = model.reach(&starts, is_applied).into_iter().collect();
    // An operation has a name of its own for a schema that it shares with others.
    let is_name = |id: &NodeId| {
        written.is_of_operation(*id)
            && written[*id].schema(Keyword::Ref).is_some_and(|it| used.contains(&it))
    };
    &used | &written.ids().filter(is_name).collect()
}

/// The annotation of the members that are not sent.
fn marker(usage: Usage) -> Keyword {
    if usage == Usage::Incoming { Keyword::ReadOnly } else { Keyword::WriteOnly }
}

fn is_marked(model: &Model, id: NodeId, marker: Keyword) -> bool {
    model.flatten(&[id]).iter().any(|it| model[*it].data(marker) == Some(&Value::Bool(true)))
}

/// Takes the members that have `marker` out of `properties` and `required`.
fn hide(written: &Model, model: &mut Model, marker: Keyword) {
    if !written.ids().any(|id| written[id].has(marker)) {
        return;
    }
    for id in written.ids() {
        let members = written
            .flatten(&[id])
            .into_iter()
            .flat_map(|it| written[it].members(Keyword::Properties));
        let hidden: Vec<_> =
            members.filter(|(_, it)| is_marked(written, *it, marker)).map(|(key, _)| key).collect();
        // A branch may require what another marks. A definition is left alone, since others use it too.
        let is_inline = |it: Keyword| it.applies_in_place() && it != Keyword::Ref;
        let is_positive = |it: Keyword| is_inline(it) && !matches!(it, Keyword::Not | Keyword::If);
        for part in written.reach(&[id], is_positive).into_iter().filter(|_| !hidden.is_empty()) {
            let keywords = &mut model[part].keywords;
            if let Some(Argument::Map(members)) = keywords.get_mut(&Keyword::Properties) {
                members.retain(|key, _| !hidden.contains(&key.as_str()));
            }
            if let Some(Argument::Data(Value::Array(keys))) = keywords.get_mut(&Keyword::Required) {
                keys.retain(|key| key.as_str().is_none_or(|key| !hidden.contains(&key)));
            }
        }
    }
}

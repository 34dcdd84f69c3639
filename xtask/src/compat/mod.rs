//! What a change to the schemas does to stored documents, to old readers and to the Rust API.

mod blame;
mod difference;
mod inclusion;
mod report;
mod restrict;
mod revision;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};

use self::difference::{Difference, Version, difference};
pub use self::report::{Change, Class, Example, Report};
pub use self::revision::sources_at;
use crate::Generated;
use crate::api::TypeApi;

/// Moving a branch changes the place of everything after it, and nobody reads all of those.
const MAX_PLACES: usize = 12;

/// Compares two versions of a folder of schemas.
pub fn compare(old: &Generated, new: &Generated) -> Result<Report> {
    let (before, after) = (versions(old), versions(new));
    let mut changes = Vec::new();
    for file in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let mut change = Change {
            file: (*file).to_owned(),
            class: Class::None,
            notes: Vec::new(),
            lost: Vec::new(),
            unreadable: Vec::new(),
        };
        match (before.get(file), after.get(file)) {
            (Some(old), Some(new)) if old.written() != new.written() => {
                classify(&mut change, *old, *new).context((*file).to_owned())?;
            }
            (Some(old), Some(new)) if old.source.text == new.source.text => continue,
            (Some(_), Some(_)) => {}
            (Some(old), None) => {
                let example = old.generated.samples(old.source.name()).into_iter().next();
                change.class = Class::Breaking;
                change.notes.push("the schema was removed".to_owned());
                change.notes.extend(example.map(|it| format!("document: {it}")));
            }
            (None, _) => {
                change.class = Class::Additive;
                change.notes.push("a new schema".to_owned());
            }
        }
        changes.push(change);
    }
    Ok(Report { changes, api: api_changes(old, new) })
}

fn versions(generated: &Generated) -> BTreeMap<&str, Version<'_>> {
    let files = generated.model.files.iter().zip(&generated.program.roots);
    files
        .map(|((source, node), root)| {
            (&*source.file, Version { generated, source, node: *node, ty: root.id })
        })
        .collect()
}

fn classify(change: &mut Change, old: Version<'_>, new: Version<'_>) -> Result<()> {
    let restricted =
        restrict::restrict(&old.generated.program, old.ty, &new.generated.program, new.ty);
    change.notes.extend(restricted.additions);
    let gained = difference(new, &new.typed(), old)?;
    let is_same = change.notes.is_empty() && matches!(gained, Difference::Empty);

    change.class = match difference(old, &restricted.schema, new)? {
        Difference::Empty if is_same => Class::None,
        Difference::Empty => Class::Additive,
        Difference::Exists(examples) => {
            change.notes.extend(examples.is_empty().then(|| {
                "some valid documents are now refused, but no example was found".to_owned()
            }));
            change.lost = examples;
            Class::Breaking
        }
        Difference::Undecided(reason) => {
            change
                .notes
                .push(format!("can't tell whether every valid document still is: {reason}"));
            Class::Undecided
        }
    };
    if change.class >= Class::Undecided && change.lost.is_empty() {
        change.notes.extend(
            changed_places(old, new).take(MAX_PLACES).map(|place| format!("changed: {place}")),
        );
    }
    match gained {
        Difference::Empty => {}
        Difference::Exists(examples) if !examples.is_empty() => change.unreadable = examples,
        Difference::Exists(_) => {
            change.notes.push("old readers will refuse some new documents".to_owned())
        }
        Difference::Undecided(_) => {
            change.notes.push("old readers may refuse some new documents".to_owned())
        }
    }
    Ok(())
}

/// The keywords that one version has and the other lacks or spells differently.
fn changed_places(old: Version<'_>, new: Version<'_>) -> impl Iterator<Item = crate::Place> {
    let [before, after] =
        [old, new].map(|version| version.generated.model.assertions(version.node));
    let places = before.keys().chain(after.keys()).filter(|it| before.get(it) != after.get(it));
    places.cloned().collect::<BTreeSet<_>>().into_iter()
}

fn api_changes(old: &Generated, new: &Generated) -> Vec<String> {
    let [before, after] =
        [old, new].map(|it| it.api().into_values().flatten().collect::<Vec<TypeApi>>());
    let mut changes = Vec::new();
    for ty in &before {
        let Some(now) = after.iter().find(|it| it.name == ty.name) else {
            changes.push(format!("removed: {}", ty.heading()));
            continue;
        };
        if now.heading() != ty.heading() {
            changes.push(format!("changed: `{}` is now `{}`", ty.heading(), now.heading()));
            continue;
        }
        for (name, was) in &ty.items {
            match now.items.iter().find(|(other, _)| other == name) {
                None => changes.push(format!("removed from {}: `{was}`", ty.name)),
                Some((_, is)) if is != was => {
                    changes.push(format!("changed in {}: `{was}` is now `{is}`", ty.name))
                }
                Some(_) => {}
            }
        }
    }
    changes
}
